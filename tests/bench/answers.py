"""Check the measures of answers against numpy, and their defaults against sound models.

Usage: ci/bench answers [PART...], where a part is vision, language, sound, voice, tails or memory.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import smollm

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import gguf_files
from litert_answers import answers_of, block_images

FOLDER = Path("build/bench-answers").resolve()
MODELS = Path(os.environ.get("PERFGATE_BENCH_MODELS", "build/bench-llm")).resolve()
PERFGATE = Path(os.environ.get("PERFGATE_BINARY", "build/perfgate")).resolve()
CORPUS = Path(os.environ.get("PERFGATE_CORPUS", "../shared/corpus")).resolve()
OLD, NEW = (gguf_files.build_prefix(b) for b in (gguf_files.OLD_BUILD, gguf_files.NEW_BUILD))
SOFTWARE_GPU = {"VK_ICD_FILENAMES": "/usr/lib/chromium/vk_swiftshader_icd.json"}
MINILM = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/"
PIPER = "https://huggingface.co/rhasspy/piper-voices/resolve/main/en/en_US/john/medium/"
MEASURES = ("cosine", "worst_cosine", "own_cosine", "snr_db", "top1_agreement", "kl_divergence")
TOKENS, FIRST_TOKENS = 48, 33

BUILT_IN = {"delegate": "none"}
LITERT = {
    "xnnpack against none": {"against": BUILT_IN},
    "2.4.1 against 2.1.6": {"against": {"runtime_version": "2.1.6"}},
    "2 threads against 1": {"threads": 2, "against": {"threads": 1}},
    "gpu against the CPU": {"delegate": "gpu", "env": SOFTWARE_GPU},
}
ONNXRUNTIME = {
    "1.32.0 against 1.19.2": {
        "runtime_version": "1.32.0",
        "against": {"runtime_version": "1.19.2"},
    },
    "2 threads against 1": {"threads": 2, "against": {"threads": 1}},
    "openvino against the CPU": {"delegate": "openvino", "runtime_version": "1.24.1+openvino"},
}
LLAMA = {
    "build 9222 against 5649": {"against": {"library": OLD}},
    "a cache in q8_0 against f16": {"cache_type": "q8_0", "against": {"cache_type": "f16"}},
}

# Only here are llama.cpp's headers at hand.
LOGITS_PROGRAM = """
/*
 * Usage: logits PLUG_IN_FOLDER MODEL FIRST TOKEN...
 * Writes llama.cpp's logits after the FIRST tokens, and then after each further one.
 */
#include <llama.h>
#include <stdio.h>
#include <stdlib.h>

enum { FOLDER = 1, MODEL, FIRST, TOKENS, MOST_TOKENS = 512 };

