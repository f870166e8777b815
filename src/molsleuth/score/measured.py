"""Measured reference spectra, put in the place of the predicted ones."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from molsleuth.chem.graph import starts_of
from molsleuth.evidence import Evidence
from molsleuth.models import sites as site
from molsleuth.models.ir_grid import media_of, on_grid
from molsleuth.models.sites import Sites
from molsleuth.score import matching as m
from molsleuth.score.nmr import NmrMatch
from molsleuth.score.peaks import peak_lists

MEASURED = -1
"""The stored error of a measured shift. No prediction has it, and it leaves as the tolerance only
the allowance for solvent and concentration."""
Measured = Mapping[int, Sequence[Evidence]]
"""The reference samples of those molecules that have any, by their number."""


def with_measured_nmr(sites: Sites, measured: Measured) -> tuple[Sites, np.ndarray]:
    """Each atom takes the shift of the reference peak that is assigned to it, if one is.

    A molecule's further samples, which may be its diastereomers, follow the last molecule. The
    second result is the molecule that each of those belongs to.
    """
    molecules, owners = np.split(sites.rows, sites.starts[1:-1]), []
    for number, samples in measured.items():
        # HSQC goes first: it says which proton is on which carbon, and the other lists follow it.
        matches = [list(map(NmrMatch, reversed(peak_lists(sample)))) for sample in samples]
        if versions := [reduce(_assigned, own, molecules[number]) for own in matches if own]:
            molecules[number] = versions.pop()
            molecules += versions
            owners += [number] * len(versions)
    return sites_of(molecules), np.array(owners, np.int64)


def sites_of(molecules: Sequence[np.ndarray]) -> Sites:
    return Sites(np.concatenate(molecules), starts_of(np.array([len(own) for own in molecules])))


def _assigned(rows: np.ndarray, match: NmrMatch) -> np.ndarray:
    mode, weights = match.peaks.mode, match.pairing_weights.copy()
    # The peaks are known to be this molecule's, however far from them the prediction is.
    weights[[m.REPEAT, m.STRAY]] = 20, 60
    signals = m.list_signals(rows, mode, match.peaks.size)
    peaks, (_, signal_of, peak_of, _) = match.pairing(signals, weights)
    links = [(i, j) for j, i in enumerate(peak_of) if i >= 0]
    required = [(i, j) for i, j in enumerate(signal_of) if j >= 0 and peaks[i, m.REQUIRED]]
    links += [(i, j) for i, j in required if peak_of[j] != i]
    parts = [rows[:0]]
    for number, row in enumerate(rows):
        own = [i for i, j in links if signals[j, m.SITE] == number]
        parts.append(_moved(row, peaks[own], mode) if own else row[None])
    return np.concatenate(parts)


def _moved(row: np.ndarray, peaks: np.ndarray, mode: int) -> np.ndarray:
    """A site at its peaks. It splits where atoms that the graph calls equivalent are not."""
    count, is_carbon = int(row[site.COUNT]), bool(row[site.IS_CARBON])
    sides = 2 if is_carbon and row[site.HYDROGENS] == 2 and mode != m.CARBONS else 1
    slots = count * sides
    peaks = peaks if mode == m.PROTONS else peaks[:slots]
    peaks = peaks[np.argsort(peaks[:, m.C if mode == m.CARBONS else m.H])]
    chosen = peaks[(2 * np.arange(slots) + 1) * len(peaks) // (2 * slots)].reshape(sides, count, -1)
    atoms = np.tile(row, (count, 1))
    if mode <= m.CROSS_PEAKS:
        atoms[:, site.C] = np.round(chosen[0, :, m.C] / site.C_UNIT)
        atoms[:, site.C_ERROR] = MEASURED
    if mode != m.CARBONS:
        atoms[:, [site.LOW_H, site.HIGH_H]] = np.round(chosen[[0, -1], :, m.H].T / site.H_UNIT)
        # OH and NH move with concentration, so they keep their wide tolerance.
        atoms[:, site.H_ERROR] = MEASURED if is_carbon else row[site.H_ERROR]
    distinct, counts = np.unique(atoms, axis=0, return_counts=True)
    distinct[:, site.COUNT] = counts
    return distinct


def with_measured_ir(spectra: np.ndarray, measured: Measured) -> tuple[np.ndarray, np.ndarray]:
    """The spectra, and for [molecules, MEDIA] whether each is now a measured one.

    The latest of a phase stands for that phase only, since a prediction is nearer to the spectrum
    than a measurement in another phase is.
    """
    replaced = np.zeros(spectra.shape[:2], bool)
    spectra = spectra.copy() if measured else spectra
    curves = ((number, one.ir) for number, own in measured.items() for one in own if one.ir)
    for number, ir in curves:
        curve = on_grid(np.array(ir.wavenumber), np.array(ir.absorbance))
        known = np.isfinite(curve)
        for medium in media_of(ir.phase):
            # Outside the measured range the prediction stays, on the reference's scale.
            predicted = spectra[number, medium]
            scale = curve[known].mean() / predicted[known].mean()
            spectra[number, medium] = np.where(known, curve, scale * predicted)
            replaced[number, medium] = True
    return spectra, replaced
