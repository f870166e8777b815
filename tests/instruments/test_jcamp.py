import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from molsleuth.errors import InputError
from molsleuth.readers.instruments.asdf import ordinates

from . import synthetic as made
from .synthetic import H_PPM, IR_X, IR_Y

FORMS = ["AFFN", "PAC", "SQZ", "SQZDUP", "DIF", "DIFDUP"]
runs = st.lists(st.tuples(st.integers(-(10**9), 10**9), st.integers(1, 14)), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(runs, st.booleans(), st.sampled_from(FORMS), st.integers(2, 30))
def test_every_compression_gives_back_its_values(runs, as_steps, form, per_line):
    values = [value for value, times in runs for _ in range(times)]
    values = np.cumsum(values).tolist() if as_steps else values
    assert ordinates(made.encode(values, form, per_line), len(values)).tolist() == values


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ("1 1.5E+01,2e-1 -3-4", [15, 0.2, -3, -4]),
        ("1A0J%Uk\n7@9", [10, 11, 11, 11, 11, 9]),
        ("1E1e2E", [51, -52, 5]),
        ("1AJJ\n4EJJ\n7@JJ\n10IJ", [1, 2, 3, 5, 6, 7, 0, 1, 2, 9, 10]),
        ("1AJJ\n3@", [1, 2, 3]),
    ],
    ids=["exponents", "repeated step", "E as a digit", "no check values", "zero as last check"],
)
def test_tables_worked_out_by_hand(table, values):
    assert ordinates(table, len(values)).tolist() == values


@pytest.mark.parametrize(
    ("table", "points", "reason"),
    [
        ("1AJJ\n3DJJ", 5, "check value after point 3"),
        ("1 1 2 3", 6, "3 points but declares 6"),
        ("1As99999999999", 5, "more than the 5"),
        ("1JJ", 2, "malformed"),
        ("1 2 # 3", 2, "character '#'"),
        ("1 1", 1e12, "limit"),
    ],
)
def test_damaged_tables_are_refused(table, points, reason):
    with pytest.raises(InputError, match=reason):
        ordinates(table, points)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ir_with_comments_and_any_line_ends(read_data, line_end):
    text = made.jcamp(STATE="vapor $$ not a solid").replace("\n", line_end)
    ir = read_data("\ufeff" + text).evidence.ir
    assert ir.phase == "gas"
    assert ir.wavenumber == pytest.approx(IR_X[::-1])
    assert ir.absorbance == pytest.approx(IR_Y[::-1], abs=1e-5)


def test_first_spectrum_of_a_linked_file_is_preferred_to_its_peak_table(read_data):
    table = made.block({"DATA TYPE": "INFRARED PEAK TABLE", "PEAK TABLE": "(XY..XY)\n1744,1"})
    pairs = "; ".join(f"{x}, {y}" for x, y in zip(IR_X, IR_Y, strict=True))
    first = made.block({"DATA TYPE": "INFRARED SPECTRUM", "XYPOINTS": f"(XY..XY)\n{pairs}"})
    inner = table + first + made.jcamp(y=IR_Y[::-1])
    evidence = read_data(made.block({"DATA TYPE": "LINK", "BLOCKS": f"3\n{inner}"})).evidence
    assert evidence.ir.absorbance == pytest.approx(IR_Y[::-1])
    assert "The first of 2 IR spectra was read." in evidence.notes


@pytest.mark.parametrize(
    "table",
    [
        {"PEAK TABLE": "(XY..XY)\n1744, 1 1240,0.8;\n1048 ,0.5"},
        {"PEAK TABLE": "(XY..XY)\n1744 1\n1240 0.8\n1048 0.5"},
        {"PEAK TABLE": "(XYW..XYW)\n1744,1,20 1240,0.8,20 1048,0.5,20"},
        {"PEAK ASSIGNMENTS": "(XYA)\n(1744, 1, <C=O (1)>)\n(1240, , <2>) (1048, 0.5, <>)"},
    ],
)
def test_ir_peak_tables(read_data, table):
    contents = read_data(made.block({"DATA TYPE": "INFRARED PEAK TABLE"} | table))
    assert [band.wavenumber for band in contents.evidence.ir_bands] == [1744, 1240, 1048]
    assert contents.spectra[0].peaks == 3


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ({"DATATYPE": "RAMAN SPECTRUM"}, "Raman"),
        ({"DATATYPE": "UV/VIS SPECTRUM"}, "UV"),
        ({"DATATYPE": "MASS SPECTRUM"}, "mass spectrum"),
        ({"DATATYPE": "INFRARED INTERFEROGRAM"}, "interferogram"),
        ({"YUNITS": "SINGLE BEAM"}, "background"),
        ({"DATATYPE": "NMR FID"}, "names no nucleus"),
        ({"DATATYPE": "CHROMATOGRAM"}, "CHROMATOGRAM"),
    ],
)
def test_other_measurements_are_refused(read_data, records, reason):
    with pytest.raises(InputError, match=reason):
        read_data(made.jcamp(**records))


@pytest.mark.parametrize(
    ("x", "records"),
    [
        (H_PPM, {}),
        (H_PPM * 400, {"XUNITS": "HZ"}),
        ((H_PPM + 1) * 400, {"XUNITS": "HZ", "$OFFSET": 11}),
        ((H_PPM + 1) * 400, {"XUNITS": "HZ", ".SHIFT REFERENCE": "(INTERNAL, CDCl3, 1, 11)"}),
        (H_PPM * 400, {"XUNITS": "HZ", "$OFFSET": 12, ".SHIFT REFERENCE": "INTERNAL, TMS, 0, 0"}),
    ],
    ids=["ppm", "hertz", "Bruker offset", "shift reference", "stale references"],
)
def test_nmr_axis(read_data, x, records):
    peaks = read_data(made.jcamp_nmr(x, **records)).evidence.h1
    assert [p.shift for p in peaks] == pytest.approx([s[0] for s in made.CROTONATE], abs=0.003)


def test_nmr_peak_table(read_data):
    header = {"DATA TYPE": "NMR PEAK TABLE", ".OBSERVE NUCLEUS": "^13C", "XUNITS": "PPM"}
    text = made.block(header | {"PEAK TABLE": "(XY..XY)\n171.1, 2\n60.4, 9"})
    assert [peak.shift for peak in read_data(text).evidence.c13] == [171.1, 60.4]


def test_hsqc_pages(read_data):
    peaks = read_data(made.jcamp_plane(made.plane())).evidence.hsqc
    found = sorted((round(p.h, 2), p.c, p.sign) for p in peaks)
    expected = sorted((h, c, np.sign(z)) for c, h, z in made.CROSS_PEAKS)
    assert np.array(found) == pytest.approx(np.array(expected), abs=0.1)


@pytest.mark.parametrize(
    ("settings", "reason"), [({"nuclei": "1H, 1H"}, "COSY"), ({"program": "hmbcgp"}, "HMBC")]
)
def test_other_planes_are_refused(read_data, settings, reason):
    with pytest.raises(InputError, match=reason):
        read_data(made.jcamp_plane(np.ones((16, 16)), **settings), "hsqc")
