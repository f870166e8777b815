"""Networks to and from ONNX files, which hold the only copy of the weights, in 16 or 8 bits."""

import json
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnx.helper import make_node
from torch import Tensor, nn

from molsleuth.errors import InputError
from molsleuth.files import replacing
from molsleuth.models.network import FORMAT, Network

_HALF, _BYTES, _SCALE = ":half", ":bytes", ":scale"


def export(
    network: nn.Module,
    inputs: Mapping[str, np.ndarray],
    path: Path,
    about: Mapping[str, Any],
    free: Mapping[str, tuple[int, ...]] | None = None,
    bits: Literal[8, 16] = 16,
) -> Path:
    """`inputs` are examples for `forward`. Their `free` axes, by default the first, may vary.

    `about` is what `Network.about` will return.
    """
    axes = [(free or {}).get(name, (0,)) for name in inputs]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            tuple(map(torch.as_tensor, inputs.values())),
            input_names=list(inputs),
            dynamic_shapes=[dict.fromkeys(own, torch.export.Dim.DYNAMIC) for own in axes],
            # Optimising would fold and rename weights; ONNX Runtime does it when loading.
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph, weights = model.graph, dict(network.named_parameters())
    stored, nodes, used = [], [], {name for node in graph.node for name in node.input}
    for tensor in (tensor for tensor in graph.initializer if tensor.name in used):
        tensors, unpacking = _pack(tensor, bits) if tensor.name in weights else ([tensor], [])
        stored += tensors
        nodes += unpacking
    nodes += graph.node
    del graph.node[:], graph.initializer[:], graph.value_info[:], graph.metadata_props[:]
    graph.node.extend(nodes)
    graph.initializer.extend(stored)
    # The exporter records stack traces, with the paths of the machine that trained.
    for item in (*graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]
    described = {"format": FORMAT, "model": path.stem, **about}
    onnx.helper.set_model_props(model, {"molsleuth": json.dumps(described)})
    with replacing(path) as file:
        file.write(model.SerializeToString())
    return path


def _pack(tensor: onnx.TensorProto, bits: int) -> tuple[list, list]:
    """Small tensors to store, and the nodes that make the weights from them when loading."""
    name, values, to = tensor.name, numpy_helper.to_array(tensor), onnx.TensorProto.FLOAT
    if bits == 16 or values.ndim < 2:
        half = numpy_helper.from_array(values.astype(np.float16), name + _HALF)
        return [half], [make_node("Cast", [name + _HALF], [name], to=to)]
    scale = np.abs(values).max(-1, keepdims=True).clip(1e-12) / np.float32(127)
    packed = {_BYTES: np.rint(values / scale).astype(np.int8), _SCALE: scale}
    return [numpy_helper.from_array(array, name + end) for end, array in packed.items()], [
        make_node("Cast", [name + _BYTES], [name + ":float"], to=to),
        make_node("Mul", [name + ":float", name + _SCALE], [name]),
    ]


def read_weights(path: Path) -> dict[str, Tensor]:
    Network(path).check()
    stored = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load(path).graph.initializer
    }
    weights = {k.removesuffix(_HALF): v for k, v in stored.items() if k.endswith(_HALF)}
    for name in (key.removesuffix(_BYTES) for key in stored if key.endswith(_BYTES)):
        weights[name] = stored[name + _BYTES] * stored[name + _SCALE]
    return weights


def load_weights(network: nn.Module, *paths: Path, part: str = "") -> None:
    """Start a network from model files: those of its weights whose names begin with `part`."""
    in_files = {name: values for path in paths for name, values in read_weights(path).items()}
    stored, own = (
        {name: values for name, values in weights if name.startswith(part)}
        for weights in (in_files.items(), network.named_parameters())
    )
    if {k: v.shape for k, v in stored.items()} != {k: v.shape for k, v in own.items()}:
        raise InputError(f"{paths[0]} has another shape than the recipe; make them agree")
    network.load_state_dict(stored, strict=False)
