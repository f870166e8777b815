"""A rough NMR cost for every molecule of a library, at a few nanoseconds a signal.

One table, laid over the spectrum, says for each position how far off the nearest measured peak is
and which peaks are near. A molecule looks up its signals, and pays for far signals and for peaks
that none of its signals came near.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.models import sites as site
from molsleuth.models.sites import Sites
from molsleuth.techniques.nmr import observed as o

# A cell is 2**bits stored units wide, so that a shift of the bits finds it.
_C_BITS, _C_CELLS, _C_FIRST = 5, 384, -16
_H_BITS, _H_CELLS, _H_FIRST = 6, 224, -16
AXES = (_C_BITS, _C_CELLS, _C_FIRST), (_H_BITS, _H_CELLS, _H_FIRST)
_RADII = (0.9, 1.7, 3.0)


class Grid(NamedTuple):
    """One kind of spectrum. The numbers are set by judgement; see benchmarks/screen_loss.py."""

    c_ppm: float
    h_ppm: float
    """The distances that count as 1; 0 for an axis that it lacks."""
    counts_protons: bool = False
    costs: tuple[float, ...] = (0.7, 0.8, 1.0, 1.0, 1.2)
    """Of a peak with no signal in each of _RADII, of a signal more than there are peaks, and of a
    peak more than there are signals."""


_CARBONS, _PROTONS = Grid(2.0, 0.0), Grid(0.0, 0.25)
_CROSS_PEAKS = Grid(3.0, 0.3, costs=(0.75, 0.9, 2.4, 0.1, 1.1))


class Cells(NamedTuple):
    """Where some molecules' signals lie in the table, which is the same for every query."""

    cells: np.ndarray
    """uint32: four times the cell, plus how often its cost counts: 0 to 2, the sides of a CH2."""
    starts: np.ndarray
    signals: np.ndarray
    """int16 [molecules, 2]: the fewest and the most peaks that each may show."""


class Screen:
    def __init__(self, grid: Grid, peaks: np.ndarray) -> None:
        """`peaks` are rows of an observed table."""
        self.grid, self.size = grid, max(1, int(peaks[:, o.REQUIRED].sum()))
        self.table = _lay_table(peaks, grid).reshape(-1)
        self.weights = np.array(grid.costs)

    def costs(self, sites: Sites, memo: dict[Grid, Cells]) -> np.ndarray:
        if self.grid not in memo:
            memo[self.grid] = Cells(*_place(*sites, self.grid))
        return _look_up(self.table, self.weights, self.size, *memo[self.grid])


def screens_of(observed: o.Observed) -> list[Screen]:
    carbons, protons = observed.carbon_table, observed.proton_table
    carbons = carbons[carbons[:, o.IS_SECOND] == 0]
    seconds = carbons[carbons[:, o.PROTONS] == 2]
    seconds[:, o.H] = seconds[:, o.OTHER_H]
    cross_peaks = np.concatenate([carbons[carbons[:, o.PROTONS] > 0], seconds])
    # Only counts that someone made are sure enough to count protons by.
    is_counted = protons[:, o.INTEGRAL].any() and not protons[:, o.INTEGRAL_ERROR].any()
    copies = protons[:, o.INTEGRAL].clip(1, 100).astype(int) if is_counted else 1
    lists = {
        _CARBONS: carbons[carbons[:, o.IS_LINE] > 0],
        _CROSS_PEAKS: cross_peaks[np.argsort(cross_peaks[:, o.C], kind="stable")],
        _PROTONS._replace(counts_protons=bool(is_counted)): protons.repeat(copies, 0),
    }
    return [Screen(grid, peaks) for grid, peaks in lists.items() if len(peaks)]


@njit(cache=True, nogil=True, inline="always")
def _shape(grid: Grid) -> tuple[int, int]:
    return _C_CELLS if grid.c_ppm else 1, _H_CELLS if grid.h_ppm else 1


