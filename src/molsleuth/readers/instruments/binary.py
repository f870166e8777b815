"""Reads from a binary file that cannot run past its end."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from molsleuth.errors import InputError, damaged

# A 4096 x 8192 plane: more than any small-molecule spectrum needs.
MAX_VALUES = 2**25
MAX_FILE_BYTES = 500 * 10**6


def read_bytes(file: Path) -> bytes:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file.name} is over 500 MB; export only the processed spectrum")
    return file.read_bytes()


def unpack(layout: str, data: bytes, offset: int) -> tuple[Any, ...]:
    if not 0 <= offset <= len(data) - struct.calcsize(layout):
        raise damaged("a header is cut short")
    return struct.unpack_from(layout, data, offset)


def numbers(dtype: str, data: bytes, offset: int, count: int) -> NDArray[np.float64]:
    check_count(count)
    if not 0 <= offset <= len(data) - count * np.dtype(dtype).itemsize:
        raise damaged(f"it holds fewer than the {count:,} values that it declares")
    return np.frombuffer(data, dtype, count, offset).astype(float)


def untiled(
    values: NDArray[np.float64], shape: tuple[int, int], tile: tuple[int, int]
) -> NDArray[np.float64]:
    """A plane that is stored tile by tile."""
    if min(tile) < 1 or shape[0] % tile[0] or shape[1] % tile[1]:
        raise damaged("its tiles do not divide its size")
    tiles = values.reshape(shape[0] // tile[0], shape[1] // tile[1], *tile)
    return tiles.swapaxes(1, 2).reshape(shape)


def check_count(count: float) -> None:
    """Refuse a declared number of values before anything of that size is allocated."""
    if not count >= 1:
        raise damaged("it declares no values")
    if count > MAX_VALUES:
        raise InputError(
            f"the file declares {count:,.0f} values and the limit is {MAX_VALUES:,}; "
            "process the spectrum with fewer points"
        )


def text(data: bytes) -> str:
    """A fixed-width field, up to its first NUL."""
    return data.partition(b"\0")[0].decode("latin-1").strip()
