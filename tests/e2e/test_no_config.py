"""`perfgate run MODEL`, with no config."""

import json
import os
import shlex
import shutil
import subprocess

import pytest
import yaml
from genai_files import write_model
from gguf_files import write_llama
from harness import Run, run_perfgate
from onnx_files import matmul, write_layers
from runtime_parts import PTE, library

pytest_plugins = ["runtime_parts", "gguf_files"]
QUICK = ("--set", "max_time=1ms", "--set", "trace=false")
ADVICE = "to keep these settings as a config: perfgate "


def run_in(folder, *words):
    return Run(run_perfgate("run", *words, cwd=folder), folder / "perfgate-out")


def follow_advice(folder, output):
    """Through a real shell. Gives the config's path."""
    (line,) = (line for line in output.splitlines() if line.startswith(ADVICE))
    shell = ["sh", "-c", f'exec "$0" {line.removeprefix(ADVICE)}']
    done = run_perfgate(cwd=folder, wrapper=shell)
    assert done.returncode == 0, done.stderr
    return shlex.split(done.stdout.partition("next: ")[2])[-1]


def digest(run):
    """Of all that decides what is measured and how it is judged."""
    return run.case["id"], json.loads(run.text(f"{run.case['folder']}/case.json"))["digest"]


def assert_config_gives_the_same(folder, run):
    before = digest(run)
    assert digest(run_in(folder, follow_advice(folder, run.done.stdout))) == before


@pytest.mark.real_timing
def test_a_slower_model_fails_and_its_repeat_line_runs(onnxruntime, tmp_path):
    write_layers(tmp_path / "new.onnx", 16, 16)
    write_layers(tmp_path / "old.onnx", 2, 16)
    run = run_in(tmp_path, "new.onnx", "--against", "old.onnx", "--set", "trace=false")
    assert (run.status, run.check("latency")["status"]) == (1, "fail"), run
    assert run.done.stdout.endswith(f"{ADVICE}init new.onnx --against old.onnx --set trace=false\n")
    assert shlex.split(run.case["repeat"])[2:5] == ["new.onnx", "--against", "old.onnx"]
    again = run_perfgate(*shlex.split(run.case["repeat"])[1:], "--dry-run", cwd=tmp_path)
    assert again.stdout.startswith(f"{run.case['id']}\n"), again.stderr


def test_each_side_gets_its_own_runtime_by_its_content(model, onnxruntime, tmp_path):
    write_layers(tmp_path / "NEW.ONNX", 1, 1)
    shutil.copy(model("tiny"), tmp_path / "old")
    run = run_in(tmp_path, "NEW.ONNX", "--against", "old", "--set", "threads=2", *QUICK)
    assert run.case["id"] == "NEW/host/delegate=none,threads=2", run
    assert run.check("latency")["evidence"]["pairs"] > 0
    assert_config_gives_the_same(tmp_path, run)
    (benchmark,) = yaml.safe_load((tmp_path / "perfgate.yaml").read_text())["benchmarks"]
    assert benchmark["against"] == {"runtime": "litert", "model": "old"}


def test_executorch(executorch, tmp_path):
    run = run_in(tmp_path, PTE / "xnnpack.pte", *QUICK)
    assert (run.status, run.case["workload"]["runtime"]) == (0, "executorch"), run
    assert "add: --against MODEL" in run.done.stdout


def test_gguf(libllama, tmp_path):
    write_llama(tmp_path / "chat.gguf")
    run = run_in(tmp_path, "chat.gguf", "--set", f"library={libllama()}", *QUICK)
    assert run.status == 0 and "decode_tokens_per_second" in run.case["metrics"], run
    assert_config_gives_the_same(tmp_path, run)