@njit(cache=True, nogil=True)
def _place(
    rows: np.ndarray, site_starts: np.ndarray, grid: Grid
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    (c_cells, h_cells), molecules = _shape(grid), len(site_starts) - 1
    cells, used = np.empty(2 * len(rows) + 2, np.uint32), np.uint64(0)
    starts, signals = np.zeros(molecules + 1, np.uint32), np.empty((molecules, 2), np.int16)
    u = np.uint64  # An unsigned index needs no test for counting from the end.
    for m in range(molecules):
        fewest = most = 0
        for r in range(u(site_starts[m]), u(site_starts[m + 1])):
            hydrogens = rows[r, site.HYDROGENS]
            seen = rows[r, site.IS_CARBON] & ((hydrogens > 0) | (h_cells == 1))
            shown = seen | ((c_cells == 1) & (hydrogens > 0))
            i = max(0, min((rows[r, site.C] >> _C_BITS) - _C_FIRST, c_cells - 1))
            j = max(0, min((rows[r, site.LOW_H] >> _H_BITS) - _H_FIRST, h_cells - 1))
            k = max(0, min((rows[r, site.HIGH_H] >> _H_BITS) - _H_FIRST, h_cells - 1))
            # Both are written and then kept or not, since a branch here is mispredicted too often.
            cells[used] = 4 * (i * h_cells + j) + (seen << (j == k))
            cells[used + u(1)] = 4 * (i * h_cells + k) + seen
            used += u(shown << (j != k))
            if grid.counts_protons:
                fewest += seen * hydrogens * rows[r, site.COUNT]
                most += hydrogens * rows[r, site.COUNT]
            else:
                fewest += seen
                most += shown + ((hydrogens == 2) & (h_cells > 1))
        starts[m + 1], signals[m, 0], signals[m, 1] = used, fewest, most
    return cells[:used].copy(), starts, signals


@njit(cache=True, nogil=True, fastmath=True)
def _lay_table(peaks: np.ndarray, grid: Grid) -> np.ndarray:
    """uint64 [C cells, H cells, 4]: a cost in hundredths, then the peaks in each radius."""
    c_cells, h_cells = _shape(grid)
    table = np.zeros((c_cells, h_cells, 4), np.uint64)
    table[:, :, 0] = 230
    required = 0
    for peak in peaks:
        # Past 64 peaks, neighbours share a bit.
        bit = np.uint64(1) << np.uint64(min(63, required * 64 // max(64, len(peaks))))
        required += peak[o.REQUIRED] > 0
        for i in range(c_cells):
            dc = (i + _C_FIRST + 0.5) * 2**_C_BITS * site.C_UNIT - peak[o.C]
            dc = dc / grid.c_ppm if c_cells > 1 else 0.0
            for j in range(h_cells if abs(dc) < _RADII[2] else 0):
                dh = (j + _H_FIRST + 0.5) * 2**_H_BITS * site.H_UNIT - peak[o.H]
                squared = dc**2 + ((dh / grid.h_ppm) ** 2 if h_cells > 1 else 0.0)
                if squared < _RADII[2] ** 2:
                    table[i, j, 0] = min(table[i, j, 0], np.uint64(100 * np.log1p(squared)))
                    for k in range(3):
                        if squared < _RADII[k] ** 2 and peak[o.REQUIRED]:
                            table[i, j, k + 1] |= bit
    return table


@njit(cache=True, nogil=True, inline="always")
def _count_bits(bits: np.uint64) -> int:
    count = 0
    while bits:  # The compiler knows this loop, and makes it one instruction.
        bits &= bits - np.uint64(1)
        count += 1
    return count


@njit(cache=True, nogil=True, fastmath=True)
def _look_up(
    table: np.ndarray,
    w: np.ndarray,
    measured: int,
    cells: np.ndarray,
    starts: np.ndarray,
    signals: np.ndarray,
) -> np.ndarray:
    costs, u = np.empty(len(signals), np.float32), np.uint64
    peaks_per_bit = max(1, measured / 64)
    for m in range(len(costs)):
        distance = near = nearby = far = u(0)
        for r in range(u(starts[m]), u(starts[m + 1])):
            times = cells[r] & u(3)
            cell = cells[r] - times
            distance += times * table[cell]
            near |= table[cell + u(1)]
            nearby |= table[cell + u(2)]
            far |= table[cell + u(3)]
        cost = np.int64(distance) / 200 + w[3] * max(0, signals[m, 0] - measured)
        cost += w[4] * max(0, measured - signals[m, 1])
        for radius, bits in enumerate((near, nearby, far)):
            cost += w[radius] * (measured - _count_bits(bits) * peaks_per_bit)
        costs[m] = cost
    return costs
