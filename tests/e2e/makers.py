"""Counts a model's operators with its makers' own readers, which ci/parts/ installs."""

import importlib
import struct
import sys
from collections import Counter

import pytest
from harness import ROOT

READERS = ROOT / "build/model-readers"
FIXTURES = ROOT / "tests/fixtures"


def reader(module):
    if str(READERS) not in sys.path:
        sys.path.append(str(READERS))
    try:
        return importlib.import_module(module)
    except ImportError as error:
        pytest.skip(f"{module} is not installed; run ci/setup --tests: {error}")


def names_of(enumeration):
    return {code: name for name, code in vars(enumeration).items() if name[0] != "_"}


def items(table, field):
    return [getattr(table, field)(i) for i in range(getattr(table, f"{field}Length")())]


def tflite(content):
    schema = reader("ai_edge_litert.schema_py_generated")
    model, builtins = schema.Model.GetRootAs(content), names_of(schema.BuiltinOperator)
    names = [
        (code.CustomCode() or b"").decode()
        or builtins[max(code.BuiltinCode(), code.DeprecatedBuiltinCode())]
        for code in items(model, "OperatorCodes")
    ]
    subgraphs = items(model, "Subgraphs")
    return Counter(names[op.OpcodeIndex()] for each in subgraphs for op in items(each, "Operators"))


def onnx(content):
    def count(graph):
        branches = [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
        return sum(map(count, branches), Counter(node.op_type for node in graph.node))

    return count(reader("onnx").load_model_from_string(content).graph)


def tosa(content):
    schema = reader("tosa_adapter_model_explorer.tosa_1_0")
    graph, names = schema.TosaGraph.GetRootAs(content), names_of(schema.Op)
    assert graph.Version()._Major() == 1
    blocks = [block for region in items(graph, "Regions") for block in items(region, "Blocks")]
    return Counter(names[op.Op()] for block in blocks for op in items(block, "Operators"))


def pte_program(content):
    """The program, and its bytes, which a bundle holds as a vector."""
    if content[4:8] == b"BP08":
        start = content.index(b"ET12") - 4
        content = content[start : start + struct.unpack_from("<I", content, start - 4)[0]]
    schema = reader("pte_adapter_model_explorer.executorch_flatbuffer.program_generated")
    return schema.ProgramT.InitFromPackedBuf(content), content


def pte_calls(program):
    """Each kernel or delegate that an instruction calls."""
    for plan in program.executionPlan:
        for chain in plan.chains:
            for call in (instruction.instrArgs for instruction in chain.instructions or []):
                if hasattr(call, "opIndex"):
                    yield plan.operators[call.opIndex]
                elif hasattr(call, "delegateIndex"):
                    yield plan.delegates[call.delegateIndex]


def pte(content):
    calls = pte_calls(pte_program(content)[0])
    return Counter((call.id if hasattr(call, "id") else call.name).decode() for call in calls)


def pte_planned_bytes(content):
    plans = pte_program(content)[0].executionPlan
    return sum(int(size) for plan in plans for size in plan.nonConstBufferSizes[1:])


def pte_payloads(content, backend):
    program, content = pte_program(content)
    for call in pte_calls(program):
        if getattr(call, "id", None) != backend.encode():
            continue
        if call.processed.location == 0:
            yield bytes(program.backendDelegateData[call.processed.index].data)
        else:
            segment = program.segments[call.processed.index]
            start = struct.unpack_from("<Q", content, 24)[0] + segment.offset
            yield content[start : start + segment.size]


def xnnpack(payload):
    schema = reader("pte_adapter_model_explorer.executorch_flatbuffer.xnnpack_generated")
    if payload[4:8] == b"XH00":
        start, size = struct.unpack_from("<II", payload, 10)
        payload = payload[start : start + size]
    names, graph = names_of(schema.XNodeUnion), schema.XNNGraph.GetRootAs(payload)
    return Counter(names[node.XnodeUnionType()][len("XNN") :] for node in items(graph, "Xnodes"))
