"""A first-order multiplet, to its name and its coupling constants.

The couplings are read from the lines by Hoye and Zhao's rule, and kept only if the multiplet that
they predict has the measured shape.
"""

import numpy as np

from molsleuth.processing.spectra import Floats

# Trans alkenes and geminal protons couple by up to about 18 Hz.
MAX_COUPLING_HZ = 19.0
_NAMES = {1: "d", 2: "t", 3: "q", 4: "quint", 5: "sext", 6: "sept"}
# Couplings this close give lines that a chemist reads as one.
_SAME_COUPLING_HZ = 0.7
# On measured spectra, true patterns reach 0.99 and overlapping signals seldom 0.97.
_MIN_LIKENESS = 0.985


def first_order(
    lines_hz: Floats, heights: Floats, hz: Floats, intensity: Floats, width_hz: float
) -> tuple[str, tuple[float, ...]] | None:
    """Positions count from the multiplet's centre, and `width_hz` is that of one line."""
    tolerance = 0.3 + 0.25 * width_hz
    if len(lines_hz) > 16 or np.abs(lines_hz + lines_hz[::-1]).max() > 2 * tolerance:
        return None
    # A roof tilts a multiplet, but only where the coupling is large enough to be strong.
    tilt = (heights / heights[::-1]).min()
    if tilt < (0.5 if np.ptp(lines_hz) > 6 else 0.75):
        return None
    lines_hz, heights = (lines_hz - lines_hz[::-1]) / 2, (heights + heights[::-1]) / 2
    level = (intensity + np.interp(-hz, hz, intensity)) / 2
    for partners in range(int(np.ceil(np.log2(len(lines_hz)))), 7):
        couplings = _read_couplings(lines_hz, heights, partners)
        if not 0.5 < min(couplings) <= max(couplings) < MAX_COUPLING_HZ:
            continue
        groups = _grouped(couplings)
        predicted = _components([float(np.mean(group)) for group in groups for _ in group])
        distances = np.abs(predicted[:, None] - lines_hz)
        if (
            len(groups) <= 4
            and distances.min(axis=0).max() < tolerance
            and distances.min(axis=1).max() < tolerance + width_hz / 2
            and _likeness(predicted, hz, level, width_hz) > _MIN_LIKENESS
        ):
            names = [_NAMES[len(group)] for group in groups]
            if len(names) == 1 or all(len(name) == 1 for name in names):
                return "".join(names), tuple(round(float(np.mean(group)), 1) for group in groups)
    return None


def _read_couplings(lines_hz: Floats, heights: Floats, partners: int) -> list[float]:
    """Each coupling leads from the first component to the first that smaller ones do not make."""
    shares = (np.arange(2**partners) + 0.5) / 2**partners
    components = lines_hz[(np.cumsum(heights) / heights.sum()).searchsorted(shares)]
    left, made, couplings = list(components[1:] - components[0]), [0.0], []
    while left:
        couplings.append(float(left[0]))
        for position in [each + couplings[-1] for each in made]:
            left.pop(int(np.abs(np.array(left) - position).argmin()))
            made.append(position)
    # Together they span the multiplet, which is measured better than any one of them.
    return [each * float(np.ptp(lines_hz)) / (sum(couplings) or 1) for each in couplings]


def _grouped(couplings: list[float]) -> list[list[float]]:
    groups: list[list[float]] = []
    for coupling in sorted(couplings, reverse=True):
        if groups and groups[-1][0] - coupling < _SAME_COUPLING_HZ:
            groups[-1].append(coupling)
        else:
            groups.append([coupling])
    return groups


def _components(couplings: list[float]) -> Floats:
    positions = np.zeros(1)
    for coupling in couplings:
        positions = np.r_[positions - coupling / 2, positions + coupling / 2]
    return positions


def _likeness(components: Floats, hz: Floats, intensity: Floats, width_hz: float) -> float:
    """The cosine of the trace with the best of a few line widths."""
    widths = width_hz * np.array([0.5, 0.65, 0.8, 1.0, 1.25])[:, None, None]
    shapes = (1 / (1 + (2 * (hz - components[:, None]) / widths) ** 2)).sum(axis=1)
    norms = np.linalg.norm(shapes, axis=1) * np.linalg.norm(intensity)
    return float((shapes @ intensity / norms).max())
