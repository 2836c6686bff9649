"""Write the fixtures of the model and profile readers with the real exporters and runtimes.

Usage: ci/parts/heavy-tools exporters; build/exporters/bin/python ci/export_fixtures.py [GROUP...]
"""

# The exporters take gigabytes, so they are absent where the types are checked.
# mypy: disable-error-code="import-not-found, import-untyped, misc"
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests/fixtures"
RUNS = 6
FUZZ_SEEDS = ("scale", "branch")
IMAGE = (1, 3, 32, 32)
VELA_FLAGS = ["--system-config=Ethos_U55_High_End_Embedded", "--memory-mode=Shared_Sram"]


class RunningSum(nn.Module):
    def forward(self, x: Any) -> Any:
        return torch.cumsum(x, dim=3)


class Largest(nn.Module):
    def forward(self, x: Any) -> Any:
        return torch.topk(x, 8, dim=3)[0]


class Net(nn.Module):
    """Three convolutions, with room between them for what a delegate does not take."""

    def __init__(self, norm: Any = None, scan: Any = None) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, padding=1)
        self.norm = norm or nn.Identity()
        self.body = nn.Conv2d(8, 8, 3, padding=1)
        self.scan = scan or nn.Identity()
        self.head = nn.Conv2d(8, 4, 1)

    def forward(self, x: Any) -> Any:
        x = self.norm(torch.relu(self.stem(x)))
        x = self.scan(self.body(x))
        return self.head(x)


class Scale(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full((4, 4), 2.0))

    def forward(self, x: Any) -> Any:
        return torch.clamp(x * self.weight, float("-inf"), 6.0)


class Attention(nn.Module):
    """Its pieces share one debug handle, and XNNPACK takes only some of them."""

    def forward(self, x: Any) -> Any:
        return nn.functional.scaled_dot_product_attention(x, x, x)


class Branch(nn.Module):
    def forward(self, x: Any) -> Any:
        return torch.cond(x.sum() > 0, lambda y: y.sin(), lambda y: y.cos(), (x,))


class Hoarder(nn.Module):
    """Its kernel takes 16 bytes of scratch for each value, and gives them back."""

    def forward(self, x: Any) -> Any:
        return torch.topk(x, 2)[0]


class Repeat(nn.Module):
    def forward(self, x: Any, times: int) -> Any:
        return x.sin() * times


def place(folder: str, name: str) -> Path:
    (FIXTURES / folder).mkdir(exist_ok=True)
    return FIXTURES / folder / name


def export(net: Any, shape: tuple[int, ...] = IMAGE) -> Any:
    return torch.export.export(net.eval(), (torch.randn(shape),))


def save_record(program: Any, name: str) -> None:
    """Stack traces hold absolute paths, which become relative ones."""
    prefixes = [str(Path(torch.__file__).parents[1]), sys.prefix, str(ROOT)]
    with tempfile.NamedTemporaryFile() as raw:
        program.get_etrecord().save(raw.name)
        with (
            zipfile.ZipFile(raw.name) as source,
            zipfile.ZipFile(place("etrecord", f"{name}.etrecord"), "w") as target,
        ):
            for member in source.namelist():
                content = source.read(member)
                for prefix in prefixes:
                    if content.startswith(b"{"):
                        replacement = b"" if prefix == str(ROOT) else b"site-packages/"
                        content = content.replace(f"{prefix}/".encode(), replacement)
                    assert prefix.encode() not in content, member
                target.writestr(zipfile.ZipInfo(member), content)
                if name in FUZZ_SEEDS and member == "edge_dialect_exported_program/forward":
                    place("torch_graph", f"{name}.json").write_bytes(content)


def save_dump(name: str, shape: tuple[int, ...]) -> None:
    from executorch.runtime import Runtime

    program = Runtime.get().load_program(place("pte", f"{name}.pte"), enable_etdump=True)
    method = program.load_method("forward")
    for _ in range(RUNS):
        method.execute([torch.ones(shape)])
    with tempfile.NamedTemporaryFile() as unused:
        program.write_etdump_result_to_file(str(place("etdump", f"{name}.etdump")), unused.name)


def export_profiled(name: str, net: Any, shape: tuple[int, ...], *partitioners: Any) -> None:
    from executorch.exir import to_edge_transform_and_lower

    program = to_edge_transform_and_lower(
        export(net, shape), partitioner=list(partitioners), generate_etrecord=True
    ).to_executorch()
    place("pte", f"{name}.pte").write_bytes(program.buffer)
    save_record(program, name)
    save_dump(name, shape)


