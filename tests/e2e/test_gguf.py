"""GGUF as a model's format, against the gguf package's own writer and reader."""

import json
import os
import shlex
import subprocess

import numpy as np
import pytest
from gguf_files import finish_model, gguf, kv_bytes_per_token, write_llama, write_mamba
from harness import BINARY, MIB, ROOT, run_config, run_perfgate
from runtime_parts import QUICK

pytest_plugins = ["gguf_files", "clones"]


def inspect(*paths):
    done = run_perfgate("inspect", *paths, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def words(output):
    return " ".join(str(output).split())


def finish(writer):
    finish_model(writer, {}, None, 0)


def assert_same_tensors(model, *paths):
    expected = {
        tensor.name: (tensor.tensor_type.name, tensor.shape.tolist(), tensor.n_bytes)
        for path in paths
        for tensor in gguf.GGUFReader(path).tensors
    }
    tensors = model["tensors"].items()
    assert {name: (it["type"], it["shape"], it["size_bytes"]) for name, it in tensors} == expected
    assert model["parameters"] == sum(np.prod(shape) for _, shape, _ in expected.values())
    assert model["size_bytes"] == sum(path.stat().st_size for path in paths)


def write_parts(folder, rows=8):
    folder.mkdir(exist_ok=True)
    writer = gguf.GGUFWriter(folder / "net.gguf", "llama", split_max_tensors=2)
    shapes = {f"blk.{layer}.ffn_up.weight": (8, 32) for layer in range(4)}
    finish_model(writer, shapes | {"output.weight": (rows, 32)}, lambda name: "Q8_0", 0)
    return sorted(folder.glob("net-*.gguf"))


def test_a_model_reads_as_the_makers_reader_has_it(tmp_path):
    path = write_llama(tmp_path / "net.gguf", kind="Q8_0", kinds={"ffn_down": "Q4_0"})
    model = inspect(path)
    assert_same_tensors(model, path)
    for key, field in gguf.GGUFReader(path).fields.items():
        value = field.contents()
        if not key.startswith("GGUF."):
            expected = {"items": len(value)} if key.endswith(".tokens") else value
            assert model["metadata"][key] == pytest.approx(expected)
    assert (model["layers"], model["context"], model["vocabulary"]) == (2, 4096, 320)
    assert model["kv_bytes_per_token"] == kv_bytes_per_token()
    shown = words(run_perfgate("inspect", path).stdout)
    assert "llama, 2 layers, a context of 4096, a vocabulary of 320" in shown
    assert "256 bytes for each token" in shown and "Q4_0 9.00 KiB 2 ffn_down" in shown


def test_every_type_has_the_makers_size(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "types.gguf", "none")
    for kind, (_, size) in gguf.GGML_QUANT_SIZES.items():
        # The package gives Q8_1 two floats where ggml has two halves. No model stores it.
        if kind.name != "Q8_1":
            writer.add_tensor(kind.name, np.zeros((3, size), np.uint8), raw_dtype=kind)
    finish(writer)
    assert_same_tensors(inspect(tmp_path / "types.gguf"), tmp_path / "types.gguf")


def test_every_recipe_has_the_makers_name(tmp_path):
    content = bytearray((ROOT / "tests/fixtures/gguf/attention.gguf").read_bytes())
    at = content.index(b"general.file_type") + len("general.file_type") + 4
    for recipe in set(gguf.LlamaFileType) - {gguf.LlamaFileType.GUESSED}:
        content[at] = recipe
        (tmp_path / "net.gguf").write_bytes(content)
        assert inspect(tmp_path / "net.gguf")["quantisation"] == recipe.name.split("_", 1)[1]


def test_a_recurrent_models_cache_is_not_guessed(tmp_path):
    shown = run_perfgate("inspect", write_mamba(tmp_path / "net.gguf")).stdout
    assert "KV cache not stated: the model has recurrent layers" in words(shown)


def test_a_big_endian_file_is_refused_by_name(tmp_path):
    finish(gguf.GGUFWriter(tmp_path / "net.gguf", "llama", endianess=gguf.GGUFEndian.BIG))
    done = run_perfgate("inspect", tmp_path / "net.gguf")
    assert done.returncode == 2 and "is big-endian" in done.stderr


def test_memory_grows_with_neither_vocabulary_nor_weights(measure, tmp_path):
    path, weight_bytes = tmp_path / "large.gguf", 2**32
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_token_list(["x" * 20_000] * 4000)
    writer.add_tensor_info("output.weight", (2**15, 2**15), np.dtype(np.float32), weight_bytes)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    os.truncate(path, path.stat().st_size + 32 + weight_bytes)
    assert inspect(path)["parameters"] == 2**30
    files = {"large": path, "small": ROOT / "tests/fixtures/gguf/attention.gguf"}
    # A run would hash a file that is a word of its command.
    scripts = {name: shlex.join([str(BINARY), "inspect", str(it)]) for name, it in files.items()}
    run = measure(
        *(
            {"name": name, "command": ["sh", "-c", f"exec {it}"], **QUICK}
            for name, it in scripts.items()
        )
    )
    path.unlink()
    large, small = (run.cases[name]["metrics"]["peak_memory_bytes"]["median"] for name in files)
    assert large < small + 30 * MIB


def test_two_files_show_what_differs(tmp_path):
    old = write_llama(tmp_path / "old.gguf", kind="Q8_0")
    new = write_llama(tmp_path / "new.gguf", layers=3, kind="Q8_0", kinds={"ffn_down": "Q4_0"})
    changes = inspect(old, new)["changes"]
    assert changes["retyped"] == ["ffn_down in 2 layers went from Q8_0 to Q4_0"]
    assert changes["metadata"] == {"llama.block_count": {"old": 2, "new": 3}}
    assert len(changes["tensors"]) == 2 + 9
    shown = words(run_perfgate("inspect", old, new).stdout)
    assert "layers 2 -> 3" in shown and "KV cache 256 B -> 384 B" in shown
    assert "added blk.2.attn_norm.weight" in shown and changes["retyped"][0] in shown
    assert inspect(old, old)["changes"] == {}


def test_a_static_benchmark_names_the_types_that_grew(measure, tmp_path):
    old = write_llama(tmp_path / "old.gguf", kind="Q4_0")
    new = write_llama(tmp_path / "new.gguf", kind="Q4_0", kinds={"ffn_down": "F16"})
    benchmark = {"runtime": "static", "model": new, "against": {"model": old}}
    run = measure(benchmark, gates={"model_size": {"max_regression": "5%"}})
    assert run.status == 1, run
    assert run.check("model_size")["because"] == ["ffn_down in 2 layers went from Q4_0 to F16"]
    assert "token_embd" not in run.text("result.json") + run.text("report.html")
    assert measure({**benchmark, "model": old}).status == 0


def test_a_split_model_is_all_of_its_parts(measure, tmp_path):
    parts = write_parts(tmp_path)
    model = inspect(parts[0])
    assert model["parts"] == len(parts) == 3
    assert_same_tensors(model, *parts)
    run = measure({"runtime": "static", "model": parts[0]})
    assert run.case["facts"]["model_size_bytes"] == model["size_bytes"]


def test_sides_that_differ_only_in_a_later_part_are_not_the_same(measure, libllama, tmp_path):
    splitter = libllama().parents[1] / "bin/llama-gguf-split"
    for name, kind in (("new", "F16"), ("twin", "F16"), ("other", "Q8_0")):
        (tmp_path / name).mkdir()
        whole = write_llama(tmp_path / name / "whole.gguf", kinds={"blk.1.ffn_down": kind})
        command = [splitter, "--split-max-tensors", "12", whole, tmp_path / name / "net"]
        subprocess.run(command, check=True, capture_output=True)
    first = {path.parent.name: path for path in tmp_path.glob("*/net-00001-of-00002.gguf")}
    assert first["new"].read_bytes() == first["other"].read_bytes()
    keys = {"model": first["new"], "library": libllama(), "prompt_tokens": 2, **QUICK}
    run = measure(
        *({"name": name, "against": {"model": first[name]}, **keys} for name in ("twin", "other")),
        flags=["--skip-unchanged"],
    )
    assert not any("error" in case for case in run.cases.values()), run
    assert [name for name, case in run.cases.items() if "unchanged" in case] == ["twin"]


def test_another_revision_brings_its_own_parts(clone, tmp_path):
    old, new = write_parts(tmp_path / "old"), write_parts(tmp_path / "new", rows=800)
    benchmark = {"name": "a", "runtime": "static", "model": old[0].name, "against": {"git": "main"}}
    files = {"perfgate.yaml": json.dumps({"benchmarks": [benchmark]})}
    clone.change(files | {part.name: part for part in old}, {part.name: part for part in new})
    run, _ = clone.run()
    sizes = [sum(part.stat().st_size for part in parts) for parts in (new, old)]
    change = run.check("model_size")["evidence"]["change"]
    assert change == pytest.approx(sizes[0] / sizes[1] - 1, rel=1e-3), run


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda parts: parts[2].unlink(), "'net-00003-of-00003.gguf' is missing"),
        (lambda parts: os.truncate(parts[1], 300), "00002-of-00003.gguf': the GGUF file is cut"),
        (lambda parts: parts[2].replace(parts[1]), "says that it is part 3 of 3"),
        (lambda parts: parts[1].replace(parts[0]), "this is part 2 of 3; give the first"),
    ],
)
def test_a_spoilt_part_is_named(measure, tmp_path, spoil, message):
    parts = write_parts(tmp_path)
    spoil(parts)
    done = run_perfgate("inspect", parts[0])
    assert done.returncode == 2 and message in done.stderr
    assert measure({"runtime": "static", "model": parts[0]}).status in (2, 3)


def test_a_run_names_the_damage_before_the_runtime_meets_it(measure, libllama, tmp_path):
    whole, cut = write_llama(tmp_path / "whole.gguf"), write_llama(tmp_path / "cut.gguf")
    os.truncate(cut, 100_000)
    run = measure({"model": whole, "library": libllama(), "against": {"model": cut}})
    assert run.status == 3, run
    assert run.case["error"].startswith(
        f"the old version: {cut}: the GGUF file is cut off at byte 100000 of"
    )


def test_init_writes_a_config_that_runs(libllama, tmp_path):
    write_llama(tmp_path / "net.gguf")
    done = run_perfgate("init", "net.gguf", cwd=tmp_path, env={"PERFGATE_HOME": tmp_path / "home"})
    assert "perfgate runtimes add llama.cpp PATH && perfgate run" in done.stdout
    settings = (f"library={libllama()}", "sampling.max_time=1ms", "trace=false")
    run = run_config(tmp_path / "perfgate.yaml", *(f"--set={each}" for each in settings))
    assert run.status == 0 and "prefill_tokens_per_second" in run.case["metrics"], run
