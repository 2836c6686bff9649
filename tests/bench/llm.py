"""Measure the gates of a language model on real llama.cpp, beside its own llama-bench.

Usage: ci/bench llm [--runs N] [PART...]. All parts take about half an hour.
Everything runs on one thread.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import smollm
from neighbours import neighbours

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import gguf_files

FOLDER = Path("build/bench-llm").resolve()
PERFGATE = Path("build/perfgate").resolve()
OLD, NEW = (gguf_files.build_prefix(b) for b in (gguf_files.OLD_BUILD, gguf_files.NEW_BUILD))
RATES = ("prefill", "decode")
LAYERS, PROMPT_TOKENS, LIMIT = 33, 64, 0.03


def made_up(layers):
    path = FOLDER / f"layers-{layers}.gguf"
    return path if path.exists() else gguf_files.write_llama(path, layers, 256, kind="Q8_0")


def perfgate(model, **settings):
    """The checks by name, and how long the whole run took."""
    benchmark = {"name": "bench", "model": str(model), "library": str(NEW), **settings}
    config = FOLDER / "perfgate.yaml"
    config.write_text(json.dumps({"benchmarks": [benchmark]}))
    command = [PERFGATE, "run", config, "--out", FOLDER / "out", "--json"]
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode in (2, 3):
        sys.exit(done.stderr + done.stdout[:2000])
    (case,) = json.loads(done.stdout)["cases"]
    return {check["name"]: check for check in case["checks"]}, time.monotonic() - start


def llama_bench_tests(model, *flags):
    """With flash attention, which is what the build gives perfgate."""
    command = [NEW / "bin/llama-bench", "-m", model, "-t", "1", "-fa", "1", *flags, "-o", "json"]
    environment = {**os.environ, "MKL_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, check=True, env=environment)
    return json.loads(done.stdout)


def llama_bench(model):
    """Its mean rates, with its own five repetitions."""
    tests = llama_bench_tests(model, "-p", str(PROMPT_TOKENS), "-n", "16")
    return dict(zip(RATES, (test["avg_ts"] for test in tests), strict=True))


def compare(new, old, runs):
    """Both tools in turn, on a busy machine. Another seed keeps equal sides apart."""
    ours, seconds, theirs = [], [], []
    for seed in range(runs):
        with neighbours(True, seed):
            checks, spent = perfgate(new, against={"model": str(old), "seed": 1})
            before, after = llama_bench(old), llama_bench(new)
        ours.append(checks)
        seconds.append(spent)
        theirs.append({rate: after[rate] / before[rate] - 1 for rate in RATES})
    print(f"  perfgate took {statistics.median(seconds):.0f} s, and {max(seconds):.0f} s at most")
    for rate in RATES:
        statuses = [checks[rate]["status"] for checks in ours]
        counts = ", ".join(f"{statuses.count(each)} {each}" for each in sorted(set(statuses)))
        changes = [checks[rate]["evidence"]["change"] for checks in ours]
        ratios = [each[rate] for each in theirs]
        print(
            f"  {rate}: perfgate {counts}, {min(changes):+.1%} to {max(changes):+.1%}; llama-bench "
            f"falls past {LIMIT:.0%} in {sum(ratio < -LIMIT for ratio in ratios)} of {runs}, "
            f"{min(ratios):+.0%} to {max(ratios):+.0%}",
            flush=True,
        )


def unchanged(runs):
    compare(made_up(LAYERS), made_up(LAYERS), runs)


def more_layers(runs):
    compare(made_up(LAYERS + 2), made_up(LAYERS), runs)


def real_model(runs):
    model = smollm.quantised(FOLDER, "Q8_0", NEW)
    compare(model, model, max(runs // 10, 1))


def agreement(runs):
    """The two tools in turn on one CPU of a quiet machine, many times, since its speed wanders.

    The work is the same: single tokens at depth 0, in the context that llama-bench allocates.
    """
    alike = {"context": PROMPT_TOKENS + 1, "trace": False, "sampling": {"max_time": "1s"}}
    flags = {"prefill": f"-p {PROMPT_TOKENS} -n 0 -r 4", "decode": "-p 0 -n 1 -r 50"}
    model, ours, theirs = made_up(LAYERS), {r: [] for r in RATES}, {r: [] for r in RATES}
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cpus)])
    for _ in range(3 * runs):
        checks, _ = perfgate(model, **alike)
        for rate in RATES:
            (test,) = llama_bench_tests(model, *flags[rate].split())
            theirs[rate].append(statistics.median(test["samples_ts"]))
            ours[rate].append(checks[rate]["evidence"]["median_tokens_per_s"])
    os.sched_setaffinity(0, cpus)
    for rate in RATES:
        ratios = [a / b - 1 for a, b in zip(ours[rate], theirs[rate], strict=True)]
        apart = statistics.mean(ours[rate]) / statistics.mean(theirs[rate]) - 1
        error = statistics.stdev(ratios) / len(ratios) ** 0.5
        print(f"  {rate}: {apart:+.1%} from llama-bench, with a standard error of {error:.1%}")


def explain(checks, seconds):
    print(f"  {seconds:.0f} s")
    for check in checks.values():
        print(f"  {check['status']} {check['name']}: {check['message']}")
        for reason in check["because"]:
            print(f"      {reason}")


def builds(_):
    explain(*perfgate(smollm.quantised(FOLDER, "Q8_0", NEW), against={"library": str(OLD)}))


def quantisation(_):
    new, old = (smollm.quantised(FOLDER, kind, NEW) for kind in ("Q4_K_M", "Q8_0"))
    explain(*perfgate(new, against={"model": str(old)}))


PARTS = {
    p.__name__: p for p in (unchanged, more_layers, real_model, agreement, builds, quantisation)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {' '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts or PARTS:
        print(name, flush=True)
        PARTS[name](arguments.runs)


if __name__ == "__main__":
    main()
