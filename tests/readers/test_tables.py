"""Peak tables, assignment tables and spectra in columns."""

import numpy as np
import openpyxl
import pytest

from molsleuth.errors import InputError
from molsleuth.workflows.read import read

HSQC = "1H,13C,Intensity\n4.12,60.4,-35.5\n2.05,21.0,80.1\n1.26,14.2,72.9\n"
PEAKS = [(60.4, 4.12, -1), (21.0, 2.05, 1), (14.2, 1.26, 1)]


def cross_peaks(*files, **given):
    return [(peak.c, peak.h, peak.sign) for peak in read(*files, **given).evidence.hsqc]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="peaks.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        HSQC,
        HSQC.replace(",", ";").replace(".", ","),
        HSQC.replace(",", "\t").replace(".", ","),
        HSQC.replace(",", "  ").replace(".", ","),
        HSQC.replace(",", " | "),
        HSQC.replace("\n", "\r\n"),
        HSQC.replace("\n", "\r"),
        HSQC.replace("\n", "\n\n,,\n"),
        HSQC.lower(),
        HSQC.partition("\n")[2],
        "Sample 12, fraction 3\nExported 2021-03-04\n" + HSQC + "Total,3,\n",
        HSQC.replace("1H,13C", "f2 (ppm),f1 (ppm)"),
        HSQC.replace("1H,13C", "δH [ppm],δC [ppm]"),
        HSQC.replace("Intensity\n", "Intensity\nppm,ppm,a.u.\n"),
        "".join(f'"{line}"\n' for line in HSQC.splitlines()),
        '1H,13C,Intensity\n"4,12","60,4","-35,5"\n"2,05",21,"80,1"\n"1,26","14,2","72,9"\n',
        "13C,1H,type\n60.4,4.12,CH2\n21.0,2.05,CH3\n14.2,1.26,CH3\n",
        "1,60.4,4.12,-1\n2,21.0,2.05,1\n3,14.2,1.26,1\n",
        "# PEAKLIST_DIMENSION 2\n # F2# F1# F2[ppm] F1[ppm] Intensity Annotation\n"
        " 0 91.0 70.0 4.12 60.4 -35.5 ring 2\n 1 95.0 80.0 2.05 21.0 80.1\n 2 99 90 1.26 14.2 72.9",
        '<PeakList><PeakList2D><Peak2D F1="60.4" F2="4.12" intensity="-3"/>'
        '<Peak2D F1="21.0" F2="2.05" intensity="8"/><Peak2D F1="14.2" F2="1.26" intensity="7"/>'
        "</PeakList2D></PeakList>",
    ],
)
def test_one_table_saved_in_many_ways(saved, text):
    assert cross_peaks(saved(text)) == PEAKS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(saved, encoding):
    assert cross_peaks(saved("Lösung, 25 °C\n" + HSQC, encoding=encoding)) == PEAKS


def test_a_damaged_row_is_reported(saved):
    evidence = read(saved(HSQC + "3.3O,55.1,9.0\n")).evidence
    assert len(evidence.hsqc) == 3
    assert "Rows not read: '3.3O 55.1 9.0'." in evidence.notes


def test_mnova_tables_side_by_side(saved):
    reading = read(
        saved(
            ",ppm,Intensity,Type,,ppm,Intensity,Type\n"
            "1,7.26,90.0,Solvent,3,2.05,60.0,Compound\n"
            "2,4.12,20.0,Compound,4,0.90,2.0,Artifact\n"
        )
    )
    assert reading.spectra[0].peaks == 4
    assert [peak.shift for peak in reading.evidence.h1] == [4.12, 2.05]


def test_a_multiplet_table():
    text = "Name\tShift\tRange\tH's\tClass\tJ's\nA (dd)\t4.12\t4.15 .. 4.09\t2\tdd\t7.1, 2.0"
    (peak,) = read(text=text).evidence.h1
    assert (peak.n, peak.multiplicity, peak.couplings_hz, peak.width) == (2, "dd", (7.1, 2), 0.06)


