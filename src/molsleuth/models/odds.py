"""Log-odds and probabilities. SciPy has these too, but importing them would slow every command."""

from typing import Any

import numpy as np


def chance_of(log_odds: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def log_odds_of(chance: Any, margin: float) -> Any:
    """Of a chance that is first kept `margin` away from 0 and 1."""
    return 2 * np.arctanh(2 * np.clip(chance, margin, 1 - margin) - 1)


def shares_of(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits - np.logaddexp.reduce(logits, initial=-np.inf))
