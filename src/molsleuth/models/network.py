"""A trained network in a file, run by ONNX Runtime."""

import hashlib
import json
import os
import zlib
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from molsleuth.errors import InputError

BUNDLED = Path(__file__).parent / "weights"
FORMAT = 1
_MODEL_FILES = (
    "*.onnx",
    "draft/*.onnx",
    "prior.npz",
    "classes.npz",
    "ir_errors.npz",
    "scoring.json",
)


class Network:
    """Each run uses one thread; callers spread their molecules over the cores."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _bytes(self) -> bytes:
        return self.path.read_bytes()

    @cached_property
    def digest(self) -> str:
        """Names these weights, so that nothing predicted with others is taken for theirs."""
        return hashlib.sha256(self._bytes).hexdigest()[:16]

    @property
    def about(self) -> dict[str, Any]:
        """What training recorded of the network."""
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple[Any, dict[str, Any]]:
        # Else it reports its use to its makers, and keeps an identifier in the user's home.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        try:
            session = onnxruntime.InferenceSession(self._bytes, options, ["CPUExecutionProvider"])
            about = json.loads(session.get_modelmeta().custom_metadata_map["molsleuth"])
        except Exception:  # ONNX Runtime's errors share no base class but this one.
            raise InputError(
                f"{self.path} is damaged or is no molsleuth model; train it again"
            ) from None
        if about["format"] > FORMAT or about["model"] != self.path.stem:
            raise InputError(f"{self.path} is no {self.path.stem} model that this version can run")
        return session, about

    def check(self) -> None:
        """Refuse a file that will not run."""
        _ = self._loaded

    def __call__(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        return self.outputs(inputs)[0]

    def outputs(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        return self._loaded[0].run(None, inputs)


def holds_models(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _MODEL_FILES)


def models_folder(folder: str | Path | None) -> Path:
    """`folder`, else the one that MOLSLEUTH_MODELS names, else that of the bundled models."""
    path = Path(folder or os.environ.get("MOLSLEUTH_MODELS") or BUNDLED).resolve()
    if not holds_models(path):
        raise InputError(f"{path} holds no .onnx model; name the folder that training wrote")
    return path


def model_file(name: str, folder: str | Path | None = None) -> Path:
    """The models folder's file of this name, such as "prior.npz", or else the bundled one."""
    path = models_folder(folder) / name
    return path if path.is_file() else BUNDLED / name


def read_arrays(path: Path, *needed: str) -> dict[str, np.ndarray]:
    """A model that is kept as arrays. It must have those that are `needed`."""
    try:
        with np.load(path) as stored:
            return {name: stored[name] for name in (*needed, *stored.files)}
    except (KeyError, ValueError, TypeError, EOFError, BadZipFile, zlib.error):
        raise InputError(f"{path} is damaged or is no molsleuth model; fit it again") from None


def load_network(name: str, folder: str | Path | None = None) -> Network:
    path = model_file(f"{name}.onnx", folder)
    return _load(path, path.stat().st_mtime_ns)


@cache
def _load(path: Path, _written: int) -> Network:
    return Network(path)
