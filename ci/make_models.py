"""Write the small .tflite models that the demo, the tests and the benchmarks run.

Each model's cost or fault is known by construction. Usage: make_models.py FOLDER
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

Op = schema.BuiltinOperator
FLOAT32 = schema.TensorType.FLOAT32
INT32 = schema.TensorType.INT32
CHANNELS = 16
NO_TENSOR = -1


def empty_model() -> Any:
    model = schema.ModelT()
    model.version = 3
    model.subgraphs = []
    model.buffers = [schema.BufferT()]
    model.operatorCodes = []
    return model


class Graph:
    """A subgraph of a new model, or of `beside`'s, built a tensor and an operator at a time."""

    def __init__(self, beside: "Graph | None" = None) -> None:
        self.graph = schema.SubGraphT()
        self.graph.tensors = []
        self.graph.operators = []
        self.model: Any = beside.model if beside else empty_model()
        self.model.subgraphs.append(self.graph)

    def tensor(self, name: str, shape: Sequence[int], kind: int = FLOAT32) -> int:
        """Add a tensor; -1 marks a dynamic dimension."""
        tensor = schema.TensorT()
        tensor.name = name
        tensor.type = kind
        tensor.shape = [max(size, 1) for size in shape]
        tensor.hasRank = True
        if -1 in shape:
            tensor.shapeSignature = list(shape)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, name: str, values: Any, kind: int = FLOAT32) -> int:
        array = np.asarray(values, dtype=np.int32 if kind == INT32 else np.float32)
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(array.tobytes(), dtype=np.uint8)
        self.model.buffers.append(buffer)
        index = self.tensor(name, array.shape, kind)
        self.graph.tensors[index].buffer = len(self.model.buffers) - 1
        return index

    def operator(self, code: int, inputs: list[int], output: int, options: Any = None) -> int:
        """Add an operator and return its output tensor."""
        codes = [known.builtinCode for known in self.model.operatorCodes]
        if code not in codes:
            entry = schema.OperatorCodeT()
            entry.builtinCode = code
            entry.deprecatedBuiltinCode = min(code, Op.PLACEHOLDER_FOR_GREATER_OP_CODES)
            self.model.operatorCodes.append(entry)
            codes.append(code)
        operator = schema.OperatorT()
        operator.opcodeIndex = codes.index(code)
        operator.inputs = inputs
        operator.outputs = [] if output == NO_TENSOR else [output]
        if options is not None:
            operator.builtinOptions = options
            table = type(options).__name__.removesuffix("T")
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
        self.graph.operators.append(operator)
        return output

    def finish(self, inputs: list[int], outputs: list[int]) -> bytes:
        self.graph.inputs = inputs
        self.graph.outputs = outputs
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def add_convolutions(
    graph: Graph,
    value: int,
    shape: Sequence[int],
    layers: int,
    cumsum_after: Sequence[int] = (),
    size: int = 3,
) -> int:
    """Chain equal convolutions that share their weights."""
    # Averaging keeps every activation near 1, clear of slow denormal numbers.
    weights = graph.constant(
        "weights", np.full((CHANNELS, size, size, CHANNELS), 1 / (size * size * CHANNELS))
    )
    bias = graph.constant("bias", np.full(CHANNELS, 0.1))
    options = schema.Conv2DOptionsT()
    options.strideW = options.strideH = 1
    for layer in range(layers):
        output = graph.tensor(f"conv_{layer}", shape)
        value = graph.operator(Op.CONV_2D, [value, weights, bias], output, options)
        if layer in cumsum_after:
            axis = graph.constant(f"axis_{layer}", 1, INT32)
            output = graph.tensor(f"running_sum_{layer}", shape)
            value = graph.operator(Op.CUMSUM, [value, axis], output, schema.CumsumOptionsT())
    return value


def convolutions(
    layers: int, side: int = 24, batch: int = 1, cumsum_after: Sequence[int] = ()
) -> bytes:
    """Cost grows with the layers. XNNPACK has no CUMSUM, so each one splits a partition."""
    graph = Graph()
    shape = [batch, side, side, CHANNELS]
    image = graph.tensor("image", shape)
    return graph.finish([image], [add_convolutions(graph, image, shape, layers, cumsum_after)])


def one_costlier(layers: int, costlier: int, side: int = 24) -> bytes:
    """As convolutions(layers), but the filter of the node `costlier` is 5x5."""
    graph = Graph()
    shape = [1, side, side, CHANNELS]
    image = graph.tensor("image", shape)
    value = add_convolutions(graph, image, shape, costlier)
    value = add_convolutions(graph, value, shape, 1, size=5)
    return graph.finish([image], [add_convolutions(graph, value, shape, layers - costlier - 1)])


