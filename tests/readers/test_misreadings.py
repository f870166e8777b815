"""Inputs that resemble something else."""

import datetime

import numpy as np
import openpyxl
import pytest

from molsleuth.errors import InputError
from molsleuth.workflows.read import read

X = np.arange(4000.0, 599.0, -4)


def peaks(x, centres, width):
    return sum(np.exp(-(((x - centre) / width) ** 2)) for centre in centres)


ESTER = 0.02 + 0.8 * peaks(X, [1740], 15) + 0.4 * peaks(X, [2980, 1240, 1045], 20)


def columns(x, y, header=""):
    return header + "\n" + "".join(f"{a:.4f},{b:.5f}\n" for a, b in zip(x, y, strict=True))


def rows(gap, *values):
    return "\n".join(gap.join(map(str, row)) for row in values)


def jcamp(y, kind="INFRARED SPECTRUM", end="##END="):
    head = f"##TITLE=t\n##DATA TYPE={kind}\n##XUNITS=1/CM\n##YUNITS=ABSORBANCE\n##NPOINTS={len(y)}"
    return columns(X, y, head + "\n##XYPOINTS=(XY..XY)") + end + "\n"


@pytest.mark.parametrize(
    "text",
    [
        jcamp(10**-ESTER),
        jcamp(ESTER, end="##END"),
        jcamp(ESTER, end="##END\r\n\x1a"),
        rows(",", X, ESTER),
        "Sample 4\n" + rows("\t", ["cm-1", *X], ["%T", *(100 * 10**-ESTER)]),
        columns(X, ESTER, "Temperature,25 °C\nTime,12:30\ncm-1,Absorbance"),
    ],
    ids=["mislabelled", "no equals", "DOS", "rows", "labelled rows", "settings"],
)  # fmt: skip
def test_ir_curves(text):
    curve = read(text=text).evidence.ir
    assert curve.absorbance == pytest.approx(ESTER[::-1], abs=1e-3)


def trace(high, low, centres, header):
    x = np.linspace(high, low, 3000)
    noise = np.random.default_rng(0).normal(size=len(x))
    return columns(x, noise + 500 * peaks(x, centres, (high - low) / 2000), header)


