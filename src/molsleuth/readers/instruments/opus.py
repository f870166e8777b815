"""Bruker OPUS files (.0, .1, ...), through brukeropus."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from brukeropus import read_opus

from molsleuth.errors import InputError
from molsleuth.evidence import Technique
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.binary import check_count, damaged, unpack
from molsleuth.readers.instruments.ir_curve import ir_contents, phase_named, refuse_other_technique

# OPUS stores a block as a fraction or a logarithm whatever it displays. Best first.
_RESULTS = {
    "a": "absorbance",
    "atr": "absorbance",
    "t": "transmittance",
    "km": "Kubelka-Munk",
    "logr": "log(1/R)",
    "r": "reflectance",
    "pas": "absorbance",
}
_X_UNITS = {"WN": "cm-1", "MI": "micrometres", "NM": "nm", "PNT": "points"}


def read(path: Path, technique: Technique | None) -> Contents:
    _check_blocks(path.read_bytes())
    try:
        opus = read_opus(str(path))
        key = next((key for key in _RESULTS if key in opus.all_data_keys), None)
        block = getattr(opus, key) if key else None
        x_unit = str(getattr(block, "dxu", "WN"))
        # Not the accessory's serial number, nor the sample's name: either may hold any word.
        setup = " ".join(str(getattr(opus.params, name, "")) for name in ("acc", "exp"))
        form = str(getattr(opus.params, "sfm", ""))
    except (ValueError, LookupError, AttributeError, TypeError, struct.error, MemoryError):
        raise damaged("its OPUS blocks cannot be decoded") from None
    if key is None or block is None:
        raise _no_result(opus)
    if x_unit not in _X_UNITS:
        raise InputError(f"the OPUS x unit {x_unit!r} is not supported; convert the axis to cm-1")
    rows = np.atleast_2d(block.y)
    if rows.size == 0:
        raise damaged("its spectrum is empty")
    return ir_contents(
        block.x,
        rows[0],
        x_unit=_X_UNITS[x_unit],
        y_unit=_RESULTS[key],
        phase="atr" if key == "atr" or phase_named(setup) == "atr" else phase_named(form),
        spectra_in_file=len(rows),
    )


def _no_result(opus: Any) -> InputError:
    keys = set(opus.all_data_keys)
    if opus.parse_error_blocks or opus.unmatched_data_blocks:
        return damaged("its spectrum cannot be decoded")
    if "ra" in keys:
        refuse_other_technique("Raman")
    if keys & {"sm", "rf"}:
        refuse_other_technique("background")
    if keys & {"igsm", "igrf"}:
        refuse_other_technique("interferogram")
    return InputError("the OPUS file holds no spectrum; save its absorbance block and try again")


def _check_blocks(data: bytes) -> None:
    """brukeropus trusts every length: it skips cut blocks, and loops on a negative size."""
    directory, _, count = unpack("<3i", data, 12)
    slots = unpack("<i", data, 16)[0]
    for index in range(max(slots, count)):
        kind, words, start = unpack("<Iii", data, directory + 12 * index)
        if start <= 0:
            break
        if words < 0 or start + 4 * words > len(data) or index > 1000:
            raise damaged("a block runs past its end")
        is_parameters, is_series = kind >> 4 & 63 > 0, kind >> 19 & 7 == 2
        if is_parameters:
            _check_parameters(data[start : start + 4 * words])
        elif is_series:
            _, spectra, _, size, _ = unpack("<5i", data, start)
            check_count(spectra * max(size // 4, 1))


def _check_parameters(block: bytes) -> None:
    offset = 0
    while offset + 12 <= len(block) and block[offset : offset + 3] != b"END":
        name, _, half_size, value = unpack("<3sxhhi", block, offset)
        if half_size < 0:
            raise damaged("a parameter has a negative size")
        if name.upper() == b"NPT":
            check_count(value)
        offset += 8 + 2 * half_size
