"""Small ONNX models, written field by field."""

import itertools
import math
import struct

FLOAT, INT64, WIDTH = 1, 7, 8
LAYER_WIDTH = 256
TENSOR_ATTRIBUTE, GRAPH_ATTRIBUTE, INTEGERS_ATTRIBUTE = 4, 5, 7


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, *parts):
    if isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    content = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(content)) + content


def value(name, shape):
    named = [size or f"d{i}" for i, size in enumerate(shape)]
    sizes = [field(1, field(2 if isinstance(size, str) else 1, size)) for size in named]
    return field(1, name) + field(2, field(1, field(1, FLOAT), field(2, *sizes)))


def node(kind, inputs, output, *attributes):
    parts = [field(1, name) for name in inputs] + [field(2, output), field(4, kind)]
    return field(1, *parts, *(field(5, attribute) for attribute in attributes))


def constant(name, tensor):
    return node(
        "Constant", [], name, field(1, "value") + field(5, tensor) + field(20, TENSOR_ATTRIBUTE)
    )


def holder(place, tensor):
    """The fields of a graph that give it the tensor w."""
    if place == "initializer":
        return field(5, tensor, field(8, "w"))
    if place == "constant":
        return constant("w", tensor)
    branch = field(2, "branch") + field(5, tensor, field(8, "v")) + node("Identity", ["v"], "u")
    branch += field(12, value("u", (WIDTH, WIDTH)))
    branches = [
        field(1, name) + field(6, branch) + field(20, GRAPH_ATTRIBUTE)
        for name in ("then_branch", "else_branch")
    ]
    return constant("yes", field(2, 9) + field(9, b"\1")) + node("If", ["yes"], "w", *branches)


def matmul(path, location="weights.bin", place="initializer", shape=(1, WIDTH), padding=0):
    """Write the model, with its weights in another file, and give the path of those."""
    size = 4 * WIDTH * WIDTH
    entries = {"location": location, "offset": "0", "length": str(size)}
    tensor = field(1, WIDTH) * 2 + field(2, FLOAT) + field(14, 1)
    tensor += b"".join(field(13, field(1, key), field(2, text)) for key, text in entries.items())
    graph = holder(place, tensor) + node("MatMul", ["x", "w"], "y") + field(2, "net")
    graph += field(11, value("x", shape)) + field(12, value("y", shape))
    weights = path.parent / location
    weights.parent.mkdir(parents=True, exist_ok=True)
    weights.write_bytes(bytes(size + padding))
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))
    return weights


def chain(start, count, prefix, end):
    """The nodes of that many layers, each a MatMul by w and a Tanh."""
    names = [start, *(f"{prefix}{i}" for i in range(1, count)), end]
    return b"".join(
        node("MatMul", [source, "w"], f"{target}_sum") + node("Tanh", [f"{target}_sum"], target)
        for source, target in itertools.pairwise(names)
    )


def real_tensor(shape, values):
    return b"".join(field(1, size) for size in shape) + field(2, FLOAT) + field(9, values)


def write_layers(path, count, rows, rare=(0, 0)):
    """Equal layers of 256 columns. `rare` is a chance, and the layers that it then adds."""
    shape, (chance, more) = (rows, LAYER_WIDTH), rare
    weights = (math.sin(i * i) / 10 for i in range(LAYER_WIDTH**2))
    tensor = real_tensor((LAYER_WIDTH,) * 2, struct.pack(f"{LAYER_WIDTH**2}f", *weights))
    graph = holder("initializer", tensor) + chain("x", count, "a", "base" if more else "y")
    if more:
        bodies = {
            "then": chain("base", more, "b", "then"),
            "else": node("Identity", ["base"], "else"),
        }
        branches = [
            field(1, f"{name}_branch")
            + field(6, body, field(2, name), field(12, value(name, shape)))
            + field(20, GRAPH_ATTRIBUTE)
            for name, body in bodies.items()
        ]
        one_value = field(1, "shape") + field(8, 1) + field(20, INTEGERS_ATTRIBUTE)
        graph += node("RandomUniform", [], "draw", one_value)
        graph += constant("chance", real_tensor((1,), struct.pack("f", chance)))
        graph += node("Less", ["draw", "chance"], "is_slow") + node(
            "If", ["is_slow"], "y", *branches
        )
    graph += field(2, "net") + field(11, value("x", shape)) + field(12, value("y", shape))
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))
    return path


def padded(path, count, last):
    """A model whose output is `count` values: zeros, and then `last`."""
    tail = field(1, 1) + field(2, FLOAT) + field(9, struct.pack("<f", last))
    pads = field(1, 2) + field(2, INT64) + field(9, struct.pack("<2q", count - 1, 0))
    graph = constant("tail", tail) + constant("pads", pads) + node("Pad", ["tail", "pads"], "y")
    graph += field(2, "net") + field(11, value("x", [1])) + field(12, value("y", [count]))
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))


def weights(name, *shape):
    """Their product with a row is its mean, which keeps values clear of slow denormal numbers."""
    count = math.prod(shape)
    sizes = b"".join(field(1, size) for size in shape)
    content = struct.pack("<f", 1 / shape[-2]) * count
    return field(5, sizes, field(2, FLOAT), field(8, name), field(9, content))


def layers(count, rows, added=None, doubled=None, width=256):
    """Equal layers of a MatMul and a Tanh, named as PyTorch names them, after one Constant.

    The layer `added` starts with one more product, and `doubled` multiplies twice as much.
    """

    def named(kind, inputs, name):
        parts = [field(1, each) for each in inputs] + [field(2, f"{name}_output_0")]
        return field(1, *parts, field(3, name), field(4, kind)), f"{name}_output_0"

    # The runtime folds the constant away, and so numbers every node otherwise than the file does.
    graph = constant("unused", field(2, FLOAT) + field(9, bytes(4))) + weights("w", width, width)
    last = "x"
    for layer in range(count):
        steps = [("MatMul", ["w"], "MatMul"), ("Tanh", [], "Tanh")]
        if layer == added:
            steps.insert(0, ("Gemm", ["w"], "Extra"))
        if layer == doubled:
            graph += weights("wide", width, 2 * width) + integers("from", 0) + integers("to", width)
            graph += integers("axis", 1)
            steps[:1] = [("MatMul", ["wide"], "MatMul"), ("Slice", ["from", "to", "axis"], "Slice")]
        for kind, others, name in steps:
            encoded, last = named(kind, [last, *others], f"/layers.{layer}/{name}")
            graph += encoded
    graph += field(2, "net") + field(11, value("x", (rows, width)))
    graph += field(12, value(last, (rows, width)))
    return field(1, 8) + field(7, graph) + field(8, field(2, 17))


def integers(name, number):
    content = struct.pack("<q", number)
    return field(5, field(1, 1), field(2, INT64), field(8, name), field(9, content))
