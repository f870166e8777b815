"""Which observed carbons and protons each HMBC and COSY peak could belong to."""

from typing import NamedTuple

import numpy as np
from numba import njit

CHOICES = 4
"""So many of the nearest lines share each end of a peak."""
# In ppm: the least and the most that a list's peaks scatter about their lines, the distance from
# which a peak is evidence of a line of its own, and that past which it is never tied to a line.
# Nine picked peaks in ten lie within 0.08 ppm of their 13C line and 0.01 ppm of their proton.
_CARBON = (0.04, 0.3, 0.25, 1.2)
_PROTON = (0.004, 0.03, 0.03, 0.12)
_MIRRORED_PPM = 0.015


class Correlations(NamedTuple):
    """A sample's distinct peaks, as float32 [peaks, 2], in an order that is not the typist's."""

    hmbc: np.ndarray
    cosy: np.ndarray
    numbers: np.ndarray
    """For each peak as it was given, HMBC's first, its place among the distinct peaks of both."""

    @classmethod
    def of(cls, hmbc: np.ndarray, cosy: np.ndarray) -> "Correlations":
        """A COSY peak and its mirror image across the diagonal are one."""
        rising = np.sort(cosy, 1)
        above, below = np.flatnonzero(cosy[:, 0] < cosy[:, 1]), cosy[:, 0] > cosy[:, 1]
        for k in np.flatnonzero(below) if len(above) else ():
            gaps = np.abs(rising[above] - rising[k]).max(1)
            rising[k] = rising[above[gaps.argmin()] if gaps.min() <= _MIRRORED_PPM else k]
        (hmbc, of_hmbc), (cosy, of_cosy) = (
            np.unique(peaks.astype(np.float32), axis=0, return_inverse=True)
            for peaks in (hmbc, rising)
        )
        return cls(hmbc, cosy, np.r_[of_hmbc.ravel(), len(hmbc) + of_cosy.ravel()])


class Ties(NamedTuple):
    """The HMBC peaks come first, with the carbon at end 0; then the COSY peaks."""

    owners: np.ndarray
    """int64 [peaks, 2 ends, CHOICES], the likeliest first: an observed carbon, or a loose proton
    numbered after the carbons; then -1."""
    shares: np.ndarray
    """float32 [peaks, 2 ends, CHOICES]: they sum to 1, or to 0 at an end that fits no line."""
    hmbc: int
    """How many of the peaks are HMBC's."""
    loose: np.ndarray
    """The shifts of protons that correlate but are on no carbon in the HSQC: mostly OH and NH."""


@njit(cache=True, nogil=True)
def carbons_only_in_hmbc(hmbc: np.ndarray, shifts: np.ndarray, has_c13: bool) -> np.ndarray:
    """Where the peaks [n, 2] lie far from all known `shifts`. Beside a 13C list, two must agree."""
    return _other_lines(hmbc[:, 0].copy(), shifts, _CARBON, 1 + has_c13)[0]


@njit(cache=True, nogil=True)
def tie(hmbc: np.ndarray, cosy: np.ndarray, carbons: np.ndarray) -> Ties:
    """Peaks are float32 [n, 2]. A row of `carbons` begins with its 13C and two 1H shifts or NaN."""
    count = len(hmbc) + len(cosy)
    owners, shares = np.full((count, 2, CHOICES), -1), np.zeros((count, 2, CHOICES), np.float32)
    at_protons = np.concatenate((hmbc[:, 1].copy(), cosy.ravel()))
    protons = carbons[:, 1:3].copy().ravel()
    loose, proton_scatter, reach = _other_lines(at_protons, protons, _PROTON, 1)
    carbon_scatter = _scatter(hmbc[:, 0].copy(), carbons[:, 0].copy(), _CARBON)
    weights = np.zeros(len(carbons) + len(loose))
    for peak in range(count):
        ends = hmbc[peak] if peak < len(hmbc) else cosy[peak - len(hmbc)]
        for end in range(2):
            weights[:], at = 0, ends[end]
            if peak < len(hmbc) and end == 0:
                for i in range(len(carbons)):
                    weights[i] = _nearness(at - carbons[i, 0], carbon_scatter, _CARBON[3])
            else:
                for i in range(len(protons)):
                    weights[i // 2] += _nearness(at - protons[i], proton_scatter, _PROTON[3])
                # A loose proton was only inferred, so a known one just out of reach still competes.
                for k in range(len(loose)):
                    near = _nearness(at - loose[k], proton_scatter, reach)
                    weights[len(carbons) + k] = near * _nearness(reach / 2, proton_scatter, reach)
            _share_out(weights, owners[peak, end], shares[peak, end])
    return Ties(owners, shares, len(hmbc), loose)


@njit(cache=True, nogil=True, inline="always")
def _nearness(gap: float, scatter: float, farthest: float) -> float:
    """Student's density of three degrees of freedom, as 1 at no gap. NaN is near to nothing."""
    return 1 / (1 + (gap / scatter) ** 2 / 3) ** 2 if abs(gap) <= farthest else 0.0


@njit(cache=True, nogil=True)
def _share_out(weights: np.ndarray, owners: np.ndarray, shares: np.ndarray) -> None:
    for choice in range(CHOICES if len(weights) else 0):
        best = np.argmax(weights)
        if weights[best] <= 0.01 * shares[0]:
            break
        owners[choice], shares[choice], weights[best] = best, weights[best], 0
    if shares[0]:
        shares /= shares.sum()


@njit(cache=True, nogil=True)
def _gaps(values: np.ndarray, lines: np.ndarray) -> np.ndarray:
    gaps = np.full(len(values), np.inf)
    for k in range(len(values)):
        for line in lines:
            if abs(values[k] - line) < gaps[k]:
                gaps[k] = abs(values[k] - line)
    return gaps


@njit(cache=True, nogil=True)
def _scatter(values: np.ndarray, lines: np.ndarray, limits: tuple[float, ...]) -> float:
    """How exactly this list was picked, from the peaks that are near to any line at all."""
    gaps = _gaps(values, lines)
    gaps = gaps[gaps <= limits[3] / 2]
    return min(max(1.3 * np.median(gaps), limits[0]), limits[1]) if len(gaps) else 2 * limits[0]


@njit(cache=True, nogil=True)
def _other_lines(
    values: np.ndarray, lines: np.ndarray, limits: tuple[float, ...], fewest: int
) -> tuple[np.ndarray, float, float]:
    """The middles of the clusters of values that are out of the lines' reach; scatter; reach."""
    scatter = _scatter(values, lines, limits)
    reach = min(max(4 * scatter, limits[2]), limits[3])
    far = np.sort(values[_gaps(values, lines) > reach])
    found, count, first = np.zeros(len(far), np.float32), 0, 0
    for k in range(1, len(far) + 1):
        if k == len(far) or far[k] - far[k - 1] > 0.7 * reach or far[k] - far[first] > 1.5 * reach:
            if k - first >= fewest:
                found[count] = far[first:k].mean()
                count += 1
            first = k
    return found[:count], scatter, reach
