"""The classifier of structures: whether natural, and NPClassifier's pathway and superclass."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, dropout

from molsleuth.chem.graph import Graphs, graphs_of, join
from molsleuth.evidence import Frozen
from molsleuth.models.classes import RADIUS, SCHEME, Classifier
from molsleuth.models.fingerprints import Bits, Fingerprint
from molsleuth.training.spectre.examples import UNKNOWN, read_classes
from molsleuth.training.splits import Split
from molsleuth.training.stages.job import Job, Source, molecules_in
from molsleuth.training.task import shuffled

Labels = list[tuple[str | None, str | None] | None]
"""Each molecule's pathway and superclass; None for one that is no natural product."""


class Recipe(Frozen):
    sources: list[Source]
    natural_products: Path
    """A table of `skeleton`, `np_pathway` and `np_superclass`; the rest count as synthetic."""
    bits: PositiveInt = 8192
    width: PositiveInt = 96
    epochs: PositiveInt = 8
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 4e-3


def make(recipe: Recipe, job: Job) -> None:
    classes = read_classes(recipe.natural_products)

    def examples(split: Split) -> tuple[Graphs, Labels]:
        found = molecules_in(recipe.sources, job.held_out, split)
        parts, skeletons = zip(*((graphs_of([c.mol]), c.skeleton) for _, c in found), strict=True)
        return join(parts), list(map(classes.get, skeletons))

    (graphs, labels), valid = examples("train"), examples("valid")
    fingerprint = Fingerprint.fit(graphs, SCHEME, RADIUS, recipe.bits)
    targets, names = [np.array([own is not None for own in labels])], []
    for column in zip(*(own or (None, None) for own in labels), strict=True):
        names.append(known := sorted(set(filter(None, column))))
        targets.append(np.array([known.index(name) if name else UNKNOWN for name in column]))
    sizes = len(fingerprint.positions), [1, *map(len, names)]
    stored = _train(recipe, fingerprint(graphs), torch.tensor(np.transpose(targets)), *sizes)
    stored |= {"pathways": np.array(names[0]), "superclasses": np.array(names[1])}
    stored |= {"positions": fingerprint.positions}
    np.savez_compressed(job.folder / "classes.npz", **stored)
    job.say(_accuracy(Classifier(stored), *valid))


def _train(
    recipe: Recipe, bits: Bits, targets: torch.Tensor, size: int, sections: list[int]
) -> dict[str, Any]:
    """The weights that `Classifier` takes, the first layer's in 7 bits."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    first = torch.nn.EmbeddingBag(size, recipe.width, mode="sum", include_last_offset=True)
    torch.nn.init.normal_(first.weight, std=0.02)
    bias = torch.zeros(recipe.width, requires_grad=True)
    last = torch.nn.Linear(recipe.width, sum(sections))
    weights = [first.weight, bias, *last.parameters()]
    optimizer = torch.optim.AdamW(weights, recipe.learning_rate, fused=True)
    epochs = (shuffled(len(targets), recipe.batch_size, rng) for _ in range(recipe.epochs))
    batches = [batch for epoch in epochs for batch in epoch]
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for chosen in batches:
        on, starts = (torch.tensor(array.astype(np.int64)) for array in bits.take(chosen))
        hidden = first(on, starts, dropout(torch.ones(len(on)), 0.25)) + bias
        natural, *kinds = last(dropout(hidden.relu(), 0.1)).split(sections, 1)
        is_natural, *labels = targets[chosen].T
        loss = binary_cross_entropy_with_logits(natural[:, 0], is_natural.float())
        for logits, label in zip(kinds, labels, strict=True):
            if (label != UNKNOWN).any():
                loss = loss + cross_entropy(logits, label)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    units = first.weight.abs().amax(0) / 63
    arrays = {"bits": (first.weight / units).round().char(), "bit_units": units}
    arrays |= {"hidden_bias": bias, "out": last.weight.T, "out_bias": last.bias}
    return {name: array.detach().numpy() for name, array in arrays.items()}


def _accuracy(classifier: Classifier, graphs: Graphs, labels: Labels) -> str:
    right: dict[str, list[bool]] = {"natural": [], "pathway": [], "superclass": []}
    for (natural, *chances), label in zip(classifier(graphs), labels, strict=True):
        right["natural"].append((natural > 0.5) == (label is not None))
        for kind, own, name in zip(("pathway", "superclass"), chances, label or (), strict=False):
            if name:
                right[kind].append(own.get(name) == max(own.values(), default=1))
    counts = (f"{kind} {sum(own):,} of {len(own):,}" for kind, own in right.items())
    return f"Right among validation molecules: {', '.join(counts)}"
