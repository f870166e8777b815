import numpy as np
import pytest

import molsleuth

X = np.arange(450, 4000, 2.0)
# Textbook bands of the neat liquid: position, height and width.
ACETOPHENONE = [
    (3063, 0.07, 22), (3005, 0.05, 15), (2925, 0.03, 15), (1685, 1.0, 10), (1599, 0.35, 6),
    (1582, 0.2, 5), (1449, 0.35, 7), (1430, 0.12, 14), (1359, 0.55, 8), (1303, 0.12, 7),
    (1266, 0.85, 9), (1180, 0.14, 7), (1079, 0.08, 6), (1025, 0.14, 5), (955, 0.25, 7),
    (928, 0.07, 6), (760, 0.55, 7), (690, 0.55, 6), (588, 0.5, 6),
]  # fmt: skip


def bands(*triples):
    return sum(height / (1 + ((X - at) / width) ** 2) for at, height, width in triples)


CLEAN = bands(*ACETOPHENONE)


@pytest.mark.parametrize(
    ("y", "span", "phase"),
    [
        pytest.param(CLEAN, (450, 4000), "liquid", id="clean"),
        pytest.param(CLEAN, (450, 4000), None, id="unknown phase"),
        pytest.param(CLEAN, (700, 1800), "liquid", id="fingerprint only"),
        pytest.param(CLEAN + X / 5000, (450, 4000), "liquid", id="sloping baseline"),
        pytest.param(np.minimum(CLEAN, 0.3), (450, 4000), "liquid", id="saturated"),
        pytest.param(
            CLEAN + bands((2350, 0.9, 14), (3430, 0.3, 110)), (450, 4000), None, id="CO2, water"
        ),
        pytest.param(
            CLEAN + bands((2924, 1.6, 22), (2854, 1.0, 14), (1462, 0.5, 14), (1377, 0.25, 7)),
            (450, 4000),
            "solid",
            id="Nujol",
        ),
    ],
)
def test_real_faults_do_not_hide_acetophenone(small_library, y, span, phase):
    kept = (span[0] <= X) & (span[1] >= X)
    query = {"ir": {"wavenumber": X[kept][::-1], "absorbance": 50 * y[kept][::-1], "phase": phase}}
    assert molsleuth.identify(query, library=small_library).candidates[0].name == "acetophenone"


def test_a_band_list_is_evidence(small_library):
    result = molsleuth.identify(ir="1685, 1599, 1449, 1359, 1266, 760, 690", library=small_library)
    assert result.candidates[0].name == "acetophenone"


def test_techniques_add_up(small_library):
    parts = {
        "ir": {"wavenumber": X, "absorbance": CLEAN},
        "c13": [198.1, 137.1, 133.1, 128.6, 128.3, 26.6],
    }
    both, *each = (
        molsleuth.identify(query, library=small_library).candidates[0].score
        for query in (parts, {"ir": parts["ir"]}, {"c13": parts["c13"]})
    )
    assert both == pytest.approx(sum(each), abs=1e-3)


def test_the_screen_of_a_larger_library_keeps_the_answer(small_library, monkeypatch, spectra):
    for name in ("SCREENED", "SHORTLISTED", "UNINDEXED_FINALISTS"):
        monkeypatch.setattr(f"molsleuth.propose.library.{name}", 8 if name == "SCREENED" else 4)
    queries = {"acetophenone": {"ir": {"wavenumber": X, "absorbance": CLEAN}}}.items()
    singles = [
        (name, {kind: peaks}) for name, own in spectra.items() for kind, peaks in own.items()
    ]
    for name, query in [*queries, *singles]:
        found = molsleuth.identify(query, library=small_library, top=4).candidates
        assert name in [candidate.name for candidate in found]
