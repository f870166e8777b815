import numpy as np
import pytest

from molsleuth import Evidence
from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.models import sites as site
from molsleuth.models.predictors import load_predictors
from molsleuth.score import matching as m
from molsleuth.score.scorer import Scorer
from molsleuth.score.screen import Screen, cells_of


def test_the_offset_does_not_depend_on_which_proton_of_a_ch2_is_the_partner():
    rows = np.zeros((1, 10), np.int16)
    rows[0, [site.C, site.LOW_H, site.HIGH_H]] = 1500, 2100, 2160
    rows[0, [site.HYDROGENS, site.COUNT, site.IS_CARBON]] = 2, 1, 1
    signals = m.list_signals(rows, m.CROSS_PEAKS, 1)
    (nmr,) = Scorer(Evidence(hsqc=[{"c": 31, "h": 2.2}]), load_predictors()).nmr
    one, other = (
        m.match(nmr.peaks.versions[0], own, nmr.pairing_weights, m.PASSES)[3]
        for own in (signals, signals[::-1].copy())
    )
    assert one == pytest.approx(other, abs=1e-6)
    assert 0.04 < one[1] < 0.07


@pytest.mark.parametrize("technique", ["c13", "h1", "hsqc"])
def test_the_screen_puts_the_answer_first_wherever_it_lies(compounds, spectra, technique):
    scorer = Scorer(Evidence(**{technique: spectra["ethyl acetate"][technique]}), load_predictors())
    sites = scorer.predict(graphs_of(map(parse_smiles, compounds.values()))).sites
    screen = Screen(scorer.nmr[0].peaks)
    costs = screen.costs(cells_of(sites, screen.mode))
    assert list(compounds)[costs.argmin()] == "ethyl acetate"
    backwards = sites.take(np.arange(len(costs))[::-1])
    assert screen.costs(cells_of(backwards, screen.mode)).tolist() == costs[::-1].tolist()


def test_the_quick_logarithm_is_close_to_the_true_one():
    values = np.append(0, np.geomspace(1e-6, 1e9, 3000)).astype(np.float32)
    assert list(map(m._log1p, values)) == pytest.approx(np.log1p(values), abs=1e-5)
