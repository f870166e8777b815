"""Peak lists as a hurried pick would have them."""

from typing import Any

import numpy as np

from molsleuth.techniques import TECHNIQUES


def spoiled(query: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """A wrong reference, lost peaks (quaternary carbons first), strays, and often no signs, and
    integrals that are absent or measured on a free scale."""
    offsets = {"13C": rng.normal(0, 1.0), "1H": rng.normal(0, 0.06)}
    lost, strays, is_plain = rng.uniform(0, 0.2), rng.integers(4), rng.random() < 0.6
    scale = rng.choice([1, 1, 0.5, 2, rng.uniform(0.4, 2.5)])
    spoilt = dict(query)
    for name in [name for name in query if name in TECHNIQUES and TECHNIQUES[name].is_nmr]:
        axes, peaks = TECHNIQUES[name].axes, []
        given = [peak if isinstance(peak, dict) else {"shift": peak} for peak in query[name]]
        kept = [p for p in given if rng.random() > lost * (1.5 if p.get("shift", 0) > 133 else 0.9)]
        for peak in (kept or given) + [_stray(name, rng) for _ in range(strays)]:
            moved = dict(peak)
            for axis in axes:
                jitter = 0.05 * (len(axes) > 1 and axis.nucleus == "13C")
                moved[axis.attribute] += offsets[axis.nucleus] + rng.normal(0, jitter)
            if moved.get("n"):
                moved["n"] = None if is_plain else moved["n"] * scale * rng.lognormal(0, 0.06)
            peaks.append(moved | ({"sign": 0} if is_plain and "sign" in moved else {}))
        spoilt[name] = peaks
    return spoilt


def _stray(name: str, rng: np.random.Generator) -> dict[str, Any]:
    if name == "hsqc":
        return {"c": (c := rng.uniform(10, 140)), "h": c / 19 + rng.normal(0.4, 0.4), "sign": 1}
    spans = {"13C": (10, 180), "1H": (0.8, 8)}
    peak = {axis.attribute: rng.uniform(*spans[axis.nucleus]) for axis in TECHNIQUES[name].axes}
    return peak | ({"n": rng.uniform(0.2, 1.5)} if name == "h1" else {})
