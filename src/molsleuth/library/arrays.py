"""Cache files of arrays: Arrow tensors and a checksum, mapped into memory and never copied."""

import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa

from molsleuth.files import replacing

_ALIGNMENT = 64


def write_arrays(path: Path, arrays: list[np.ndarray]) -> None:
    """They hold integers or floats."""
    stream = pa.BufferOutputStream()
    for array in arrays:
        pa.ipc.write_tensor(pa.Tensor.from_numpy(np.ascontiguousarray(array)), stream)
        stream.write(bytes(-stream.tell() % _ALIGNMENT))
    body = stream.getvalue()
    with replacing(path) as file:
        file.write(body)
        file.write(_checksum(path, body))


def read_arrays(path: Path) -> list[np.ndarray]:
    """Read-only. Nothing if the file is absent or fails its checksum: it is only a cache."""
    try:
        # Arrow's map outlives its descriptor, of which a thousand shards would use too many.
        with pa.memory_map(str(path)) as file:
            body, stated = file.read_buffer(max(0, file.size() - 4)), file.read()
    except OSError:
        return []
    if stated != _checksum(path, body):
        return []
    stream, arrays = pa.BufferReader(body), []
    while stream.tell() < body.size:
        arrays.append(pa.ipc.read_tensor(stream).to_numpy())
        stream.read(-stream.tell() % _ALIGNMENT)
    return arrays


def _checksum(path: Path, body: pa.Buffer) -> bytes:
    """It covers the name too, so that one shard's file cannot pass for another's."""
    return zlib.crc32(body, zlib.crc32(path.name.encode())).to_bytes(4)
