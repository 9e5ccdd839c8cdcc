"""Rewrites of a network's graph that leave its results unchanged."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper


def rewrite(path: Path, any_size: bool) -> bytes:
    model = onnx.load(path)
    graph = model.graph
    constants = {tensor.name for tensor in graph.initializer}
    # Weights that are also listed as inputs cannot be folded.
    inputs = [value for value in graph.input if value.name not in constants]
    del graph.input[:]
    graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)
    _split_prelu(model)
    if any_size:
        _free_size(graph)
    return bytes(model.SerializeToString())


def _free_size(graph: onnx.GraphProto) -> None:
    height, width = graph.input[0].type.tensor_type.shape.dim[2:]
    height.dim_param, width.dim_param = "height", "width"
    for output in graph.output:
        output.type.tensor_type.shape.dim[1].dim_param = f"{output.name}_cells"
    del graph.value_info[:]


def _split_prelu(model: onnx.ModelProto) -> None:
    """PRelu(x) = x + (1 - a) Relu(-x), as two depthwise convolutions, which absorb the Relu and the sum.

    onnxruntime has no PRelu for its blocked memory layout, and would convert around each one.
    """
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
    shapes = {value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim] for value in inferred}
    nodes = []
    for node in graph.node:
        shape = shapes.get(node.input[0], []) if node.op_type == "PRelu" and node.input[1] in constants else []
        slope = numpy_helper.to_array(constants[node.input[1]]) if len(shape) == 4 else None
        if slope is None or slope.shape[-3:] != (shape[1], 1, 1):
            nodes.append(node)
            continue
        source, name, slope = node.input[0], node.output[0], slope.reshape(-1, 1, 1, 1)
        for suffix, weights in (("minus", -np.ones_like(slope)), ("rest", np.ones_like(slope) - slope)):
            graph.initializer.append(numpy_helper.from_array(weights, f"{name}/{suffix}"))
        nodes += [
            helper.make_node("Conv", [source, f"{name}/minus"], [f"{name}/negated"], group=len(slope)),
            helper.make_node("Relu", [f"{name}/negated"], [f"{name}/below"]),
            helper.make_node("Conv", [f"{name}/below", f"{name}/rest"], [f"{name}/lift"], group=len(slope)),
            helper.make_node("Add", [f"{name}/lift", source], [name]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)