def test_a_genai_folder_is_run_inspected_and_given_a_starter(perfgate, onnxruntime, tmp_path):
    library("onnxruntime-genai", "0.18.0")
    write_model(tmp_path / "chat-0.5b")
    run = run_in(tmp_path, "chat-0.5b/", *QUICK)
    assert run.status == 0 and "decode_tokens_per_second" in run.case["metrics"], run
    assert run.case["benchmark"] == "chat-0.5b"
    assert perfgate("init", "chat-0.5b/", cwd=tmp_path).returncode == 0
    assert run.case["id"] in perfgate("run", "perfgate.yaml", "--dry-run", cwd=tmp_path).stdout
    shown = json.loads(perfgate("inspect", "chat-0.5b", "--json", cwd=tmp_path).stdout)
    assert shown["operators"]["GroupQueryAttention"] > 0


def test_a_model_for_an_npu_is_judged_by_its_file_and_says_so(tmp_path):
    run = run_in(tmp_path, PTE / "ethos_split.pte", "--against", PTE / "ethos.pte")
    assert run.case["target"] == "static" and "nothing is timed" in run.done.stdout, run


@pytest.mark.parametrize(
    "name", ['it\'s "a": #b', "$${HOME} $x {model}", "модель", "null", " a\\b", "-x", "~"]
)
def test_an_awkward_name_survives_the_run_and_the_advice(perfgate, model, tmp_path, name):
    shutil.copy(model("tiny"), tmp_path / f"{name}.tflite")
    flags = ("--dry-run", "--json", f"--against={name}.tflite")
    done = perfgate("run", *flags, "--", f"{name}.tflite", cwd=tmp_path)
    assert json.loads(done.stdout)["cases"][0]["benchmark"] == name, done.stderr
    config = follow_advice(tmp_path, done.stderr)
    assert perfgate("run", config, "--dry-run", "--json", cwd=tmp_path).stdout == done.stdout


def test_json_stays_pure_and_an_existing_config_is_spared(model, tmp_path):
    (tmp_path / "perfgate.yaml").write_text("precious")
    run = run_in(tmp_path, model("tiny"), "--json", *QUICK)
    assert json.loads(run.done.stdout) == run.result
    assert follow_advice(tmp_path, run.done.stderr) == "perfgate-2.yaml"


def test_with_no_settings_the_advice_adds_no_gates(perfgate, model, tmp_path):
    done = perfgate("run", model("tiny"), "--dry-run", cwd=tmp_path)
    config = yaml.safe_load((tmp_path / follow_advice(tmp_path, done.stdout)).read_text())
    only = {"name": "tiny", "runtime": "litert", "model": str(model("tiny"))}
    assert config == {"benchmarks": [only]}


def test_dynamic_sizes_are_asked_for_in_flags_that_work(onnxruntime, tmp_path):
    matmul(tmp_path / "text.onnx", shape=(None, None, 8))
    words = ("text.onnx", "--against", "text.onnx", *QUICK)
    refused = run_in(tmp_path, *words)
    assert refused.status == 2 and not refused.folder.exists()
    flags = shlex.split(refused.done.stderr.splitlines()[1].replace("SIZE", "16"))
    assert flags == ["--set", "dims.d1=16"]
    run = run_in(tmp_path, *words, *flags)
    assert run.check("latency")["evidence"]["pairs"] > 0
    assert_config_gives_the_same(tmp_path, run)


def test_a_size_that_only_the_old_model_lacks_is_asked_for_its_side(tmp_path):
    matmul(tmp_path / "old.onnx", shape=(None, None, 8))
    matmul(tmp_path / "new.onnx", shape=(1, 16, 8))
    refused = run_in(tmp_path, "new.onnx", "--against", "old.onnx")
    assert "--set against.dims.d1=SIZE" in refused.done.stderr


def test_paths_in_a_config_elsewhere_lead_to_the_same_files(perfgate, tmp_path):
    matmul(tmp_path / "net.onnx")
    (tmp_path / "x.raw").write_bytes(bytes(32))
    settings = ("--set", "inputs.x=x.raw", "--set", "env.MODE=${MODE:-fast}")
    perfgate("init", "net.onnx", "--against=net.onnx", *settings, "--out=ci/a.yaml", cwd=tmp_path)
    (benchmark,) = yaml.safe_load((tmp_path / "ci/a.yaml").read_text())["benchmarks"]
    assert benchmark["model"] == benchmark["against"]["model"] == "../net.onnx"
    assert (benchmark["inputs"], benchmark["env"]) == ({"x": "../x.raw"}, {"MODE": "${MODE:-fast}"})


