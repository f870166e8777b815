"""Bruker OPUS files (.0, .1, ...), through brukeropus."""

from pathlib import Path

import numpy as np
from brukeropus.file.block import FileBlock, pair_data_and_status_blocks
from brukeropus.file.data import Data, DataSeries
from brukeropus.file.parse import parse_directory

from molsleuth.errors import InputError
from molsleuth.evidence import TechniqueName
from molsleuth.readers.contents import Contents
from molsleuth.readers.instruments.binary import check_count, damaged, unpack
from molsleuth.readers.instruments.ir_curve import ir_contents, phase_named
from molsleuth.readers.others import refuse_other_technique

# The kinds of result that a file may hold, best first.
_RESULTS = {
    "a": "absorbance",
    "atr": "absorbance",
    "t": "transmittance",
    "km": "Kubelka-Munk",
    "logr": "log(1/R)",
    "r": "reflectance",
    "pas": "absorbance",
}
_MAX_BLOCKS = 1000
_X_UNITS = {"WN": "cm-1", "MI": "micrometres", "NM": "nm", "PNT": "points"}


def read(path: Path, technique: TechniqueName | None) -> Contents:
    blocks = _blocks(path.read_bytes())
    try:
        pairs = pair_data_and_status_blocks(blocks)
        # The newest version of a block comes first.
        found = {_key(block): (block, status) for block, status in reversed(pairs)}
        key = next((key for key in _RESULTS if key in found), None)
        if key is not None:
            block, status = found[key]
            kind = DataSeries if block.is_data_series() else Data
            spectrum = kind(block, status, key=key, vel=0)
    except (ValueError, LookupError, AttributeError, TypeError):
        raise damaged("its OPUS blocks cannot be decoded") from None
    if key is None:
        raise _no_result({_key(b) for b in blocks if b.is_data() or b.is_data_series()})
    x_unit = str(getattr(spectrum, "dxu", "WN"))
    if x_unit not in _X_UNITS:
        raise InputError(f"the OPUS x unit {x_unit!r} is not supported; convert the axis to cm-1")
    setup = {k: v for block in blocks if block.is_sm_param() for k, v in block.data.items()}
    # The accessory and the method may say ATR; other words in them are not about the sample.
    is_atr = key == "atr" or phase_named(f"{setup.get('acc')} {setup.get('exp')}") == "atr"
    rows = np.atleast_2d(spectrum.y)
    return ir_contents(
        spectrum.x,
        rows[0],
        x_unit=_X_UNITS[x_unit],
        y_unit=_RESULTS[key],
        phase="atr" if is_atr else phase_named(str(setup.get("sfm", ""))),
        spectra_in_file=len(rows),
    )


def _key(block: FileBlock) -> str:
    """The kind of data, less the suffix that marks the sample's channel."""
    return str(block.get_data_key()).removesuffix("sm")


def _no_result(keys: set[str]) -> InputError:
    if keys & _RESULTS.keys():
        return damaged("its spectrum has no matching parameters")
    if "ra" in keys:
        refuse_other_technique("Raman")
    if keys & {"", "rf"}:
        refuse_other_technique("background")
    if keys & {"ig", "igrf"}:
        refuse_other_technique("interferogram")
    return InputError("the OPUS file holds no spectrum; save its absorbance block and try again")


def _blocks(data: bytes) -> list[FileBlock]:
    """The parsed blocks of parameters and data.

    `read_opus` is not used because it trusts every length: it skips a block that is cut short,
    and it loops for ever on a negative size, even in the reports that are not needed here.
    """
    directory, slots = unpack("<2i", data, 12)
    if not 0 < slots <= _MAX_BLOCKS or not 0 < directory <= len(data) - 12 * slots:
        raise damaged("its directory is cut short")
    blocks = []
    for kind, size, start in parse_directory(data[directory : directory + 12 * slots]):
        if size < 0 or start + size > len(data):
            raise damaged("a block runs past its end")
        block = FileBlock(data, kind, size, start)
        if block.is_param():
            _check_parameters(data[start : start + size])
        elif block.is_data_series():
            _, spectra, _, row_size, _, stored = unpack("<6i", data, start)
            if not (0 < row_size <= size and 0 <= stored <= size):
                raise damaged("a series of spectra has an impossible size")
            check_count(spectra * (row_size / 4 + 40))
        elif not block.is_data():
            continue
        block.parse()
        if not block.parse_error:
            blocks.append(block)
    return blocks


def _check_parameters(block: bytes) -> None:
    offset = 0
    while offset + 8 <= len(block) and block[offset : offset + 3] != b"END":
        name, _, half_size, value = unpack("<3sxhhi", block[offset : offset + 12].ljust(12), 0)
        if half_size < 0:
            raise damaged("a parameter has a negative size")
        if name.upper() == b"NPT":
            check_count(value)
        offset += 8 + 2 * half_size
