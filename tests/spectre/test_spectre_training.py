import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import molsleuth
from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.evaluation.spectre import measure
from molsleuth.models.network import BUNDLED, Network
from molsleuth.models.spectre import CARBON, HSQC, KIND, MASS, PROTON, C
from molsleuth.training.recipe import load_recipe
from molsleuth.training.spectre.dropout import draw_masks, dropout_rates
from molsleuth.training.spectre.lists import lists_of
from molsleuth.training.spectre.recipe import Recipe

torch = pytest.importorskip("torch")

from molsleuth.training.export import load_weights  # noqa: E402
from molsleuth.training.run import train  # noqa: E402
from molsleuth.training.spectre.network import SpectralTransformer  # noqa: E402
from molsleuth.training.task import schedule  # noqa: E402

PAPER = load_recipe(Path(__file__).parents[2] / "recipes" / "spectre_paper.toml")
TOKENS = np.float32(
    [[HSQC, 60.4, 4.1, -1], [CARBON, 171, 0, 0], [PROTON, 0, 2, 0], [MASS, 88, 0, 0]]
)


def test_the_published_model_has_10_3_million_parameters():
    network = SpectralTransformer(PAPER, 6144, 1).eval()
    assert round(sum(weights.numel() for weights in network.parameters()), -5) == 10_300_000
    embedded = network.embed(torch.as_tensor(TOKENS[None]))[0, 0]
    # 180 + 180 + 24, and the longest wavelengths are 400 and 20 ppm.
    expected = [np.sin(2 * np.pi * 60.4 / 400), np.sin(2 * np.pi * 4.1 / 20), *[-1] * 24]
    np.testing.assert_allclose(embedded[[89, 269, *range(360, 384)]], expected, atol=1e-5)


def test_noam_rises_for_4000_steps_and_falls_with_the_root():
    assert [schedule(PAPER, step - 1, 0) for step in (1000, 4000, 16000)] == [0.25, 1, 0.5]


def test_the_shipped_network_runs_as_in_pytorch_whatever_the_order_and_padding():
    shipped = Network(BUNDLED / "spectre.onnx")
    classes = 1 + len(shipped.about["pathways"]) + len(shipped.about["superclasses"])
    network = SpectralTransformer(Recipe(model="spectre", data=["-"]), 6144, classes).eval()
    load_weights(network, shipped.path)
    expected = network(torch.as_tensor(TOKENS[None]))[0].detach().numpy()
    lists = [TOKENS, TOKENS[::-1].copy(), np.pad(TOKENS, ((0, 3), (0, 0)))] * 4
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda tokens: shipped({"tokens": tokens[None]}), lists):
            np.testing.assert_allclose(found, expected, atol=2e-3)


def test_dropout_evens_out_the_combinations_as_far_as_it_can():
    even = np.full(7, 1 / 7)
    np.testing.assert_allclose(dropout_rates(np.eye(7)[6], even)[6], even)
    # With 40% having HSQC alone, the others never show it alone, and share out the rest evenly.
    had = np.array([0.4, 0, 0, 0, 0, 0, 0.6])
    np.testing.assert_allclose(had @ dropout_rates(had, even), [0.4, *[0.1] * 6], atol=1e-3)


def test_nothing_is_shown_that_a_molecule_lacks_or_the_recipe_leaves_out():
    has, rng = np.arange(1, 8).repeat(200), np.random.default_rng(0)
    masks = draw_masks(has, np.ones(7), rng)
    assert masks.all() and not (masks & ~has).any()
    np.testing.assert_array_equal(draw_masks(has, np.eye(7)[1], rng), has & 2)


def test_a_simulated_carbon_is_off_alike_in_both_spectra():
    methylene = np.float32([[60, 4, 4, -1, 2, 0.1, 7]]).repeat(300, 0)
    masks, masses = np.full(300, 3), np.full(300, 88.0)
    tokens = lists_of(methylene, np.arange(301), masks, masses, np.zeros(300, bool), 0)
    whole = tokens[(tokens[..., KIND] == [CARBON, HSQC, MASS]).all(1)]
    assert len(whole) > 280 and 1 < whole[:, 0, C].std() < 4
    np.testing.assert_array_equal(whole[:, 0, C], whole[:, 1, C])


def test_a_model_is_trained_on_a_table_of_lists_and_used(compounds, small_library, tmp_path):
    rows = []
    for smiles in compounds.values():
        predicted = molsleuth.predict(smiles)
        row = {"smiles": smiles, "c13": sorted({peak["shift"] for peak in predicted.c13})}
        alias = skeleton_of(parse_smiles(smiles))[::-1]
        # To see that it learns at all, it is checked on what it was taught under another key.
        rows += [row | {"split": "train", "skeleton": alias}, row | {"split": "valid"}]
    (table := tmp_path / "lists.jsonl").write_text("\n".join(map(json.dumps, rows)))
    shape = {"width": 32, "layers": 1, "heads": 2, "feed_forward": 32, "head_width": 64}
    plan = {"epochs": 30, "patience": 2, "measured_repeats": 20, "batch_size": 32}
    recipe = Recipe(
        model="spectre", data=[table], start_from="scratch", fingerprint="entropy", bits=256,
        learning_rate=0.02, accelerator="cpu", **shape, **plan,
    )  # fmt: skip
    outcome = train(recipe, tmp_path, tmp_path, (said := []).append)
    ranks = [float(line.split()[5]) for line in said if line.startswith("epoch")]
    assert outcome.before["rank-1"] < 0.2 < 0.7 < outcome.after["rank-1"]
    assert len(ranks) < 30 and outcome.after["rank-1"] == pytest.approx(max(ranks), abs=0.05)
    figures, _ = measure(table, "valid", tmp_path)
    assert figures["set"] == "c13"
    assert figures["rank-1"] == pytest.approx(outcome.after["rank-1"], abs=0.1)
    result = molsleuth.identify(
        c13=rows[0]["c13"], library=small_library, models=tmp_path, method="spectre"
    )
    assert "ethyl acetate" in [candidate.name for candidate in result.candidates[:3]]
