"""The recipe of the network that reads functional groups."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from molsleuth.training.ir_augment import IrAugment
from molsleuth.training.recipe import BaseRecipe, Dropout


class Recipe(BaseRecipe):
    SHAPE = ("width",)

    model: Literal["groups"]
    structures: dict[Path, PositiveInt] = Field(default_factory=dict)
    """Files of structures, and for how many of each the IR predictor makes spectra."""
    most_heavy_atoms: PositiveInt = 26
    predicted_per_measured: Annotated[float, Field(ge=0, le=100)] = 3
    """An epoch has every measured spectrum, and so many times as many predicted ones."""
    augment: IrAugment = IrAugment(
        shift_cm=3,
        noise=0.03,
        distortion=1.8,
        thickness=0.12,
        ripple=0.04,
        cropping=0.7,
        windows=0.08,
    )
    width: PositiveInt = 192
    dropout: Dropout = 0.1
    batch_size: PositiveInt = 256
