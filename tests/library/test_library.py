import gzip
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rdkit import Chem

import molsleuth
from molsleuth import InputError, build_library
from molsleuth.library.arrays import read_arrays, write_arrays
from molsleuth.library.index import Index, Kind, predicted_kind
from molsleuth.library.installed import open_libraries
from molsleuth.library.names import best_name
from molsleuth.library.store import Library
from molsleuth.models.network import BUNDLED
from molsleuth.models.predictors import Predictors, load_predictors
from molsleuth.progress import reporting_to
from molsleuth.techniques.nmr.match import NmrMatch

ROWS = [("CCO", "ethanol"), ("C1COCCO1", "1,4-dioxane"), ("CC1=CCC2CC1C2(C)C", "α-pinene")]


def entries(path):
    (library,) = open_libraries(path)
    return list(library.entries())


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
    "remarks.csv": '"Name\n(trivial)",SMILES (canonical)\n'
    + "".join(f'"{n}",{s}\n' for s, n in ROWS),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_library(tmp_path, name):
    result = built(tmp_path, name, FILES[name])
    assert not result.skipped
    assert [(e.smiles, e.name) for e in entries(result.path)] == ROWS


def test_windows_text_is_read_however_late_it_shows(tmp_path):
    data = ("# padding\n" * 1000 + "CCO éthanol\n").encode("cp1252")
    assert entries(built(tmp_path, "a.smi", data).path)[0].name == "éthanol"


@pytest.mark.parametrize("data", [b"", b"%PDF-1.7", b"smiles\nCC\0O\n"])
def test_a_source_that_is_not_text_is_named(tmp_path, data):
    with pytest.raises(InputError, match=r"a\.csv is empty or is not plain text"):
        built(tmp_path, "a.csv", data)


def test_an_open_quote_does_not_swallow_the_rows_below(tmp_path):
    with pytest.raises(InputError, match="line 3 has a quote"):
        built(tmp_path, "a.csv", 'smiles,name\nCC,ethane\nCCO,"ethanol\nCCC,propane\n')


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


def test_a_source_is_never_overwritten(tmp_path):
    (source := tmp_path / "a.smi").write_text(SMI)
    with pytest.raises(InputError, match="is an input"):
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
        {"molsleuth": json.dumps({"format": 4})}
    )
    pq.write_table(table, tmp_path / "new.lib")
    with pytest.raises(InputError, match="newer molsleuth"):
        Library(tmp_path / "new.lib")


def test_the_first_format_still_opens(request):
    stored = entries(request.path.with_name("format1.lib"))
    assert [(e.smiles, e.name) for e in stored] == ROWS
    assert Library(request.path.with_name("format1.lib")).entry(0, 2) == stored[2]
    assert (stored[2].organisms, stored[2].spectra) == ((), ())


def test_the_second_format_still_opens(request):
    path = request.path.with_name("format2.lib")
    ethanol, _, pinene = entries(path)
    assert (pinene.name, pinene.organisms) == ("α-pinene", ("Pinus nigra", "Cistus"))
    assert (pinene.classes, pinene.references) == (("Terpenoids",), ("10.1000/1",))
    assert json.loads(ethanol.spectra[0])["c13"] == [58.3, 18.4]
    (found,) = molsleuth.identify(c13="58.3, 18.4", library=path, top=1).candidates
    assert found.fits["c13"].from_reference


def test_a_library_of_the_first_format_can_be_extended(request, tmp_path):
    path = shutil.copy(request.path.with_name("format1.lib"), tmp_path)
    (tmp_path / "more.csv").write_text("smiles,name,organism\nOCC,alcohol,yeast\nCCC,propane,\n")
    build_library([tmp_path / "more.csv"], path, extend=True)
    propane, ethanol, *rest = entries(path)
    assert [(e.smiles, e.name) for e in (propane, ethanol, *rest)] == [("CCC", "propane"), *ROWS]
    assert (ethanol.synonyms, ethanol.organisms) == (["alcohol"], ("yeast",))


