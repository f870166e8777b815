"""Data type dropout: which of its spectra each example is shown with."""

import numpy as np

_MASKS = np.arange(1, 8)
_WITHIN = (_MASKS[None] & ~_MASKS[:, None]) == 0


def dropout_rates(had: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """[7, 7]: for molecules that have each combination, the chance of being shown with each.

    `had` counts the molecules by what they have. The rates bring the combinations shown as near to
    the shares `wanted` as that allows; a row is 0 where nothing wanted can be shown.
    """
    rates = _WITHIN * wanted
    for _ in range(500):
        rates /= rates.sum(1, keepdims=True).clip(1e-300)
        rates *= wanted / (had @ rates).clip(1e-9)
    return rates / rates.sum(1, keepdims=True).clip(1e-300)


def draw_masks(has: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each example's mask of what it has, the mask to show it with; 0 for none."""
    rates = dropout_rates(np.bincount(has, minlength=8)[1:], wanted)
    passed = (rng.random(len(has))[:, None] >= rates.cumsum(1)[has - 1]).sum(1)
    return np.append(_MASKS, 0)[passed]
