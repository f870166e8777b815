"""The recipe of the bond network. Its `data` are files of bare structures."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from molsleuth.training.recipe import BaseRecipe


class Recipe(BaseRecipe):
    SHAPE = ("width", "pair_width", "blocks", "atom_types")

    model: Literal["bonds"]
    largest_frame: Annotated[int, Field(ge=4, le=60)] = 32
    """Structures with more atoms, not counting hydrogen, oxygen and halogens, are left out."""
    most_structures: tuple[PositiveInt, ...] = ()
    """From each file of `data`, at random; all of those that this does not reach."""
    width: Annotated[int, Field(gt=0, multiple_of=8)] = 96
    pair_width: PositiveInt = 32
    blocks: PositiveInt = 7
    atom_types: tuple[tuple[int, ...], ...] = Field((), repr=False)
    """Those of the model to start from; from scratch, the commonest of the data."""
    batch_size: PositiveInt = 32