def spiky() -> bytes:
    """Fill a scratch tensor whose size is drawn anew in each inference: up to 96 MiB."""
    graph = Graph()
    shape = [1, 24, 24, CHANNELS]
    image = graph.tensor("image", shape)
    features = add_convolutions(graph, image, shape, 4)

    seeds = schema.RandomOptionsT()
    seeds.seed, seeds.seed2 = 7, 11
    one = graph.constant("one", [1], INT32)
    draw = graph.operator(Op.RANDOM_UNIFORM, [one], graph.tensor("draw", [1]), seeds)
    steepness = graph.constant("steepness", [16.0])
    share = graph.operator(Op.POW, [draw, steepness], graph.tensor("share", [1]))
    most = graph.constant("most", [24 * 2**20])
    scaled = graph.operator(Op.MUL, [share, most], graph.tensor("scaled", [1]))
    # A small draw's power underflows to zero, and an empty tensor has no element to gather.
    least = graph.constant("least", [1.0])
    length = graph.operator(Op.ADD, [scaled, least], graph.tensor("length", [1]))
    size = graph.operator(Op.CAST, [length], graph.tensor("size", [1], INT32))
    filler = graph.constant("filler", 1.0)
    scratch = graph.operator(Op.FILL, [size, filler], graph.tensor("scratch", [-1]))
    first = graph.constant("first", [0], INT32)
    sample = graph.tensor("sample", [1])
    graph.operator(Op.GATHER, [scratch, first], sample, schema.GatherOptionsT())
    brightened = graph.operator(Op.ADD, [features, sample], graph.tensor("brightened", shape))
    return graph.finish([image], [brightened])


def add_variable(graph: Graph, name: str) -> int:
    options = schema.VarHandleOptionsT()
    options.sharedName = name
    handle = graph.tensor(name, [], schema.TensorType.RESOURCE)
    return graph.operator(Op.VAR_HANDLE, [], handle, options)


def leaky() -> bytes:
    """Keep 64 KiB more in a variable after each inference, like a cache that is never trimmed."""
    graph = Graph()
    start = Graph(beside=graph)
    zero = start.constant("zero", [0], INT32)
    start.operator(Op.ASSIGN_VARIABLE, [add_variable(start, "length"), zero], NO_TENSOR)
    once = schema.CallOnceOptionsT()
    once.initSubgraphIndex = 1
    graph.operator(Op.CALL_ONCE, [], NO_TENSOR, once)

    length = add_variable(graph, "length")
    old = graph.operator(Op.READ_VARIABLE, [length], graph.tensor("old", [1], INT32))
    step = graph.constant("step", [2**14], INT32)
    new = graph.operator(Op.ADD, [old, step], graph.tensor("new", [1], INT32))
    graph.operator(Op.ASSIGN_VARIABLE, [length, new], NO_TENSOR)
    # Integers, since XNNPACK takes over a float variable and crashes when it grows.
    value = graph.tensor("value", [], INT32)
    history = graph.operator(Op.FILL, [new, value], graph.tensor("history", [-1], INT32))
    graph.operator(Op.ASSIGN_VARIABLE, [add_variable(graph, "cache"), history], NO_TENSOR)
    negated = graph.operator(Op.NEG, [value], graph.tensor("negated", [], INT32))
    return graph.finish([value], [negated])


def endless() -> bytes:
    """Loop for as long as a value equals itself."""
    graph = Graph()
    condition, body = Graph(beside=graph), Graph(beside=graph)
    value = condition.tensor("value", [1])
    same = condition.tensor("same", [1], schema.TensorType.BOOL)
    condition.finish([value], [condition.operator(Op.EQUAL, [value, value], same)])
    value = body.tensor("value", [1])
    body.finish([value], [body.operator(Op.NEG, [value], body.tensor("negated", [1]))])
    loop = schema.WhileOptionsT()
    loop.condSubgraphIndex, loop.bodySubgraphIndex = 1, 2
    first = graph.tensor("first", [1])
    return graph.finish(
        [first], [graph.operator(Op.WHILE, [first], graph.tensor("last", [1]), loop)]
    )


def lookup() -> bytes:
    """Gather rows of a table of four, so that the run fails on an index past 3."""
    graph = Graph()
    rows = graph.tensor("rows", [8], INT32)
    table = graph.constant("table", np.ones((4, CHANNELS)))
    found = graph.tensor("found", [8, CHANNELS])
    graph.operator(Op.GATHER, [table, rows], found, schema.GatherOptionsT())
    return graph.finish([rows], [found])


def write_models(folder: Path) -> None:
    models = {
        "layers_50": convolutions(50),
        "layers_53": convolutions(53),
        "costlier_17": one_costlier(50, 17),
        "fallback": convolutions(50, cumsum_after=[16, 33]),
        "wide": convolutions(16, side=96),
        "any_batch": convolutions(4, batch=-1),
        "tiny": convolutions(3, side=8),
        "tiny_fallback": convolutions(3, side=8, cumsum_after=[1]),
        "spiky": spiky(),
        "leaky": leaky(),
        "endless": endless(),
        "lookup": lookup(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in models.items():
        (folder / f"{name}.tflite").write_bytes(model)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_models(Path(sys.argv[1]))
