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
    _drop_unused(graph)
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
    """With u = -x, -PRelu(x) = u + (a - 1) Relu(u): a Relu, and a depthwise convolution that absorbs the sum.

    onnxruntime has no PRelu for its blocked memory layout, and would convert around each one. The two signs
    cost nothing, since they go into the weights of the convolutions on either side.
    """
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
    shapes = {value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim] for value in inferred}
    nodes = []
    negatives: dict[str, str] = {}
    for node in graph.node:
        source, name = [*node.input, ""][0], node.output[0]
        weights = constants.get(node.input[1]) if len(node.input) > 1 else None
        shape = shapes.get(source, [])
        if weights is not None and node.op_type == "Conv" and source in negatives:
            node.input[0], node.input[1] = negatives[source], _add_constant(graph, f"{name}/weights", -weights)
        if weights is None or node.op_type != "PRelu" or len(shape) != 4 or weights.shape[-3:] != (shape[1], 1, 1):
            nodes.append(node)
            continue
        minus = _add_constant(graph, f"{name}/minus", np.array(-1, weights.dtype))
        rest = _add_constant(graph, f"{name}/rest", weights.reshape(-1, 1, 1, 1) - 1)
        negatives[name] = f"{name}/negative"
        nodes += [
            helper.make_node("Mul", [source, minus], [f"{name}/u"]),
            helper.make_node("Relu", [f"{name}/u"], [f"{name}/below"]),
            helper.make_node("Conv", [f"{name}/below", rest], [f"{name}/lift"], group=shape[1]),
            helper.make_node("Add", [f"{name}/lift", f"{name}/u"], [negatives[name]]),
            helper.make_node("Neg", [negatives[name]], [name]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)


def _add_constant(graph: onnx.GraphProto, name: str, value: np.ndarray) -> str:
    graph.initializer.append(numpy_helper.from_array(value, name))
    return name


def _drop_unused(graph: onnx.GraphProto) -> None:
    """onnxruntime would run a node whose result nothing reads."""
    needed, nodes = {output.name for output in graph.output}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    weights = [tensor for tensor in graph.initializer if tensor.name in needed]
    del graph.node[:], graph.initializer[:]
    graph.node.extend(reversed(nodes))
    graph.initializer.extend(weights)
