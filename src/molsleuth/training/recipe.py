"""What a training run is told: one TOML file."""

import tomllib
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError

from molsleuth.errors import InputError
from molsleuth.evidence import Frozen

KINDS = {
    "shifts": "predictors",
    "ir": "predictors",
    "spectre": "spectre",
    "transformer": "transformer",
    "transfer": "transfer",
    "groups": "groups",
}
"""Each model's subpackage. Its `recipe` module has a `Recipe`, and its `task` module `prepare`."""
Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


class BaseRecipe(Frozen):
    """Paths are relative to the data folder, which is the recipe's own unless another is given."""

    model: str
    data: Annotated[list[Path], Field(min_length=1)]
    held_out: Path | None = None
    """Skeletons never to fit on. Naming this file also bars the fifth that the benchmarks use."""
    epochs: PositiveInt = 20
    patience: PositiveInt | None = None
    """Stop when so many epochs bring no better validation figure, and keep the best weights."""
    optimizer: Literal["muon", "adamw"] = "muon"
    schedule: Literal["linear", "constant", "noam", "one-cycle"] = "linear"
    warmup_steps: PositiveInt = 4000
    """Of the Noam schedule, which reaches `learning_rate` then."""
    learning_rate: PositiveFloat = 3e-4
    weight_decay: NonNegativeFloat = 0.05
    seed: int = 0
    precision: Literal["32-true", "bf16-mixed"] = "32-true"
    compile: bool = False
    """Nearly twice as fast on a CPU, but it needs a C++ compiler."""
    accelerator: Literal["auto", "cpu", "gpu"] = "auto"
    devices: PositiveInt = 1
    nodes: PositiveInt = 1
    """With several devices or nodes, each takes its own batches under Lightning's DDP."""


def load_recipe(path: Path) -> BaseRecipe:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if not (package := KINDS.get(str(fields.get("model")))):
            raise InputError(f"{path.name}: set model to one of {', '.join(KINDS)}")
        return import_module(f"molsleuth.training.{package}.recipe").Recipe.model_validate(fields)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} is not a TOML recipe: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path.name}: {InputError.from_validation(error)}") from None