@pytest.mark.parametrize("point", ["", ".0"])
def test_counts_of_protons_may_come_first(point):
    text = f"H,ppm,mult\n2{point},4.12,q\n3{point},2.05,s\n3{point},1.26,t"
    assert [peak.n for peak in read(text=text).evidence.h1] == [2, 3, 3]


def test_integrals_on_another_scale_are_not_counts():
    peaks = read(text="ppm,integral\n4.12,250.3\n2.05,371.9").evidence.h1
    assert [peak.n for peak in peaks] == [None, None]


ROWS = [
    ["no.", "δC, type", "δH, mult (J in Hz)", "HMBC"],
    ["1", "174.0, C", "", ""],
    ["2a", "39.8, CH2", "2.72, dd (16.0, 4.4)", "1, 3"],
    ["2b", "", "2.45, dd (16.0, 8.8)", ""],
    ["3", "68.9a, CH", "4.30b, m", "1, 5"],
    ["4", "9.8, CH3", "0.95, t (7.4)", "3"],
    ["2'/6'", "128.1, CH", "7.21, d (8.5)", ""],
    ["OH-3", "", "5.05, br s", ""],
]
ASSIGNED = [(39.8, 2.72, -1), (39.8, 2.45, -1), (68.9, 4.3, 1), (9.8, 0.95, 1), (128.1, 7.21, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join("\t".join(row) for row in ROWS),
        "\n".join(",".join(f'"{cell}"' for cell in row) for row in ROWS),
        "\n".join(" ".join(filter(None, row)) for row in ROWS),
        "\n".join(" ".join(filter(None, row)) for row in ROWS).replace("2b ", ""),
        "\n".join(" ".join(filter(None, row)) for row in ROWS[1:]),
        "\n".join("  ".join([row[0], row[2], row[1]]) for row in ROWS),
    ],
)
def test_an_assignment_table(text):
    evidence = read(text=f"Table 2. Data of a pyridine alkaloid in CD3OD\n{text}").evidence
    assert [(peak.c, peak.h, peak.sign) for peak in evidence.hsqc] == ASSIGNED
    assert [peak.shift for peak in evidence.c13] == [174.0, 39.8, 68.9, 9.8, 128.1]
    assert [peak.n for peak in evidence.h1] == [1, 1, 1, 3, 2, None]
    assert evidence.h1[0].couplings_hz == (16.0, 4.4)
    assert evidence.h1[-1].exchangeable
    assert evidence.solvent == "CD3OD"


@pytest.mark.parametrize("gap", ["\t", " "])
def test_a_table_folded_into_halves(gap):
    rows = [
        ["no.", "δC", "δH", "no.", "δC", "δH"],
        ["1", "174.0, C", "", "3", "68.9, CH", "4.30, m"],
        ["2", "39.8, CH2", "2.72, m", "4", "9.8, CH3", "0.95, t (7.4)"],
        ["", "", "2.45, m", "", "", ""],
    ]
    assert cross_peaks(text="\n".join(gap.join(row) for row in rows)) == ASSIGNED[:4]


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("no.\tδC\tδH\tδC\tδH\n1\t39.8\t2.72\t40.1\t2.80\n2\t68.9\t4.30\t69.0\t4.31", "several"),
        ("no. δC δH δC δH\n1 39.8 2.72 40.1 2.80\n2 68.9 4.30 69.0 4.31", "several"),
        ("m/z,intensity\n91.05,100\n65.04,12", "--mz"),
        ("133.9,13.4\n60.8,8.1\n126.5,12.2", "--c13"),
        ("TOCSY\nf2,f1\n4.12,1.26\n1.26,4.12", "TOCSY"),
        ("f2,f1\n4.12,1.26\n1.26,4.12\n2.05,2.05", "COSY"),
        ("1H,13C\n", "no peaks"),
        ("<PeakList><PeakList1D><Peak1D F1=", "cut short"),
    ],
)
def test_refusals_name_the_cure(saved, text, cure):
    with pytest.raises(InputError, match=cure):
        read(saved(text))


