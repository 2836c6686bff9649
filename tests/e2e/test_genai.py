"""ONNX Runtime GenAI, on the real library and a model that is a folder."""

import hashlib
import json
import shutil

import pytest
from android.runs import on_phones
from clones import config
from genai_files import CONTEXT, cache_bytes, write_model
from harness import run_config, write_config
from onnx_files import field
from runtime_parts import QUICK, SPIKE_GATE, library

pytest_plugins = ["runtime_parts", "clones", "android.fixtures"]
pytestmark = pytest.mark.usefixtures("genai", "onnxruntime")

READ_FILES = [
    "genai_config.json",
    "model.onnx",
    "model.onnx.data",
    "tokenizer.json",
    "tokenizer_config.json",
]
NO_REWIND = {"model": {"type": "lfm2"}, "decoder": {"layer_types": ["full_attention"] * 2}}
RATES = ("prefill_tokens_per_second", "decode_tokens_per_second")


@pytest.fixture(scope="session")
def genai():
    return library("onnxruntime-genai", "0.18.0")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("models") / "tiny")


def words(run):
    return " ".join(repr(run).split())


def events(run, name="new.profile.json"):
    paths = run.folder.glob(f"cases/*/{name}")
    return [event for path in paths for event in json.loads(path.read_text())]


def passes(run, name="new.profile.json"):
    """The tokens that each profiled pass took, and the length that it attended to."""
    shapes = {"/embed/Gather_kernel_time": [], "/mask/ReduceSum_kernel_time": []}
    for event in events(run, name):
        if event["name"] in shapes:
            inputs = event["args"]["input_type_shape"]
            shapes[event["name"]] += [each["int64"][1] for each in inputs if is_row(each)]
    return list(zip(*shapes.values(), strict=True))


def is_row(tensor):
    return len(tensor.get("int64", ())) == 2


@pytest.mark.real_timing
def test_a_sound_run_has_every_metric_and_passes_every_check(measure, tiny):
    run = measure({"model": tiny, "depth": 20, "prompt_tokens": 8, "context": 100})
    case = run.case
    assert run.status == 0, run
    for key in (*RATES, "time_to_first_token_ns", "init_ns", "peak_memory_bytes"):
        assert case["metrics"][key]["median"] > 0
    assert case["facts"]["kv_cache_bytes"] == cache_bytes(2, 100)
    for name in ("delegate_fallback", "allocation_spike"):
        assert run.check(name)["status"] == "pass", run
    # Other work on the machine draws a warning.
    assert run.check("thread_oversubscription")["status"] in ("pass", "warn"), run
    assert set(passes(run)) == {(1, 21)}

    lines = "".join(
        f"{hashlib.sha256((tiny / name).read_bytes()).hexdigest()}  {name}\n" for name in READ_FILES
    )
    assert case["workload"]["model"] == {
        "name": "tiny",
        "path": "tiny/genai_config.json",
        "sha256": hashlib.sha256(lines.encode()).hexdigest(),
        "size_bytes": sum(path.stat().st_size for path in tiny.iterdir()),
    }
    assert case["workload"]["runtime_version"] == "0.18.0 with onnxruntime 1.32.0"


def test_more_layers_fail_both_phases_with_the_operators_of_each(measure, tiny, tmp_path):
    deep = write_model(tmp_path / "deep", layers=8)
    sides = {"model": deep / "genai_config.json", "against": {"model": tiny}}
    run = measure({**sides, "depth": 5, "prompt_tokens": 32, "sampling": {"max_time": "60s"}})
    for name in ("prefill", "decode", "kv_cache"):
        assert run.check(name)["status"] == "fail", run
    for name in ("prefill", "decode"):
        assert "48 operators were added" in json.dumps(run.check(name)["evidence"]["causes"]), run
    assert set(passes(run, "old.profile.json")) == {(1, 6)}
    assert set(passes(run, "new.prompt.profile")) == {(32, 37)}


def test_nothing_in_a_config_changes_what_one_token_is(measure, tmp_path):
    kinds = {
        "ends at once": {"head_scale": 0},
        "short answers": {"search": {"max_length": 4, "do_sample": True, "top_k": 20}},
        "growing cache": {"search": {"past_present_share_buffer": False}},
        "cannot rewind": NO_REWIND,
    }
    lengths = {"depth": 10, "prompt_tokens": 4, "context": 15}
    run = measure(
        *(
            {"name": name, "model": write_model(tmp_path / name, **keys), **lengths}
            for name, keys in kinds.items()
        ),
        sampling={"max_time": "1ms"},
    )
    assert run.status == 0, run
    assert set(passes(run)) == {(1, 11)}
    sizes = {name: case["facts"]["kv_cache_bytes"] for name, case in run.cases.items()}
    assert sizes == dict.fromkeys(kinds, cache_bytes(2, 15)) | {"growing cache": cache_bytes(2, 14)}


