"""What a training run is told: one TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError

from molsleuth.errors import InputError
from molsleuth.evidence import Frozen


class Recipe(Frozen):
    """Paths are relative to the data folder, which is the recipe's own unless another is given."""

    model: Literal["shifts", "ir"]
    data: Annotated[list[Path], Field(min_length=1)]
    held_out: Path | None = None
    """Skeletons never to fit on. Naming this file also bars the fifth that the benchmarks use."""
    start_from: Literal["bundled", "bundled shifts", "scratch"] | Path = "bundled"
    """The weights to start with. A model of the other kind gives only its trunk."""
    width: PositiveInt = 192
    layers: PositiveInt = 6
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    epochs: PositiveInt = 20
    atoms_per_batch: Annotated[int, Field(ge=256)] = 1024
    learning_rate: PositiveFloat = 3e-4
    weight_decay: NonNegativeFloat = 0.05
    seed: int = 0
    precision: Literal["32-true", "bf16-mixed"] = "32-true"
    compile: bool = False
    """Nearly twice as fast on a CPU, but it needs a C++ compiler."""
    accelerator: Literal["auto", "cpu", "gpu"] = "auto"

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path.name} is not a TOML recipe: {error}") from None
        except ValidationError as error:
            raise InputError(f"{path.name}: {InputError.from_validation(error)}") from None
