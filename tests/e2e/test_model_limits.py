"""The documented limits, and those on JSON files: just past each, a refusal names it."""

import io
import struct
import zipfile

import pytest
from harness import MIB, run_perfgate
from makers import FIXTURES
from test_model_readers import inspect


def field(number, content):
    length, size = bytearray(), len(content)
    while size >= 0x80:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + content


def onnx(graph):
    return b"\x08\x02" + field(7, graph)


def nested_onnx(depth):
    graph = b""
    for _ in range(depth):
        graph = field(1, field(5, field(6, graph)))
    return onnx(graph)


def etrecord(member, content, stated_size=None):
    content_of_zip = io.BytesIO()
    with zipfile.ZipFile(content_of_zip, "w", zipfile.ZIP_DEFLATED) as record:
        record.writestr("ETRECORD_V0", "")
        record.writestr(member, content)
        record.getinfo(member).file_size = stated_size or len(content)
    return content_of_zip.getvalue()


def nested_etrecord(depth):
    graph = '{"nodes": []}'
    for _ in range(depth):
        graph = '{"nodes": [{"inputs": [{"arg": {"as_graph": {"graph": ' + graph + "}}}]}]}"
    return etrecord(PROGRAM, '{"graph_module": {"graph": ' + graph + "}}")


def vela_table(rows):
    header, row = (FIXTURES / "vela/ethos_0_per-layer.csv").read_bytes().splitlines(True)[:2]
    return header + row * rows


def etdump(stated_size):
    return struct.pack("<I", stated_size) + (FIXTURES / "etdump/scale.etdump").read_bytes()[4:]


PROGRAM = "edge_dialect_exported_program"
PAST_A_LIMIT = {
    "limit of 100000 operators": lambda: onnx(field(1, field(4, b"Relu")) * 100_001),
    "limit of 2000000 operands": lambda: onnx(field(1, field(1, b"x") * 2_000_001)),
    "limit of 400000 tensors": lambda: onnx(field(13, field(1, b"x")) * 400_001),
    "nest deeper than the limit of 16": lambda: nested_onnx(17),
    "graphs nest deeper than the limit of 16": lambda: nested_etrecord(17),
    "JSON is over the limit of 512 MiB": lambda: etrecord(PROGRAM, "{}", 512 * MIB + 1),
    "JSON is over the limit of 32 MiB": lambda: etrecord("delegate_map", "{}", 32 * MIB + 1),
    "ETRecord is cut off or damaged": lambda: etrecord(PROGRAM, " " * MIB, stated_size=2),
    "ETDump is over the limit of 512 MiB": lambda: etdump(512 * MIB + 1),
    "over 65536 rows": lambda: vela_table(65_537),
}


@pytest.mark.parametrize("words", PAST_A_LIMIT)
def test_a_model_or_profile_past_a_limit_is_refused(perfgate, tmp_path, words):
    (tmp_path / "large").write_bytes(PAST_A_LIMIT[words]())
    done = perfgate("inspect", tmp_path / "large")
    assert done.returncode == 2 and words in done.stderr


def test_of_long_lists_and_names_only_the_start_is_kept(tmp_path):
    shape = field(2, field(1, b"\x08\x01" + field(2, field(1, b"\x08\x03") * 17)))
    inputs = field(11, field(1, b"n" * 201) + shape) + field(11, field(1, b"x")) * 10_000
    names = [b"%d" % number for number in range(1025)]
    writers = b"".join(field(1, field(2, name)) for name in names)
    reader = field(1, b"".join(field(1, name) * 2 for name in names))
    (tmp_path / "wide.onnx").write_bytes(onnx(inputs + writers + reader))
    model = inspect(tmp_path / "wide.onnx", "--nodes")
    assert len(model["inputs"]) == 10_000
    assert (model["inputs"][0]["name"], model["inputs"][0]["shape"]) == ("n" * 200, [3] * 16)
    assert model["subgraphs"][0][-1]["from"] == list(range(1024))


@pytest.mark.parametrize("command", ["accept", "compare"])
def test_a_json_file_may_be_only_so_large_and_so_deep(perfgate, tmp_path, command):
    (tmp_path / "deep.json").write_text("[" * 2049)
    with (tmp_path / "large.json").open("w") as large:
        large.truncate(256 * MIB + 1)
    for name, words in (("deep", "deeper than the limit of 2048"), ("large", "the limit of 2")):
        done = perfgate(command, f"{name}.json", cwd=tmp_path)
        assert done.returncode == 2 and f"{name}.json" in done.stderr and words in done.stderr


@pytest.mark.plain_build
def test_a_model_larger_than_the_memory_allowed_says_so(tmp_path):
    with (tmp_path / "big.tflite").open("wb") as model:
        model.truncate(2048 * MIB)
    done = run_perfgate("inspect", model.name, wrapper=["prlimit", f"--as={500 * MIB}"])
    assert done.returncode == 2 and "allow perfgate more memory" in done.stderr
