import itertools
import json
import random

import numpy as np
import pytest

import molsleuth
from molsleuth import InputError


@pytest.fixture
def identify(small_library):
    return lambda query, **options: molsleuth.identify(query, library=small_library, **options)


def ranking(result):
    return [(candidate.name, round(candidate.score, 3)) for candidate in result.candidates]


@pytest.mark.parametrize(
    "use", [use for n in (1, 2, 3) for use in itertools.combinations(("c13", "h1", "hsqc"), n)]
)
def test_every_combination_finds_ethyl_acetate(identify, spectra, use):
    result = identify({technique: spectra["ethyl acetate"][technique] for technique in use})
    assert result.candidates[0].name == "ethyl acetate"
    chances = [candidate.probability for candidate in result.candidates]
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) + result.not_listed == pytest.approx(1)


def test_the_bundled_library_names_quercetin():
    shifts = "175.9, 163.9, 160.8, 156.2, 147.7, 146.8, 145.1, 135.8, 122.0, "
    shifts += "120.0, 115.6, 115.1, 103.0, 98.2, 93.4"
    best = molsleuth.identify(c13=shifts, mw=302).candidates[0]
    assert (best.name, best.formula) == ("quercetin", "C15H10O7")
    assert "117-39-5" in best.entry.cas
    assert "CHEBI:16243" in best.entry.ids


def test_a_hurried_list_still_finds_the_compound(identify, spectra):
    shifts = [c + 1.8 for c in spectra["vanillin"]["c13"] if c != 129.8]
    result = identify({"c13": [*shifts, 29.7]})
    assert result.candidates[0].name == "vanillin"
    fit = result.candidates[0].fits["c13"]
    assert [a.measured for a in fit.assignments if a.status == "stray"] == [(29.7,)]
    assert fit.offset_ppm[0] == pytest.approx(1.8, abs=0.8)


@pytest.mark.parametrize("name", ["menthol", "ethyl acetate"])
def test_inverted_signs_change_nothing_and_absent_ones_little(identify, spectra, name):
    peaks = spectra[name]["hsqc"]
    given, inverted, absent = (
        identify({"hsqc": [peak | {"sign": peak["sign"] * way} for peak in peaks]})
        for way in (1, -1, 0)
    )
    assert ranking(inverted) == ranking(given)
    assert absent.candidates[0].name == given.candidates[0].name == name


@pytest.mark.parametrize(
    "integrals", [(4, 6), (2, 3), (1, 1.5), (0.4, 0.6), (4000 / 10, 600), (None, None)]
)
def test_integrals_are_ratios_or_absent(identify, integrals):
    peaks = [{"shift": shift, "n": n} for shift, n in zip((3.48, 1.21), integrals, strict=True)]
    assert identify({"h1": peaks, "mw": 74}).candidates[0].name == "diethyl ether"


def test_the_order_of_peaks_does_not_matter(identify, spectra):
    query, rng = spectra["menthol"], random.Random(0)
    for _ in range(5):
        shuffled = {name: rng.sample(peaks, len(peaks)) for name, peaks in query.items()}
        assert ranking(identify(shuffled)) == ranking(identify(query))


def test_a_solvent_line_costs_nothing_once_the_solvent_is_named(identify, spectra):
    shifts = spectra["vanillin"]["c13"]
    with_line = identify({"c13": [*shifts, 77.16], "solvent": "CDCl3"}).candidates[0]
    assert with_line.score == pytest.approx(identify({"c13": shifts}).candidates[0].score)


def test_carbon_types_and_multiplicities_are_evidence(identify):
    def score(**facts):
        result = identify(None, formula="C4H8O2", **facts)
        return next(c.score for c in result.candidates if c.name == "ethyl acetate")

    assert score(c13="171.1 (C), 60.4 (CH2), 21.0 (CH3), 14.2 (CH3)") > score(
        c13="171.1 (C), 60.4 (CH), 21.0 (CH2), 14.2 (CH3)"
    )
    assert score(h1="4.12 (q, 2H), 2.05 (s, 3H), 1.26 (t, 3H)") > score(
        h1="4.12 (s, 2H), 2.05 (t, 3H), 1.26 (s, 3H)"
    )


@pytest.mark.parametrize(
    "limit",
    [{"mw": 152}, {"mw": 152.0473}, {"formula": "C8H8O3"}, {"mz": 153.0546, "adduct": "[M+H]+"}],
)
def test_a_mass_or_formula_limits_the_candidates(identify, spectra, limit):
    result = identify(spectra["vanillin"], **limit)
    assert result.candidates[0].name == "vanillin"
    assert {c.entry.nominal_mass for c in result.candidates} == {152}


