"""JEOL Delta files (.jdf): processed 1D spectra and HSQC."""

from pathlib import Path

import numpy as np

from molsleuth.errors import InputError, damaged
from molsleuth.evidence import TechniqueName
from molsleuth.processing import spectra
from molsleuth.processing.spectra import Experiment, Floats, Plane, Trace, nucleus_named
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.binary import numbers, text, unpack
from molsleuth.readers.instruments.nmr import nmr_contents

_HERTZ, _PPM, _SECONDS = 13, 26, 28
# A 2D spectrum is stored in square tiles, whose edge depends on the layout.
_TILE_EDGES = {2: 32, 12: 4}
_EXPORT = "process it in Delta or Mnova, then save the spectrum as .jdf or JCAMP-DX"


def read(path: Path, technique: TechniqueName | None) -> Contents:
    return nmr_contents({"": lambda: _load(path.read_bytes())}, technique)


def _load(data: bytes) -> Trace | Plane:
    if not data.startswith(b"JEOL.NMR"):
        raise InputError(
            "Delta had not finished writing this file; close it there and copy it again"
        )
    # The header is big-endian; the parameters and the values are as it says.
    is_little, dimensions, layout = unpack(">B3xBxB", data, 8)
    order = "<" if is_little else ">"
    if dimensions not in (1, 2):
        raise InputError(f"the spectrum has {dimensions} dimensions; give a 1D spectrum or HSQC")
    if _SECONDS in unpack(">xBxB", data, 32)[:dimensions]:
        raise spectra.raw_data(_EXPORT)
    parameters = _text_parameters(data, order)
    program = parameters.get("experiment", "")
    if "dept" in program.lower():
        program += f" {parameters.get('selection_angle', '')}"
    experiment = Experiment(pulse_program=program, solvent=parameters.get("solvent", ""))
    nuclei = [
        nucleus_named(parameters.get(f"{name}_domain") or text(data[808 + 32 * axis :][:32]))
        for axis, name in enumerate("xy"[:dimensions])
    ]
    columns, rows = unpack(">2I", data, 176)
    # Of the sections of a complex spectrum, the real one comes first.
    dtype = order + ("f4" if layout >> 6 else "f8")
    count = columns * (rows if dimensions == 2 else 1)
    start, length = unpack(">IQ", data, 1284)
    if start + length > len(data):
        raise damaged("its values are cut short")
    values = numbers(dtype, data, start, count)
    x_ppm, x_valid, x_mhz = _axis(data, 0, columns)
    if dimensions == 1:
        return Trace(x_ppm, values[x_valid], nuclei[0], x_mhz, experiment)
    spectra.check_one_bond((nuclei[1], nuclei[0]), program)
    edge = _TILE_EDGES.get(layout & 63)
    if edge is None or rows % edge or columns % edge:
        raise damaged("its 2D layout is unknown")
    tiles = values.reshape(rows // edge, columns // edge, edge, edge)
    y_ppm, y_valid, y_mhz = _axis(data, 1, rows)
    values = tiles.swapaxes(1, 2).reshape(rows, columns)[y_valid, x_valid]
    if nuclei[0] == "13C":
        return Plane(x_ppm, y_ppm, values.T, y_mhz, experiment)
    return Plane(y_ppm, x_ppm, values, x_mhz, experiment)


def _axis(data: bytes, axis: int, stored: int) -> tuple[Floats, slice, float]:
    """An axis in ppm, the stored points that it covers, and its frequency in MHz."""
    (first,), (last,) = (unpack(">I", data, offset + 4 * axis) for offset in (208, 240))
    (start,), (stop,), (mhz,) = (unpack(">d", data, at + 8 * axis) for at in (272, 336, 1064))
    scale, unit = unpack(">bB", data, 32 + 2 * axis)
    if not first < last < stored or not mhz > 0:
        raise damaged("its axis is impossible")
    if unit not in (_PPM, _HERTZ):
        raise InputError("the axis is not in ppm or Hz; save the spectrum with a ppm axis")
    # The high four bits give the prefix: -1 for kilo, 1 for milli.
    values = np.linspace(start, stop, last - first + 1) * 1000.0 ** -(scale >> 4)
    return values / mhz if unit == _HERTZ else values, slice(first, last + 1), mhz


def _text_parameters(data: bytes, order: str) -> dict[str, str]:
    start, length = unpack(">2I", data, 1212)
    if start + length > len(data):
        raise damaged("its parameters are cut short")
    parameters = {}
    for offset in range(start + 16, start + length - 63, 64):
        value, kind, name = unpack(order + "16x16si28s", data, offset)
        if kind in (0, 1, 2):
            number = unpack(order + ("i" if kind == 1 else "d"), value, 0)[0]
            parameters[text(name).lower()] = f"{number:g}" if kind else text(value)
    return parameters
