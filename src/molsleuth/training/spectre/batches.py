"""Which examples an epoch shows, and the arrays of one batch."""

from typing import NamedTuple

import numpy as np

from molsleuth.chem.graph import ragged_rows
from molsleuth.errors import InputError
from molsleuth.models.fingerprints import Bits
from molsleuth.models.spectre import COMBINATIONS
from molsleuth.training.spectre.dropout import draw_masks
from molsleuth.training.spectre.lists import SHOWN_IN, lists_of
from molsleuth.training.spectre.recipe import Recipe
from molsleuth.training.task import by_length

_TOKENS_PER_LIST = 100
"""A batch of longer lists than this has fewer of them, so that it fits in memory."""


class Batch(NamedTuple):
    tokens: np.ndarray
    bits: Bits
    """Of the lists' molecules, and then of their rivals."""
    labels: np.ndarray


class Sampler:
    def __init__(
        self,
        recipe: Recipe,
        signals: np.ndarray,
        starts: np.ndarray,
        bits: Bits,
        masses: np.ndarray,
        labels: np.ndarray,
        measured: int,
    ) -> None:
        """The first `measured` examples are measured, and the rest predicted."""
        self.recipe, self.signals, self.starts, self.bits = recipe, signals, starts, bits
        self.masses, self.labels, self.measured = masses, labels, measured
        names = ["+".join(own) for own in COMBINATIONS]
        shares = {str(k): v for k, v in (recipe.inputs or {}).items()} or dict.fromkeys(names, 1.0)
        self.wanted = np.array([shares.get(name, 0.0) for name in names])
        shown = signals[:, SHOWN_IN].astype(np.uint8)
        counts = [np.add.reduceat(shown >> k & 1, starts[:-1], dtype=np.int16) for k in range(3)]
        self.peak_counts = np.column_stack(counts)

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

    def batch(self, chosen: np.ndarray, rng: np.random.Generator) -> Batch:
        recipe, (numbers, masks), count = self.recipe, chosen.T, len(chosen)
        # Users give a mass as average, nominal or monoisotopic, and often rounded.
        light = (rng.random(count) < 0.4) * bool(recipe.jitter)
        masses = self.masses[numbers] * (1 - light * rng.uniform(0, 0.0015, count))
        masses = np.where(rng.random(count) < 0.6, masses.round(), masses)
        masses *= rng.random(count) >= recipe.no_mass_share
        rows, starts = ragged_rows(self.starts, numbers)
        spoiled, seed = rng.random(count) < recipe.spoiled_share, int(rng.integers(2**31))
        faults = spoiled, float(recipe.jitter), float(recipe.lost_share), seed
        tokens = lists_of(self.signals[rows], starts, masks.copy(), masses, *faults)
        kept = rng.permutation(count)[: recipe.batch_size * _TOKENS_PER_LIST // len(tokens[0]) + 1]
        rivals = rng.integers(len(self.masses), size=recipe.rivals if recipe.ranking_weight else 0)
        bits = self.bits.take(np.r_[numbers[kept], rivals])
        return Batch(tokens[kept], bits, self.labels[numbers[kept]])