int main(int argc, char **argv)
{
    if (argc <= TOKENS || argc > TOKENS + MOST_TOKENS)
        return 2;
    llama_token tokens[MOST_TOKENS];
    for (int i = TOKENS; i < argc; i++)
        tokens[i - TOKENS] = atoi(argv[i]);
    ggml_backend_load_all_from_path(argv[FOLDER]);
    struct llama_model *model =
        llama_model_load_from_file(argv[MODEL], llama_model_default_params());
    struct llama_context_params parameters = llama_context_default_params();
    parameters.n_threads = parameters.n_threads_batch = 1;
    struct llama_context *context = model ? llama_init_from_model(model, parameters) : NULL;
    for (int at = 0, count = atoi(argv[FIRST]); at < argc - TOKENS; at += count, count = 1) {
        if (!context || llama_decode(context, llama_batch_get_one(tokens + at, count)) != 0)
            return 1;
        fwrite(llama_get_logits_ith(context, -1), sizeof(float),
               (size_t)llama_vocab_n_tokens(llama_model_get_vocab(model)), stdout);
    }
    return 0;
}
"""


def perfgate(title, model, **settings):
    """Print the check, and give its evidence and perfgate's own peak memory."""
    gates = dict.fromkeys(("latency", "peak_memory", "prefill", "decode", "kv_cache"), "off")
    benchmark = {"name": "bench", "model": model, "trace": False, **settings}
    config = {"benchmarks": [benchmark], "gates": gates, "sampling": {"max_time": "1ms"}}
    (FOLDER / "perfgate.yaml").write_text(json.dumps(config, default=str))
    command = [PERFGATE, "run", FOLDER / "perfgate.yaml", "--out", FOLDER / "out"]
    peak_kib = 0
    with (
        (FOLDER / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
            peak_kib = int(status.split()[0]) if status else peak_kib
            time.sleep(0.02)
    if process.returncode == 2:
        sys.exit((FOLDER / "log").read_text())
    (case,) = json.loads((FOLDER / "out/result.json").read_text())["cases"]
    check = next((check for check in case["checks"] if check["name"] == "outputs"), {})
    found = check.get("evidence", {})
    figures = ", ".join(f"{key} {found[key]:.6g}" for key in MEASURES if key in found)
    outcome = f"{check['status']}, {figures}" if check else "does not run"
    print(f"{model.name}, {title}: {outcome}", flush=True)
    return found, peak_kib


def saved(name, samples):
    """Gives the pattern of their files."""
    (FOLDER / name).mkdir(exist_ok=True)
    for number, sample in enumerate(samples):
        np.save(FOLDER / name / f"{number:05}.npy", sample)
    return FOLDER / name / "*.npy"


def sound():
    minilm = [smollm.download(n, MODELS, MINILM) for n in ("model.onnx", "model_quantized.onnx")]
    tflite = CORPUS / "models/tflite"
    patterns = ("face*", "kws*", "*_uint8*", "*_float*", "vww*int8*")
    for model in (path for pattern in patterns for path in sorted(tflite.glob(pattern))):
        for title, settings in LITERT.items():
            perfgate(title, model, **settings)
    for model in (CORPUS / "models/onnx/mnist.onnx", *minilm):
        lengths = {"dims": {"sequence_length": 32}} if model in minilm else {}
        for title, settings in ONNXRUNTIME.items():
            perfgate(title, model, **settings, **lengths)


def voice():
    """Its values and its length differ each time."""
    model = smollm.download("en_US-john-medium.onnx", MODELS, PIPER)
    inputs = {"input_lengths": {"size_of": "phonemes"}, "scales": {"values": [0.667, 1, 0.8]}}
    for seed in range(3):
        settings = {"dims": {"phonemes": 16}, "inputs": inputs, "seed": seed}
        perfgate(f"against itself, seed {seed}", model, against={"model": model}, **settings)


def tails():
    """The more samples there are, the worse the worst one is."""
    for name, size, kind in (
        ("mobilenet_v1_025_128_uint8", 128, np.uint8),
        ("vww_96_int8", 96, np.int8),
    ):
        samples = saved(name, block_images(1000, size).astype(kind))
        model = CORPUS / f"models/tflite/{name}.tflite"
        perfgate("1,000 samples, xnnpack against none", model, samples=samples, against=BUILT_IN)


def logits_of(model):
    """From a program on llama.cpp's header, for the tokens in docs/reference/answers.md."""
    source, program = FOLDER / "logits.c", FOLDER / "logits"
    source.write_text(LOGITS_PROGRAM)
    links = [f"-L{NEW}/lib", f"-Wl,-rpath,{NEW}/lib", "-lllama", "-lggml"]
    subprocess.run(["cc", f"-I{NEW}/include", source, "-o", program, *links], check=True)
    size = 49152
    tokens = [size // 64 + (place + 1) * 7919 % (size // 4) for place in range(TOKENS)]
    command = [program, NEW / "bin", model, FIRST_TOKENS, *tokens]
    done = subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return np.frombuffer(done.stdout, np.float32).reshape(-1, size).astype(float)


def compare_with_numpy(found, new, old, **more):
    """Each has a row for each inference."""
    expected = {
        "cosine": (new * old).sum() / np.linalg.norm(new) / np.linalg.norm(old),
        "snr_db": 10 * np.log10((old**2).sum() / ((new - old) ** 2).sum()),
        "top1_agreement": (new.argmax(1) == old.argmax(1)).mean(),
        **more,
    }
    for key, figure in expected.items():
        print(f"  {key}: perfgate {found[key]:.8g}, numpy {figure:.8g}")
    if not all(np.isclose(found[key], expected[key], rtol=5e-5, atol=0) for key in expected):
        sys.exit("they do not agree to four digits")


def vision():
    paths = [CORPUS / f"models/tflite/vww_96_{kind}.tflite" for kind in ("int8", "float")]
    images = (block_images(200, 96) / 255).astype(np.float32)
    sides = {"against": {"model": paths[1]}, "samples": saved("vision", images)}
    found, _ = perfgate("against float", paths[0], **sides)
    compare_with_numpy(found, *(answers_of(path, images) for path in paths))


def language():
    paths = [smollm.quantised(MODELS, kind, NEW) for kind in ("Q4_K_M", "Q8_0")]
    short = {"library": NEW, "prompt_tokens": 4}
    found, _ = perfgate("against Q8_0", paths[0], against={"model": paths[1]}, **short)
    new, old = map(logits_of, paths)
    log_new, log_old = (x - np.logaddexp.reduce(x, axis=1, keepdims=True) for x in (new, old))
    divergence = (np.exp(log_old) * (log_old - log_new)).sum(1).mean()
    compare_with_numpy(found, new, old, kl_divergence=divergence)
    for model in paths:
        for title, settings in LLAMA.items():
            perfgate(title, model, **settings, **short)


def memory():
    model = CORPUS / "models/onnx/mnist.onnx"
    for count in (100, 10_000):
        images = np.random.default_rng(0).random((count, 1, 1, 28, 28), np.float32)
        sides = {"samples": saved(f"{count}", images), "threads": 2, "against": {"threads": 1}}
        found, peak_kib = perfgate(f"{count} samples", model, **sides)
        size = sum(path.stat().st_size for path in FOLDER.glob("out/cases/*/*"))
        print(f"  {found['inferences']} inferences; peak {peak_kib} KiB; {size} bytes are kept")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (vision, language, sound, voice, tails, memory)}
    for folder in (FOLDER, MODELS):
        folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
