"""A trained network in a file, run by ONNX Runtime."""

import hashlib
import json
import os
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from molsleuth.errors import InputError

BUNDLED = Path(__file__).parent / "weights"
FORMAT = 1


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


def models_folder(folder: str | Path | None) -> Path:
    """`folder`, else the one that MOLSLEUTH_MODELS names, else that of the bundled models."""
    path = Path(folder or os.environ.get("MOLSLEUTH_MODELS") or BUNDLED).resolve()
    if not any(path.glob("*.onnx")):
        raise InputError(f"{path} holds no .onnx model; name the folder that training wrote")
    return path


def load_network(name: str, folder: str | Path | None = None) -> Network:
    """The folder's model of this name, or the bundled one if it has none."""
    path = models_folder(folder) / f"{name}.onnx"
    path = path if path.is_file() else BUNDLED / path.name
    return _load(path, path.stat().st_mtime_ns)


@cache
def _load(path: Path, _written: int) -> Network:
    return Network(path)
