"""Networks to and from ONNX files, which hold the only copy of the weights, in half precision."""

import json
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.files import replacing
from molsleuth.models.inputs import Molecules
from molsleuth.models.network import FORMAT, Network
from molsleuth.training.recipe import Recipe

_HALF = ":half"


def export(network: nn.Module, recipe: Recipe, path: Path) -> None:
    molecules = Molecules(graphs_of(map(parse_smiles, ["CC(C)CCO", "c1ccccc1O", "CC=O"])))
    inputs = molecules.shift_inputs() if recipe.model == "shifts" else molecules.ir_inputs()
    free = torch.export.Dim.DYNAMIC
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            tuple(map(torch.as_tensor, inputs.values())),
            input_names=list(inputs),
            dynamic_shapes=[
                {0: free, 1: free} if name == "members" else {0: free} for name in inputs
            ],
            # Optimising would fold and rename weights; ONNX Runtime does it when loading.
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph, casts = model.graph, []
    for tensor in graph.initializer:
        if tensor.name in network.state_dict():
            name = tensor.name
            half = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, name + _HALF))
            casts.append(
                onnx.helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT)
            )
    nodes = [*casts, *graph.node]
    del graph.node[:], graph.value_info[:], graph.metadata_props[:]
    graph.node.extend(nodes)
    # The exporter records stack traces, with the paths of the machine that trained.
    for item in (*graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]
    shape = {"model": recipe.model, "width": recipe.width, "layers": recipe.layers}
    onnx.helper.set_model_props(model, {"molsleuth": json.dumps({"format": FORMAT} | shape)})
    with replacing(path) as file:
        file.write(model.SerializeToString())


def load_weights(network: nn.Module, path: Path) -> None:
    """Start a network from a model file: all of it, or its trunk if the file is the other kind."""
    Network(path).check()
    stored = {
        tensor.name.removesuffix(_HALF): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load(path).graph.initializer
        if tensor.name.endswith(_HALF)
    }
    own = network.state_dict()
    if stored.keys() != own.keys():
        stored, own = (
            {k: v for k, v in w.items() if k.startswith("trunk.")} for w in (stored, own)
        )
    if {k: v.shape for k, v in stored.items()} != {k: v.shape for k, v in own.items()}:
        raise InputError(f"{path.name} has another width or depth than the recipe; make them agree")
    network.load_state_dict(stored, strict=False)