def indexed(path, predictors):
    """Whether a new process would have to predict, and the sites that it would get."""
    jobs, index = [], Index(Library(path))
    kind = predicted_kind(NmrMatch, predictors)
    with reporting_to(lambda *state: jobs.append(state)):
        index.require(kind, [0])
    return bool(jobs), index.arrays(kind, 0)[0].tolist()


def test_the_index_is_cached_and_remade_when_damaged_or_for_other_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "cache"))
    path, predictors = built(tmp_path, "a.smi", SMI).path, load_predictors()
    worked, sites = indexed(path, predictors)
    assert worked
    assert indexed(path, predictors) == (False, sites)
    cached = Index(Library(path)).path(predicted_kind(NmrMatch, predictors), 0)
    cached.write_bytes(cached.read_bytes()[:300] + b"\x7f" * 8 + cached.read_bytes()[308:])
    assert indexed(path, predictors) == (True, sites)
    shutil.copy(BUNDLED / "draft" / "shifts.onnx", tmp_path)
    worked, others = indexed(path, Predictors(tmp_path))
    assert worked
    assert others != sites


def test_no_cut_changed_or_renamed_cache_file_is_read(tmp_path):
    arrays = [np.arange(6, dtype=np.int16).reshape(2, 3), np.empty(0, np.int64), np.ones(3)]
    write_arrays(path := tmp_path / "shard", arrays)
    assert [a.tolist() for a in read_arrays(path)] == [a.tolist() for a in arrays]
    whole = path.read_bytes()
    for i in [*range(0, len(whole), 13), len(whole) - 1]:
        for hurt in (whole[:i], whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :]):
            path.write_bytes(hurt)
            assert not read_arrays(path)
    (tmp_path / "other").write_bytes(whole)
    assert not read_arrays(tmp_path / "other")


def test_an_index_takes_new_kinds(tmp_path):
    index = Index(Library(built(tmp_path, "a.smi", SMI).path))
    sizes = Kind("sizes", "1", lambda graphs, _: [np.diff(graphs.starts)])
    index.require(sizes, [0])
    assert index.arrays(sizes, 0)[0].tolist() == [3, 6, 10]


def test_a_mass_touches_only_its_own_shards(tmp_path, monkeypatch, spectra, request):
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("molsleuth.library.store.SHARD_SIZE", 8)
    path = build_library([request.path.parents[1] / "compounds.smi"], tmp_path / "a.lib").path
    assert (
        molsleuth.identify(spectra["menthol"], mw=156, library=path).candidates[0].name == "menthol"
    )
    assert len(list((tmp_path / "cache").glob("*/[!.]*"))) == 1
    assert molsleuth.identify(spectra["menthol"], library=path).candidates[0].name == "menthol"
    assert len(list((tmp_path / "cache").glob("*/[!.]*"))) == 8


def test_a_molecule_in_two_libraries_is_one_candidate(small_library, tmp_path):
    second = built(tmp_path, "a.smi", SMI).path
    found = molsleuth.identify({"c13": [58.3, 18.4]}, library=[small_library, second]).candidates
    assert [candidate.name for candidate in found].count("ethanol") == 1


def test_a_hit_has_what_every_library_says_of_it(small_library, tmp_path):
    (source := tmp_path / "a.csv").write_text("smiles,name,organism\nOCC,alcohol,Saccharomyces\n")
    both = [small_library, build_library([source], tmp_path / "a.lib").path]
    given = {"c13": "58.3, 18.4", "formula": "C2H6O", "library": both}
    results = [molsleuth.identify(**given), molsleuth.elucidate(**given)]
    results += [molsleuth.verify(structure, **given) for structure in ("CCO", "ethanol", "alcohol")]
    for entry in (result.candidates[0].entry for result in results):
        assert {entry.name, *entry.synonyms} == {"ethanol", "alcohol"}
        assert entry.organisms == ("Saccharomyces",)


def test_a_build_overwrites_no_other_kind_of_file(tmp_path):
    (source := tmp_path / "a.smi").write_text("CCO")
    (table := tmp_path / "results.csv").write_text("precious")
    with pytest.raises(InputError, match="is no library"):
        build_library([source], table)
    assert table.read_text() == "precious"
    assert [build_library([source], tmp_path / "ours").is_new for _ in range(2)] == [True, False]
