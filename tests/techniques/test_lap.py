import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from molsleuth.techniques.nmr.lap import assign


def test_the_pairing_costs_as_little_as_scipys():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        # Rounding makes ties, which is where such methods go wrong.
        cost = (3 * rng.normal(size=rng.integers(1, 14, 2))).round(rng.integers(3)).astype("f4")
        columns = assign(cost)
        paired, gains = columns >= 0, np.minimum(cost, 0)
        assert len(set(columns[paired])) == paired.sum()
        best = gains[linear_sum_assignment(gains)].sum()
        assert cost[paired, columns[paired]].sum() == pytest.approx(best, abs=1e-3)