@pytest.mark.parametrize("formula", ["C5H14NO", "C5H14NO+"])
def test_an_ion_is_found_with_or_without_its_charge(identify, formula):
    assert identify({"c13": [68.3, 56.4, 54.6], "formula": formula}).candidates[0].name == "choline"


@pytest.mark.parametrize("limit", [{"mw": 1999}, {"formula": "C40H56"}])
def test_a_mass_that_nothing_has_is_an_answer(identify, spectra, limit):
    result = identify(spectra["vanillin"], **limit)
    assert (result.candidates, result.not_listed) == ((), 1)
    assert "No library molecule" in result.notes[-1]


def test_an_absent_compound_is_called_absent(identify, spectra):
    strychnine = [169.3, 142.2, 140.5, 132.7, 128.6, 127.3, 124.2, 122.3, 116.2, 76.9, 64.6, 60.3]
    result = identify({"c13": [*strychnine, 60.1, 52.7, 52.0, 50.4, 48.2, 42.9, 42.5, 31.6, 26.8]})
    assert result.not_listed > 0.9
    assert "probably not in the library" in " ".join(result.notes)
    assert identify(spectra["vanillin"]).not_listed < 0.3


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ({}, "no peaks"),
        ({"c13": [], "mw": 88}, "no peaks"),
        ({"c13": [20, 1285]}, "1285"),
        ({"c13": [float("nan")]}, "nan"),
        ({"h1": [{"shift": 2, "n": -1}]}, "greater than 0"),
        ({"c13": [20], "formula": "C4H8Q2"}, "unknown element"),
        ({"c13": [20], "formula": "C4H8O2", "mw": 100}, "does not agree"),
        ({"c13": [20], "mz": 89, "adduct": "proton"}, "not an adduct"),
        ({"c13": [20] * 2001}, "2,000"),
        ({"C13": [20]}, "not a known field"),
        ({"ir": {"wavenumber": list(range(9000, 9050)), "absorbance": list(range(50))}}, "range"),
    ],
)
def test_bad_queries_get_one_clear_line(identify, query, reason):
    with pytest.raises(InputError, match=reason) as caught:
        identify(query)
    assert "\n" not in str(caught.value)


def test_any_valid_lists_give_a_well_formed_result(identify):
    rng = np.random.default_rng(0)
    for size in (1, 2, 5, 70, 300):
        c, h = rng.uniform(-50, 350, size), rng.uniform(-10, 25, size)
        signs = rng.integers(-1, 2, size).tolist()
        query = {
            "c13": c.tolist(),
            "h1": [{"shift": x, "n": rng.choice([None, 1, 3, 0.3])} for x in h],
            "hsqc": [{"c": x, "h": y, "sign": s} for x, y, s in zip(c, h, signs, strict=True)],
            "ir_bands": rng.uniform(100, 4500, size).tolist(),
        }
        for part in (query, *({name: peaks} for name, peaks in query.items())):
            result = json.loads(json.dumps(identify(part).to_json(), allow_nan=False))
            assert len(result["candidates"]) == 10
            assert 0 <= result["not_listed"] <= 1


@pytest.mark.parametrize(
    ("mz", "adduct"), [(197.0455, "[M+FA-H]-"), (211.0612, "[M+Ac]-"), (305.1020, "[2M+H]+")]
)
def test_an_adduct_leads_to_its_molecule(identify, spectra, mz, adduct):
    assert identify(spectra["vanillin"], mz=mz, adduct=adduct).candidates[0].name == "vanillin"


def test_hints_obey_the_formula(identify):
    query = {"ir": molsleuth.predict("CS(C)(=O)=O", phase="liquid").ir}
    assert "sulfone" in {guess.name for guess in identify(query).hints.groups}
    groups = identify(query, formula="C4H10O").hints.groups
    assert {guess.name for guess in groups} <= {"alkane", "alcohol", "ether", "methyl"}


def test_with_a_mass_the_advice_points_to_relatives_and_not_to_the_hits(identify):
    ethyl_propanoate = {"c13": [174.4, 60.2, 27.6, 14.3, 9.1]}
    result = identify(ethyl_propanoate, mw=103)
    assert result.candidates[0].name == "benzonitrile"
    assert result.hints.relatives[0].entry.name in ("ethyl acetate", "methyl propanoate")
    assert any("See its nearest known relatives" in note for note in result.notes)
