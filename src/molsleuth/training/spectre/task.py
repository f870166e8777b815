"""What SPECTRE is trained to do: predict bits, rank its molecule first, and name its class."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from molsleuth.chem.graph import ragged_rows
from molsleuth.errors import InputError
from molsleuth.evaluation.spectre import Listed, figures_by_input, listed_of
from molsleuth.models.fingerprints import Fingerprint
from molsleuth.models.spectre import COMBINATIONS, COSINE_PER_NAT, Spectre
from molsleuth.parallel import batches
from molsleuth.training.export import export
from molsleuth.training.layers import MUON_MATRICES
from molsleuth.training.spectre import lists
from molsleuth.training.spectre.dropout import draw_masks
from molsleuth.training.spectre.examples import (
    UNKNOWN,
    Examples,
    joined,
    load_predicted,
    measured_example,
    read_classes,
)
from molsleuth.training.spectre.network import SpectralTransformer
from molsleuth.training.spectre.recipe import Recipe
from molsleuth.training.splits import Say, Splits
from molsleuth.training.start import starting_networks
from molsleuth.training.task import Task, by_length

_RIVALS = 512
"""Random molecules that the answer must beat, beside its batch."""
_CHECKED = 400
"""At most so many validation lists of each combination are ranked."""


def prepare(recipe: Recipe, folder: Path, say: Say) -> Task:
    splits = Splits(recipe, folder)
    classes = read_classes(recipe.natural_products and folder / recipe.natural_products)
    measured, valid = splits.read(recipe.data, listed_of)
    predicted = [
        load_predicted(folder / path, splits, recipe.predictor_folder(folder))
        for path in recipe.predicted
    ]
    training = list(map(measured_example, measured)) if recipe.measured_repeats else []
    splits.announce(len(training) + sum(len(p.skeletons) for p in predicted), len(valid), say)
    examples, start = joined(training + predicted), starting_networks(recipe, folder)
    about = start[0].about if start else _fitted(recipe, examples, classes)
    return SpectreTask(recipe, recipe.shape() | about, examples, len(training), valid, classes)


def _fitted(recipe: Recipe, examples: Examples, classes: dict[str, tuple]) -> dict[str, Any]:
    """What is stored with the model: its fingerprint, and the names of its classes."""
    graphs = examples.graphs.take(np.unique(examples.skeletons, return_index=True)[1])
    fingerprint = Fingerprint.fit(graphs, recipe.fingerprint, recipe.radius, recipe.bits)
    labels = [classes.get(key, (None, None)) for key in examples.skeletons.tolist()]
    pathways, superclasses = (sorted(set(own) - {None}) for own in zip(*labels, strict=True))
    return {
        "scheme": fingerprint.scheme,
        "radius": fingerprint.radius,
        "positions": fingerprint.positions.tolist(),
        "fragments": fingerprint.fragments(graphs),
        "pathways": pathways,
        "superclasses": superclasses,
    }


class SpectreTask(Task):
    hidden = MUON_MATRICES
    higher_is_better = True

    def __init__(
        self,
        recipe: Recipe,
        about: dict[str, Any],
        examples: Examples,
        measured: int,
        valid: list[Listed],
        classes: dict[str, tuple],
    ) -> None:
        """The first `measured` examples are measured, and the rest predicted."""
        super().__init__(recipe)
        self.recipe, self.about, self.examples, self.measured = recipe, about, examples, measured
        self.valid, self.fingerprint = valid, Spectre.fingerprint_in(about)
        self.size, self.bits = len(self.fingerprint.positions), self.fingerprint(examples.graphs)
        self.masses, self.peak_counts = examples.masses(), examples.peak_counts()
        names = ["+".join(own) for own in COMBINATIONS]
        shares = {str(k): v for k, v in (recipe.inputs or {}).items()} or dict.fromkeys(names, 1.0)
        self.wanted = np.array([shares.get(name, 0.0) for name in names])
        self.labels = _labels(examples, classes, about) if classes else None
        self.sections = [1, len(about["pathways"]), len(about["superclasses"])]
        self.network = SpectralTransformer(recipe, self.size, sum(self.sections))
        shares_on = (np.bincount(self.bits.on, minlength=self.size) + 1) / (len(self.masses) + 2)
        with torch.no_grad():
            self.network.bits.bias.copy_(torch.as_tensor(shares_on).logit())
            self.network.bits.weight *= 0.3
        self.bit_losses = _bit_losses
        if recipe.compile:
            self.network.compile(dynamic=True)
            self.bit_losses = torch.compile(_bit_losses, dynamic=True)

    def plan(self, rng: np.random.Generator) -> list[np.ndarray]:
        """Each row of a batch is an example, and the mask of what it is shown with."""
        predicted = rng.permutation(np.arange(self.measured, len(self.masses)))
        measured = np.arange(self.measured).repeat(self.recipe.measured_repeats)
        drawn = np.concatenate([measured, predicted[: self.recipe.predicted_per_epoch]])
        counts = self.peak_counts[drawn]
        masks = draw_masks((counts > 0) @ (1 << np.arange(3)), self.wanted, rng)
        lengths = (counts * (masks[:, None] >> np.arange(3) & 1)) @ [1.3, 1, 1.1]
        if not masks.any():
            raise InputError("no row has the spectra that `inputs` asks for; leave that key out")
        rows = np.column_stack([drawn, masks])[masks > 0]
        return by_length(rows, lengths[masks > 0], self.recipe.batch_size, rng)

    def loss(self, chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
        recipe, (numbers, masks), count = self.recipe, chosen.T, len(chosen)
        # Users give a mass as average, nominal or monoisotopic, and often rounded.
        masses = self.masses[numbers] * rng.uniform(0.999, 1.0005, count)
        masses = np.where(rng.random(count) < 0.6, masses.round(), masses)
        masses *= rng.random(count) >= recipe.no_mass_share
        rows, starts = ragged_rows(self.examples.starts, numbers)
        spoiled, seed = rng.random(count) < recipe.spoiled_share, int(rng.integers(2**31))
        signals = self.examples.signals[rows]
        tokens = lists.lists_of(signals, starts, masks.copy(), masses, spoiled, seed)
        logits, classes = self.network(self.tensor(tokens))
        rivals = rng.integers(len(self.masses), size=_RIVALS if recipe.ranking_weight else 0)
        bits = self.bits.take(np.r_[numbers, rivals])
        sizes = self.tensor(np.diff(bits.starts).clip(1).astype(np.float32))
        entropy, ranking = self.bit_losses(logits, self.tensor(bits.dense(self.size)), sizes)
        loss = entropy / 60 + recipe.ranking_weight * ranking
        if self.labels is not None:
            natural, *kinds = classes.split(self.sections, 1)
            is_natural, *labels = self.tensor(self.labels[numbers]).T
            loss = loss + 0.2 * binary_cross_entropy_with_logits(natural[:, 0], is_natural.float())
            for own, label in zip(kinds, labels, strict=True):
                if own.shape[1]:
                    loss = loss + cross_entropy(own, label, reduction="sum") / count
        return loss

    def measure(self) -> dict[str, float]:
        """Rank-1 among the validation molecules, with the mass."""
        inputs = [names for names, share in zip(COMBINATIONS, self.wanted, strict=True) if share]
        ranked = figures_by_input(self.valid, self.fingerprint, self._predict, inputs, _CHECKED)
        figures = {own["set"]: own["rank-1"] for own in ranked}
        return {"rank-1": float(np.mean(list(figures.values()) or [0]))} | figures

    def _predict(self, tokens: list[np.ndarray]) -> np.ndarray:
        parts = batches(map(self.tensor, tokens), 16)
        padded = (torch.nn.utils.rnn.pad_sequence(part, batch_first=True) for part in parts)
        logits = torch.cat([self.network.forward(batch)[0] for batch in padded])
        return logits.float().sigmoid().cpu().numpy()

    def contents(self) -> Iterable[np.ndarray]:
        return self.examples.signals, self.bits.on

    def save(self, folder: Path) -> Path:
        plain = SpectralTransformer(self.recipe, self.size, sum(self.sections))
        plain.load_state_dict(self.network.state_dict())
        inputs = {"tokens": np.ones((2, 5, 4), np.float32)}
        return export(plain, inputs, folder / "spectre.onnx", self.about, {"tokens": (0, 1)}, 8)


def _bit_losses(logits: Tensor, bits: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Cross-entropy for each molecule, and the loss of ranking. `bits` begins with the answers."""
    logits, bits, count = logits.float(), bits.float(), logits.shape[0]
    entropy = binary_cross_entropy_with_logits(logits, bits[:count], reduction="sum") / count
    cosines = (normalize(logits.sigmoid()) @ bits.T).float() * sizes.rsqrt()
    return entropy, cross_entropy(cosines / COSINE_PER_NAT, torch.arange(count, device=bits.device))


def _labels(examples: Examples, classes: dict[str, tuple], about: dict[str, Any]) -> np.ndarray:
    """[examples, 3]: whether it is a natural product, its pathway and its superclass."""
    pathways, superclasses = (
        {name: k for k, name in enumerate(about[key])} for key in ("pathways", "superclasses")
    )
    labels = []
    for skeleton in examples.skeletons.tolist():
        pathway, superclass = classes.get(skeleton, (None, None))
        known = pathways.get(pathway, UNKNOWN), superclasses.get(superclass, UNKNOWN)
        labels.append((skeleton in classes, *known))
    return np.array(labels)