def test_the_option_settles_an_ambiguous_table(saved):
    peaks = read(c13=saved("133.9,13.4\n60.8,8.1\n126.5,12.2")).evidence.c13
    assert [peak.shift for peak in peaks] == [133.9, 60.8, 126.5]


def test_a_workbook_with_a_sheet_for_each_experiment(tmp_path):
    sheets = {
        "molecule": [[None, "smiles"], [1, "CCOC(C)=O"]],
        "C13_1D": [[None, "ppm"], [1, 171.1], [2, 60.4], [3, 21.0], [4, 14.2]],
        "HMBC": [["f2 (ppm)", "f1 (ppm)"], [4.12, 14.2], [1.26, 60.4]],
        "HSQC": [["f2 (ppm)", "f1 (ppm)", "Intensity"], *([h, c, s] for c, h, s in PEAKS)],
    }
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "sample.xlsx")
    evidence = read(tmp_path / "sample.xlsx").evidence
    assert cross_peaks(tmp_path / "sample.xlsx") == PEAKS
    assert (len(evidence.c13), len(evidence.h1)) == (4, 0)
    assert "Sheets not used: molecule." in evidence.notes
    assert [(peak.c, peak.h) for peak in evidence.hmbc] == [(14.2, 4.12), (60.4, 1.26)]


def curve(x, y, header=""):
    return header + "".join(f"{a:.4f},{b:.5f}\n" for a, b in zip(x, y, strict=True))


WAVENUMBERS = np.linspace(4000, 600, 851)
BANDS = 0.8 * np.exp(-(((WAVENUMBERS - 1740) / 15) ** 2)) + 0.3 * np.exp(
    -(((WAVENUMBERS - 2980) / 30) ** 2)
)


@pytest.mark.parametrize(
    "text",
    [
        curve(WAVENUMBERS, BANDS),
        curve(WAVENUMBERS, 100 * 10**-BANDS, "Created by hand\ncm-1,%T\n"),
        curve(WAVENUMBERS, BANDS).replace(",", ";").replace(".", ","),
        "851\n4000\n600\n1\n2\n4\n" + "\n".join(f"{y:.5f}" for y in BANDS),
    ],
    ids=["bare", "percent", "decimal commas", "asp"],
)
def test_an_ir_spectrum_in_columns(saved, text):
    ir = read(saved(text), phase="ATR").evidence.ir
    assert ir.wavenumber[np.argmax(ir.absorbance)] == 1740
    assert (max(ir.absorbance), ir.phase) == (pytest.approx(0.8, abs=0.01), "atr")


@pytest.mark.parametrize(
    ("place", "row"),
    [
        (565, "1740.0000,0.8x"),
        (565, "17#0.0000,0.8"),
        (565, "1740.0000,"),
        (565, "1740.0000,0.8,1736.0000,0.7"),
        (565, "174.0000,0.8"),
        (565, "1740.0000,#N/A"),
        (565, "????"),
        (0, "4000.0000,0.0x"),
        (850, "60"),
    ],
)
def test_a_damaged_row_of_a_curve_is_left_out_with_a_note(saved, place, row):
    rows = curve(WAVENUMBERS, BANDS).splitlines()
    rows[place] = row
    evidence = read(saved("\n".join(["cm-1,Abs", *rows]))).evidence
    assert evidence.ir.wavenumber == pytest.approx(np.delete(WAVENUMBERS, place)[::-1])
    (note,) = evidence.notes
    assert "damaged" in note and row.split(",")[0] in note


def test_what_surrounds_a_curve_is_not_damage(saved):
    text = curve(WAVENUMBERS, BANDS, "NPOINTS,851\n1/cm,Abs\n") + "Resolution,4\n"
    assert read(saved(text)).evidence.notes == ()