def test_an_accepted_run_is_the_next_ones_baseline(perfgate, model, tmp_path):
    (tmp_path / "models").mkdir()
    shutil.copy(model("tiny"), tmp_path / "models/net.tflite")
    assert "baseline" not in run_in(tmp_path, "models/net.tflite", *QUICK).result
    assert "name it under" not in perfgate("accept", "perfgate-out", cwd=tmp_path).stdout
    stored = run_in(tmp_path, "models/net.tflite", *QUICK).result["baseline"]
    assert stored.endswith("perfgate.baseline.json")


def test_a_revision_can_be_the_other_side(model, tmp_path):
    shutil.copy(model("tiny"), tmp_path / "net.tflite")
    git = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm first"
    subprocess.run(["sh", "-c", git], cwd=tmp_path, check=True)
    shutil.copy(model("tiny_fallback"), tmp_path / "net.tflite")
    run = run_in(tmp_path, "net.tflite", "--set", "against.git=HEAD", "--set", "max_time=1ms")
    assert run.check("delegate_fallback")["status"] == "fail", run


def test_in_a_read_only_folder_the_reports_go_elsewhere(perfgate, model, tmp_path):
    (folder := tmp_path / "models").mkdir()
    shutil.copy(model("tiny"), folder / "net.tflite")
    folder.chmod(0o555)
    # Root may write anywhere, but not from a namespace in which it is nobody.
    wrapper = ["unshare", "--user"] if os.geteuid() == 0 else []
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot give up root's rights in a private namespace")
    env = {"TMPDIR": tmp_path}
    done = perfgate("run", "net.tflite", *QUICK, cwd=folder, env=env, wrapper=wrapper)
    (page,) = tmp_path.glob("perfgate-*/report.html")
    assert done.returncode == 0 and f"report: {page}\n" in done.stdout, done.stderr
    assert perfgate("run", follow_advice(folder, done.stdout), "--dry-run").returncode == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("gone.onnx", "cannot read 'gone.onnx'"),
        ("gone.onnx --against net.onnx", "cannot read 'gone.onnx'"),
        ("net.onnx --against gone.onnx", "--against: cannot read 'gone.onnx'"),
        ("net.onnx --against origin/main", "--set against.git=REVISION"),
        ("pointer.onnx", "run 'git lfs pull'"),
        ("net.onnx --against pointer.onnx", "--against: pointer.onnx: this is a Git LFS pointer"),
        ("net.pt", "not a model that perfgate reads"),
        (".", "a folder with no genai_config.json"),
        ("a.yaml --against net.onnx", "--set against.model=FILE"),
        ("net.onnx --against a.yaml", "--against: a.yaml: this is not a model"),
        ("net.onnx --against ethos.pte", "add --set runtime=static"),
        ("net.onnx --against chat.gguf", "only one is timed as a language model"),
        ("net.onnx --against net.onnx --set against={seed:\t1}", "--set against.KEY=VALUE"),
        ("net.onnx --set thraeds=2", "did you mean 'threads'?"),
    ],
)
def test_a_mistake_is_met_with_the_next_step(tmp_path, line, words):
    matmul(tmp_path / "net.onnx")
    shutil.copy(PTE / "ethos.pte", tmp_path)
    if "gguf" in line:
        write_llama(tmp_path / "chat.gguf")
    (tmp_path / "pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    (tmp_path / "net.pt").write_bytes(b"PK\3\4" + bytes(60))
    (tmp_path / "a.yaml").write_text("benchmarks: [{name: a, model: net.onnx}]")
    run = run_in(tmp_path, *line.split(" "))
    assert run.status == 2 and words in run.done.stderr and not run.done.stdout, run
