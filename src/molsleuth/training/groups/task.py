"""What the network that reads functional groups is trained to do."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from molsleuth.chem.groups import GROUP_NAMES
from molsleuth.evaluation.groups import figures_of
from molsleuth.models.ir_grid import CENTRES_CM, FLOOR
from molsleuth.training.export import export
from molsleuth.training.groups.examples import Examples, load_examples
from molsleuth.training.groups.network import GroupNetwork
from molsleuth.training.groups.recipe import Recipe
from molsleuth.training.ir_augment import IrAugment, augmented
from molsleuth.training.splits import Say
from molsleuth.training.task import Task, shuffled

_TEMPERATURES = (1.0, 1.1, 1.2, 1.3, 1.4, 1.6, 1.8, 2.0)


def prepare(recipe: Recipe, folder: Path, say: Say) -> Task:
    return GroupTask(recipe, *load_examples(recipe, folder, say))


def varied(
    spectra: np.ndarray, predicted: np.ndarray, how: IrAugment, rng: np.random.Generator
) -> np.ndarray:
    """From and to [spectra, BINS] as `on_grid` gives them: the floor stays, and a gap is NaN."""
    floor = FLOOR**0.5
    above = np.nan_to_num((spectra.astype(np.float32) - floor).clip(1e-6))
    above = augmented(above, CENTRES_CM, predicted, how, rng)
    return np.where(above == 0, np.nan, floor + (1 - floor) * above)


class GroupTask(Task):
    def __init__(
        self, recipe: Recipe, measured: Examples, predicted: Examples, valid: Examples
    ) -> None:
        super().__init__(recipe)
        self.recipe, self.valid, self.measured = recipe, valid, len(measured.spectra)
        self.examples = Examples(*map(np.concatenate, zip(measured, predicted, strict=True)))
        self.network = GroupNetwork(recipe.width, recipe.dropout)
        logits = self.network.logits
        self.fast_logits = torch.compile(logits, dynamic=False) if recipe.compile else logits
        # Predicted spectra are drawn so that rare groups come up more often. The offset takes up
        # their other odds, and leaves the network with those of the measured molecules.
        self.rarity = (predicted.groups / np.sqrt(predicted.groups.sum(0) + 50)).max(1) + 1e-3
        share = (self.rarity @ predicted.groups + 1e-3) / (self.rarity.sum() + 2e-3)
        usual = (measured.groups.sum(0) + 1) / (self.measured + 2)
        odds = np.log(share / (1 - share) * (1 - usual) / usual)
        self.offset = nn.Parameter(torch.tensor(odds, dtype=torch.float32))

    def plan(self, rng: np.random.Generator) -> list[np.ndarray]:
        chosen = np.arange(self.measured)
        if len(self.rarity):
            count = round(self.recipe.predicted_per_measured * self.measured)
            drawn = rng.choice(len(self.rarity), count, p=self.rarity / self.rarity.sum())
            chosen = np.append(chosen, self.measured + drawn)
        return [chosen[batch] for batch in shuffled(len(chosen), self.recipe.batch_size, rng)]

    def loss(self, chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
        predicted = chosen >= self.measured
        spectra = varied(self.examples.spectra[chosen], predicted, self.recipe.augment, rng)
        logits = self.fast_logits(self.tensor(spectra))
        logits = logits + self.tensor(predicted)[:, None] * self.offset
        return self.surprise(logits, self.examples.groups[chosen])

    def surprise(self, logits: Tensor, groups: np.ndarray) -> Tensor:
        """Nats a spectrum, summed over the groups."""
        mean = binary_cross_entropy_with_logits(logits, self.tensor(groups).float())
        return mean * len(GROUP_NAMES)

    def measure(self) -> dict[str, float]:
        logits = self.network.logits(self.tensor(self.valid.spectra).float())
        f1 = figures_of(logits.sigmoid().cpu().numpy(), self.valid.groups)["mean F1"]
        surprise = self.surprise(logits, self.valid.groups).item()
        return {"cross-entropy": surprise} | ({} if f1 is None else {"mean F1": f1})

    def contents(self) -> Iterable[np.ndarray]:
        return self.examples

    def soften(self) -> float:
        """Divide the logits by the temperature that suits unseen molecules, and return it."""
        self.eval()
        with torch.no_grad():
            logits = self.network.logits(self.tensor(self.valid.spectra).float())
            best = min(
                _TEMPERATURES, key=lambda t: self.surprise(logits / t, self.valid.groups).item()
            )
            for weights in self.network.head[-1].parameters():
                weights /= best
        return best

    def save(self, folder: Path) -> Path:
        inputs = {"spectra": self.examples.spectra[[0, 0]].astype(np.float32)}
        about = self.recipe.shape() | {"groups": GROUP_NAMES, "temperature": self.soften()}
        return export(self.network, inputs, folder / "groups.onnx", about, bits=8)
