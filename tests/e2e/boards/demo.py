"""The demo's config, with a board in the host's place."""

import os

import yaml
from harness import ROOT, write_config


def demo_config(folder, target):
    demo = yaml.safe_load((ROOT / "configs/demo.yaml").read_text())
    benchmarks = demo["benchmarks"]
    for benchmark in benchmarks:
        for side in benchmark, benchmark.get("against"):
            if side:
                side["model"] = (ROOT / "configs" / side["model"]).resolve()
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    targets = {"place": {**target, "cpus": cpus}}
    return write_config(folder, benchmarks, targets=targets, gates=demo["gates"], sampling={})