SHIFTS = np.arange(120.0, 3200, 2)
RAMAN = peaks(SHIFTS, [520, 1001, 1600, 3060], 8) + 0.02
FULL = np.arange(400.0, 4000, 2)
DOME = 30 * peaks(FULL, [1700], 1200) * (1 - 0.4 * peaks(FULL, [2350], 25))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (trace(20, -220, [-62.7], "ppm,intensity"), "19F"),
        (trace(100, -100, [23.1], "ppm,intensity"), "31P"),
        (trace(220, -20, [23.1, 140], "31P chemical shift (ppm),intensity"), "31P"),
        (trace(220, -20, [23.1, 140], "11B{1H} NMR\nppm,intensity"), "11B"),
        ("31P NMR\nppm,intensity\n23.1,100\n41.0,80", "31P"),
        ("δF,integral\n-62.7,3\n-113.2,1", "δF"),
        ("-62.7, -113.2", "19F"),
        (columns(SHIFTS, 900 * RAMAN, "wavenumber,absorbance"), "Raman"),
        (columns(SHIFTS, RAMAN, "cm-1,intensity"), "Raman"),
        (columns(FULL, DOME * (1 - 0.6 * peaks(FULL, [1045, 1240], 15)), "cm-1,y"), "single-beam"),
        (trace(300, -50, [120], "Temperature (°C),Heat flow (mW)"), "thermal"),
        (trace(1600, 200, [420], "Temp,Weight (%)"), "thermal"),
        (trace(12, 0, [2.1, 4.2], "Time (s),Signal"), "in time"),
        (trace(50, 5, [21.4], "2theta,I"), "diffraction"),
        (trace(800, 200, [254], "Wavelength (nm),Abs"), "UV"),
        (jcamp(ESTER, "CYCLIC VOLTAMMETRY"), "CYCLIC VOLTAMMETRY"),
        (jcamp(ESTER, "THERMOGRAVIMETRIC ANALYSIS"), "thermal"),
        (columns(X[:25], ESTER[:25], "cm-1,%T"), "25 evenly spaced points"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_another_measurement_is_named(text, name):
    with pytest.raises(InputError, match=name):
        read(text=text)


def test_an_option_outweighs_the_name_of_a_file(tmp_path):
    path = tmp_path / "fraction_31P.csv"
    path.write_text("ppm,intensity\n23.1,100\n41.0,80")
    with pytest.raises(InputError, match="31P"):
        read(path)
    assert len(read(c13=path).evidence.c13) == 2


def test_topspin_s_old_listing_and_its_nucleus(tmp_path):
    path = tmp_path / "pdata/1/peak.txt"
    path.parent.mkdir(parents=True)
    path.write_text(
        "DU=/u, USER=a, NAME=b, EXPNO=1, PROCNO=1\nF1=9.000ppm, F2=0.000ppm, MI=0.10cm\n"
        "  #   ADDRESS       FREQUENCY      INTENSITY\n               [Hz]     [PPM]\n"
        "  1    9001.2    1236.500    4.1200      2.50\n  2   12005.9  615.200  2.0500  9.10\n"
    )
    assert [peak.shift for peak in read(path).evidence.h1] == [4.12, 2.05]
    (tmp_path / "acqus").write_text("##$NUC1= <31P>\n")
    with pytest.raises(InputError, match="31P"):
        read(path)


def test_a_jasco_file_is_named(tmp_path):
    (tmp_path / "a.jws").write_bytes(
        b"\xd0\xcf\x11\xe0" + bytes(99) + "SPCMAN2".encode("utf-16-le")
    )
    with pytest.raises(InputError, match=r"JASCO.*JCAMP-DX"):
        read(tmp_path / "a.jws")


@pytest.mark.parametrize("bar", [" | ", "   ", "\t"])
def test_the_ir_table_of_sdbs(bar):
    rows = [
        ["2984  45", "1374  21", " 847  72"],
        ["1742   4", "1243   6", " 608  70"],
        ["1448  66"],
    ]
    bands = read(text="\n".join(map(bar.join, rows))).evidence.ir_bands
    assert [band.wavenumber for band in bands] == [2984, 1742, 1448, 1374, 1243, 847, 608]
    assert [band.strength for band in bands[:3]] == ["medium", "strong", "weak"]


@pytest.mark.parametrize("date", ["07. Jan", "7-Jan", "Jul-10", "07.01.2024", "45298"])
def test_a_coupling_that_became_a_date(date):
    evidence = read(text=f"ppm;mult;J\n4,12;q;{date}\n7,31;d;8,0").evidence
    assert [peak.couplings_hz for peak in evidence.h1] == [(), (8.0,)]
    assert any(date in note and "dates" in note for note in evidence.notes)


def test_a_shift_that_became_a_date_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["ppm", "mult"], [datetime.date(2024, 12, 4), "q"], [2.05, "s"], [1.26, "t"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="the date '2024-12-04"):
        read(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="the date '04"):
        read(text="ppm;mult\n04. Dez;q\n2,05;s\n1,26;t")


@pytest.mark.parametrize("piece", ["171.1, 60.4, ", "some words\n", "1\n"])
def test_text_that_is_far_too_long(piece):
    with pytest.raises(InputError, match="4 MB of text is too long"):
        read(text=piece * (4 * 10**6 // len(piece)))


@pytest.mark.parametrize("heading", ["13\nC NMR", "13 \n C{1H} NMR", "13C\nNMR"])
def test_a_line_break_inside_a_heading(heading):
    text = f"1\nH NMR δ 4.12 (q, 2H), 2.05 (s, 3H); {heading} δ 171.1, 60.4, 19\nF NMR δ -62.7."
    evidence = read(text=text).evidence
    assert [peak.shift for peak in evidence.h1 + evidence.c13] == [4.12, 2.05, 171.1, 60.4]


@pytest.mark.parametrize(
    ("line", "mz"),
    [
        ("HRMS (EI): m/z [M]+ found 152.0473", 152.0473),
        ("HRMS (EI, 70 eV) m/z: [M+•] 152.0473", 152.0473),
        ("HREIMS m/z 152.0473", 152.0473),
        ("MS (EI) m/z 152 (M+), 151, 123", 152),
        ("MS (EI) m/z 137 (M+ - 15), 123", None),
        ("MS (EI) m/z 154 (M+2), 123", None),
    ],
)
def test_the_molecular_ion(line, mz):
    evidence = read(text=f"13C NMR δ 191.0, 56.1. {line}").evidence
    assert (evidence.mz, evidence.adduct) == (mz, mz and "[M]+")
