"""A 1D NMR spectrum saved as two columns, which say nothing of how it was recorded."""

from dataclasses import replace

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.processing.spectra import Experiment, Trace
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.nmr import nmr_contents
from molsleuth.readers.others import other_nucleus, refuse_other_title
from molsleuth.readers.text.sections import solvent_in

_USUAL_MHZ = {"1H": 400.0, "13C": 100.6}


def read_trace(
    ppm: np.ndarray, intensity: np.ndarray, technique: TechniqueName | None, words: str
) -> Contents:
    """Pick its peaks. The frequency is a guess, so nothing measured in Hz is passed on."""
    if np.abs(ppm).max() > 400:
        raise InputError("the x axis is not in ppm; export it in ppm, or give IR with --ir")
    refuse_other_title(words)
    if ppm.min() < -120 or (ppm.min() < -45 and ppm.max() < 160 and np.ptp(ppm) > 70):
        likely = "19F" if ppm.max() < 60 and ppm.min() < -120 else "31P or 19F"
        raise other_nucleus(
            f"an axis from {ppm.max():.0f} to {ppm.min():.0f} ppm marks {likely} NMR"
        )
    nucleus = "13C" if np.ptp(ppm) > 40 else "1H"
    order = np.argsort(ppm, kind="stable")
    # Text rounds the axis, and picking needs it even.
    even = np.linspace(ppm.min(), ppm.max(), len(ppm))
    values = np.interp(even, ppm[order], intensity[order])
    experiment = Experiment(solvent=solvent_in(words) or "")
    trace = Trace(even, values, nucleus, _USUAL_MHZ[nucleus], experiment)
    contents = nmr_contents({"spectrum": lambda: trace}, technique)
    protons = [peak.model_copy(update={"couplings_hz": ()}) for peak in contents.evidence.h1]
    return replace(contents, evidence=contents.evidence.replace(h1=protons, c13_mhz=None))
