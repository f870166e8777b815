"""The small regressions behind the scorer."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from molsleuth.score.confidence import BY_PART, Features
from molsleuth.techniques import TECHNIQUES

_MISLABELLED = 0.01
"""About so many published spectra are not those of their structures."""
Named = dict[str, float]


class Choice(NamedTuple):
    """Candidates, of which the first is right."""

    values: np.ndarray
    """[candidates, names]"""
    weight: float = 1.0


class Ranking(NamedTuple):
    scores: np.ndarray
    """Falling."""
    features: Features
    answer: int | None
    """Its rank from 0, if it is there."""
    weight: float = 1.0


def named(names: Iterable[str], values: Iterable[float]) -> Named:
    return {name: round(float(value), 3) for name, value in zip(names, values, strict=True)}


def minimise(loss: Callable[[Tensor], Tensor], start: np.ndarray) -> Tensor:
    weights = torch.tensor(np.array(start, float), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=150, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        (value := loss(weights)).backward()
        return value

    optimizer.step(closure)
    return weights.detach()


def fit_choices(choices: Sequence[Choice], start: Named, stiffness: float = 2.0) -> Named:
    """Weights, all positive and drawn towards `start`, that give each answer the highest sum."""
    if not choices:
        return start
    values = _padded([choice.values for choice in choices])
    absent = _padded([np.zeros(len(choice.values)) for choice in choices], -1e4)
    counts = torch.tensor([choice.weight for choice in choices]).double()
    usual, lowest = torch.tensor(list(start.values())).double(), 0.02

    def loss(root: Tensor) -> Tensor:
        weights = lowest + root**2
        chances = torch.softmax(values @ weights + absent, 1)[:, 0]
        surprise = -torch.log((1 - _MISLABELLED) * chances + _MISLABELLED / 50) @ counts
        return (surprise + stiffness * ((weights - usual) ** 2 / (0.5 + usual**2)).sum()) / len(
            counts
        )

    return named(start, lowest + minimise(loss, np.sqrt(usual.numpy())) ** 2)


def table_of(rows: Sequence[Features], names: Iterable[str] = ()) -> tuple[list[str], Tensor]:
    """A feature that a row lacks does not apply to it. `names` always get a column."""
    every = sorted({*names, *(name for row in rows for name in row)})
    table = np.array([[row.get(name, 0.0) for name in every] for row in rows], float)
    return every, torch.tensor(table.reshape(len(rows), len(every)))


def part_names(with_products: bool = False) -> list[str]:
    """The features of every kind of evidence, so that one with no examples has weights too."""
    matches = {technique.implementation.MATCH for technique in TECHNIQUES.values()}
    return [
        f"{part} {name}"
        for match in matches
        for part in match.PARTS
        for name in (*match.FEATURES, *BY_PART * with_products)
    ]


def fit_logit(
    rows: Sequence[Features], truths: Sequence[bool], shrinkage: float, at_even_odds: bool = True
) -> Named:
    """`at_even_odds`, it does not matter how many examples there are of each kind."""
    (names, table), is_true = table_of(rows), torch.tensor(truths, dtype=torch.bool)
    counts = torch.where(is_true, 1 / is_true.sum(), 1 / (~is_true).sum()).double()
    counts = counts if at_even_odds else torch.full_like(counts, 2 / len(counts))

    def loss(weights: Tensor) -> Tensor:
        surprise = softplus(torch.where(is_true, -1, 1) * (table @ weights))
        return surprise @ counts + shrinkage * weights.square().sum()

    return named(names, minimise(loss, np.zeros(len(names))))


def fit_confidence(
    task: str, rankings: Sequence[Ranking], names: Iterable[str] = ()
) -> dict[str, Named]:
    """The two groups of weights that `confidence.calibrated` uses."""
    names, table = table_of([ranking.features for ranking in rankings], names)
    gaps = _padded([ranking.scores - ranking.scores[0] for ranking in rankings], -1e4)
    counts = torch.tensor([ranking.weight for ranking in rankings]).double()
    absent = torch.tensor([ranking.answer is None for ranking in rankings])
    ranks = torch.tensor([ranking.answer or 0 for ranking in rankings])
    # Sharpness may not depend on the leads, which it multiplies.
    sharpens = torch.tensor(["lead" not in name for name in names])

    def loss(weights: Tensor) -> Tensor:
        sharpness = (table @ (weights[0] * sharpens)).clamp(-3, 1).exp()
        shares = torch.log_softmax(sharpness[:, None] * gaps, 1).gather(1, ranks[:, None])[:, 0]
        odds = table @ weights[1]
        found = torch.log(shares.exp() + 1e-4) - softplus(odds)
        surprise = -torch.where(absent, -softplus(-odds), found) @ counts
        size = 8 * weights[0].square().sum() + 0.3 * weights[1].square().sum()
        return (surprise + size) / counts.sum()

    sharpness, absence = minimise(loss, np.zeros((2, len(names))))
    return {
        f"sharpness {task}": named(names, sharpness * sharpens),
        f"absence {task}": named(names, absence),
    }


def _padded(arrays: Sequence[np.ndarray], fill: float = 0.0) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence([torch.tensor(a) for a in arrays], True, fill).double()
