"""The recipe of a shift or an IR predictor."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from molsleuth.training.recipe import BaseRecipe, Dropout


class Recipe(BaseRecipe):
    model: Literal["shifts", "ir"]
    start_from: Literal["bundled", "bundled shifts", "scratch"] | Path = "bundled"
    """The weights to start with. A model of the other kind gives only its trunk."""
    width: PositiveInt = 192
    layers: PositiveInt = 6
    dropout: Dropout = 0.1
    atoms_per_batch: Annotated[int, Field(ge=256)] = 1024
