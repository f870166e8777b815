"""The recipe of a transfer function. The defaults are the paper's best setting."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from molsleuth.evidence import Phase
from molsleuth.training.recipe import BaseRecipe, Paths

Activation = Literal["sigmoid", "exp", "conv"]


class Recipe(BaseRecipe):
    SHAPE = ("layers", "bottleneck", "activation")

    model: Literal["transfer"]
    start_from: Literal["bundled", "bundled shifts", "scratch"] | Path = "scratch"
    simulated: Paths = Field(default_factory=list)
    """Simulated spectra to pair the measured ones with; without any, they are simulated now."""
    phase: Phase = "gas"
    pairs: Annotated[int, Field(ge=5)] = 2000
    """At most so many molecules are used, of which a fifth check the rest."""
    layers: Annotated[int, Field(ge=2, multiple_of=2)] = 4
    bottleneck: PositiveInt = 256
    activation: Activation = "sigmoid"
    loss: Literal["sid", "mae"] = "sid"
    batch_size: PositiveInt = 64
    epochs: PositiveInt = 50
    optimizer: Literal["muon", "adamw"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0
