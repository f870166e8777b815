"""Peaks picked from measured spectra, against the published assignments of the same samples."""

import re
from pathlib import Path

import numpy as np
import pytest

from molsleuth.workflows.read import read

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample files are not here")


def assigned(name):
    """The carbon shifts and the proton shifts of an NMReDATA record."""
    text = (SAMPLES / "nmredata" / f"{name}.nmredata.sdf").read_text()
    section = text.partition("<NMREDATA_ASSIGNMENT>")[2].partition("\n>")[0]
    rows = re.findall(r"^(H?)[^,\n]*, ([\d.]+),", section, re.MULTILINE)
    return (sorted({float(ppm) for h, ppm in rows if h == kind}) for kind in ("", "H"))


@pytest.mark.parametrize(
    ("name", "cross_peaks", "types"),
    [
        ("arborinine", 8, {(0,): 8, (1, 3): 8}),
        ("caryophyllene_oxide", 18, {(0,): 3, (2,): 6, (1, 3): 6}),
    ],
)
def test_a_full_set_of_experiments(name, cross_peaks, types):
    folder = SAMPLES / "nmr_bruker"
    evidence = read(folder / name, folder / f"{name}_14_hsqc.zip").evidence
    carbons, protons = assigned(name)
    assert sorted(peak.shift for peak in evidence.c13) == pytest.approx(carbons, abs=0.03)
    assert {kind: sum(p.hydrogens == kind for p in evidence.c13) for kind in types} == types
    assert len(evidence.hsqc) == cross_peaks
    for peak in evidence.hsqc:
        assert np.abs(np.array(carbons) - peak.c).min() < 0.06
        assert np.abs(np.array(protons) - peak.h).min() < 0.015
    for shift in protons:
        assert any(abs(p.shift - shift) < 0.02 + p.width / 2 for p in evidence.h1)


def test_proton_counts_add_up_to_the_formula():
    peaks = read(SAMPLES / "nmr_bruker/caryophyllene_oxide/10").evidence.h1
    assert sum(peak.n for peak in peaks) == pytest.approx(24, abs=0.5)


def test_carbons_split_by_fluorine():
    peaks = read(SAMPLES / "nmr_bruker/bis-CF3-aniline").evidence.c13
    carbons, _ = assigned("bis-CF3-aniline")
    assert all(any(abs(peak.shift - shift) < 0.05 for peak in peaks) for shift in carbons)
    # A faint unassigned line at 124.0 ppm is as tall as a quaternary carbon can be.
    assert len(peaks) <= len(carbons) + 1


def test_faint_carbons_beside_a_tall_solvent():
    assert len(read(SAMPLES / "nmr_jcamp/rutin_13c.jdx").evidence.c13) in (26, 27)
