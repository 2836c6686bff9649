"""Time `perfgate merge` on 2,400 cases in twelve shards, and on ten times as many.

Usage: ci/bench merge. The cases are copies of a real run's, with all their files; one in twenty
fails. The shards stay in build/bench-merge.
"""

import json
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PERFGATE = ROOT / "build/perfgate"
FOLDER = ROOT / "build/bench-merge"
SIZES = (2_400, 24_000)
SHARDS, ROUNDS, FAILING_EVERY = 12, 5, 20


def real_shard():
    """One case that passes, and one that fails."""
    models = ROOT / "build/models"
    benchmarks = [
        {"name": name, "model": str(models / f"{name}.tflite")}
        for name in ("layers_50", "fallback")
    ]
    config = {"benchmarks": benchmarks, "gates": {"delegate_fallback": {"allow": []}}}
    (FOLDER / "perfgate.yaml").write_text(json.dumps(config))
    command = [PERFGATE, "run", "perfgate.yaml", "--shard", "1/1", "--batch", "b", "--out", "real"]
    assert subprocess.run(command, cwd=FOLDER, capture_output=True).returncode == 1
    return {
        name: json.loads((FOLDER / "real" / name).read_text())
        for name in ("run.json", "result.json", "views.json")
    }


def write_shard(folder, real, index, size):
    positions = list(range(index, size, SHARDS))
    shares = [{"cases": len(positions)}] * SHARDS
    shard = real["run.json"]["shard"] | {"index": index + 1, "count": SHARDS}
    shard |= {"positions": positions, "shares": shares}
    files = {
        "run.json": real["run.json"] | {"cases": [], "shard": shard},
        "result.json": real["result.json"] | {"cases": []},
        "views.json": real["views.json"] | {"cases": {}},
    }
    for position in positions:
        kind = position // SHARDS % FAILING_EVERY == 0
        entry, name = real["run.json"]["cases"][kind], f"model-{position // SHARDS}"
        names = {"id": f"{name}/phone-{index}/default", "title": f"{name} / phone-{index}"}
        names |= {"benchmark": name, "folder": f"cases/{position}"}
        files["run.json"]["cases"].append(entry | names)
        files["result.json"]["cases"].append(real["result.json"]["cases"][kind] | names)
        files["views.json"]["cases"][names["id"]] = real["views.json"]["cases"][entry["id"]]
        # Links spare the disk. A source for each shard keeps their number within bounds.
        source = folder / f"source-{kind}"
        if not source.exists():
            shutil.copytree(FOLDER / "real" / entry["folder"], source)
        shutil.copytree(source, folder / names["folder"], copy_function=os.link)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content, indent=2))
    return folder


def timed_merge(folders, size):
    """Seconds on the clock, seconds of CPU, and peak MiB."""
    out = FOLDER / "merged"
    shutil.rmtree(out, ignore_errors=True)
    start = time.perf_counter()
    child = subprocess.Popen([PERFGATE, "merge", *folders, "--out", out], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - start
    assert os.waitstatus_to_exitcode(status) == 1 and len(os.listdir(out / "cases")) == size
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    real = real_shard()
    nights = {
        size: [
            write_shard(FOLDER / f"{size}/{index}", real, index, size) for index in range(SHARDS)
        ]
        for size in SIZES
    }
    # Taking turns spreads the machine's noise over both sizes alike.
    rounds = [[timed_merge(nights[size], size) for size in SIZES] for _ in range(ROUNDS)]
    medians = [
        list(map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    ]
    for size, (wall, cpu, peak) in zip(SIZES, medians, strict=True):
        read = sum((folder / "result.json").stat().st_size for folder in nights[size])
        print(
            f"{size:6} cases  wall {wall:.2f} s ({wall / medians[0][0]:4.1f}x)"
            f"  CPU {cpu:.2f} s ({cpu / medians[0][1]:4.1f}x)  {peak:4.0f} MiB"
            f"  results {read / 1e6:.0f} MB"
        )
    print(f"load average {os.getloadavg()[0]:.1f}")
