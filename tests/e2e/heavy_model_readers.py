"""The makers' readers that are too heavy for every test run, so pytest needs this file's name.

Usage: ci/parts/heavy-tools exporters; build/venv/bin/pytest tests/e2e/heavy_model_readers.py
"""

import json
import re
import subprocess
from collections import Counter

import makers
import pytest
from harness import ROOT
from test_model_readers import of_format, read  # noqa: F401 (a fixture)

# ExecuTorch's parse_etrecord would run the pickles, so only its schema is used.
COUNT_ETRECORDS = """
import json, sys, zipfile
from executorch.exir.serde import schema
from executorch.exir.serde.export_serialize import _dict_to_dataclass

def targets(graph):
    for node in graph.nodes:
        yield node.target
        for given in node.inputs:
            if given.arg.type == "as_graph":
                yield from targets(given.arg.value.graph)

found = {}
for path in sys.argv[1:]:
    text = zipfile.ZipFile(path).read("edge_dialect_exported_program/forward")
    module = _dict_to_dataclass(schema.GraphModule, json.loads(text)["graph_module"])
    found[path] = list(targets(module.graph))
print(json.dumps(found))
"""
# Its schema no longer takes the layout of 2023.
OLD_ETRECORD = "mul_old_layout.etrecord"


def tool(path):
    if not (ROOT / path).exists():
        pytest.skip(f"{path} is missing; run ci/parts/heavy-tools exporters")
    return ROOT / path


def test_etrecords_agree_with_executorchs_schema(read):  # noqa: F811
    records = {str(p): m for p, m in of_format(read, "etrecord") if p.name != OLD_ETRECORD}
    command = [tool("build/exporters/bin/python"), "-c", COUNT_ETRECORDS, *records]
    for path, targets in json.loads(subprocess.check_output(command)).items():
        names = ("::".join(target.split(".ops.")[1].split(".")[:2]) for target in targets)
        assert records[path]["operators"] == Counter(names), path


def disassembled(content, folder):
    (folder / "graph.vgf").write_bytes(content)
    dump = tool("build/model-readers/vgf_lib/binaries/bin/vgf_dump")
    subprocess.run(
        [dump, "-i", "graph.vgf", "--dump-spirv", "0", "-o", "graph.spv"], cwd=folder, check=True
    )
    text = subprocess.check_output(
        [tool("build/spirv/bin/spirv-dis"), folder / "graph.spv"], text=True
    )
    return Counter(re.findall(r"OpExtInst %\S+ %\S+ ([A-Z][A-Z0-9_]+)\b", text))


def test_vgf_graphs_agree_with_khronos_disassembler(read, tmp_path):  # noqa: F811
    pairs = [
        (path.read_bytes(), model)
        for path, model in of_format(read, "vgf")
        if model["operator_count"] and not model["version"].startswith("0.3.")
    ]
    for path, model in of_format(read, "pte"):
        regions = [region for region in model["delegates"] if region["backend"] == "VgfBackend"]
        pairs += zip(makers.pte_payloads(path.read_bytes(), "VgfBackend"), regions, strict=True)
    assert pairs
    for content, found in pairs:
        assert found["operators"] == disassembled(content, tmp_path)
