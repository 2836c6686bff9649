"""What the benchmark of `perfgate bisect` searches: generated commits, and real releases."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import gguf_files
from clones import Clone, git
from onnx_files import field, node, write_layers

COMMITS, LAYERS, ROWS, DOUBLE, DOCUMENTATION = 64, 33, 64, 11, 6
BUILD_SCRIPT = "cat graph.bin stamp.bin >net.onnx\n"
STALL = "if [ -e {0} ]; then touch half-built; echo stalled >{0}; sleep 600; fi\n"
LLAMA_BUILDS = (5649, 6191, 6402, 6441, 6999, 7126, 7327, 7423, 7700, 7880, 8224, 8606, 8646, 9222)


def write_config(folder, **benchmark):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "perfgate.yaml").write_text(json.dumps({"benchmarks": [benchmark]}))


def repository(folder, steps=(), broken=(), hold=None, layers=LAYERS, rows=ROWS):
    """Gives its commits. Each of `steps` adds a layer to 33, which is 3%.

    Every commit builds a model of other bytes, so none can be passed over unmeasured. While the
    file `hold` exists, a build writes to it and stalls.
    """
    script = (STALL.format(shlex.quote(str(hold))) if hold else "") + BUILD_SCRIPT
    shutil.rmtree(folder, ignore_errors=True)
    write_config(folder, name="net", model="net.onnx", build="sh build.sh")
    git(folder, "init", "-qb", "main")
    clone, commits = Clone(folder), []
    for number in range(COMMITS):
        if number == 0 or number in steps:
            write_layers(folder / "graph.bin", layers + sum(at <= number for at in steps), rows)
        files = {
            ".gitignore": "net.onnx\n",
            "stamp.bin": field(DOCUMENTATION, f"commit {number:02}"),
            "build.sh": "echo 'no such header' >&2; exit 1\n" if number in broken else script,
        }
        commits.append(clone.commit(files))
    return commits


def edit_and_stage(folder):
    """Work in progress: a branch, and a staged, an edited and an untracked file."""
    git(folder, "checkout", "-qb", "mine")
    Clone(folder).write({"staged.txt": "staged", "stamp.bin": "edited", "notes.txt": "untracked"})
    git(folder, "add", "staged.txt")


def sigmoid(folder):
    """One Sigmoid of float64 values, as in microsoft/onnxruntime#27074."""
    sizes = [field(1, field(1, size)) for size in (2, 64, 56, 56)]
    kind = field(2, field(1, field(1, DOUBLE), field(2, *sizes)))
    graph = node("Sigmoid", ["x"], "y") + field(2, "net")
    graph += field(11, field(1, "x"), kind) + field(12, field(1, "y"), kind)
    write_config(folder, name="sigmoid", model="sigmoid.onnx")
    (folder / "sigmoid.onnx").write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))


def llama(folder):
    """The made-up model of `ci/bench llm`, with fewer layers."""
    write_config(folder, name="llama", model="llama.gguf", runtime_version=f"b{LLAMA_BUILDS[-1]}")
    if not (folder / "llama.gguf").exists():
        gguf_files.write_llama(folder / "llama.gguf", 8, 256, kind="Q8_0")


def add_llama_builds(perfgate, kept, environment):
    """Each of conda-forge's CPU builds, in a prefix of its own."""
    for build in LLAMA_BUILDS:
        prefix = kept / "llama" / str(build)
        if not (prefix / "added").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
            create += ["--channel", "conda-forge", f"llama.cpp={build}=cpu*"]
            subprocess.run(create, check=True, stdout=subprocess.DEVNULL)
            add = [perfgate, "runtimes", "add", "llama.cpp", prefix, "--as", f"b{build}"]
            subprocess.run(add, check=True, env=environment, stdout=subprocess.DEVNULL)
            (prefix / "added").touch()