def test_a_model_that_cannot_rewind_stays_near_a_great_depth(measure, tmp_path):
    model = write_model(tmp_path, **NO_REWIND)
    run = measure({"model": model, "depth": 32, "sampling": {"max_time": "1ms"}})
    assert run.status == 0, run
    assert passes(run)[:5] == [(1, 33), (1, 33), (1, 34), (1, 35), (1, 33)]


def test_settings_reach_the_runtime_and_a_spike_is_seen(measure, tmp_path):
    # Past 32 MiB, glibc always gives freed memory back.
    model = write_model(tmp_path / "short", waste=9_000_000, model={"context_length": 200})
    options = {"graph_optimization_level": "disable_all", "enable_cpu_mem_arena": "false"}
    options["session.intra_op.allow_spinning"] = "0"
    run = measure(
        {"model": model, "threads": 3, "session_options": options, "prompt_tokens": 1},
        gates=SPIKE_GATE,
        sampling={"max_time": "1ms"},
    )
    assert run.case["workload"]["language"]["context"] == 200
    nodes = [event["args"] for event in events(run) if event["cat"] == "Node"]
    assert {len(node["thread_scheduling_stats"]["sub_threads"]) for node in nodes[-5:]} == {2}
    # An optimiser would fold the waste away, and an arena would keep its memory.
    assert "Expand" in {node["op_name"] for node in nodes}
    assert run.check("allocation_spike")["status"] == "fail", run


def test_either_side_chooses_its_onnxruntime(measure, tiny):
    older = library("onnxruntime", "1.24.1+openvino")
    run = measure(
        {"name": "added", "model": tiny, "against": {"onnxruntime": "1.24.1+openvino"}, **QUICK},
        {"name": "own", "model": tiny, "onnxruntime": {"library": older}},
    )
    new, old = run.cases["added"]["workload"], run.cases["added"]["against"]["workload"]
    assert old["runtime_version"] == "0.18.0 with onnxruntime 1.24.1+openvino", run
    assert new["library_sha256"] != old["library_sha256"]
    assert run.cases["own"]["workload"]["library_sha256"] == old["library_sha256"]
    assert run.cases["own"]["verdict"] == "error"
    assert "only on ONNX Runtime 1.25 or later" in words(run)


def with_more(folder, name):
    """Change a file, but not what it means."""
    with (folder / name).open("ab") as file:
        file.write(field(6, "note") if name.endswith(".onnx") else b" ")


def test_a_change_to_any_file_that_is_read_makes_another_model(measure, tiny, tmp_path):
    for name in [*READ_FILES, "README.md"]:
        with_more(shutil.copytree(tiny, tmp_path / name), name)
    run = measure(
        *(
            {"name": folder.name, "model": tiny, "against": {"model": folder}, **QUICK}
            for folder in tmp_path.iterdir()
        ),
        flags=["--skip-unchanged"],
    )
    assert [name for name, case in run.cases.items() if "unchanged" in case] == ["README.md"], run
    hashes = {run.cases[name]["against"]["workload"]["model"]["sha256"] for name in READ_FILES}
    assert len(hashes) == len(READ_FILES)


def test_files_in_other_places_count(measure, tmp_path):
    folder = write_model(
        tmp_path, model={"tokenizer_dir": "./words"}, decoder={"filename": "cpu/model.onnx"}
    )
    for pattern, place in (("model.*", "cpu"), ("tokenizer*", "words")):
        (folder / place).mkdir()
        for path in list(folder.glob(pattern)):
            path.rename(folder / place / path.name)
    # A graph that was compiled for an NPU names its binary in an attribute.
    attribute = field(5, field(1, "ep_cache_context"), field(4, "npu.bin"))
    with (folder / "cpu/model.onnx").open("ab") as file:
        file.write(field(7, field(1, field(4, "EPContext"), attribute)))
    (folder / "cpu/npu.bin").write_bytes(bytes(1000))
    whole = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    (folder / "cpu/unread.bin").write_bytes(bytes(10))
    run = measure({"model": folder, "command": ["true", "{model}"], **QUICK})
    assert run.case["facts"]["model_size_bytes"] == whole, run


