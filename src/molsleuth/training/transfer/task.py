"""What the transfer function is trained to do."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from torch import Tensor

from molsleuth.training.export import export
from molsleuth.training.splits import Say
from molsleuth.training.task import Task, shuffled
from molsleuth.training.transfer.network import TransferNetwork
from molsleuth.training.transfer.pairs import Pairs, load_pairs
from molsleuth.training.transfer.recipe import Recipe

_FLOOR = 1e-4
"""Added to both spectra, since SID is infinite where either is zero."""


def prepare(recipe: Recipe, folder: Path, say: Say) -> Task:
    return TransferTask(recipe, *load_pairs(recipe, folder, say))


def errors(predicted: Tensor, measured: Tensor) -> dict[str, Tensor]:
    """SID, MAE and MSE, each a mean over the measured points."""
    known = measured.isfinite()
    p, t = predicted + _FLOOR, measured.nan_to_num() + _FLOOR
    by_point = {"SID": (p - t) * (p / t).log(), "MAE": (p - t).abs(), "MSE": (p - t).square()}
    return {name: (values * known).sum() / known.sum() for name, values in by_point.items()}


class TransferTask(Task):
    def __init__(self, recipe: Recipe, pairs: Pairs, valid: Pairs) -> None:
        super().__init__(recipe)
        self.recipe, self.pairs, self.valid = recipe, pairs, valid
        self.network = TransferNetwork(recipe.layers, recipe.bottleneck, recipe.activation)

    def errors_on(self, pairs: Pairs, chosen: np.ndarray | slice) -> dict[str, Tensor]:
        predicted = self.network(*(self.tensor(array[chosen]) for array in pairs.inputs.values()))
        return errors(predicted, self.tensor(pairs.measured[chosen]))

    def plan(self, rng: np.random.Generator) -> list[np.ndarray]:
        return shuffled(len(self.pairs.measured), self.recipe.batch_size, rng)

    def loss(self, chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
        return self.errors_on(self.pairs, chosen)[self.recipe.loss.upper()]

    def measure(self) -> dict[str, float]:
        return {name: mean.item() for name, mean in self.errors_on(self.valid, slice(None)).items()}

    def contents(self) -> Iterable[np.ndarray]:
        return (*self.pairs.inputs.values(), self.pairs.measured)

    def save(self, folder: Path) -> Path:
        inputs = {name: array[:2] for name, array in self.pairs.inputs.items()}
        about = self.recipe.shape() | {"phase": self.recipe.phase}
        return export(self.network, inputs, folder / "transfer.onnx", about)
