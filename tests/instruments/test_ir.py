import numpy as np
import pytest

from molsleuth.errors import InputError
from molsleuth.readers.instruments.ir_curve import ir_contents, phase_named

from . import synthetic as made
from .synthetic import IR_X, IR_Y

T = 10**-IR_Y


@pytest.mark.parametrize(("x", "x_unit"), [(IR_X, None), (1e4 / IR_X, None), (1e7 / IR_X, "nm")])
@pytest.mark.parametrize(
    ("y", "y_unit"),
    [(IR_Y, "Abs"), (IR_Y, None), (T, "TRANSMITTANCE"), (100 * T, None), (100 * T, "ABSORBANCE")],
)
def test_any_units_give_the_same_curve(x, x_unit, y, y_unit):
    for order in (slice(None), slice(None, None, -1)):
        ir = ir_contents(x[order], y[order], x_unit=x_unit, y_unit=y_unit, phase=None).evidence.ir
        assert ir.wavenumber == pytest.approx(IR_X[::-1])
        assert ir.absorbance == pytest.approx(IR_Y[::-1])


def thick_sample(scatter):
    """The absorbance of a pellet with too much sample: crowded bands on a rising baseline."""
    x = np.linspace(500, 4000, 1751)
    centres = [*range(760, 1760, 70), 2860, 2940, 3050]
    bands = sum((1 + at % 3) / (1 + ((x - at) / 14) ** 2) for at in centres)
    return x, bands + 2 * np.exp(-(((x - 3300) / 250) ** 2)) + scatter * (x - 500) / 3500


@pytest.mark.parametrize(("scale", "unit"), [(1, None), (100, None), (100, "%T")])
@pytest.mark.parametrize("scatter", [1, 2])
def test_a_very_dark_transmittance_curve_is_not_taken_for_absorbance(scatter, scale, unit):
    x, absorbance = thick_sample(scatter)
    contents = ir_contents(x, scale * 10**-absorbance, x_unit=None, y_unit=unit, phase=None)
    assert contents.evidence.ir.absorbance == pytest.approx(np.minimum(absorbance, 3))


def test_a_curve_too_dark_to_tell_needs_its_label():
    x, absorbance = thick_sample(3)
    with pytest.raises(InputError, match="label them"):
        ir_contents(x, 10**-absorbance, x_unit=None, y_unit=None, phase=None)
    labelled = ir_contents(x, 10**-absorbance, x_unit=None, y_unit="T", phase=None)
    assert labelled.evidence.ir.absorbance == pytest.approx(np.minimum(absorbance, 3))


@pytest.mark.parametrize("scatter", [0, 1])
def test_the_same_sample_as_absorbance_stays_as_it_is(scatter):
    x, absorbance = thick_sample(scatter)
    contents = ir_contents(x, absorbance, x_unit=None, y_unit=None, phase=None)
    assert contents.evidence.ir.absorbance == pytest.approx(absorbance)


def test_blanked_points_are_dropped_but_counted():
    y = np.where(abs(IR_X - 2350) < 50, np.nan, IR_Y)
    contents = ir_contents(IR_X, y, x_unit=None, y_unit=None, phase=None)
    assert contents.spectra[0].points == len(IR_X)
    assert len(contents.evidence.ir.wavenumber) == np.isfinite(y).sum()


@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [
        (IR_X + 3600, IR_Y, "too little of the mid-infrared"),
        (IR_X / 5, IR_Y, "not that of an IR spectrum"),
        (IR_X, IR_Y * 30000, "cannot tell"),
        (IR_X, 0.5 + 0.1 * np.sin(IR_X / 20), "cannot tell"),
        (IR_X, 0 * IR_Y, "flat"),
        (IR_X[:5], IR_Y[:5], "under 20 points"),
    ],
)
def test_curves_that_are_not_ir_are_refused(x, y, reason):
    with pytest.raises(InputError, match=reason):
        ir_contents(x, y, x_unit=None, y_unit=None, phase=None)


@pytest.mark.parametrize(
    ("text", "phase"),
    [
        ("solid, Diamant-ATR", "atr"),
        ("SOLUTION (10% IN CCl4), liquid cell", "solution"),
        ("KBr disc", "solid"),
        ("LIQUID (NEAT)", "liquid"),
        ("LIQUID FILM between KBr plates", "liquid"),
        ("matrix", None),
    ],
)
def test_phase(text, phase):
    assert phase_named(text) == phase


@pytest.mark.parametrize(
    "data",
    [
        made.opus(),
        made.spa(),
        made.spa(100 * T, y_unit=16),
        made.sp(),
        made.sp(100 * T, b"%T"),
        *(made.spc(layout) for layout in ("float", "fixed", "short", "listed", "old")),
    ],
    ids=lambda data: str(len(data)),
)
def test_binary_formats(read_data, data):
    ir = read_data(data).evidence.ir
    assert ir.wavenumber == pytest.approx(IR_X[::-1])
    assert ir.absorbance == pytest.approx(IR_Y[::-1], abs=1e-4)
    with pytest.raises(InputError, match="truncated"):
        read_data(data[:-40])


def test_opus_phase_comes_from_the_accessory(read_data):
    assert read_data(made.opus()).evidence.ir.phase == "atr"
    assert read_data(made.opus(accessory=b"TRANS\0\0\0")).evidence.ir.phase is None


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (made.opus(kind=1), "background"),
        (made.opus(kind=2), "interferogram"),
        (made.opus(kind=10), "Raman"),
        (made.opus().replace(b"NPT\0\0\0\2\0", b"NPT\0\0\0\xfc\xff"), "negative size"),
        (made.spa(y_unit=15), "single-beam"),
        (made.spa(x_unit=32), "Raman"),
        (made.spc(x_unit=9), "mass spectrum"),
        (made.sp(y_unit=b"EGY"), "single-beam"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_binary_refusals(read_data, data, reason):
    with pytest.raises(InputError, match=reason):
        read_data(data)


def test_ir_given_as_nmr_is_refused(read_data):
    with pytest.raises(InputError, match="--ir"):
        read_data(made.spa(), "c13")
