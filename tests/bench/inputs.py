"""Check `samples`, `dims` and `init` on real models. Exits 0 if every part holds.

Usage: ci/bench inputs [PART...], where a part is sentences, shuffled, voice, voices or memory.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import smollm

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import onnx_files

FOLDER = Path("build/bench-inputs").resolve()
MODELS = Path(os.environ.get("PERFGATE_BENCH_MODELS", "build/bench-llm")).resolve()
PERFGATE = Path("build/perfgate").resolve()
MINILM = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/"
PIPER = "https://huggingface.co/rhasspy/piper-voices/resolve/main/en/en_US/{}/medium/"
PROSE = Path("/usr/share/common-licenses/GPL-3")
SHUFFLED_NODE = "/encoder/layer.3/intermediate/dense/MatMul"
LENGTHS, SENTENCES = [16, 32, 64], 100
FLAT_MIB = 4


def expect(holds, claim):
    print(f"  {'ok' if holds else 'NOT MET'}: {claim}")
    if not holds:
        sys.exit(1)


def empty_folder(name):
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    (FOLDER / name).mkdir(parents=True)
    return FOLDER / name


def run(config, *flags):
    """Its cases, each with its checks by name, and the peak of perfgate's own memory in MiB."""
    out, start, peak_kib = config.parent / "out", time.monotonic(), 0
    command = [PERFGATE, "run", config, "--out", out, *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        # The peak that wait4() gives would be this script's.
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak_kib = int(found[1]) if found else peak_kib
            time.sleep(0.05)
    if process.returncode in (2, 3):
        sys.exit(f"perfgate could not judge; see {out}")
    print(f"  perfgate took {time.monotonic() - start:.0f} s")
    cases = json.loads((out / "result.json").read_text())["cases"]
    for case in cases:
        case["checks"] = {check["name"]: check for check in case["checks"]}
    return cases, peak_kib / 1024


def write_config(folder, **benchmark):
    config = folder / "perfgate.yaml"
    config.write_text(json.dumps({"benchmarks": [{"name": folder.name, **benchmark}]}, default=str))
    return config


def word_pieces(sentence, vocabulary):
    """BERT's tokens, for plain ASCII."""
    pieces = ["[CLS]"]
    for word in re.findall(r"[a-z0-9]+|\S", sentence.lower()):
        rest, mark = word, ""
        while rest:
            end = max(n for n in range(1, len(rest) + 1) if mark + rest[:n] in vocabulary)
            pieces.append(mark + rest[:end])
            rest, mark = rest[end:], "##"
    return [vocabulary[piece] for piece in [*pieces, "[SEP]"]]


def minilm(name):
    return smollm.download(name, MODELS, MINILM + ("onnx/" if name.endswith(".onnx") else ""))


def against_float(folder, model, **settings):
    """One entry, and one file for each sentence at its own length."""
    vocabulary = json.loads(minilm("tokenizer.json").read_text())["model"]["vocab"]
    prose = " ".join(PROSE.read_text().split())
    found = [each for each in re.split(r"(?<=\.) (?=[A-Z])", prose) if len(each.split()) >= 6]
    for i, sentence in enumerate(found[:SENTENCES]):
        ids = np.array([word_pieces(sentence, vocabulary)])
        arrays = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        np.savez(folder / f"sentence-{i:03}.npz", input_ids=ids, **arrays)
    settings |= {"model": model, "against": {"model": minilm("model.onnx")}, "samples": "*.npz"}
    settings |= {"dims": {"sequence_length": LENGTHS}, "gates": {"outputs": {"min_cosine": 0.98}}}
    cases, _ = run(write_config(folder, **settings))
    for case in cases:
        print(f"  {case['id']}: {case['verdict']}")
        for name in ("latency", "outputs"):
            print(f"    {name}: {case['checks'][name]['message']}")
    ran = [(case["workload"]["samples"], case["workload"]["shapes"]["input_ids"]) for case in cases]
    expect(ran == [(SENTENCES, [1, n]) for n in LENGTHS], "each length ran all the sentences")
    return cases


def sentences():
    cases = against_float(empty_folder("sentences"), minilm("model_quantized.onnx"))
    expect(all(case["verdict"] == "pass" for case in cases), "int8 passes against float")


def fields(message, wanted):
    """Those fields of a protobuf message that have this number and hold bytes, as views."""
    at = 0

    def take_number():
        nonlocal at
        number = shift = 0
        while shift == 0 or message[at - 1] >= 128:
            number |= (message[at] & 127) << shift
            at, shift = at + 1, shift + 7
        return number

    while at < len(message):
        number, kind = divmod(take_number(), 8)
        length = {1: 8, 5: 4}.get(kind) or take_number() * (kind == 2)
        if (number, kind) == (wanted, 2):
            yield message[at : at + length]
        at += length


def shuffle_weights(content):
    """In place: those of the one node that the quantiser made of SHUFFLED_NODE's product."""
    graph_field, node_field, weights_field = 7, 1, 5
    node_input, node_name, weights_name, weights_bytes = 1, 3, 8, 9
    (graph,) = fields(memoryview(content), graph_field)
    name = f"{SHUFFLED_NODE}_quant".encode()
    (node,) = (each for each in fields(graph, node_field) if name in fields(each, node_name))
    factor = list(fields(node, node_input))[1]
    (weights,) = (w for w in fields(graph, weights_field) if factor in fields(w, weights_name))
    np.random.default_rng(0).shuffle(np.frombuffer(next(fields(weights, weights_bytes)), np.int8))


def shuffled():
    folder, content = (
        empty_folder("shuffled"),
        bytearray(minilm("model_quantized.onnx").read_bytes()),
    )
    shuffle_weights(content)
    (folder / "shuffled.onnx").write_bytes(content)
    cases = against_float(folder, "shuffled.onnx", trace=False, sampling={"max_time": "1s"})
    checks = [case["checks"]["outputs"] for case in cases]
    expect(all(check["status"] == "fail" for check in checks), "shuffled weights fail")
    named = [check["evidence"]["first_node"].get("node") for check in checks]
    expect(set(named) == {SHUFFLED_NODE}, f"the shuffled node is named: {named}")


def piper(name):
    smollm.download(f"en_US-{name}-medium.onnx.json", MODELS, PIPER.format(name))
    return smollm.download(f"en_US-{name}-medium.onnx", MODELS, PIPER.format(name))


def speak(name, new, old):
    """With the starter that `init` writes, unchanged."""
    config = empty_folder(name) / "perfgate.yaml"
    subprocess.run([PERFGATE, "init", new, "--out", config], check=True, capture_output=True)
    (config.parent / "old.onnx").symlink_to(old)
    (case,), _ = run(config, "--set", f"against.model={config.parent}/old.onnx")
    print(f"  {new.stem} against {old.stem}: {case['verdict']}")
    for check in ("latency_per_output", "peak_memory", "outputs"):
        print(f"    {check}: {case['checks'][check]['message']}")
    return case


def voice():
    case = speak("voice", piper("john"), piper("john"))
    expect(case["verdict"] == "pass", "a voice passes against itself")


def voices():
    checks = speak("voices", piper("john"), piper("ljspeech"))["checks"]
    expect(
        "change" in checks["latency_per_output"]["evidence"] and "latency" not in checks,
        "two voices are compared by their time for a second of audio, and not by their whole time",
    )


def memory():
    peaks, random = [], np.random.default_rng(0)
    for count in (100, 10_000):
        folder = empty_folder("memory")
        for i in range(count):
            np.savez(folder / f"{i}.npz", x=random.random((16, onnx_files.LAYER_WIDTH), np.float32))
        model = onnx_files.write_layers(folder / "net.onnx", 1, 16)
        settings = {"trace": False, "sampling": {"max_time": "2s"}, "gates": {"latency": "off"}}
        against = {"model": shutil.copy(model, folder / "old.onnx")}
        config = write_config(folder, model=model, against=against, samples="*.npz", **settings)
        (case,), own = run(config)
        peaks.append((own, case["metrics"]["peak_memory_bytes"]["median"] / 2**20))
        print(
            f"  {count} samples of 16 KiB: perfgate {own:.1f} MiB, the probe {peaks[-1][1]:.1f} MiB"
        )
        expect(case["checks"]["outputs"]["evidence"]["inferences"] == count, "all were compared")
        shutil.rmtree(folder)
    expect(np.ptp(peaks, axis=0).max() < FLAT_MIB, f"neither grows by {FLAT_MIB} MiB")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (sentences, shuffled, voice, voices, memory)}
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(__doc__)
    MODELS.mkdir(parents=True, exist_ok=True)
    for chosen in sys.argv[1:] or PARTS:
        print(chosen, flush=True)
        PARTS[chosen]()
