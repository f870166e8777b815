"""Thermo Nicolet OMNIC files (.spa, and the first spectrum of a .spg group)."""

from pathlib import Path

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.binary import damaged, numbers, text, unpack
from molsleuth.readers.instruments.ir_curve import ir_contents, phase_named

_HEADER, _VALUES, _EXPERIMENT = 2, 3, 130
_X_UNITS = {1: "cm-1", 2: "interferogram points", 3: "nm", 4: "micrometres", 32: "Raman shift"}
_Y_UNITS = {
    11: "reflectance",
    12: "log(1/R)",
    15: "single beam",
    16: "transmittance",
    17: "absorbance",
    20: "Kubelka-Munk",
    21: "reflectance",
    22: "volts",
    26: "absorbance",  # Photoacoustic bands point up, as absorbance does.
    31: "Raman intensity",
}


def read(path: Path, technique: TechniqueName | None) -> Contents:
    data = path.read_bytes()
    if data.startswith(b"Spectral Exte"):
        raise InputError("this is an OMNIC series; extract one spectrum and save it as .spa")
    blocks: dict[int, list[bytes]] = {_HEADER: [], _VALUES: [], _EXPERIMENT: []}
    spectra = 0
    for index in range(unpack("<H", data, 294)[0]):
        key, start, size = unpack("<BxII", data, 304 + 16 * index)
        spectra += key == _VALUES
        if key in blocks and start + size > len(data):
            raise damaged("a block runs past its end")
        if key in blocks and len(blocks[key]) < 4:
            blocks[key].append(data[start : start + size])
    if not blocks[_HEADER] or not blocks[_VALUES]:
        raise damaged("it lists no spectrum")
    points, x_unit, y_unit, first, last = unpack("<4xIB3xB3xff", blocks[_HEADER][0], 0)
    y = numbers("<f4", blocks[_VALUES][0], 0, points)
    # The experiment's title and its accessory's name.
    setup = " ".join(f"{text(block[90:254])} {text(block[413:])}" for block in blocks[_EXPERIMENT])
    return ir_contents(
        np.linspace(first, last, points),
        y,
        x_unit=_X_UNITS.get(x_unit),
        y_unit=_Y_UNITS.get(y_unit),
        phase="atr" if phase_named(setup) == "atr" else None,
        spectra_in_file=spectra,
    )
