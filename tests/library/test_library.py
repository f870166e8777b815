import gzip
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rdkit import Chem

import molsleuth
from molsleuth import InputError, build_library
from molsleuth.library.index import Index
from molsleuth.library.installed import open_libraries
from molsleuth.library.names import best_name, tidy
from molsleuth.library.store import Library
from molsleuth.models.network import BUNDLED
from molsleuth.models.predictors import Predictors, load_predictors
from molsleuth.progress import reporting_to

ROWS = [("CCO", "ethanol"), ("C1COCCO1", "1,4-dioxane"), ("CC1=CCC2CC1C2(C)C", "α-pinene")]


def entries(path):
    (library,) = open_libraries(path)
    return [
        library.entry(s, r)
        for s in range(len(library.shards))
        for r in range(library.shard_size(s))
    ]


def built(tmp_path, name, data):
    (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return build_library([tmp_path / name], tmp_path / "out.lib")


def as_parquet():
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"SMILES": [s for s, _ in ROWS], "name": [n for _, n in ROWS]}), sink)
    return sink.getvalue().to_pybytes()


SMI = "".join(f"{s} {n}\n" for s, n in ROWS)
SDF = "".join(
    f"{Chem.MolToMolBlock(Chem.MolFromSmiles(s))}> <Name>\n{n}\n\n$$$$\n" for s, n in ROWS
)
FILES = {
    "plain.smi": SMI,
    "headed.smi": f"SMILES Name\r\n\r\n{SMI}",
    "packed.smi.gz": gzip.compress(SMI.encode()),
    "plain.csv": "smiles,name\n" + "".join(f'{s},"{n}"\n' for s, n in ROWS),
    "excel.csv": (
        "My list\r\n\r\nName;SMILES\r\n" + "".join(f"{n};{s}\r\n" for s, n in ROWS) + ";\r\n"
    ).encode("utf-16"),
    "tabs.tsv": "\ufeffcompound_name\tcanonical_smiles\n" + "".join(f"{n}\t{s}\n" for s, n in ROWS),
    "plain.sdf": SDF,
    "windows.sdf": SDF.replace("\n", "\r\n"),
    "table.parquet": as_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_library(tmp_path, name):
    result = built(tmp_path, name, FILES[name])
    assert not result.skipped
    assert [(e.smiles, e.name) for e in entries(result.path)] == ROWS


def test_unusable_rows_are_listed_and_the_rest_is_kept(tmp_path):
    result = built(tmp_path, "a.smi", "CCO\nC1CC\nCC(=O)[O-].[Na+]\nO\nCC.O\nCC\n")
    assert (result.molecules, result.rows) == (2, 6)
    assert [place for place, _ in result.skipped] == [f"a.smi line {n}" for n in (2, 3, 4, 5)]


def test_one_entry_stands_for_all_forms_of_a_skeleton(tmp_path):
    rows = "smiles,name,cas,id\nC[C@H](O)C(=O)[O-],lactate,,a\n"
    rows += "C[C@H](O)C(=O)O,L-lactic acid,79-33-4,b\n"
    (entry,) = entries(
        built(tmp_path, "a.csv", rows + "C[C@@H](O)C(=O)O,D-lactic acid,10326-41-7,c\n").path
    )
    assert (entry.name, entry.smiles, entry.formula) == ("lactic acid", "CC(O)C(=O)O", "C3H6O3")
    assert entry.stereoisomers == ["L-lactic acid", "D-lactic acid"]
    assert (entry.cas, entry.ids) == (["79-33-4", "10326-41-7"], ["a", "b", "c"])


def test_the_everyday_name_wins():
    assert (
        best_name(["3,5,7,3',4'-pentahydroxyflavone", "quercetin"], ["meletin"], True)
        == "quercetin"
    )
    assert best_name(["nsc404802"], ["105-54-4", "ethyl butyrate"], True) == "ethyl butyrate"
    assert tidy("N-ACETYL-L-CYSTEINE") == "N-acetyl-L-cysteine"


def test_a_failed_build_leaves_the_old_library_whole(tmp_path, monkeypatch):
    before = built(tmp_path, "a.smi", SMI).path.read_bytes()

    def fill_the_disk(table, file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pq, "write_table", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        built(tmp_path, "a.smi", "CCC\n")
    assert (tmp_path / "out.lib").read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {"a.smi", "out.lib"}


def test_a_source_is_never_overwritten(tmp_path):
    (source := tmp_path / "a.smi").write_text(SMI)
    with pytest.raises(InputError, match="a source"):
        build_library([source], source)
    assert source.read_text() == SMI


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[: len(b) // 2],
        lambda b: b"",
        lambda b: b[:200] + bytes(40) + b[240:],
        lambda b: as_parquet(),
    ],
)
def test_a_damaged_library_is_named(small_library, tmp_path, damage):
    (path := tmp_path / "hurt.lib").write_bytes(damage(small_library.read_bytes()))
    with pytest.raises(InputError, match=r"hurt\.lib is damaged"):
        molsleuth.identify({"c13": [58.3, 18.4]}, library=path)


def test_a_newer_format_is_not_misread(small_library, tmp_path):
    table = pq.read_table(small_library).replace_schema_metadata(
        {"molsleuth": json.dumps({"format": 2})}
    )
    pq.write_table(table, tmp_path / "new.lib")
    with pytest.raises(InputError, match="newer molsleuth"):
        Library(tmp_path / "new.lib")


def test_the_first_format_still_opens(request):
    stored = entries(request.path.with_name("format1.lib"))
    assert [(e.smiles, e.name) for e in stored] == ROWS


def indexed(path, predictors):
    """Whether a new process would have to predict, and the sites that it would get."""
    jobs, index = [], Index(Library(path), predictors)
    with reporting_to(lambda *state: jobs.append(state)):
        index.require("nmr", [0])
    return bool(jobs), index.sites(0).rows.tolist()


def test_the_index_is_cached_and_remade_when_damaged_or_for_other_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "cache"))
    path, predictors = built(tmp_path, "a.smi", SMI).path, load_predictors()
    worked, sites = indexed(path, predictors)
    assert worked
    assert indexed(path, predictors) == (False, sites)
    cached = Index(Library(path), predictors).path("nmr", 0)
    cached.write_bytes(cached.read_bytes()[:300] + b"\x7f" * 8 + cached.read_bytes()[308:])
    assert indexed(path, predictors) == (True, sites)
    shutil.copy(BUNDLED / "draft" / "shifts.onnx", tmp_path)
    worked, others = indexed(path, Predictors(tmp_path))
    assert worked
    assert others != sites


def test_a_mass_touches_only_its_own_shards(tmp_path, monkeypatch, spectra, request):
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("molsleuth.library.store.SHARD_SIZE", 8)
    path = build_library([request.path.parents[1] / "compounds.smi"], tmp_path / "a.lib").path
    assert (
        molsleuth.identify(spectra["menthol"], mw=156, library=path).candidates[0].name == "menthol"
    )
    assert len(list((tmp_path / "cache").glob("*/*"))) == 1
    assert molsleuth.identify(spectra["menthol"], library=path).candidates[0].name == "menthol"
    assert len(list((tmp_path / "cache").glob("*/*"))) == 8


def test_a_molecule_in_two_libraries_is_one_candidate(small_library, tmp_path):
    second = built(tmp_path, "a.smi", SMI).path
    found = molsleuth.identify({"c13": [58.3, 18.4]}, library=[small_library, second]).candidates
    assert [candidate.name for candidate in found].count("ethanol") == 1
