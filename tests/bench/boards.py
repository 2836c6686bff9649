"""Time a verdict on a test board, 20 ms away, against the same verdict on the host.

Usage: ci/bench boards [ROUNDS [MODEL...]], by default 5 rounds of the models demo and 80ms

Each run is a whole `perfgate run`: it connects, pushes the probe, the runtime and both models,
reads a thermal zone after each pair, and removes it all. A "kept" run finds its files there. The
board's server, the link and the ssh client share this machine's CPUs with what is measured.
"""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import verdicts
from android.image import write
from boards.rack import Rack
from harness import ROOT, run_config, write_config

DELAY_MS = 20
RIGHT = {"same": "pass", "+6%": "fail"}


def demo(more):
    new, old = (str(ROOT / f"build/models/layers_{count}.tflite") for count in (50 + more, 50))
    return verdicts.against(new, old)


MODELS = {"demo": demo, "80ms": lambda more: verdicts.layers(verdicts.tflite, 80, more)()}


def places(rack, folder):
    write(folder / "class/thermal/thermal_zone0/type", "cpu-thermal")
    write(folder / "class/thermal/thermal_zone0/temp", "45000")
    found = {"host": {"type": "local"}}
    for server, keeps in ("openssh", False), ("dropbear", False), ("dropbear", True):
        board = rack.add(server, delay_ms=DELAY_MS, binds={"/sys/class": folder / "class"})
        target = {"type": "ssh", "host": board.host, "keep_files": keeps}
        found[server + ", kept" * keeps] = target
    return found


def verdict(rack, folder, target, benchmark):
    config = write_config(
        folder, [{"name": "bench", **benchmark}], targets={"place": target}, sampling={}
    )
    start = time.monotonic()
    run = run_config(config, env=rack.env)
    seconds = time.monotonic() - start
    assert run.status not in (2, 3), run
    latency = run.check("latency")
    return {"seconds": seconds, "status": latency["status"], **latency["evidence"]}


def report(results):
    def median(runs, key):
        return statistics.median(run[key] for run in runs)

    for (model, change, place), runs in results.items():
        seconds, on_host = median(runs, "seconds"), results[model, change, "host"]
        right = sum(run["status"].replace("warn", "pass") == RIGHT[change] for run in runs)
        print(
            f"{model:5}{change:5}{place:15}{seconds:5.1f} s, "
            f"{seconds / median(on_host, 'seconds'):.2f} times the host's; "
            f"{right} of {len(runs)} right; {median(runs, 'pairs'):.0f} pairs; "
            f"change {median(runs, 'change'):+.2%} from {median(runs, 'old_ns') / 1e6:.3g} ms"
        )


def main(rounds=5, *models):
    verdicts.FOLDER.mkdir(parents=True, exist_ok=True)
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as name, closing(Rack()) as rack:
        folder = Path(name)
        rack.open()
        targets = places(rack, folder)
        for model in models or MODELS:
            for change, more in ("same", 0), ("+6%", 3):
                benchmark = MODELS[model](more)
                once = {**benchmark, "sampling": {"max_time": "1ms"}}
                verdict(rack, folder, targets["dropbear, kept"], once)
                for place in list(targets) * int(rounds):
                    run = verdict(rack, folder, targets[place], benchmark)
                    results[model, change, place].append(run)
    report(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
