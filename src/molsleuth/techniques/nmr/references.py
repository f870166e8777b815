"""Measured NMR spectra, put in the place of a molecule's predicted shifts."""

import numpy as np

from molsleuth.chem.graph import starts_of
from molsleuth.evidence import Evidence
from molsleuth.models import sites as site
from molsleuth.models.sites import Sites
from molsleuth.techniques.nmr import observed as o
from molsleuth.techniques.nmr import pairing as p
from molsleuth.techniques.nmr import signals as s
from molsleuth.techniques.nmr.assignment import PASSES, Lists, assign_one

MEASURED = -1
"""The stored error of a measured shift. No prediction has it, and it leaves as the tolerance only
the allowance for solvent and concentration."""
# The peaks are known to be this molecule's, however far from them the prediction is.
_TRUSTING = p.PENALTIES | {"repeat": 20, "stray_carbon": 60, "stray_proton": 60}
_WEIGHTS = np.array([list(_TRUSTING.values())] * 2, float)


def with_measured(predicted: Sites, sample: Evidence) -> Sites | None:
    """One molecule, each atom at the peak that is assigned to it; None if the sample has no NMR."""
    if not (sample.c13 or sample.h1 or sample.hsqc):
        return None
    options = []
    for way_up in o.ways_up(sample.hsqc):
        seen = o.observe(sample, way_up)
        tables = seen.carbon_table, seen.proton_table
        lists = Lists(*tables, _WEIGHTS, bool(sample.c13), seen.hsqc_offsets[1])
        options.append(assign_one(lists, predicted.rows, PASSES))
    carbons, protons = min(options, key=lambda option: option[0].penalties @ _WEIGHTS[0])
    moved = [
        _moved(row, _rows_at(carbons, number), _rows_at(protons, number))
        for number, row in enumerate(predicted.rows)
    ]
    return Sites(rows := np.concatenate([predicted.rows[:0], *moved]), starts_of([len(rows)]))


def _rows_at(pairing: p.Pairing, site_number: int) -> np.ndarray:
    rows, signals = p.links_of(pairing).T
    return pairing.rows[np.sort(rows[pairing.signals[signals, s.SITE] == site_number])]


def _spread(rows: np.ndarray, count: int) -> np.ndarray:
    return rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]


def _moved(row: np.ndarray, carbons: np.ndarray, protons: np.ndarray) -> np.ndarray:
    """A site at its peaks. It splits where atoms that the graph calls equivalent are not."""
    count, is_carbon = int(row[site.COUNT]), bool(row[site.IS_CARBON])
    sides = 2 if is_carbon and row[site.HYDROGENS] == 2 else 1
    atoms, shifts = np.tile(row, (count, 1)), None
    if len(protons):
        shifts = _spread(protons, sides * count)[:, o.H].reshape(sides, count)[[0, -1]].T
    if len(carbons):
        atoms[:, site.C] = np.round(_spread(carbons, count)[:, o.C] / site.C_UNIT)
        atoms[:, site.C_ERROR] = MEASURED
    if len(bearers := carbons[carbons[:, o.PROTONS] > 0]) and row[site.HYDROGENS]:
        shifts = _spread(bearers, count)[:, [o.H, o.H + sides - 1]]
    if shifts is not None:
        atoms[:, [site.LOW_H, site.HIGH_H]] = np.round(shifts / site.H_UNIT)
        # OH and NH move with concentration, so they keep their wide tolerance.
        atoms[:, site.H_ERROR] = MEASURED if is_carbon else row[site.H_ERROR]
    distinct, counts = np.unique(atoms, axis=0, return_counts=True)
    distinct[:, site.COUNT] = counts
    return distinct
