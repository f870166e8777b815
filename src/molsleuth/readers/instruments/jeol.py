"""JEOL Delta files (.jdf): FIDs and processed spectra, 1D and 2D."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from molsleuth.errors import InputError, damaged
from molsleuth.processing import spectra
from molsleuth.processing.fid import Dimension, Fid, Quadrature, non_uniform
from molsleuth.processing.spectra import Experiment, Floats, Plane, Trace, nucleus_named
from molsleuth.readers.instruments.binary import check_count, numbers, text, unpack, untiled
from molsleuth.readers.instruments.nmr import Loaders

_HERTZ, _PPM, _SECONDS = 13, 26, 28
_TPPI, _COMPLEX, _REAL_COMPLEX = 2, 3, 4
# A 2D spectrum is stored in square tiles, whose edge depends on the layout.
_TILE_EDGES = {2: 32, 12: 4}


def experiments(path: Path) -> Loaders:
    return {"": partial(_load, path)}


def _load(path: Path) -> Trace | Plane | Fid:
    data = path.read_bytes()
    if not data.startswith(b"JEOL.NMR"):
        raise InputError(
            "Delta had not finished writing this file; close it there and copy it again"
        )
    (dimensions,) = unpack(">B", data, 12)
    if dimensions not in (1, 2):
        raise InputError(f"the spectrum has {dimensions} dimensions; give a 1D or 2D one")
    parameters = _text_parameters(data)
    program = parameters.get("experiment", "")
    if "dept" in program.lower():
        program += f" {parameters.get('selection_angle', '')}"
    experiment = Experiment(pulse_program=program, solvent=parameters.get("solvent", ""))
    nuclei = [
        nucleus_named(parameters.get(f"{name}_domain") or text(data[808 + 32 * axis :][:32]))
        for axis, name in enumerate("xy"[:dimensions])
    ]
    if dimensions == 1:
        spectra.check_nucleus(nuclei[0])
    else:
        spectra.correlation_kind((nuclei[1], nuclei[0]), program)
    in_seconds = [unit == _SECONDS for unit in unpack(">xBxB", data, 32)[:dimensions]]
    if all(in_seconds):
        return _fid(data, nuclei, parameters, experiment)
    if any(in_seconds):
        raise InputError("only one axis was transformed; give the FID or the finished spectrum")
    # Of the sections of a complex spectrum, the real one comes first.
    values = _section(data, 0)
    x, *y = [(_ppm(data, axis), name, _mhz(data, axis)) for axis, name in enumerate(nuclei)]
    return Plane.of(values, y[0], x, experiment) if y else Trace(x[0], values, *x[1:], experiment)


def _fid(data: bytes, nuclei: list[str], parameters: dict[str, str], experiment: Experiment) -> Fid:
    x_kind, y_kind = unpack(">2B", data, 24)
    if x_kind not in (_COMPLEX, _REAL_COMPLEX):
        raise damaged("its FID has no imaginary part")
    # An axis is either a range or a list of times, and only sparse sampling needs the list.
    if unpack(">B", data, 172)[0] & 15:
        raise non_uniform()
    direct, *indirect = [_dimension(data, axis, name) for axis, name in enumerate(nuclei)]
    values, delay = _section(data, 0) - 1j * _section(data, 1), _group_delay(parameters)
    # Delta itself clips a tenth from each end.
    direct = replace(direct, passband=0.8 if delay else 1.0)
    if not indirect:
        return Fid(values, direct, experiment, delay)
    if y_kind != _COMPLEX:
        scheme: Quadrature = "tppi" if y_kind == _TPPI else "magnitude"
        return Fid(values, direct, experiment, delay, indirect[0], scheme)
    sines = _section(data, 2) - 1j * _section(data, 3)
    rows = np.stack([values, sines], axis=1).reshape(-1, values.shape[1])
    # Depending on the pulse program, the pairs are cosine and sine or echo and antiecho.
    return Fid(rows, direct, experiment, delay, indirect[0], None, is_mirrored=True)


def _group_delay(parameters: dict[str, str]) -> float:
    """Each stage of the digital filter delays by half its length, and then thins the points."""
    if parameters.get("digital_filter", "TRUE").upper() != "TRUE":
        return 0.0
    orders, factors = (parameters.get(name, "").split() for name in ("orders", "factors"))
    if not all(entry.isdecimal() and int(entry) for entry in orders + factors) or len(
        orders[1:]
    ) != len(factors):
        raise damaged("its digital filter is impossible")
    delay = 0.0
    for order, factor in zip(orders[1:], factors, strict=True):
        delay = (delay + (int(order) - 1) / 2) / int(factor)
    return delay


def _dimension(data: bytes, axis: int, nucleus: str) -> Dimension:
    seconds, mhz = _positions(data, axis), _mhz(data, axis)
    width_hz = 1 / (seconds[1] - seconds[0])
    # The header gives the carrier's distance from 0 ppm as a share of the width.
    (share,) = unpack(">d", data, 1128 + 8 * axis)
    return Dimension(nucleus, mhz, width_hz, share * width_hz / mhz)


def _section(data: bytes, number: int) -> Floats:
    """The valid values of one section: a real or an imaginary part."""
    dimensions, layout = unpack(">BxB", data, 12)
    columns, rows = unpack(">2I", data, 176)
    dtype = _order(data) + ("f4" if layout >> 6 else "f8")
    count = columns * (rows if dimensions == 2 else 1)
    start, length = unpack(">IQ", data, 1284)
    if start + length > len(data):
        raise damaged("its values are cut short")
    values = numbers(dtype, data, start + number * count * np.dtype(dtype).itemsize, count)
    if dimensions == 1:
        return values[_valid(data, 0)]
    edge = _TILE_EDGES.get(layout & 63, 0)
    return untiled(values, (rows, columns), (edge, edge))[_valid(data, 1), _valid(data, 0)]


def _order(data: bytes) -> str:
    """The header is big-endian; the parameters and the values are as it says."""
    return "<" if data[8] else ">"


def _valid(data: bytes, axis: int) -> slice:
    (stored,), (first,), (last,) = (unpack(">I", data, at + 4 * axis) for at in (176, 208, 240))
    check_count(stored)
    if not first < last < stored:
        raise damaged("its axis is impossible")
    return slice(first, last + 1)


def _mhz(data: bytes, axis: int) -> float:
    (mhz,) = unpack(">d", data, 1064 + 8 * axis)
    if not mhz > 0:
        raise damaged("its spectrometer frequency is impossible")
    return float(mhz)


def _positions(data: bytes, axis: int) -> Floats:
    (start,), (stop,) = (unpack(">d", data, at + 8 * axis) for at in (272, 336))
    valid, (scale,) = _valid(data, axis), unpack(">b", data, 32 + 2 * axis)
    # The high four bits give the prefix: -1 for kilo, 1 for milli.
    return np.linspace(start, stop, valid.stop - valid.start) * 1000.0 ** -(scale >> 4)


def _ppm(data: bytes, axis: int) -> Floats:
    unit = data[33 + 2 * axis]
    if unit not in (_PPM, _HERTZ):
        raise InputError("the axis is not in ppm or Hz; save the spectrum with a ppm axis")
    return _positions(data, axis) / (_mhz(data, axis) if unit == _HERTZ else 1)


def _text_parameters(data: bytes) -> dict[str, str]:
    order = _order(data)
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
