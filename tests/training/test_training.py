from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import molsleuth
from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.models.inputs import Molecules
from molsleuth.models.network import BUNDLED, Network
from molsleuth.training.predictors.examples import load_examples
from molsleuth.training.predictors.recipe import Recipe
from molsleuth.training.predictors.shift_targets import place_targets, targets_of

torch = pytest.importorskip("torch")

from molsleuth.training.export import load_weights  # noqa: E402
from molsleuth.training.muon import SingleMuon  # noqa: E402
from molsleuth.training.predictors.networks import IrNetwork, ShiftNetwork, Trunk  # noqa: E402
from molsleuth.training.run import train  # noqa: E402


@pytest.fixture(scope="module")
def molecules(compounds):
    return Molecules(graphs_of(map(parse_smiles, [*compounds.values(), "CS(F)(F)(F)(F)F"])))


@pytest.mark.parametrize(("name", "kind"), [("shifts", ShiftNetwork), ("ir", IrNetwork)])
def test_the_shipped_networks_run_as_in_pytorch_every_time(molecules, name, kind):
    inputs = molecules.shift_inputs() if name == "shifts" else molecules.ir_inputs()
    load_weights(network := kind(192, 6).eval(), BUNDLED / f"{name}.onnx")
    expected = network(*map(torch.as_tensor, inputs.values())).detach().numpy()
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(Network(BUNDLED / f"{name}.onnx"), [inputs] * 16):
            np.testing.assert_allclose(found, expected, atol=2e-3)


def test_the_hand_written_gradient_is_pytorchs(molecules):
    inputs = [torch.as_tensor(array) for array in molecules.shift_inputs().values()][:3]
    trunk, gradients = Trunk(8, 2, 0.0), []
    for training in (True, False):
        trunk.train(training).zero_grad()
        trunk(*inputs)[:, 0].square().sum().backward()
        gradients.append([weights.grad.clone() for weights in trunk.parameters()])
    torch.testing.assert_close(*gradients, atol=1e-2, rtol=1e-3)


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_in_single_precision_steps_as_pytorchs(shape):
    ends = []
    for kind in (SingleMuon, torch.optim.Muon):
        torch.manual_seed(0)
        ends.append(weights := torch.nn.Parameter(torch.randn(shape)))
        optimizer = kind([weights], lr=0.5, weight_decay=0.2, adjust_lr_fn="match_rms_adamw")
        for _ in range(3):
            weights.grad = torch.randn(shape)
            optimizer.step()
    torch.testing.assert_close(*ends, atol=0.02, rtol=0)


def test_unassigned_shifts_go_to_the_atoms_that_can_have_them():
    ether = Molecules(graphs_of([parse_smiles("CCOC")]))
    # The CH2 is predicted nearest to the OCH3's shift, but has the wrong number of hydrogens.
    predicted = np.array([[15, 1, 1], [58, 3, 4], [0, 0, 0], [66, 3, 3]], np.float32)
    carbons = [
        {"shift": 58.0, "nh": 3, "site": 1},
        {"shift": 68.0, "nh": 2},
        {"shift": 14.0, "nh": 3},
    ]
    targets = targets_of({"c13": carbons, "h1": [{"shift": 3.25, "site": 1}, {"shift": 1.25}]})
    atoms, neighbours, _, starts = ether.graphs
    placed = place_targets(
        predicted, atoms, neighbours, *ether.symmetry, starts, targets, np.array([0, len(targets)])
    )
    np.testing.assert_array_equal(placed[:, 0], [14, 68, np.nan, 58])
    assert (placed[3, 1], np.nanmax(placed[0, 1:])) == (3.25, 1.25)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, compounds):
    """A laboratory whose 13C reference is 3 ppm off, and whose IR bands lie 15 cm-1 high."""
    folder = tmp_path_factory.mktemp("lab")
    (folder / "ir").mkdir()
    lines = ["SMILES;c13"]
    for number, smiles in enumerate(compounds.values()):
        predicted = molsleuth.predict(smiles)
        shifts = {round(peak["shift"] + 3, 1) for peak in predicted.c13}
        lines.append(f"{smiles};{', '.join(map(str, shifts))}")
        points = zip(predicted.ir["wavenumber"], predicted.ir["absorbance"], strict=True)
        curve = "".join(f"{x + 15},{y}\n" for x, y in points)
        (folder / "ir" / f"{number}.csv").write_text(f"wavenumber,absorbance\n{curve}")
        (folder / "ir" / f"{number}.smi").write_text(smiles)
    (folder / "shifts.csv").write_text("\n".join(lines))
    return folder


def test_held_out_molecules_are_never_examples(lab, compounds):
    (lab / "barred.txt").write_text(skeleton_of(parse_smiles(compounds["cholesterol"])))
    said = []
    free, guarded = (
        load_examples(
            Recipe(model="shifts", data=["shifts.csv"], held_out=barred), lab, said.append
        )
        for barred in (None, "barred.txt")
    )
    assert max(np.diff(part.graphs.starts).max() for part in free) == 28
    assert max(np.diff(part.graphs.starts).max() for part in guarded) < 28
    assert any(line.endswith("left out: held out") for line in said)


def test_fine_tuning_learns_and_an_interrupted_run_ends_the_same(lab, tmp_path):
    recipe = Recipe(
        model="shifts", data=["shifts.csv"], epochs=4, atoms_per_batch=256, accelerator="cpu"
    )
    whole = train(recipe, lab, tmp_path / "whole", print)
    assert whole.after["13C MAE"] < 0.7 * whole.before["13C MAE"]
    ours, tuned = (
        molsleuth.predict("CCCOC(C)=O", models=m).c13 for m in (None, tmp_path / "whole")
    )
    assert np.mean([b["shift"] - a["shift"] for a, b in zip(ours, tuned, strict=True)]) > 1

    def interrupt(line):
        if line.startswith("epoch 3"):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(recipe, lab, tmp_path / "cut", interrupt)
    resumed = train(recipe, lab, tmp_path / "cut", (lines := []).append)
    assert not any(line.startswith("epoch 1") for line in lines)
    assert resumed.after == pytest.approx(whole.after, rel=1e-3)


def test_the_ir_predictor_is_fine_tuned_on_a_folder(lab, tmp_path):
    recipe = Recipe(model="ir", data=["ir"], epochs=4, atoms_per_batch=256, accelerator="cpu")
    outcome = train(recipe, lab, tmp_path, print)
    assert outcome.after["1 - correlation"] < 0.8 * outcome.before["1 - correlation"]
    assert molsleuth.predict("CCO", models=tmp_path).ir != molsleuth.predict("CCO").ir
