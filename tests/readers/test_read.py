"""The `read` workflow: options, files, folders and standard input."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from molsleuth.errors import InputError
from molsleuth.readers import files
from molsleuth.workflows.read import Typed, read, samples_in

CARBONS = "171.1, 60.4, 21.0, 14.2"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def shifts(reading):
    return [peak.shift for peak in reading.evidence.c13]


def test_an_option_is_a_file_text_or_data():
    for value in (
        write("c.txt", CARBONS),
        Path("c.txt"),
        CARBONS,
        np.array([171.1, 60.4, 21, 14.2]),
    ):
        assert shifts(read(c13=value)) == [171.1, 60.4, 21.0, 14.2]
    assert read(hsqc=[(4.12, 60.4, -1)]).to_json()["evidence"] == {
        "hsqc": [{"c": 60.4, "h": 4.12, "sign": -1}]
    }


def test_typed_text_is_never_a_path():
    write("55.5", CARBONS)
    assert len(shifts(read(c13="55.5"))) == 4
    assert shifts(read(c13=Typed("55.5"))) == shifts(read(text="55.5")) == [55.5]


@pytest.mark.parametrize("name", ["peaks.csv", "data/13c", "2024 run.xlsx"])
def test_a_missing_file_is_not_read_as_text(name):
    with pytest.raises(InputError, match="no such file"):
        read(c13=name)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CARBONS.encode("utf-16"))))
    assert len(shifts(read("-"))) == 4


def test_options_override_files_and_say_so():
    write("a.txt", f"13C NMR (CDCl3) δ {CARBONS}. 1H NMR δ 4.12 (q, 2H)")
    reading = read("a.txt", c13="100.0, 50.0", solvent="methanol-d4")
    assert (shifts(reading), len(reading.evidence.h1)) == ([100, 50], 1)
    assert reading.evidence.solvent == "CD3OD"
    assert "replaced" in str(reading.evidence.notes)
    assert "although a.txt gives CDCl3" in str(reading.evidence.notes)


def test_two_compounds_are_not_mixed():
    write("a.txt", CARBONS)
    assert len(shifts(read("a.txt", write("again.txt", "171.0, 60.3, 20.9")))) == 4
    with pytest.raises(InputError, match=r"a\.txt and b\.txt|b\.txt and a\.txt"):
        read("a.txt", write("b.txt", "137.8, 129.0, 128.2, 125.3"))


def test_a_folder_or_its_zip_is_one_sample():
    write("s/c.txt", CARBONS)
    write("s/hsqc.csv", "1H,13C\n4.12,60.4\n")
    write("s/notes.txt", "Column 3 was run on 12.5 g of silica, fractions 4 to 9.")
    with zipfile.ZipFile("s.zip", "w") as archive:
        for path in Path("s").iterdir():
            archive.write(path)
    for source in ("s", "s.zip"):
        evidence = read(source).evidence
        assert evidence.techniques == ("c13", "hsqc")
        assert "notes.txt was not read" in str(evidence.notes)


def test_samples_in_a_folder():
    for name in ("a.csv", "b.csv", "b.jdx", "c/1.txt", "d/10/acqus", "d/11/acqus", ".DS_Store"):
        write(f"batch/{name}", "")
    assert [name for name, _ in samples_in(Path("batch"))] == ["a", "b.csv", "b.jdx", "c", "d"]
    assert samples_in(Path("batch/d")) == [("d", [Path("batch/d")])]


def test_raw_evidence_keeps_what_clean_up_removed():
    text = "13C NMR (CDCl3) δ 171.1, 77.3, 77.0, 76.7, 60.4"
    assert (len(read(text=text).raw.c13), len(shifts(read(text=text)))) == (5, 2)
    assert len(shifts(read(text=text, keep=["solvent"]))) == 5


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "nothing to read"),
        (b"%PDF-1.7", "PDF"),
        (b"\x89PNG\r\n", "picture"),
        (b"PK\x03\x04\x14\x00", "cut short"),
        (bytes(range(256)), "not a known format"),
        (b"13C NMR (CDCl3) 77.3, 77.0, 76.7", "every peak was solvent"),
    ],
)
def test_unusable_files(data, reason):
    Path("file").write_bytes(data)
    with pytest.raises(InputError, match=reason):
        read("file")


def test_size_limits(monkeypatch):
    with Path("huge.csv").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over 500 MB"):
        read("huge.csv")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("c.txt", CARBONS)
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="over 2 GB"):
        read("a.zip")


def test_an_archive_may_not_leave_its_folder():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("../c.txt", CARBONS)
    with pytest.raises(InputError, match="outside its folder"):
        read("a.zip")


def test_a_typed_list_imports_nothing_heavy():
    script = (
        "import sys; from molsleuth.workflows.read import read; read(c13='171.1, 60.4'); "
        "print(*{'scipy', 'pandas', 'openpyxl', 'nmrglue', 'bs4'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize(
    "text",
    [
        "20.1, nan, 30",
        "13C\n20.1\nNaN\n30\n",
        "20.1 -inf",
        "ppm,Intensity\nNaN,3.5\n171.1,4.5",
        "20.1/1.2, nan/3",
    ],
)
def test_a_lost_value_in_a_bare_list_is_an_error(text):
    with pytest.raises(InputError, match="not a number"):
        read(text=text)


def test_every_technique_is_a_keyword():
    reading = read(hmbc=[(4.12, 171.1)], cosy=[(4.12, 1.26)], noesy=[{"h1": 4.12, "h2": 2.05}])
    assert reading.evidence.to_query() == {
        "hmbc": [{"c": 171.1, "h": 4.12}],
        "cosy": [{"h1": 4.12, "h2": 1.26}],
        "noesy": [{"h1": 4.12, "h2": 2.05}],
    }
    with pytest.raises(TypeError, match="'hbmc'; the techniques are c13"):
        read(c13=[171.1], hbmc=[(171.1, 4.12)])
