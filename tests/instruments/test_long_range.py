"""HMBC, COSY and NOESY planes of ethyl acetate, with what spoils real ones."""

import numpy as np
import pytest

from molsleuth.cleanup import clean
from molsleuth.errors import InputError
from molsleuth.evidence import Evidence
from molsleuth.processing.spectra import Experiment, Plane, Trace
from molsleuth.readers.instruments.nmr import nmr_contents

from . import synthetic as made
from .synthetic import MHZ, PLANE_H

PROTONS = [(4.12, 2, [(7.1, 3)]), (2.05, 3, []), (1.26, 3, [(7.1, 2)])]
CARBONS = [165.0, 60.4, 21.0, 14.2]
HSQC = [(60.4, 4.12, -1), (21.0, 2.05, 1.5), (14.2, 1.26, 1.5)]
HMBC = [(165.0, 4.12), (165.0, 2.05), (60.4, 1.26), (14.2, 4.12)]


def sample(*planes, carbons=CARBONS, technique=None):
    lines = made.lorentzians(made.C_PPM, [(at, 1) for at in carbons], 0.06)
    spectra = [
        Trace(made.H_PPM, made.proton_trace(PROTONS), "1H", MHZ["1H"]),
        Trace(made.C_PPM, lines + made.noise(len(lines), 0.005), "13C", MHZ["13C"]),
        *planes,
    ]
    loaders = {str(i): lambda s=s: s for i, s in enumerate(spectra)}
    return nmr_contents(loaders, technique).evidence


def heteronuclear(peaks, program, offsets=(0, 0), extra=0.0):
    axes = made.PLANE_C + offsets[0], PLANE_H + offsets[1]
    return Plane(*axes, made.plane(peaks) + extra, MHZ["1H"], Experiment(program))


def homonuclear(peaks, program, f1_offset=0.0):
    f1 = PLANE_H[:, None]
    values = sum(z * np.exp(-((f1 - a) ** 2 + (PLANE_H - b) ** 2) / 0.025**2) for a, b, z in peaks)
    values = values + made.noise(values.shape, 0.001)
    return Plane(PLANE_H + f1_offset, PLANE_H, values, MHZ["1H"], Experiment(program), "1H")


def positions(peaks):
    return sorted(((round(p.c, 1), round(p.h, 2)) for p in peaks), reverse=True)


@pytest.mark.parametrize("offsets", [(0, 0), (1.7, -0.06)], ids=["referenced", "not referenced"])
def test_hmbc_loses_its_satellites_ridges_and_strays(offsets):
    satellites = [(21.0, 2.05 + side * 0.16, 0.8) for side in (-1, 1)]
    strays = [(60.4, 3.0, 0.3), (100.0, 1.26, 0.2)]
    ridge = made.noise((256, 1), 0.08, seed=3) * np.exp(-(((PLANE_H - 2.05) / 0.025) ** 2))
    peaks = [(*at, 1) for at in HMBC] + satellites + strays
    planes = heteronuclear(HSQC, "hsqcedetgp"), heteronuclear(peaks, "hmbcgp", offsets, ridge)
    found = clean(sample(*planes))
    assert positions(found.hmbc) == HMBC
    assert {peak.c for peak in found.hmbc} <= {peak.shift for peak in found.c13}
    assert "one-bond satellites: HMBC 21.0/" in " ".join(found.notes)


def test_a_carbon_that_only_the_hmbc_shows_is_kept():
    hmbc = heteronuclear([(*at, 1) for at in HMBC], "hmbcgp")
    assert positions(clean(sample(hmbc, carbons=CARBONS[1:])).hmbc) == HMBC


def test_a_folded_carbon_is_put_back_at_its_line():
    width = np.ptp(made.PLANE_C) * 256 / 255
    hmbc = heteronuclear([(207.0 - width, 2.05, 1), (60.4, 1.26, 1)], "hmbcgp")
    found = clean(sample(hmbc, carbons=[207.0, *CARBONS[1:]]))
    assert positions(found.hmbc) == [(207.0, 2.05), (60.4, 1.26)]


def test_hsqc_peaks_that_cannot_be_are_left_out():
    strays = [(150.0, 1.26, 0.8), (60.4, 3.0, -0.3), (40.0, 2.05, 0.3)]
    found = clean(sample(heteronuclear(HSQC + strays, "hsqcedetgp")))
    assert positions(found.hsqc) == [at[:2] for at in HSQC]


DIAGONAL = [(h, h, 1) for h, _, _ in PROTONS]


def both_sides(a, b, height):
    return [(a, b, height), (b, a, height)]


def test_cosy_keeps_each_pair_once_and_only_what_has_a_mirror_image():
    peaks = [*DIAGONAL, *both_sides(4.12, 1.26, 0.4), (4.12, 2.05, 0.3)]
    found = clean(sample(homonuclear(peaks, "cosygpqf", f1_offset=0.08)))
    assert [(round(p.h1, 2), round(p.h2, 2)) for p in found.cosy] == [(4.12, 1.26)]


def test_noesy_leaves_out_exchange():
    peaks = DIAGONAL + both_sides(4.12, 1.26, -0.03) + both_sides(4.12, 2.05, 0.1)
    found = clean(sample(homonuclear(peaks, "noesygpph")))
    assert [(round(p.h1, 2), round(p.h2, 2)) for p in found.noesy] == [(4.12, 1.26)]


def test_an_unnamed_proton_plane_needs_the_users_word():
    plane = homonuclear(DIAGONAL + both_sides(4.12, 1.26, 0.4), "")
    with pytest.raises(InputError, match="--cosy or --noesy"):
        nmr_contents({"": lambda: plane}, None)
    assert len(sample(plane, technique="cosy").cosy) == 1


def test_typed_correlations_are_taken_as_given():
    query = {"c13": CARBONS, "h1": [4.12], "hmbc": [{"c": 100.0, "h": 3.0}, {"c": 60.6, "h": 4.1}]}
    assert clean(Evidence.from_query(query)).hmbc == Evidence.from_query(query).hmbc


def test_the_reference_moves_every_axis_of_its_nucleus():
    h1 = [{"shift": 7.36, "height": 1, "foreign": "solvent"}, {"shift": 4.22}, {"shift": 1.36}]
    query = {"h1": h1, "solvent": "CDCl3", "cosy": [{"h1": 4.22, "h2": 1.36}]}
    found = clean(Evidence.from_query(query | {"hmbc": [{"c": 60.4, "h": 1.36}]}))
    assert (found.cosy[0].h1, found.cosy[0].h2, found.hmbc[0].h) == (4.12, 1.26, 1.26)
