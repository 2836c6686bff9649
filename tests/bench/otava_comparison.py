"""Compare perfgate's steps with Apache Otava's change points, on real and on seeded series.

Usage: ci/bench otava_comparison [SEED]. Otava is installed from PyPI into build/otava, and runs
with its defaults. These have no smallest size, so perfgate runs with --min-step 0%.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/e2e"))

from farm import row, write_table  # noqa: E402 (needs the line above)

OTAVA = ROOT / "build/otava"
CORPUS = Path(os.environ.get("PERFGATE_CORPUS", ROOT.parent / "shared/corpus")) / "traces/series"
ASK_OTAVA = """
import json, sys
from otava.analysis import compute_change_points
found = [compute_change_points(values)[0] for values in json.load(sys.stdin)]
print(json.dumps([[int(point.index) for point in points] for points in found]))
"""
SERIES_OF_A_KIND = 50
NEAR_ENOUGH = 5
# Nights, steps, their size in deviations, the share of outliers, and the correlation of neighbours.
KINDS = {
    "no step": (365, 0, 0, 0, 0),
    "1 deviation": (365, 3, 1, 0, 0),
    "1.5 deviations": (365, 3, 1.5, 0, 0),
    "2 deviations": (365, 3, 2, 0, 0),
    "3 deviations": (365, 3, 3, 0, 0),
    "5 deviations": (365, 3, 5, 0, 0),
    "3 deviations, 12 steps": (365, 12, 3, 0, 0),
    "3 deviations, 40 nights": (40, 1, 3, 0, 0),
    "3 deviations, 3% outliers": (365, 3, 3, 0.03, 0),
    "3 deviations, correlation 0.5": (365, 3, 3, 0, 0.5),
}


def ask_otava(all_series):
    if not (OTAVA / "bin/otava").exists():
        subprocess.run([sys.executable, "-m", "venv", OTAVA], check=True)
        subprocess.run([OTAVA / "bin/pip", "install", "--quiet", "apache-otava==0.8.0"], check=True)
    command = [OTAVA / "bin/python", "-W", "ignore", "-c", ASK_OTAVA]
    return json.loads(subprocess.check_output(command, input=json.dumps(all_series).encode()))


def ask_perfgate(all_series):
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            row(night, f"{number:05}", value, commit="")
            for number, values in enumerate(all_series)
            for night, value in enumerate(values)
        )
        history = [ROOT / "build/perfgate", "history", "--db", Path(folder) / "db"]
        subprocess.check_output([*history, "import", write_table(Path(folder) / "csv", rows)])
        trends = json.loads(subprocess.check_output([*history, "--min-step", "0%", "--json"]))
    return [series["changes"] for series in trends["series"]]


def steps_of(changes):
    return [change["at"]["index"] for change in changes if change["kind"] == "step"]


def real_series():
    def load(name):
        return json.loads((CORPUS / f"{name}.json").read_text())

    found = {"otava_tigerbeetle": load("otava_tigerbeetle")["series"]}
    found |= {name: load(name) for name in ("mongodb_robust", "mongodb_real_outliers")}
    for commit in sorted(load("nyrkio_tigerbeetle_commits"), key=lambda each: each["timestamp"]):
        for metric in commit["metrics"]:
            found.setdefault(f"nyrkio {metric['name']}", []).append(metric["value"])
    for month in ("2024-02", "2024-07"):
        sides = [load(f"jetpack_startup_{month}_{side}") for side in ("base", "sdk")]
        metrics = [side["benchmarks"][0]["metrics"]["timeToInitialDisplayMs"] for side in sides]
        found[f"jetpack {month}, base then sdk"] = metrics[0]["runs"] + metrics[1]["runs"]
    return found


def compare_real():
    named = real_series()
    values = list(named.values())
    for name, ours, theirs in zip(named, ask_perfgate(values), ask_otava(values), strict=True):
        described = [
            f"{change['at']['index']}"
            + (f"-{change['to']['index']} creep" if change["kind"] == "creep" else "")
            + f" ({change.get('change', math.inf):+.1%})"
            for change in ours
        ]
        print(f"{name}, {len(named[name])} values")
        print(f"  perfgate {', '.join(described)}\n  Otava    {theirs}")


def seeded_series(generator, nights, count, size, outliers, correlation):
    """Steps lie at least ten nights from each other and from the ends."""
    gap = 10
    places = sorted(generator.sample(range(nights - gap * (count + 1)), count))
    steps = [place + gap * (number + 1) for number, place in enumerate(places)]
    values, level, error = [], 0.0, generator.gauss(0, 1)
    for night in range(nights):
        level += generator.choice((-size, size)) if night in steps else 0
        error = correlation * error + generator.gauss(0, math.sqrt(1 - correlation**2))
        spike = generator.uniform(5, 20) if generator.random() < outliers else 0
        values.append(1e7 * math.exp(0.01 * (level + error + spike)))
    return values, steps


def score(truths, answers):
    """The steps found, and the false ones."""
    found = 0
    for steps, answer in zip(truths, answers, strict=True):
        unused = list(answer)
        for step in steps:
            near = [place for place in unused if abs(place - step) <= NEAR_ENOUGH]
            if near:
                unused.remove(near[0])
                found += 1
    return found, sum(map(len, answers)) - found


def compare_seeded(seed):
    print("| Series | Steps | perfgate: found | false | creeps | Otava: found | false |")
    for name, kind in KINDS.items():
        generator = random.Random(f"{seed} {name}")
        made = [seeded_series(generator, *kind) for _ in range(SERIES_OF_A_KIND)]
        values, truths = zip(*made, strict=True)
        ours = ask_perfgate(values)
        creeps = sum(change["kind"] == "creep" for changes in ours for change in changes)
        cells = [
            name,
            sum(map(len, truths)),
            *score(truths, [steps_of(each) for each in ours]),
            creeps,
        ]
        print(
            "|", " | ".join(map(str, [*cells, *score(truths, ask_otava(values))])), "|", flush=True
        )


if __name__ == "__main__":
    if CORPUS.exists():
        compare_real()
    else:
        print(f"skipped the real series: {CORPUS} is missing; set PERFGATE_CORPUS")
    compare_seeded(sys.argv[1] if len(sys.argv) > 1 else "1")
