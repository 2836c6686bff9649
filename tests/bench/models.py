"""Time `perfgate inspect` on models of 2 GB, nearly all of it weights that lie among the graph.

Usage: ci/bench models [FOLDER]. The folder, build/ by default, needs room for 2 GB.
A child's peak memory starts from its parent's, so another process writes the models, and only that
one imports the large modules.
"""

import json
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
LAYERS, WIDTH, ROUNDS = 500, 1000, 9
WEIGHT = bytes(range(250)) * (WIDTH * WIDTH * 4 // 250) if "--write" in sys.argv else b""


def write_flatbuffer(file, model, identifier):
    import flatbuffers

    builder = flatbuffers.Builder(LAYERS * (len(WEIGHT) + 4096) if identifier == b"TFL3" else 0)
    builder.Finish(model.Pack(builder), identifier)
    file.write(memoryview(builder.Bytes)[builder.Head() :])


def write_tflite(file):
    import numpy
    from ai_edge_litert import schema_py_generated as tflite

    weight = numpy.frombuffer(WEIGHT, numpy.uint8)
    graph = tflite.SubGraphT(tensors=[tflite.TensorT([1, WIDTH])], operators=[])
    for layer in range(LAYERS):
        graph.tensors += [
            tflite.TensorT([WIDTH, WIDTH], buffer=layer + 1),
            tflite.TensorT([1, WIDTH]),
        ]
        graph.operators.append(tflite.OperatorT(0, [2 * layer, 2 * layer + 1], [2 * layer + 2]))
    graph.inputs, graph.outputs = [0], [2 * LAYERS]
    buffers = [tflite.BufferT(), *(tflite.BufferT(weight) for _ in range(LAYERS))]
    code = tflite.OperatorCodeT(tflite.BuiltinOperator.FULLY_CONNECTED)
    write_flatbuffer(file, tflite.ModelT(3, [code], [graph], buffers=buffers), b"TFL3")


def write_onnx(file):
    import onnx
    from onnx import helper

    def value(number):
        return helper.make_tensor_value_info(f"x{number}", onnx.TensorProto.FLOAT, [1, WIDTH])

    nodes = [helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"x{i + 1}"]) for i in range(LAYERS)]
    model = helper.make_model(helper.make_graph(nodes, "wide", [value(0)], [value(LAYERS)]))
    for i in range(LAYERS):
        model.graph.initializer.add(name=f"w{i}", data_type=1, dims=[WIDTH, WIDTH], raw_data=WEIGHT)
    file.write(model.SerializeToString())


def write_pte(file):
    """Each layer is a region, with a real XNNPACK graph at the head of its weights."""
    from pte_adapter_model_explorer.executorch_flatbuffer import program_generated as pte

    small = (BUILD.parent / "tests/fixtures/pte/xnnpack.pte").read_bytes()
    program = pte.ProgramT.InitFromPackedBuf(small)
    (plan,) = program.executionPlan
    segment = program.segments[plan.delegates[0].processed.index]
    start = struct.unpack_from("<Q", small, 24)[0] + segment.offset
    payload = small[start : start + segment.size] + WEIGHT
    (call,) = plan.chains[0].instructions
    plan.delegates, plan.chains[0].instructions, program.segments = [], [], []
    program.namedData = []
    for i in range(LAYERS):
        place = pte.BackendDelegateDataReferenceT(location=1, index=i)
        plan.delegates.append(pte.BackendDelegateT("XnnpackBackend", place))
        arguments = pte.DelegateCallT(i, call.instrArgs.args)
        plan.chains[0].instructions.append(pte.InstructionT(call.instrArgsType, arguments))
        program.segments.append(pte.DataSegmentT(i * len(payload), len(payload)))
    with tempfile.TemporaryFile() as plain:
        write_flatbuffer(plain, program, b"ET12")
        plain.seek(0)
        body = plain.read()
    size, root = len(body) + 32, struct.unpack_from("<I", body)[0] + 32
    file.write(
        struct.pack("<I4s4sIQQQ", root, b"ET12", b"eh00", 32, size, size, LAYERS * len(payload))
    )
    file.write(body[8:])
    for _ in range(LAYERS):
        file.write(payload)


WRITERS = {"tflite": write_tflite, "pte": write_pte, "onnx": write_onnx}


def timed(path):
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen([BUILD / "perfgate", "inspect", "--json", path], stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        assert status == 0 and json.load(output)["operator_count"] == LAYERS
        return seconds, usage.ru_maxrss / 1024


def measure(name, folder):
    with tempfile.NamedTemporaryFile(dir=folder) as model:
        subprocess.run([sys.executable, __file__, "--write", name], stdout=model, check=True)
        os.fsync(model.fileno())
        cached = [timed(model.name) for _ in range(ROUNDS)]
        os.posix_fadvise(model.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        cold = timed(model.name)
        print(
            f"{name:7} {os.path.getsize(model.name) / 1e9:.2f} GB"
            f"  {statistics.median(run[0] for run in cached):.3f} s"
            f"  {max(run[1] for run in cached):3.0f} MiB"
            f"  uncached {cold[0]:.3f} s  {cold[1]:3.0f} MiB",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        sys.path.append(str(BUILD / "model-readers"))
        WRITERS[sys.argv[2]](sys.stdout.buffer)
    else:
        for format_name in WRITERS:
            measure(format_name, sys.argv[1] if len(sys.argv) > 1 else BUILD)
