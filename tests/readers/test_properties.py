"""Whatever is written reads back, and whatever is damaged ends in a result or a clear error."""

import json
import os
import random
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from molsleuth.cleanup import clean
from molsleuth.errors import InputError
from molsleuth.workflows.read import Typed, read

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
carbons = st.lists(st.integers(140, 2200).map(lambda n: n / 10), min_size=1, max_size=25)
signals = st.lists(
    st.tuples(
        st.integers(-100, 1300).map(lambda n: n / 100),
        st.integers(1, 18),
        st.lists(st.integers(5, 180).map(lambda n: n / 10), max_size=3),
    ),
    min_size=1,
    max_size=10,
)


@seeded
@given(carbons, st.sampled_from([", ", "; ", " ", "\n", ",", "\t"]), st.booleans())
def test_a_carbon_list_reads_back(shifts, separator, decimal_comma):
    mark = "," if decimal_comma and separator != "," else "."
    text = separator.join(f"{shift:.1f}".replace(".", mark) for shift in shifts)
    assert [peak.shift for peak in read(c13=Typed(text), keep="all").raw.c13] == shifts


@seeded
@given(
    signals,
    st.sampled_from(["{x} ({m}, {j}{n}H)", "{x} ({n} H, {m}, {j}4-H)", "{x}({n}H,{m},{j}CH2)"]),
    st.sampled_from([", ", "; ", " ", ",\n"]),
)
def test_couplings_and_labels_never_become_shifts(peaks, form, separator):
    text = separator.join(
        form.format(
            x=f"{x:.2f}",
            n=n,
            m="d" * len(hz) or "s",
            j=f"J = {', '.join(map(str, hz))} Hz, " * bool(hz),
        )
        for x, n, hz in peaks
    )
    found = read(text=f"1H NMR (400 MHz, CDCl3) δ {text}.").raw.h1
    assert [(peak.shift, peak.n, list(peak.couplings_hz)) for peak in found] == peaks


@seeded
@given(
    st.lists(st.integers(200, 1400), min_size=2, max_size=20),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), (" ", "."), (" ", ",")]),
    st.booleans(),
    st.booleans(),
)
def test_an_hsqc_table_reads_back(tenths, style, has_header, swapped):
    pairs = [(n / 10, round(n / 180, 2)) for n in tenths]
    rows = [("13C", "1H")] * has_header + [tuple(map(str, pair)) for pair in pairs]
    text = "\n".join(style[0].join(row[::-1] if swapped else row) for row in rows)
    found = read(text=text.replace(".", style[1])).raw.hsqc
    assert [(peak.c, peak.h) for peak in found] == pairs