def test_a_curve_with_much_damage_is_refused(saved):
    rows = curve(WAVENUMBERS, BANDS).splitlines()
    rows[300:500] = [f"{row}x" for row in rows[300:500]]
    with pytest.raises(InputError, match=r"200 rows are damaged, from .2800"):
        read(saved("\n".join(rows)))


def test_a_damaged_row_is_refused_where_it_would_move_the_axis(saved):
    rows = [f"{1 / (1 + (point - 700) ** 2 / 9) + point % 3 / 1e3:.5f}" for point in range(2000)]
    rows[100] = "0.0x"
    with pytest.raises(InputError, match="damaged"):
        read(saved("\n".join(["# LEFT = 200.0 ppm. RIGHT = 0.0 ppm.", *rows])))


def test_a_raman_spectrum_in_columns_is_refused(saved):
    with pytest.raises(InputError, match="Raman"):
        read(saved(curve(WAVENUMBERS, BANDS, "Raman shift (cm-1),counts\n")))


def test_an_nmr_spectrum_in_columns(saved):
    ppm = np.linspace(210, -10, 8000)
    lines = sum(1 / (1 + ((ppm - shift) / 0.04) ** 2) for shift in (171.1, 60.4, 21.0, 14.2))
    noise = np.random.default_rng(0).normal(0, 0.005, len(ppm))
    peaks = read(saved(curve(ppm, lines + noise))).evidence.c13
    assert [peak.shift for peak in peaks] == pytest.approx([171.1, 60.4, 21.0, 14.2], abs=0.03)


def test_sorted_columns_of_different_lengths_are_not_pairs():
    evidence = read(text="13C,1H\n137.8,7.2\n129.0,7.1\n21.4,2.3\n14.2,").evidence
    assert (len(evidence.c13), len(evidence.h1), evidence.hsqc) == (4, 3, ())


def test_topspin_columns_in_hz_are_not_shifts():
    text = "Peak,ν(F2) [Hz],ν(F1) [Hz],ν(F2) [ppm],ν(F1) [ppm]\n1,1648.0,6076.2,4.12,60.4"
    assert cross_peaks(text=text) == [(60.4, 4.12, 0)]


@pytest.mark.parametrize("cell", ["#N/A", ""])
def test_a_missing_value_is_reported(cell):
    evidence = read(text=f"ppm,Intensity\n{cell},3.5\n171.1,4.5\n60.4,9.5").evidence
    assert [peak.shift for peak in evidence.c13] == [171.1, 60.4]
    assert "Rows not read" in evidence.notes[0]


def test_two_protons_on_two_lines_of_one_cell():
    text = 'no.\tδC\tδH\n1\t174.0\t\n2\t39.8\t"2.72, dd (16.0, 4.4)\n2.45, m"'
    assert cross_peaks(text=text) == ASSIGNED[:2]


@pytest.mark.parametrize(
    "text",
    [
        'ppm,Intensity\n171.1,800\n60.4,"2,200"\n21.0,"2,300"\n14.2,950',
        "ppm;Intensity\n171,1;800\n60,4;2.200\n21,0;2.300\n14,2;950",
        "ppm;Intensity\n171.1;800,0\n60.4;2.200\n21.0;2.300\n14.2;950",
        "ppm;Intensity\n171.1;800\n60.4;2200.000\n21.0;2300.000\n14.2;950",
    ],
)
def test_thousands_in_intensities_are_not_decimals(text):
    assert [peak.height for peak in read(text=text).raw.c13] == [800, 2200, 2300, 950]


