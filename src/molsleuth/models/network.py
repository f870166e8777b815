"""A trained network in a file, run by ONNX Runtime."""

import hashlib
import json
from functools import cached_property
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

    @cached_property
    def _session(self) -> Any:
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
        return session

    def check(self) -> None:
        """Refuse a file that will not run."""
        _ = self._session

    def __call__(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        return self._session.run(None, inputs)[0]