SEEDS = {
    "prose": "1H NMR (400 MHz, CDCl3) δ 7.31 (d, J = 8 Hz, 2H), 3.91, 3.87 (2 s, 6H), 1.5-1.3 (m, "
    "4H). 13C NMR (101 MHz) δ 163.4, 161.0, 128.5(1), 77.3, 77.0, 76.7, 52.3/52.1. DEPT 52.3 (+). "
    "IR (KBr) 1,715 (s), 750w cm-1. HRMS [M+Na]+ calcd for C9H8O4Na 203.0315. Formula: C9H8O4",
    "pairs": "δC/δH 60.4/4.12 (CH2), 38.2/2.71, 2.44",
    "table": "top\n,ppm,Intensity,Type,,ppm,Intensity,Type\n1,171.1,9,Compound,4,77.0,20,Solvent\n"
    "2,60.4,-8,Compound,5,76.7,20,Solvent\n3,77.3,20,Solvent,6,14.2,7,Compound",
    "bare": "4,12;60,4;-3\n2,05;21,0;8\n1,26;14,2;7",
    "multiplets": "Shift\tRange\tH's\tClass\tJ's\n4.12\t4.15 .. 4.09\t2\tq\t7.1\n2.05\t\t3\ts\t",
    "positions": "no.\tδC, type\tδH\n1\t174.0, C\t\n2a\t39.8, CH2\t2.72, dd (16, 4.4)\n2b\t\t2.45",
    "pasted": "no. δC δH no. δC δH\n1 174.0, C 3 68.9, CH 4.30, m\n2 39.8, CH2 2.72, m\n2.45, m",
    "partners": "no.\tδC\tδH\tCOSY\tHMBC\n1\t174.0\n2a\t39.8\t2.72, m\t3\t1\n3\t68.9\t4.3\tH2-2",
    "spaced": "no. δC δH COSY HMBC\n1 174.0, C\n2 39.8, CH2 2.72, m 3 1, 3\n3 68.9, CH 4.30, m C-1",
    "arrows": "δH 4.12 (q, H-1), 1.26 (H-2). COSY: H-1/H-2. HMBC: 4.12 → 171.1, 14.2; 60.4/1.26",
    "curve": "cm-1,A\n" + "\n".join(f"{600 + 40 * i},{0.1 + (13 < i < 16)}" for i in range(70)),
    "xml": '<PeakList><Peak1D F1="60.4" intensity="3"/><Peak1D F1="14" intensity="4"/></PeakList>',
    "nmredata": "> <NMREDATA_ASSIGNMENT>\na, 60.4\nb, 4.12\n> <NMREDATA_1D_1H>\n4.12, S=q, N=2, "
    "J=7.1(c)\n> <NMREDATA_1D_13C>\nSequence=DEPT\n60.4, I=-3\n> <NMREDATA_2D_13C_1J_1H>\na/b, I=2",
    "nmrium": '{"spectra": [{"ranges": {"values": [{"from": 4.0, "to": 4.2, "integral": 2}]}}, '
    '{"zones": {"values": [{"signal": [{"x": {"delta": 4.1}, "y": {"delta": 60.4}}]}]}}]}',
    "query": '{"c13": [171.1], "h1": [{"shift": 4.1, "n": 2}], "hsqc": [{"c": 60, "h": 4}]}',
}  # fmt: skip
PIECES = [
    *'0123456789.,;:-/()[]"\t\n HJCδ',
    "",
    "",
    "1e999",
    "99999",
    "nan",
    "null",
    " NMR ",
    "ppm",
]


@pytest.mark.parametrize("kind", SEEDS)
def test_fuzzing(kind):
    """Set FUZZ_RUNS for a longer run."""
    chance = random.Random(kind)
    assert read(text=SEEDS[kind]).evidence.techniques
    for _ in range(int(os.environ.get("FUZZ_RUNS", 100))):
        text = SEEDS[kind]
        for _ in range(chance.choice([1, 1, 2, 4, 10])):
            start = chance.randrange(len(text) + 1)
            end = start + chance.choice([0, 1, 1, 3, 20])
            text = text[:start] + chance.choice(PIECES) + text[end:]
        option = chance.choice(["text"] * 4 + ["c13", "h1", "hsqc", "hmbc", "cosy", "ir"])
        try:
            reading = read(**{option: Typed(text)})
        except InputError as error:
            assert "\n" not in str(error), text
        else:
            json.dumps(reading.to_json(), allow_nan=False)
            assert clean(reading.evidence) == reading.evidence, text


def test_fuzzing_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["1H", "13C"], [4.12, 60.4], [2.05, 21.0]):
        book.active.append(row)
    book.save(tmp_path / "whole.xlsx")
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    chance, refusals = random.Random(0), 0
    for _ in range(int(os.environ.get("FUZZ_RUNS", 100)) // 5):
        victim = chance.choice(["xl/workbook.xml", "xl/worksheets/sheet1.xml"])
        start = chance.randrange(len(members[victim]))
        piece = chance.choice(PIECES).encode()
        damaged = members[victim][:start] + piece + members[victim][start + 1 :]
        with zipfile.ZipFile(tmp_path / "damaged.xlsx", "w") as archive:
            for name, data in (members | {victim: damaged}).items():
                archive.writestr(name, data)
        try:
            assert read(tmp_path / "damaged.xlsx").evidence.techniques
        except InputError:
            refusals += 1
    assert refusals
