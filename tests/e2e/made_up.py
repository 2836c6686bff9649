"""Run folders with chosen samples, for verdicts that must not depend on this machine's mood."""

import json
import random

from analysis import Analysis
from harness import MIB, run_perfgate

MS = 1_000_000


def launch(*times_ms, init_ms=5, peak_mib=20):
    return {
        "inferences_ns": [round(time * MS) for time in times_ms],
        "init_ns": init_ms * MS,
        "peak_memory_bytes": peak_mib * MIB,
    }


def steady(level_ms, launches=10, noise=0.005, **metrics):
    chance = random.Random(level_ms)
    levels = [level_ms * chance.gauss(1, noise) for _ in range(launches)]
    return [
        launch(*(level * chance.gauss(1, noise) for _ in range(20)), **metrics) for level in levels
    ]


def pairs(ratio, count=20, noise=0.005, **ratios):
    """`ratios` are those of other metrics, such as init_ns=2."""
    chance = random.Random(count)
    old = {"turns_ns": [10 * MS], "peak_memory_bytes": 20 * MIB, **dict.fromkeys(ratios, 10 * MS)}
    return [
        {
            "new": {
                **old,
                "turns_ns": [10 * MS * ratio * chance.gauss(1, noise)],
                **{
                    key: 10 * MS * factor * chance.gauss(1, noise) for key, factor in ratios.items()
                },
            },
            "old": old,
            "duration_ns": 250 * MS,
        }
        for _ in range(count)
    ]


def case(name="model/host/default", launches=None, pairs=None, new=None, old=None, **record):
    benchmark, target, settings = name.split("/")
    asked = dict(setting.split("=") for setting in settings.split(",") if "=" in setting)
    workload = {"runtime": "litert", "untraced_because": "it is made up", **asked}
    workload |= {"threads": int(asked["threads"])} if "threads" in asked else {}
    samples = {"new": launches or steady(10)}
    record = {"new": {**workload, **(new or {})}, "gates": {}, "environment": {}, **record}
    if pairs:
        samples |= {"old": steady(10), "pairs": pairs}
        record["old"] = {**workload, **(old or {})}
    entry = {"id": name, "title": name, "benchmark": benchmark, "target": target}
    return entry, record, samples


def write(folder, *cases):
    entries = []
    for number, (entry, record, samples) in enumerate(cases):
        entries.append({**entry, "folder": f"cases/{number}"})
        (folder / f"cases/{number}").mkdir(parents=True, exist_ok=True)
        (folder / f"cases/{number}/case.json").write_text(json.dumps(record))
        (folder / f"cases/{number}/samples.json").write_text(json.dumps(samples))
    manifest = {"format_version": 1, "run_id": folder.name, "cases": entries}
    (folder / "run.json").write_text(json.dumps(manifest))
    return folder


def judge(folder, *cases, flags=()):
    """Also leaves the reports in the folder."""
    return Analysis(
        run_perfgate("analyze", write(folder, *cases), "--json", "--out", folder, *flags)
    )


def words(folder, *flags):
    """What the terminal shows."""
    return " ".join(run_perfgate("analyze", folder, *flags).stdout.split())