def export_executorch() -> None:
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.devtools import BundledProgram
    from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
    from executorch.devtools.bundled_program.serialize import (
        serialize_from_bundled_program_to_flatbuffer,
    )
    from executorch.exir import ExecutorchBackendConfig, to_edge

    export_profiled("xnnpack", Net(), IMAGE, XnnpackPartitioner())
    export_profiled("fallback", Net(nn.GroupNorm(2, 8), RunningSum()), IMAGE, XnnpackPartitioner())
    export_profiled("attention", Attention(), (1, 2, 4, 8), XnnpackPartitioner())
    export_profiled("portable", Net(), IMAGE)
    export_profiled("scale", Scale(), (4, 4))
    export_profiled("branch", Branch(), (4, 4))

    methods = {"scale": export(Scale(), (4, 4)), "scan": export(RunningSum(), (1, 1, 4, 4))}
    place("pte", "methods.pte").write_bytes(to_edge(methods).to_executorch().buffer)

    config = ExecutorchBackendConfig(external_constants=True)
    external = to_edge(export(Scale(), (4, 4))).to_executorch(config)
    place("pte", "external.pte").write_bytes(external.buffer)
    with tempfile.TemporaryDirectory() as folder:
        external.write_tensor_data_to_file(folder)
        shutil.copy(next(Path(folder).glob("*.ptd")), place("pte", "external.ptd"))

    ones = torch.ones(4, 4)
    suite = MethodTestSuite("forward", [MethodTestCase([ones], [Scale()(ones).detach()])])
    bundle = BundledProgram(to_edge(export(Scale(), (4, 4))).to_executorch(), [suite])
    place("pte", "bundled.bpte").write_bytes(serialize_from_bundled_program_to_flatbuffer(bundle))


def lower_for_arm(name: str, net: Any, partitioner: Any, quantizer: Any = None) -> None:
    from executorch.backends.arm.quantizer import get_symmetric_quantization_config
    from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    program = export(net)
    if quantizer:
        quantizer.set_global(get_symmetric_quantization_config())
        prepared = prepare_pt2e(program.module(check_guards=False), quantizer)
        prepared(torch.randn(IMAGE))
        program = torch.export.export(convert_pt2e(prepared), (torch.randn(IMAGE),))
    edge = to_edge_transform_and_lower(
        program,
        partitioner=[partitioner],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )
    place("pte", f"{name}.pte").write_bytes(edge.to_executorch().buffer)