def test_resuming_sees_changed_weights(tmp_path):
    path = write_config(tmp_path, [{"name": "a", "model": write_model(tmp_path / "m"), **QUICK}])
    run_config(path)
    assert "(kept)" in words(run_config(path, "--resume"))
    with_more(tmp_path / "m", "model.onnx.data")
    assert "(kept)" not in words(run_config(path, "--resume"))


@pytest.mark.parametrize("change", ["weights", "new tokenizer", "moved", "nothing"])
def test_a_revision_brings_its_whole_folder(clone, change):
    folder = write_model(clone.top / "models/chat")
    for path in folder.glob("tokenizer*") if change == "new tokenizer" else ():
        path.unlink()
    old_size = sum(path.stat().st_size for path in folder.iterdir())
    clone.commit({"perfgate.yaml": config({"model": "models/chat", "depth": 3})})
    clone.git("checkout", "-qb", "change")
    write_model(folder)
    if change in ("weights", "moved"):
        with_more(folder, "model.onnx.data")
    if change == "moved":
        folder.rename(clone.top / "models/next")
        clone.write({"perfgate.yaml": config({"model": "models/next", "depth": 3})})
    clone.commit()
    run, _ = clone.run("--skip-unchanged")
    assert ("unchanged" in run.case) == (change == "nothing"), run
    if change != "nothing":
        old = run.case["against"]["workload"]["model"]
        assert (old["name"], old["size_bytes"]) == ("chat", old_size), run
        assert run.case["workload"]["model"]["size_bytes"] > old_size


def test_a_revision_is_followed_through_a_link_and_from_before_the_config(clone):
    folder = write_model(clone.top / "v1")
    (clone.top / "latest").symlink_to("v1")
    clone.change(
        {"perfgate.yaml": config({"model": "latest"})}, {"other.yaml": config({"model": "v1"})}
    )
    with_more(folder, "model.onnx.data")
    for name in ("perfgate.yaml", "other.yaml"):
        run, _ = clone.run("--skip-unchanged", config=name)
        new, old = run.case["workload"]["model"], run.case["against"]["workload"]["model"]
        assert new["size_bytes"] == old["size_bytes"] + 1, run


def test_weights_that_git_lacks_are_not_shared(clone):
    write_model(clone.top / "chat")
    clone.change({"perfgate.yaml": config({"model": "chat"}), ".gitignore": "*.data"}, {})
    run, _ = clone.run("--skip-unchanged")
    assert run.status == 4 and "are not in git; add them" in words(run), run


def test_the_folder_reaches_a_phone(lab, measure, tiny):
    lab.add()
    run = on_phones(measure, lab, {"model": tiny, "sampling": {"max_time": "1ms"}})
    assert run.status == 0, run
    assert set(passes(run)) == {(1, 1)}


def test_what_cannot_be_measured_says_why(measure, tmp_path):
    provider = {"session_options": {"provider_options": [{"cuda": {}}]}}
    phi3 = {"type": "phi3", "context_length": 8192}
    faults = {
        f"context of {CONTEXT} tokens cannot hold a depth of 1000": ({}, {"depth": 1000}),
        f"is {CONTEXT} tokens at most, not 2048": ({}, {"context": 2048}),
        "asks for the provider cuda": ({"decoder": provider}, {}),
        "several sequences at once": ({"search": {"num_beams": 2}}, {}),
        "computes the whole sequence again": ({"model": phi3}, {"depth": 4096}),
        "Unsupported model_type": ({"model": {"type": "unheard"}}, {}),
    }
    run = measure(
        *(
            {"name": str(i), "model": write_model(tmp_path / str(i), 1, **model), **keys, **QUICK}
            for i, (model, keys) in enumerate(faults.values())
        )
    )
    for i, message in enumerate(faults):
        assert message in run.cases[str(i)]["error"]


@pytest.mark.parametrize(
    ("name", "content", "status", "message"),
    [
        ("model.onnx.data", None, 2, "keeps weights in 'model.onnx.data', which is missing"),
        ("genai_config.json", None, 2, "is a folder with no genai_config.json"),
        ("genai_config.json", '{"model": ', 3, "genai_config.json:1"),
        ("model.onnx", "version https://git-lfs.github.com/spec/v1\n", 3, "is a Git LFS pointer"),
        ("tokenizer.json", "{", 3, "could not load the tokenizer"),
    ],
)
def test_a_damaged_folder_is_no_pass(measure, tmp_path, name, content, status, message):
    path = write_model(tmp_path / "m", 1) / name
    path.unlink() if content is None else path.write_text(content)
    run = measure({"model": path.parent, **QUICK})
    assert run.status == status and message in words(run), run
