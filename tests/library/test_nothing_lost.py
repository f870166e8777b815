import json
import os
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import molsleuth
from molsleuth import Evidence, InputError, build_library
from molsleuth.files import refuse_overwriting
from molsleuth.library.build import record_spectra
from molsleuth.library.installed import installed, open_libraries
from molsleuth.library.records import records_at
from molsleuth.library.store import SCHEMA, write_library

ETHANOL, ETHYL_ACETATE = "58.3, 18.4", "171.1, 60.4, 21.0, 14.2"


@pytest.fixture
def lab(command):
    """An installed library with three records."""
    for smiles, shifts in (("CCO", ETHANOL), ("CCO", "57.0, 18.9"), ("CCOC(C)=O", ETHYL_ACETATE)):
        command("library", "record", "lab", smiles, "--c13", shifts, "--force")
    return installed()["lab"]


def test_no_name_of_an_input_is_an_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("run/pdata").mkdir(parents=True)
    for name in ("a.csv", "b.csv", "c.csv", "run/pdata/peaks.csv"):
        Path(name).write_text(ETHANOL)
    Path("soft.csv").symlink_to("a.csv")
    Path("run/linked.csv").symlink_to("../b.csv")
    os.link("a.csv", "hard.csv")
    inputs = [ETHANOL * 999, "\0", "", "-", "a.csv", Path("run")]
    for output in ("run/../a.csv", "soft.csv", "hard.csv", "b.csv", "run/pdata/peaks.csv"):
        with pytest.raises(InputError, match="is an input"):
            refuse_overwriting(output, inputs)
    for output in ("c.csv", "new.csv", "run/new.html"):
        refuse_overwriting(output, inputs)


def test_the_list_of_skipped_rows_overwrites_no_source(command, tmp_path):
    (source := tmp_path / "a.lib.skipped.txt").write_text(text := "CCO\n" + "C1\n" * 11)
    with pytest.raises(InputError, match="is an input"):
        command("library", "build", source, "--output", tmp_path / "a.lib")
    assert source.read_text() == text


def test_a_build_drops_recorded_spectra_only_when_told(command, lab, tmp_path):
    (source := tmp_path / "a.csv").write_text(f'smiles,c13\nCCO,"{ETHANOL}"\n')
    with pytest.raises(InputError, match=r"would be lost \(2;"):
        build_library([source], lab)
    assert len(records_at(lab)) == 3
    command("library", "build", source, "--output", lab, "--discard-spectra")
    assert len(records_at(lab)) == 1
    # Its source still gives all of them, so nothing is lost.
    assert build_library([source], lab).molecules == 1


def test_removing_drops_recorded_spectra_only_when_told(command, lab):
    with pytest.raises(InputError, match="would be lost"):
        command("library", "remove", "lab")
    assert lab.exists()
    command("library", "remove", "lab", "--discard-spectra")
    assert not lab.exists()


def test_records_are_listed_and_withdrawn_singly(command, lab):
    first, second, third = command("library", "records", "lab").stdout.splitlines()
    assert second.split("  ")[1:] == ["ethanol", "CCO", "13C 57; 18.9"]
    with pytest.raises(InputError, match="no record 'none'"):
        command("library", "withdraw", "lab", second[:8], "none")
    command("library", "withdraw", "lab", second[:8])
    assert command("library", "records", lab).stdout.splitlines() == [first, third]
    command("library", "withdraw", lab, first[:8], third[:8])
    (found,) = molsleuth.identify(c13=ETHANOL, mw=46, library="lab").candidates
    assert (found.name, found.fits["c13"].from_reference) == ("ethanol", False)


def test_another_compounds_spectra_are_recorded_only_by_force(command, tmp_path):
    words = ["library", "record", tmp_path / "a.lib", "CCC(=O)OC", "--c13", ETHYL_ACETATE]
    with pytest.raises(InputError, match="inconsistent"):
        command(*words)
    assert not (tmp_path / "a.lib").exists()
    command(*words, "--force")
    command("library", "add", tmp_path / "a.lib")
    evidence = Evidence(c13=json.loads(f"[{ETHYL_ACETATE}]"))
    # The forced record does not vouch for the next.
    with pytest.raises(InputError, match="inconsistent"):
        record_spectra(tmp_path / "a.lib", "CCC(=O)OC", evidence)
    assert record_spectra(tmp_path / "a.lib", "CCOC(C)=O", evidence).molecules == 2


def flip_a_byte_of_the_references(good, path):
    column = pq.ParquetFile(good).metadata.row_group(0).column(SCHEMA.names.index("references"))
    data = bytearray(good.read_bytes())
    data[column.data_page_offset + column.total_compressed_size - 1] ^= 1
    path.write_bytes(data)


def with_changed(**changes):
    return lambda good, path: write_library([pq.read_table(good).to_pylist()[0] | changes], path)


def swap_the_structures(good, path):
    table = pq.read_table(good)
    table = table.set_column(1, "smiles", pa.array(["CC"] * len(table)))
    about = pq.ParquetFile(good).metadata.metadata
    pq.write_table(table.replace_schema_metadata(about), path)


@pytest.mark.parametrize(
    "spoil",
    [
        flip_a_byte_of_the_references,
        swap_the_structures,
        with_changed(smiles="C1CC"),
        with_changed(smiles="CC.O"),
        with_changed(formula="ethanol"),
        with_changed(spectra=["{not json"]),
        with_changed(spectra=['{"c13": ["high"]}']),
    ],
)
def test_a_library_is_checked_whole_before_it_is_installed(command, small_library, tmp_path, spoil):
    spoil(small_library, tmp_path / "theirs.lib")
    with pytest.raises(InputError, match=r"theirs\.lib is damaged"):
        command("library", "add", tmp_path / "theirs.lib")
    assert "theirs" not in installed()


@pytest.mark.parametrize("name", ["format1", "format2"])
def test_libraries_of_earlier_formats_pass_the_check(command, request, name):
    command("library", "add", request.path.with_name(f"{name}.lib"))
    assert open_libraries(name)[0].size == 3


def test_no_file_is_replaced_or_deleted_while_it_is_open(command, lab, monkeypatch):
    """Windows would refuse."""

    def if_closed(action):
        def checked(*paths, **options):
            assert str(paths[-1]) not in [file.path for file in psutil.Process().open_files()]
            return action(*paths, **options)

        return checked

    monkeypatch.setattr(Path, "replace", if_closed(Path.replace))
    monkeypatch.setattr(Path, "unlink", if_closed(Path.unlink))
    (before,) = open_libraries("lab")
    command("library", "record", "lab", "CO", "--c13", "50.4", "--force")
    command("library", "withdraw", "lab", command("library", "records", "lab").stdout[:8])
    open_libraries("lab")
    command("library", "remove", "lab", "--discard-spectra")
    assert [entry.smiles for entry in before.entries()] == ["CCO", "CCOC(C)=O"]
