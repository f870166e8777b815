import io
import subprocess
import sys
from dataclasses import replace

import pytest

import molsleuth
from molsleuth.report.terminal import show
from molsleuth.report.wording import percent


def words(text):
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    ("chance", "text"), [(1, ">99%"), (0.996, ">99%"), (0.99, "99%"), (0.004, "<1%"), (0, "<1%")]
)
def test_nothing_is_certain(chance, text):
    assert percent(chance) == text


def test_a_ranking_goes_to_standard_output_and_its_notes_to_standard_error(result, capsys):
    show(result)
    out, err = capsys.readouterr()
    assert ["1", "ethyl", "acetate", "C4H8O2", ">99%"] in words(out)
    assert ["None", "of", "these", "<1%"] in words(out)
    assert "13C 3.6 ppm, 1 misfit, 1 left over, 1 not seen;" in out
    assert "Stereochemistry" in err and "Stereochemistry" not in out


def test_only_a_smiles_may_pass_the_margin(result, capsys):
    first = result.candidates[0]
    long = {"name": "methyl" * 30, "smiles": "C" * 120, "formula": "C100H150Br2ClN10O20S2"}
    show(replace(result, candidates=(replace(first, entry=replace(first.entry, **long)),)))
    wide = [line.strip() for line in capsys.readouterr().out.splitlines() if len(line) > 80]
    assert wide == ["C" * 120]


def test_elucidation_tells_known_from_new(result, capsys):
    show(replace(result, task="elucidate"))
    ranked = [line for line in words(capsys.readouterr().out) if line[:1] in (["1"], ["2"])]
    assert [line[-2] for line in ranked] == ["known", "new"]


def test_hints_follow_the_ranking_within_the_margin(hinted, capsys):
    show(replace(hinted, hints=replace(hinted.hints, groups=hinted.hints.groups * 9)))
    out = capsys.readouterr().out
    assert ["Pathway", "Fatty", "acids", "75%"] in words(out)
    assert ["Fragments", "*C(=O)OC", "91%,", "*c(:*)O", "60%"] in words(out)
    assert ["propyl", "acetate", "C5H10O2", "0.83"] in words(out)
    assert out.count("ester 97%") == 9 and max(map(len, out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("method", "score", "text"),
    [("spectre", 0.871, "cosine 0.87"), ("transformer", -2.34, "log-probability -2.3")],
)
def test_a_single_method_shows_its_own_score(result, capsys, method, score, text):
    show(replace(result, method=method, candidates=(replace(result.candidates[1], score=score),)))
    assert f"    {text}\n" in capsys.readouterr().out


def test_a_verdict_comes_with_its_reasons(verified, capsys):
    show(verified)
    out = capsys.readouterr().out
    assert "DOUBTFUL, probability 30%" in out
    assert ["70.4", "60.3", "+10.1", "CH2", "misfit", "2"] in words(out)
    assert "[CH3:1][CH2:2][O:3]" in out
    assert "Peaks left over:\n      13C 128.4\n" in out
    assert ["<1%", "CCC(=O)OC"] in words(out)


def test_text_cannot_steer_the_terminal(saying, capsys):
    show(saying("[/red]\x1b[2J\x9b1m\r\u202eend"))
    printed = "".join(capsys.readouterr())
    assert "[/red] [2J" in printed
    assert not set("\x1b\x9b\r\u202e") & set(printed)


def test_a_windows_pipe_gets_greek_spelt_out(saying, monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    show(saying("(−)-α-pinène 松"))
    assert "(-)-alpha-pinène ?" in pipe.buffer.getvalue().decode("cp1252")


def test_a_reading_echoes_counts_and_totals(capsys):
    show(molsleuth.read(h1="4.12 (q, 2H), 1.40-1.20 (m, 6H)", c13="171.1, 128.4 (2C), 21.0"))
    out = capsys.readouterr().out
    assert "1H: 2 signals, 8 H\n    4.12 (q, 2H), 1.40–1.20 (m, 6H)\n" in out
    assert "13C: 3 signals, at least 4 C" in out


def test_a_prediction_lists_equivalent_atoms_together(capsys):
    show(molsleuth.predict("Cc1ccc(C)cc1"))
    out = capsys.readouterr().out
    assert [line[-3:] for line in words(out) if "CH3" in line] == [["CH3", "1,", "6"]]
    assert "Strongest IR bands (atr)" in out


def test_printing_imports_nothing_slow():
    code = "import sys, molsleuth.report.terminal, molsleuth.report.export; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "rich", "numba", "pyarrow", "rdkit.Chem.Draw"} & set(loaded)
