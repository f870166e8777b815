import csv
import json
import re
import subprocess
import sys

import pytest

from molsleuth import parallel
from molsleuth.cli import main
from molsleuth.parallel import _Processes as processes


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["molsleuth", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code or 0, *capsys.readouterr())

    return run


def test_identify_prints_a_table_or_json(run, small_library):
    arguments = "identify", "--c13", "171.1, 60.4, 21.0, 14.2", "--library", small_library
    status, out, _ = run(*arguments)
    assert status == 0
    assert "ethyl acetate" in out
    result = json.loads(run(*arguments, "--json", "--top", 2)[1])
    assert result["candidates"][0]["smiles"] == "CCOC(C)=O"
    assert len(result["candidates"]) == 2


def test_a_batch_keeps_its_order_and_goes_on_past_bad_queries(
    run, small_library, spectra, tmp_path
):
    queries = [{"id": name} | query for name, query in spectra.items()]
    lines = [
        *map(json.dumps, queries),
        "",
        '{"id": "typo", "c13": [1285]}',
        "{oops",
        json.dumps(queries[0]),
    ]
    (batch := tmp_path / "queries.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    status, out, _ = run("identify", "--batch", batch, "--library", small_library, "--json")
    results = [json.loads(line) for line in out.splitlines()]
    assert status == 1
    assert [result["id"] for result in results] == [*spectra, "typo", None, "ethyl acetate"]
    assert [result["candidates"][0]["name"] for result in results[:3]] == list(spectra)
    assert "1285" in results[3]["error"]


@pytest.mark.parametrize("form", ["--json", "--csv"])
def test_a_long_batch_gives_the_same_in_processes(
    run, small_library, spectra, tmp_path, monkeypatch, form
):
    queries = [*spectra.values(), {"c13": [1285]}] * 5
    lines = (json.dumps({"id": number} | query) for number, query in enumerate(queries))
    (batch := tmp_path / "queries.jsonl").write_text("\n".join(lines))
    arguments = "identify", "--batch", batch, "--library", small_library, form

    def answers():
        status, out, _ = run(*arguments)
        # Code that was just compiled may round otherwise than the same code from the cache.
        parts = re.split(r"(-?\d+\.\d+)", out)
        return status, parts[::2], list(map(float, parts[1::2]))

    (status, words, numbers), started = answers(), []
    monkeypatch.setattr(parallel, "_Processes", lambda: started.append(1) or processes())
    for name in ("PROCESSES_FROM_S", "_TRIAL_S", "_PARCEL_S"):
        monkeypatch.setattr(parallel, name, 0)
    monkeypatch.setattr(parallel, "CORES", 2)
    assert answers() == (status, words, pytest.approx(numbers, abs=0.011))
    assert started


def test_a_report_is_written_though_the_output_is_cut_short(
    run, small_library, tmp_path, monkeypatch
):
    def closed(_):
        raise BrokenPipeError

    monkeypatch.setattr("molsleuth.report.terminal.show", closed)
    run(
        "identify",
        "--c13",
        "58.3, 18.4",
        "--library",
        small_library,
        "--report",
        tmp_path / "a.sdf",
    )
    assert "ethanol" in (tmp_path / "a.sdf").read_text()


def test_a_folder_of_samples_is_a_batch(run, small_library, spectra, tmp_path):
    for name, query in spectra.items():
        (tmp_path / f"{name}.csv").write_text("13C\n" + "\n".join(map(str, query["c13"])))
    status, out, _ = run(
        "identify", "--batch", tmp_path, "--library", small_library, "--csv", "--top", 1
    )
    assert status == 0
    rows = list(csv.DictReader(out.splitlines()))
    assert [(row["id"], row["name"]) for row in rows] == [(name, name) for name in sorted(spectra)]


def test_predict_takes_a_batch(run, tmp_path):
    (batch := tmp_path / "some.smi").write_text("CCO ethanol\nC1CC\n")
    status, out, _ = run("predict", "--batch", batch, "--json")
    good, bad = map(json.loads, out.splitlines())
    assert (status, good["smiles"], len(good["c13"]), bad["id"]) == (1, "CCO", 2, "C1CC")


@pytest.mark.parametrize(
    "arguments",
    [
        ["identify"],
        ["identify", "--c13", "20.1, 1285"],
        ["identify", "--c13", "20.1, nan", "--mw", "30"],
        ["identify", "--c13", "20.1", "--formula", "c2h6"],
        ["identify", "--c13", "20.1", "--mw", "nan"],
        ["identify", "--c13", "20.1", "--mw", "0"],
        ["identify", "--c13", "20.1", "--library", "absent.lib"],
        ["identify", "--c13", "20.1", "--models", "absent"],
        ["identify", "--top", "0"],
        ["identify", "--batch", "absent.jsonl"],
        ["identify", "absent.csv"],
        ["elucidate", "--c13", "20.1"],
        ["predict", "C1CC"],
        ["library", "build", "absent.smi", "--output", "x.lib"],
        ["library", "remove", "bundled"],
        ["train", "absent.toml"],
    ],
    ids=" ".join,
)
def test_bad_input_is_one_line_and_status_2(run, arguments):
    status, out, err = run(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)


def test_an_added_library_is_searched_until_it_is_removed(run, tmp_path):
    (source := tmp_path / "ours.smi").write_text("FC(F)(F)C(Br)(I)C#CCO LAB-17\n")
    query = (
        "identify",
        "--c13",
        "121.0, 88.0, 79.0, 51.0, 20.0",
        "--formula",
        "C5H3BrF3IO",
        "--json",
    )
    assert run("library", "add", source)[0] == 0
    assert "ours" in run("library", "list")[1]
    assert json.loads(run(*query)[1])["candidates"][0]["name"] == "LAB-17"
    assert run("library", "add", source)[0] == 2
    assert run("library", "remove", "ours")[0] == 0
    assert json.loads(run(*query)[1])["candidates"] == []


def test_help_needs_no_heavy_library_and_the_verbs_no_torch():
    code = (
        "import sys, molsleuth, molsleuth.cli\n"
        "assert not {'rdkit', 'numba', 'numpy'} & set(sys.modules)\n"
        "molsleuth.identify, molsleuth.elucidate, molsleuth.verify, molsleuth.predict('CCO')\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_each_query_of_a_batch_has_its_own_structures(run, small_library, spectra, tmp_path):
    queries = [
        {"id": "A1", "structures": ["vanillin"]} | spectra["vanillin"],
        {"id": "A2", "structures": ["vanillin", "CCOC(C)=O"]} | spectra["ethyl acetate"],
    ]
    (batch := tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, queries)))
    _, out, _ = run("verify", "--batch", batch, "--library", small_library, "--json")
    verdicts = [[c["verdict"] for c in json.loads(line)["candidates"]] for line in out.splitlines()]
    assert verdicts == [["consistent"], ["inconsistent", "consistent"]]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_plate_gives_one_row_a_sample(run, small_library, tmp_path, separator):
    (tmp_path / "a1.txt").write_text("13C NMR: 171.1, 60.4, 21.0, 14.2")
    rows = [
        ["Well", "SMILES", "File"],
        ["A1", "CCOC(C)=O", "a1.txt"],
        ["A2", "CCOC(=O)c1ccccc1", "a1.txt"],
        ["A3", "CCO", "lost.txt"],
    ]
    (plate := tmp_path / "plate.csv").write_text("\n".join(map(separator.join, rows)))
    arguments = "verify", "--batch", plate, "--library", small_library
    status, out, _ = run(*arguments)
    saved = list(csv.DictReader(run(*arguments, "--csv")[1].splitlines()))
    assert status == 1
    assert [(row["id"], row["verdict"]) for row in saved] == [
        ("A1", "consistent"),
        ("A2", "inconsistent"),
        ("A3", ""),
    ]
    assert "lost.txt" in saved[2]["error"]
    assert re.search(r"A2 .*inconsistent", out)


@pytest.mark.parametrize("verb", [["identify"], ["elucidate"], ["verify", "CCO", "--file"]])
def test_a_report_overwrites_no_spectrum(run, tmp_path, verb):
    (sample := tmp_path / "sample.csv").write_text(before := "13C\n58.3\n18.4")
    status, _, _ = run(*verb, sample, "--formula", "C2H6O", "--report", sample)
    assert (status, sample.read_text()) == (2, before)
