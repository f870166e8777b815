"""Predicted NMR spectra in compact form: one row for each set of equivalent atoms."""

from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.chem import graph
from molsleuth.chem.graph import ragged_rows, starts_of

C, LOW_H, HIGH_H, C_ERROR, H_ERROR, HYDROGENS, COUNT, IS_CARBON, VICINAL, ATOM = range(10)
C_UNIT, H_UNIT = 0.02, 0.001
"""Shifts and errors are stored as whole multiples of these, in ppm."""


class Sites(NamedTuple):
    """Every carbon, and every other atom that bears hydrogen, of some molecules."""

    rows: np.ndarray
    """int16 [sites, 10]. COUNT atoms are equivalent to ATOM, the first of them. VICINAL is the
    number of protons on the carbons next to it."""
    starts: np.ndarray

    def take(self, molecules: np.ndarray) -> "Sites":
        rows, starts = ragged_rows(self.starts, molecules)
        return Sites(self.rows[rows], starts)

    @classmethod
    def join(cls, parts: list["Sites"]) -> "Sites":
        lengths = np.concatenate([np.diff(part.starts) for part in parts])
        return cls(np.concatenate([part.rows for part in parts]), starts_of(lengths))


@njit(cache=True, nogil=True)
def merge_equivalent(
    shifts: np.ndarray,
    atoms: np.ndarray,
    neighbours: np.ndarray,
    first: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The fields of `Sites`, from the network's output for each atom."""
    rows, row_of = np.zeros((len(atoms), 10), np.int16), np.zeros(len(atoms), np.int64)
    site_starts, used = np.zeros(len(starts), np.int64), 0
    for m in range(len(starts) - 1):
        for i in range(starts[m], starts[m + 1]):
            is_carbon = atoms[i, graph.ELEMENT] == 6
            if not is_carbon and not atoms[i, graph.HYDROGENS]:
                continue
            if first[i] == i:
                row_of[i] = used
                for k in range(5):
                    unit = C_UNIT if k == C or k == C_ERROR else H_UNIT  # noqa: SIM109
                    rows[used, k] = max(-32000, min(round(shifts[i, k] / unit), 32000))
                rows[used, HYDROGENS], rows[used, IS_CARBON] = atoms[i, graph.HYDROGENS], is_carbon
                rows[used, ATOM] = i - starts[m]
                for j in neighbours[i]:
                    if j >= 0 and atoms[starts[m] + j, graph.ELEMENT] == 6:
                        # Equivalent protons do not split each other.
                        apart = first[starts[m] + j] != i
                        rows[used, VICINAL] += apart * atoms[starts[m] + j, graph.HYDROGENS]
                used += 1
            rows[row_of[first[i]], COUNT] += 1
        site_starts[m + 1] = used
    return rows[:used].copy(), site_starts
