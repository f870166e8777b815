"""The shipped screen: predicted NMR spectra, each shift rounded to its cell of the screen's table.

The screen looks no closer than that, so it gives these the very costs that it gives the index, in
a fifteenth of the bytes. Only the molecules that pass it need be predicted.
"""

from pathlib import Path

import numpy as np

from molsleuth.chem.graph import starts_of
from molsleuth.models import sites as site
from molsleuth.models.network import model_file, read_arrays
from molsleuth.models.sites import Sites
from molsleuth.techniques.nmr.screen import AXES

FILE = "screen.npz"
_C_AXIS, _H_AXIS = AXES
_Axis = tuple[int, int, int]
_HYDROGENS, _IS_CARBON, _UPPER_HALF = 7, 8, 16
"""The bits of a site's first byte. The last says that its 13C cell is past the first 256."""


def packed(name: str, sites: Sites) -> dict[str, np.ndarray]:
    """The file's arrays for the shard whose index has this name. They are made to compress well."""
    rows = sites.rows
    carbon = _cells(rows[:, site.C], _C_AXIS) * rows[:, site.IS_CARBON]
    kinds = rows[:, site.HYDROGENS] + _IS_CARBON * rows[:, site.IS_CARBON]
    kinds += _UPPER_HALF * (carbon >> 8)
    order = np.argsort(kinds, kind="stable")
    protonated = order[rows[order, site.HYDROGENS] > 0]
    low, high = (_cells(rows[protonated, side], _H_AXIS) for side in (site.LOW_H, site.HIGH_H))
    columns = np.diff(sites.starts), kinds, rows[order, site.COUNT], carbon[order], low, high - low
    return {key: own.astype(np.uint8) for key, own in zip(_keys(name), columns, strict=True)}


class CoarseSpectra:
    """The file of a models folder, or else the bundled one."""

    def __init__(self, folder: Path) -> None:
        self._stored = read_arrays(model_file(FILE, folder))

    def __contains__(self, name: str) -> bool:
        return all(key in self._stored for key in _keys(name))

    def __getitem__(self, name: str) -> list[np.ndarray]:
        """The fields of `Sites`, as far as the screen reads them; read-only, like the index's."""
        lengths, kinds, counts, carbon, low, gap = (self._stored[key] for key in _keys(name))
        order = np.argsort(kinds, kind="stable")
        protonated = order[kinds[order] & _HYDROGENS > 0]
        rows = np.zeros((len(kinds), site.IS_CARBON + 1), np.int16)
        rows[:, site.HYDROGENS], rows[:, site.IS_CARBON] = (
            kinds & _HYDROGENS,
            kinds & _IS_CARBON > 0,
        )
        rows[order, site.COUNT] = counts
        upper_half = kinds[order] & _UPPER_HALF > 0
        rows[order, site.C] = _shifts(carbon + 256 * upper_half, _C_AXIS)
        rows[protonated, site.LOW_H] = _shifts(low, _H_AXIS)
        rows[protonated, site.HIGH_H] = _shifts(low + gap, _H_AXIS)
        starts = starts_of(lengths.astype(np.int64))
        rows.flags.writeable = starts.flags.writeable = False
        return [rows, starts]


def _keys(name: str) -> list[str]:
    """They name all that the arrays depend on: the shard, the model and the table."""
    table = ".".join(map(str, (*_C_AXIS, *_H_AXIS)))
    columns = "lengths", "kinds", "counts", "c13", "h1", "h1_gap"
    return [f"{name}/{table}/{column}" for column in columns]


def _cells(shifts: np.ndarray, axis: _Axis) -> np.ndarray:
    bits, count, first = axis
    return ((shifts >> bits) - first).clip(0, count - 1)


def _shifts(cells: np.ndarray, axis: _Axis) -> np.ndarray:
    bits, _, first = axis
    return (cells.astype(np.int16) + first) << bits
