"""IR curves with no compound in them."""

import numpy as np
import pytest

from molsleuth import verify
from molsleuth.errors import InputError
from molsleuth.processing.blanks import has_bands
from molsleuth.workflows.read import read

X = np.arange(450.0, 4000.0, 2.0)
RANDOM = np.random.default_rng(3)
NOISE = RANDOM.normal(size=len(X))


def bands(centres, width):
    return sum(np.exp(-0.5 * ((X - centre) / width) ** 2) for centre in centres)


ESTER = bands([1740, 1240], 12) + 0.3 * bands([2980, 1370, 1045], 10)
CO2 = bands([2338, 2360], 10) + 0.4 * bands([667], 4)
WATER = bands([*RANDOM.uniform(1340, 1900, 60), *RANDOM.uniform(3560, 3920, 40)], 2)
BLANKS = {
    "noise": 0.05 + 1e-3 * NOISE,
    "loud noise": 0.5 + 0.1 * NOISE,
    "smoothed noise": 0.1 + 1e-3 * np.convolve(NOISE, np.hanning(41), "same"),
    "ramp": X / 8000,
    "noisy ramp": X / 8000 + 1e-3 * NOISE,
    "drift": 0.2 * bands([1100], 500),
    "wandering": 0.5 + 1e-3 * NOISE.cumsum(),
    "fringes": 0.1 + 0.05 * np.sin(X / 14) + 1e-4 * NOISE,
    "CO2": 0.3 * CO2 + 1e-3 * NOISE,
    "air": 0.3 * CO2 + 0.05 * WATER + 1e-4 * NOISE,
}


@pytest.mark.parametrize("kind", BLANKS)
def test_a_blank_is_shown_as_one_and_never_matched(kind, tmp_path):
    with pytest.raises(InputError, match="no bands of a compound"):
        verify("CCO", ir={"wavenumber": X, "absorbance": BLANKS[kind]}, keep="all")
    path = tmp_path / "blank.csv"
    curve = np.c_[X, 100 * 10 ** -BLANKS[kind]]
    np.savetxt(path, curve, delimiter=",", header="cm-1,%T", comments="")
    assert any("no bands of a compound" in note for note in read(path).evidence.notes)


@pytest.mark.parametrize("kind", ["noise", "noisy ramp", "drift", "air"])
def test_a_compound_shows_through_a_blank(kind):
    assert has_bands(X, 0.2 * ESTER + BLANKS[kind])


def test_scale_order_and_range_do_not_matter():
    fingerprint = X < 1800
    assert has_bands(X[::-1], 1e-6 * ESTER[::-1])
    assert has_bands(X[fingerprint], (ESTER + 1e-3 * NOISE)[fingerprint])
    assert not has_bands(X[fingerprint], NOISE[fingerprint])