@pytest.mark.parametrize(
    ("heading", "unit"), [("Int.", ""), ("Intensity", "H"), ("# of H", ""), ("#H", "")]
)
def test_integrals_under_the_headings_that_people_type(heading, unit):
    text = f"ppm\t{heading}\tMult.\n4.12\t2{unit}\tq\n2.05\t3{unit}\ts"
    assert [peak.n for peak in read(text=text).evidence.h1] == [2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "position,type,δC,δH\n1,C,171.1,\n2,CH3,21.0,2.05\n3,CH2,60.4,4.12",
        "Carbon\tδC\tδH\nC-1\t171.1, C\t-\n2,6\t21.0, CH3\t2.05\nC-3\t60.4, CH2\t4.12",
        "Carbon;δC;DEPT;δH\nC-1;171.1;C;-\n2,6;21.0;CH3;2.05\nC-3;60.4;CH2;4.12",
        "Atom;13C;DEPT;1H;Mult.;Int.\n1;171.1;C;;;\n2;21.0;CH3;2.05;s;3\n3;60.4;CH2;4.12;q;2",
    ],
)
def test_assignment_tables_keep_their_types_in_any_layout(text):
    types = [(peak.shift, peak.hydrogens) for peak in read(text=text).evidence.c13]
    assert types == [(171.1, (0,)), (21.0, (3,)), (60.4, (2,))]


def test_a_column_of_assignments_labels_impurities():
    text = "Shift\tAssignment\tSolvent\n171.1\tC=O\tCDCl3\n77.2\tCDCl3\tCDCl3\n29.7\tgrease\tCDCl3"
    assert [peak.shift for peak in read(text=text).evidence.c13] == [171.1]


def test_band_strengths_in_capitals():
    text = "Frequency (cm-1),Intensity,Shape\n3400,Strong,Broad\n1372,M,Sharp"
    bands = read(text=text).evidence.ir_bands
    assert [(band.strength, band.broad) for band in bands] == [("strong", True), ("medium", False)]


@pytest.mark.parametrize(
    ("above", "row", "below"),
    [
        ("Wavenumber,Absorbance,%T", "{x},{a:.5f},{t:.4f}", ""),
        ("Wavenumber,Background,Absorbance", "{x},0.5,{a:.5f}", ""),
        ("Wavenumber (cm-1),Wavelength (um),%T", "{x},{um:.4f},{t:.4f}", ""),
        ("Wavenumber,%T", '"{x:,}",{t:.4f}', ""),
        ("Wavenumber,T", "{x},{t:.4f}%", ""),
        ("cm-1,%T", "{x},00,{comma}", ""),
        ("XUNITS\t1/CM\nYUNITS\t%T\nXYDATA", "{x}\t{t:.4f}", "[Comments]\nTime\t1 min"),
        ("##TITLE=A\n##DATA TYPE=INFRARED SPECTRUM\n##XUNITS=1/CM\n##YUNITS=%T", "{x}\t{t}", ""),
    ],
)
def test_ir_curves_as_programs_and_spreadsheets_save_them(saved, above, row, below):
    axis = np.arange(600, 4000, 4)
    absorbance = 0.02 + sum(np.exp(-(((axis - band) / 30) ** 2)) for band in (1240, 1740, 2980))
    rows = [
        row.format(x=x, a=a, t=t, um=1e4 / x, comma=f"{t:.4f}".replace(".", ","))
        for x, a, t in zip(axis, absorbance, 100 * 10**-absorbance, strict=True)
    ]
    curve = read(saved("\n".join([above, *rows, below]))).evidence.ir
    assert curve.wavenumber == pytest.approx(axis)
    assert curve.absorbance == pytest.approx(absorbance, abs=1e-3)


def test_four_columns_of_whole_numbers_are_not_two_with_decimal_commas(saved):
    axis = np.arange(600, 4000, 4)
    percent = np.round(95 - 80 * np.exp(-(((axis - 1740) / 30) ** 2))).astype(int)
    rows = [f"{x},{t},{t},{t}" for x, t in zip(axis, percent, strict=True)]
    curve = read(saved("\n".join(["wavenumber,transmittance,second,third", *rows]))).evidence.ir
    assert curve.wavenumber == pytest.approx(axis)
