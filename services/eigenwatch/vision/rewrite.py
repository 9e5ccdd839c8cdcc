"""Rewrites of a network's graph that leave its results unchanged."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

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
    _join_heads(graph)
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
    constants = _constants(graph)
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


def _join_heads(graph: onnx.GraphProto) -> None:
    """Heads that read one tensor, each a convolution and then a depthwise one, become one head that is sliced."""
    constants, nodes = _constants(graph), list(graph.node)
    biased = {n.output[0]: n for n in nodes if n.op_type == "Conv" and sum(name in constants for name in n.input) == 2}
    families = defaultdict(list)
    for second in biased.values():
        first, width = biased.get(second.input[0]), _groups(second)
        if first and _groups(first) == 1 and all(len(constants[node.input[1]]) == width for node in (first, second)):
            families[first.input[0], str(_options(first)), str(_options(second))].append((first, second))
    for firsts, seconds in (zip(*heads, strict=True) for heads in families.values() if heads[1:]):
        ends = np.cumsum(list(map(_groups, seconds))).tolist()
        joined = [_stacked(graph, firsts, firsts[0].input[0], 1)]
        joined.append(_stacked(graph, seconds, joined[0].output[0], ends[-1]))
        for second, end in zip(seconds, ends, strict=True):
            bounds = {"starts": end - _groups(second), "ends": end, "axes": 1}
            names = [_add_constant(graph, f"{second.output[0]}/{key}", np.array([n])) for key, n in bounds.items()]
            joined.append(helper.make_node("Slice", [joined[1].output[0], *names], second.output))
        place = nodes.index(seconds[0])
        nodes = [node for node in nodes[:place] + joined + nodes[place:] if node not in seconds]
    del graph.node[:]
    graph.node.extend(nodes)


def _stacked(graph: onnx.GraphProto, layers: Sequence[onnx.NodeProto], source: str, groups: int) -> onnx.NodeProto:
    constants, name = _constants(graph), f"{layers[0].output[0]}/stacked"
    weights = [
        _add_constant(graph, f"{name}/{index}", np.concatenate([constants[layer.input[index]] for layer in layers]))
        for index in (1, 2)
    ]
    return helper.make_node("Conv", [source, *weights], [name], group=groups, **_options(layers[0]))


def _groups(node: onnx.NodeProto) -> int:
    return next((int(each.i) for each in node.attribute if each.name == "group"), 1)


def _options(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute if each.name != "group"}


def _constants(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}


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
