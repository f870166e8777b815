import numpy as np
import pytest

from molsleuth.chem.editing import room_for
from molsleuth.chem.graph import Graphs, bond_distances, graphs_of, mol_of
from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.models.bonds import BondNetwork
from molsleuth.models.network import Network
from molsleuth.propose.bonds.frame import fold, unfold
from molsleuth.training.bonds.recipe import Recipe

torch = pytest.importorskip("torch")

from molsleuth.training.bonds.task import prepare  # noqa: E402
from molsleuth.training.run import train  # noqa: E402

CHAINS = [f"{'C' * n}{end}" for n in range(2, 8) for end in ("O", "N", "C(=O)OC", "c1ccccc1")]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "some.smi").write_text("\n".join(CHAINS))
    (folder / "held_out.txt").write_text(skeleton_of(parse_smiles("CCCCCCCO")))
    return folder


def recipe(**keys):
    shape = {"width": 16, "pair_width": 8, "blocks": 2, "start_from": "scratch"}
    return Recipe(**{"model": "bonds", "data": "some.smi", "batch_size": 8} | shape | keys)


@pytest.mark.parametrize(
    "smiles",
    [
        "CC1CCC2C(C)C(=O)OC3OC4(C)CCC1C32OO4",  # a peroxide bridge
        "ClCC1CO1",
        "O=[N+]([O-])c1ccc2cc(C(F)(F)F)ccc2c1",
        "C[N+](C)(C)CCOP(=O)([O-])OCC#N",
        "CC(OO)C=C=CS(=O)(=O)O",
    ],
)
def test_a_frame_spells_the_whole_molecule(smiles):
    rows, links, whole = fold(*graphs_of([parse_smiles(smiles)])[:3])
    frame, room = rows[:, 0] > 0, room_for(64)
    size = unfold(rows[frame], links[frame][:, frame].copy(), *room)
    again = mol_of(Graphs(*(array[:size] for array in room), np.array([0, size])), 0)
    assert whole
    assert skeleton_of(again) == skeleton_of(parse_smiles(smiles))


def test_a_frame_owns_up_to_what_it_cannot_spell():
    assert not fold(*graphs_of([parse_smiles("c1cc[o+]cc1")])[:3])[2]


def test_made_up_hmbc_peaks_are_mostly_over_two_or_three_bonds():
    from molsleuth.training.bonds.spectra import correlations

    graph = graphs_of([parse_smiles("CCCCCCCCCCCC")])
    shifts = np.column_stack([10 + 5 * np.arange(12), np.arange(12), [np.nan] * 12]).astype("f4")
    lists = [
        correlations(graph.atoms, bond_distances(graph.neighbours), shifts, np.arange(12), True, 1)
        for _ in range(200)
    ]
    peaks = np.concatenate(lists)
    apart = np.abs(np.rint((peaks[:, 0] - 10) / 5) - np.rint(peaks[:, 1]))
    assert 0.8 < np.isin(apart, (1, 2)).mean() < 0.99


def test_held_out_structures_are_left_out(lab):
    def skeletons(**keys):
        graphs = prepare(recipe(**keys), lab, print).examples.graphs
        return {skeleton_of(mol_of(graphs, k)) for k in range(graphs.size)}

    barred = (lab / "held_out.txt").read_text()
    assert barred in skeletons()
    assert barred not in skeletons(held_out="held_out.txt")


def test_a_short_run_learns_and_its_file_holds_what_it_learned(lab, tmp_path):
    outcome = train(recipe(epochs=12, learning_rate=5e-3), lab, tmp_path, print)
    assert outcome.after["nats"] < outcome.before["nats"] / 2
    further = Recipe(model="bonds", data="some.smi", start_from=tmp_path, epochs=1, batch_size=8)
    resumed = train(further, lab, tmp_path / "further", print)
    assert resumed.before["nats"] == pytest.approx(outcome.after["nats"], rel=0.03)

    batch = prepare(recipe(), lab, print).batch(np.array([5]), 0)
    n = int((batch.atoms[0, :, 1] > 0).sum())
    network = BondNetwork(Network(outcome.model))
    padded = network(batch.atoms[0], batch.pairs[0]).links[:n, :n]
    assert network(batch.atoms[0, :n], batch.pairs[0, :n, :n]).links == pytest.approx(
        padded, abs=1e-4
    )
