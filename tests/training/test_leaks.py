"""No molecule that validates or tests is fitted on, in whatever form it turns up."""

import json
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import molsleuth
from molsleuth.chem.structure import parse_smiles, skeleton_of
from molsleuth.errors import InputError
from molsleuth.training.recipe import BaseRecipe
from molsleuth.training.splits import HeldOut, Splits
from molsleuth.training.structures import allowed_structures
from molsleuth.training.transformer.recipe import Recipe as TransformerRecipe


def key(smiles):
    return skeleton_of(parse_smiles(smiles))


def splits_in(folder, **keys):
    return Splits(BaseRecipe(model="-", data="t.jsonl", **keys), folder)


def write(folder, rows):
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_a_molecule_that_any_row_keeps_out_is_not_trained_on(tmp_path):
    stated = {"C[C@H](N)O": "train", "CCO": "train", "CCN": "train", "CC(N)O": "valid"}
    rows = [{"smiles": s, "split": split, "skeleton": "alkane"} for s, split in stated.items()]
    write(tmp_path, [*rows, {"smiles": "OCC", "split": "test"}])
    parts = splits_in(tmp_path).read(["t.jsonl"], lambda case: case.row["smiles"])
    assert parts == (["CCN"], ["CC(N)O"])


def test_the_benchmarks_molecules_are_barred_from_structure_files(tmp_path, compounds):
    # A name may look like a skeleton, as this one does.
    (tmp_path / "all.smi").write_text("".join(f"{s} DICHLOROETHANE\n" for s in compounds.values()))
    skeletons = set(map(key, compounds.values()))
    listed, *free = sorted(one for one in skeletons if zlib.crc32(one.encode()) % 10 > 2)
    (tmp_path / "barred.txt").write_text(f"InChIKey\n{listed}-UHFFFAOYSA-N", encoding="utf-16")
    allowed, _ = allowed_structures(
        tmp_path / "all.smi", splits_in(tmp_path, held_out="barred.txt")
    )
    assert sorted(set(allowed)) == free


def test_a_held_out_file_that_bars_nothing_is_refused(tmp_path):
    (tmp_path / "barred.txt").write_text("CCO\nCCN")
    with pytest.raises(InputError, match="list their InChIKeys"):
        splits_in(tmp_path, held_out="barred.txt")


def test_no_computed_spectrum_is_of_a_valid_or_test_molecule(tmp_path):
    pytest.importorskip("torch")
    from molsleuth.training.spectre import recipe, task
    from molsleuth.training.transformer.task import prepare

    spectra = {"c13": [58.3, 18.4], "ir": molsleuth.predict("CCO").ir}
    stated = {"CCO": "train", "CCN": "valid", "CCS": "test"}
    rows = [spectra | {"smiles": smiles, "split": split} for smiles, split in stated.items()]
    write(tmp_path, [*rows, {"smiles": "CCF", "split": "valid"}])
    smiles = ["NCC", "SCC", "FCC", "ClCC"]
    (tmp_path / "more.smi").write_text("\n".join(smiles))
    simulated = pa.table({"smiles": smiles, "ir_spectra": [[0.0, 1.0] * 900] * 4})
    pq.write_table(simulated, tmp_path / "more.parquet")
    files = {"data": "t.jsonl", "predicted": "more.smi"}
    writer = TransformerRecipe(model="transformer", simulated="more.parquet", **files)
    for made in (
        prepare(writer, tmp_path, print),
        task.prepare(recipe.Recipe(model="spectre", **files), tmp_path, print),
    ):
        assert set(made.examples.skeletons) == {key("CCO"), key("CCCl")}


def test_the_rule_places_a_molecule_by_its_checksum_unless_it_is_listed(compounds):
    mols = {skeleton_of(mol): mol for mol in map(parse_smiles, compounds.values())}
    by_digit = {zlib.crc32(skeleton.encode()) % 10: skeleton for skeleton in mols}
    rule = HeldOut(frozenset([by_digit[9]]))
    splits = [rule.split_of(mols[by_digit[digit]]) for digit in (0, 1, 2, 3, 9)]
    assert splits == ["test", "test", "valid", "train", "test"]
    assert rule.split_of(parse_smiles("*C")) == "test"
