"""SPECTRE's figures: how well predicted fingerprints find their molecules in a pool."""

import numpy as np

from molsleuth.models.fingerprints import Bits


def retrieval_figures(predicted: np.ndarray, answers: np.ndarray, pool: Bits) -> dict[str, float]:
    """`predicted` is [queries, bits], and `answers` their places in the pool.

    As in the paper, ties count against the answer, and cosine and F1 use bits cut at one half.
    """
    ranks = np.zeros(len(answers))
    for k, (query, answer) in enumerate(zip(predicted, answers, strict=True)):
        cosines = pool.cosines(query)
        ranks[k] = (cosines >= cosines[answer]).sum()
    cut, true = predicted > 0.5, pool.take(answers).dense(predicted.shape[1]) > 0
    shared, claimed, present = (cut & true).sum(1), cut.sum(1), true.sum(1)
    figures = {
        "rank-1": ranks == 1,
        "rank-5": ranks <= 5,
        "mean rank": ranks,
        "cosine": shared / np.sqrt(claimed * present).clip(1),
        "F1": 2 * shared / (claimed + present).clip(1),
    }
    return {name: float(values.mean()) for name, values in figures.items()}
