"""What a fitted file was made from, recorded in the file itself under the name "about"."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pyarrow.parquet as pq

from molsleuth.files import replacing
from molsleuth.library.store import write_library


def digest_of(path: Path) -> str:
    """SHA-256 of a file, or of the names and digests of all the files in a folder."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        listing = [(file.relative_to(path).as_posix(), digest_of(file)) for file in files]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def copy_with_record(made: Path, target: Path, about: dict[str, Any]) -> None:
    """Lists of molecules have no room for a record, and are copied as they are."""
    text = json.dumps(about)
    if made.suffix == ".lib":
        with pq.ParquetFile(made) as library:
            rows = (row for batch in library.iter_batches(4096) for row in batch.to_pylist())
            write_library(rows, target, text)
        return
    with replacing(target) as file:
        match made.suffix:
            case ".onnx":
                model = onnx.load(made)
                model.metadata_props.add(key="about", value=text)
                file.write(model.SerializeToString())
            case ".npz":
                with np.load(made) as arrays:
                    np.savez_compressed(file, **arrays, about=text)
            case ".json":
                fields = {"about": about} | json.loads(made.read_text())
                file.write(f"{json.dumps(fields, indent=1)}\n".encode())
            case _:
                file.write(made.read_bytes())
