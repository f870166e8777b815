"""Galactic (Thermo GRAMS) .spc files, in the old layout and the new."""

from pathlib import Path

import numpy as np

from molsleuth.evidence import TechniqueName
from molsleuth.processing.spectra import Floats
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.binary import check_count, damaged, numbers, text, unpack
from molsleuth.readers.instruments.ir_curve import ir_contents
from molsleuth.readers.others import refuse_other_technique

_SHORT_Y, _MULTIPLE, _LABELS, _X_PER_SPECTRUM, _X_LISTED = 0x01, 0x04, 0x20, 0x40, 0x80
_FLOAT_EXPONENT = -128
_SUBHEADER_BYTES = 32
_EXPERIMENTS = {7: "UV", 9: "mass", 11: "Raman", 12: "fluorescence"}
_X_UNITS = {
    1: "cm-1",
    2: "micrometres",
    3: "nm",
    4: "seconds",
    5: "minutes",
    6: "Hz",
    9: "m/z",
    10: "ppm",
    13: "Raman shift",
    14: "eV",
    22: "points",
    255: "interferogram",
}
_Y_UNITS = {
    1: "interferogram",
    2: "absorbance",
    3: "Kubelka-Munk",
    5: "volts",
    10: "log(1/R)",
    128: "transmittance",
    129: "reflectance",
    130: "single beam",
    131: "emission",
}


def read(path: Path, technique: TechniqueName | None) -> Contents:
    data = path.read_bytes()
    if data[1:2] == b"M":
        x, y, spectra = _old_layout(data)
        x_code, y_code = unpack("BB", data, 16)
        labels = data[194:224]
    else:
        x, y, spectra = _new_layout(data, "<" if data[1:2] == b"K" else ">")
        x_code, y_code = unpack("BB", data, 28)
        labels = data[218:248]
        refuse_other_technique(_EXPERIMENTS.get(data[2], ""))
    x_label, y_label, *_ = [*labels.split(b"\0"), b""] if data[0] & _LABELS else (b"", b"")
    return ir_contents(
        x,
        y,
        x_unit=f"{_X_UNITS.get(x_code, '')} {text(x_label)}".strip(),
        y_unit=text(y_label) or _Y_UNITS.get(y_code),
        phase=None,
        spectra_in_file=spectra,
    )


def _new_layout(data: bytes, order: str) -> tuple[Floats, Floats, int]:
    flags, exponent, points, first, last, spectra = unpack(order + "B2xbIddI", data, 0)
    offset, x = 512, None
    if flags & _X_PER_SPECTRUM:
        (points,) = unpack(order + "I", data, offset + 16)
    elif flags & _X_LISTED:
        x = numbers(order + "f4", data, offset, points)
        offset += 4 * points
    if flags & _MULTIPLE:
        (exponent,) = unpack("b", data, offset + 1)
    else:
        spectra = 1
    offset += _SUBHEADER_BYTES
    if flags & _X_PER_SPECTRUM:
        x = numbers(order + "f4", data, offset, points)
        offset += 4 * points
    size = 2 if flags & _SHORT_Y and exponent != _FLOAT_EXPONENT else 4
    if exponent == _FLOAT_EXPONENT:
        y = numbers(order + "f4", data, offset, points)
    else:
        y = numbers(f"{order}i{size}", data, offset, points) * 2.0 ** (exponent - 8 * size)
    end = offset - _SUBHEADER_BYTES + spectra * (_SUBHEADER_BYTES + size * points)
    if not flags & _X_PER_SPECTRUM and end > len(data):
        raise damaged(f"it holds fewer than the {spectra:,} spectra that it declares")
    return np.linspace(first, last, points) if x is None else x, y, spectra


def _old_layout(data: bytes) -> tuple[Floats, Floats, int]:
    flags, exponent, count, first, last = unpack("<Bxhfff", data, 0)
    check_count(count)
    points, size = int(count), 2 if flags & _SHORT_Y else 4
    if flags & _MULTIPLE:
        (exponent,) = unpack("b", data, 225)
    if abs(exponent) > 127:
        raise damaged("its scale is impossible")
    if size == 2:
        y = numbers("<i2", data, 256, points)
    else:
        # The high half of each number comes first.
        halves = numbers("<i2", data, 256, 2 * points)
        y = halves[::2] * 65536 + halves[1::2] % 65536
    spectra = (len(data) - 224) // (_SUBHEADER_BYTES + size * points) if flags & _MULTIPLE else 1
    return np.linspace(first, last, points), y * 2.0 ** (exponent - 8 * size), spectra