def run_vela(model: Path, name: str, *flags: str) -> Path:
    """Keeps its two reports, and gives the folder of the rest."""
    folder = Path(name + ".vela")
    command = ["vela", str(model), "--accelerator-config=ethos-u55-128", "--config=Arm/vela.ini"]
    command += [*VELA_FLAGS, "--verbose-performance", f"--output-dir={folder}", *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    for kind in ("summary", "per-layer"):
        shutil.copy(next(folder.glob(f"*{kind}*.csv")), place("vela", f"{name}_{kind}.csv"))
    return folder


def export_ethos() -> None:
    from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
    from executorch.backends.arm.quantizer import EthosUQuantizer

    for name, net in (("ethos", Net()), ("ethos_split", Net(scan=Largest())), ("float", Net())):
        spec = EthosUCompileSpec(
            "ethos-u55-128", system_config="Ethos_U55_High_End_Embedded", memory_mode="Shared_Sram"
        ).dump_intermediate_artifacts_to(name)
        quantizer = None if name == "float" else EthosUQuantizer(spec)
        lower_for_arm(name if quantizer else "ethos_float", net, EthosUPartitioner(spec), quantizer)
        # The export keeps only the last region's reports, so Vela runs again on each.
        for number, graph in enumerate(sorted(Path(name).glob("*tag*.tosa")) if quantizer else []):
            shutil.copy(graph, place("tosa", f"{name}_{number}.tosa"))
            run_vela(graph, f"{name}_{number}", "--output-format=raw")


def export_vgf() -> None:
    from executorch.backends.arm.quantizer import VgfQuantizer
    from executorch.backends.arm.vgf import VgfCompileSpec, VgfPartitioner

    spec = VgfCompileSpec("TOSA-1.0+INT").dump_intermediate_artifacts_to("vgf")
    lower_for_arm("vgf", Net(), VgfPartitioner(spec), VgfQuantizer(spec))
    shutil.copy(next(Path("vgf").glob("*.vgf")), place("vgf", "net.vgf"))


def save_onnx(name: str, nodes: list[Any], weights: dict[str, tuple[int, ...]]) -> None:
    import onnx
    from onnx import helper, numpy_helper

    random = np.random.default_rng(0)
    graph = helper.make_graph(
        nodes,
        name,
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, IMAGE)],
        [helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, [None] * 4)],
        [
            numpy_helper.from_array(random.normal(0, 0.1, shape).astype(np.float32), key)
            for key, shape in weights.items()
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(onnx.shape_inference.infer_shapes(model), place("onnx", f"{name}.onnx"))


PROFILE_ONNX = f"""
import shutil, sys, numpy, onnxruntime
model, profile, threads, provider = sys.argv[1:]
options = onnxruntime.SessionOptions()
options.enable_profiling = True
options.intra_op_num_threads = int(threads)
settings = {{"device_type": "CPU"}} if provider == "OpenVINO" else {{}}
providers = [(provider + "ExecutionProvider", settings)]
session = onnxruntime.InferenceSession(model, options, providers)
for _ in range({RUNS}):
    session.run(None, {{"image": numpy.ones({IMAGE}, "float32")}})
shutil.move(session.end_profiling(), profile)
"""


def profile_onnx(name: str, threads: int, provider: str) -> None:
    """The two builds of the runtime have one name, so each runs in a process of its own."""
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    if provider == "OpenVINO":
        environment["PYTHONPATH"] = f"{sys.prefix}/openvino"
    profile = place("onnxruntime", f"{name}_{provider.lower()}.json")
    arguments = map(str, (place("onnx", f"{name}.onnx"), profile, threads, provider))
    subprocess.run([sys.executable, "-c", PROFILE_ONNX, *arguments], env=environment, check=True)


def export_onnx() -> None:
    import onnx
    from onnx.helper import make_graph, make_node, make_tensor, make_tensor_value_info

    weights: dict[str, tuple[int, ...]] = {"w1": (8, 3, 3, 3), "w2": (8, 8, 1, 1)}
    stem = [
        make_node("Conv", ["image", "w1"], ["stem_out"], "stem", pads=[1] * 4),
        make_node("Relu", ["stem_out"], ["features"], "relu"),
    ]
    head = make_node("Conv", ["pooled", "w2"], ["scores"], "head")
    # OpenVINO takes MaxPool, but leaves LpPool to the CPU provider.
    for name, kind in (("maxpool", "MaxPool"), ("lppool", "LpPool")):
        pool = make_node(kind, ["features"], ["pooled"], "pool", kernel_shape=[2, 2])
        save_onnx(name, [*stem, pool, head], weights)
        profile_onnx(name, 1, "OpenVINO")
    profile_onnx("maxpool", 2, "CPU")

    def branch(kind: str) -> Any:
        result = make_tensor_value_info(f"{kind}_out", onnx.TensorProto.FLOAT, None)
        return make_graph([make_node(kind, ["features"], [result.name], kind)], kind, [], [result])

    zero = make_tensor("zero", onnx.TensorProto.FLOAT, [], [0])
    choice = [
        make_node("ReduceSum", ["features"], ["total"], "sum", keepdims=0),
        make_node("Constant", [], ["zero"], value=zero),
        make_node("Greater", ["total", "zero"], ["positive"], "test"),
        make_node(
            "If",
            ["positive"],
            ["scores"],
            "choose",
            then_branch=branch("Sin"),
            else_branch=branch("Cos"),
        ),
    ]
    save_onnx("branch", stem + choice, {"w1": weights["w1"]})
    profile_onnx("branch", 1, "CPU")


def export_for_runs() -> None:
    """Models that test the runtimes, and not the readers."""
    import onnx
    from executorch.exir import ExecutorchBackendConfig, to_edge
    from executorch.exir.passes import MemoryPlanningPass
    from onnx import helper

    hoarder = to_edge(export(Hoarder(), (1, 3_000_000))).to_executorch()
    place("runs", "hoarder.pte").write_bytes(hoarder.buffer)
    rows = torch.export.Dim("rows", max=1000)
    dynamic = torch.export.export(
        Repeat(), (torch.ones(2, 64), 3), dynamic_shapes=({0: rows}, None)
    )
    unplanned = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    config = ExecutorchBackendConfig(memory_planning_pass=unplanned)
    place("runs", "unplanned.pte").write_bytes(to_edge(dynamic).to_executorch(config).buffer)

    # NonZero gathers its indexes outside the arena.
    graph = helper.make_graph(
        [helper.make_node("NonZero", ["values"], ["indexes"], "find")],
        "hoarder",
        [helper.make_tensor_value_info("values", onnx.TensorProto.FLOAT, ["count"])],
        [helper.make_tensor_value_info("indexes", onnx.TensorProto.INT64, [1, None])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, place("runs", "hoarder.onnx"))
    place("runs", "external.data").unlink(missing_ok=True)
    onnx.save(
        onnx.load(place("onnx", "maxpool.onnx")),
        place("runs", "external.onnx"),
        save_as_external_data=True,
        location="external.data",
        size_threshold=0,
    )


GROUPS = {
    "executorch": export_executorch,
    "ethos": export_ethos,
    "vgf": export_vgf,
    "onnx": export_onnx,
    "runs": export_for_runs,
}

if __name__ == "__main__":
    os.environ["PATH"] = f"{sys.prefix}/bin:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for group in sys.argv[1:] or GROUPS:
            torch.manual_seed(0)
            GROUPS[group]()
