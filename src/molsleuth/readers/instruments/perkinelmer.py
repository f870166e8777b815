"""PerkinElmer Spectrum files (.sp)."""

from pathlib import Path

import numpy as np

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.binary import damaged, numbers, text, unpack
from molsleuth.readers.instruments.ir_curve import ir_contents

_DATA_SET = 120
_X_RANGE, _POINTS, _X_UNIT, _Y_UNIT, _VALUES = -29838, -29835, -29833, -29832, -29828
_HISTORY, _ACCESSORY = -29825, -29822
_Y_UNITS = {"EGY": "single beam", "K-M": "Kubelka-Munk", "KM": "Kubelka-Munk", "%R": "reflectance"}


def read(path: Path, technique: TechniqueName | None) -> Contents:
    members = _members(path.read_bytes())
    if not members.keys() >= {_X_RANGE, _POINTS, _VALUES}:
        raise InputError("the PerkinElmer file holds no single spectrum; save one as .sp")
    # Each member starts with a two-byte type code; text and arrays then give their length.
    (points,) = unpack("<i", members[_POINTS], 2)
    y = numbers("<f8", members[_VALUES], 6, points)
    first, last = unpack("<2d", members[_X_RANGE], 2)
    y_unit = text(members.get(_Y_UNIT, b"")[4:])
    setup = members.get(_HISTORY, b"") + members.get(_ACCESSORY, b"")
    return ir_contents(
        np.linspace(first, last, points),
        y,
        x_unit=text(members.get(_X_UNIT, b"")[4:]),
        y_unit=_Y_UNITS.get(y_unit.upper(), y_unit),
        phase="atr" if b"UATR" in setup or b" ATR" in setup else None,
    )


def _members(data: bytes) -> dict[int, bytes]:
    members: dict[int, bytes] = {}
    offset = 44
    while offset + 6 <= len(data):
        key, size = unpack("<hI", data, offset)
        offset += 6
        if offset + size > len(data):
            raise damaged("a block runs past its end")
        if key == 0:
            break
        # The data set only wraps the members that follow it.
        if key != _DATA_SET:
            members.setdefault(key, data[offset : offset + size])
            offset += size
    return members
