"""Samples of several compounds, with textbook shifts."""

import pytest

import molsleuth
from molsleuth.report.export import save

CAFFEINE = [155.4, 151.7, 148.7, 141.4, 107.6, 33.6, 29.7, 27.9]
IBUPROFEN = [181.0, 140.8, 137.0, 129.4, 127.3, 45.0, 44.9, 30.2, 22.4, 18.1]
THYMOL = [152.4, 136.6, 131.3, 126.2, 121.7, 116.0, 26.7, 22.7, 20.8]


@pytest.fixture
def identify(small_library):
    return lambda *given, **options: molsleuth.identify(*given, library=small_library, **options)


def names(result):
    return {component.name for component in result.components}


def test_two_compounds_are_found_with_no_option(identify, tmp_path):
    result = identify(c13=CAFFEINE + IBUPROFEN)
    assert names(result) == {"caffeine", "ibuprofen"}
    assert all(one["probability"] > 0.5 for one in result.to_json()["components"])
    assert not any("not in the library" in note for note in result.notes)
    save(result, tmp_path / "report.html")
    assert "Probably a mixture" in (tmp_path / "report.html").read_text()


def test_each_component_is_assigned_its_own_peaks(identify):
    for component in identify(c13=CAFFEINE + IBUPROFEN).components:
        peaks = {a.measured[0] for a in component.assignments if a.measured}
        own = CAFFEINE if component.name == "caffeine" else IBUPROFEN
        assert len(peaks ^ set(own)) <= 2


def test_cross_peaks_are_enough(identify, spectra):
    result = identify({"hsqc": spectra["menthol"]["hsqc"] + spectra["ethyl acetate"]["hsqc"]})
    assert names(result) == {"ethyl acetate", "menthol"}


def test_a_mass_limits_one_component_only(identify):
    result = identify(c13=CAFFEINE + THYMOL, mw=194)
    assert [component.name for component in result.components] == ["caffeine", "thymol"]


def test_three_compounds_are_found(identify, spectra):
    result = identify(c13=CAFFEINE + THYMOL + spectra["menthol"]["c13"])
    assert names(result) == {"caffeine", "thymol", "menthol"}


@pytest.mark.parametrize(
    "c13",
    [
        IBUPROFEN,
        [*IBUPROFEN, 207.0, 65.8],
        # Naproxen and testosterone, which the library lacks.
        [180.6, 157.7, 134.9, 133.8, 129.3, 128.9, 127.2, 126.2, 126.1, 119.0, 105.6, 55.3, 45.3],
        [199.6, 171.3, 123.9, 81.6, 53.9, 50.5, 42.8, 38.7, 36.4, 35.7, 33.9, 32.8, 31.5, 30.4,
         23.3, 20.6, 17.4, 11.0],
    ],
)  # fmt: skip
def test_one_compound_is_no_mixture(identify, c13):
    assert not identify(c13=c13).components
