"""Measure how often `perfgate bisect` is right, and how long it takes.

Usage: ci/bench bisect [--busy] [--fresh] [--report] [--runs N] [--kept DIR] [ROW...]. It goes on
from where it was stopped. Each run is a whole bisection, with every build still to be made.
"""

import argparse
import json
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import bisect_histories as histories
from neighbours import neighbours

BUILD = Path("build").resolve()
FOLDER, PERFGATE = BUILD / "bench-bisect", BUILD / "perfgate"
RECORDS = "runs.jsonl"


@dataclass
class Trial:
    row: str
    number: int
    kept: Path
    is_busy: bool

    @property
    def folder(self):
        return FOLDER / self.row / "work"

    @property
    def out(self):
        return self.folder.with_name("out")

    @property
    def chance(self):
        return random.Random(f"{self.row} {self.number}")

    def environment(self):
        """Commits get a cache of their own, which starts empty."""
        own = self.folder.with_name("home")
        return {**os.environ, "PERFGATE_HOME": str(own if own.exists() else self.kept / "home")}

    def start(self, good, bad, *flags):
        command = [PERFGATE, "bisect", "perfgate.yaml", "--good", good, "--bad", bad, *flags]
        return subprocess.Popen(
            [*command, "--out", self.out, "--json"],
            cwd=self.folder,
            env=self.environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def bisect(self, good, bad, *flags):
        with neighbours(self.is_busy, self.number):
            start = time.monotonic()
            process = self.start(good, bad, *flags)
            output, log = process.communicate()
            seconds = time.monotonic() - start
        self.folder.with_name(f"{self.number}.log").write_text(log)
        if process.returncode not in (0, 4):
            sys.exit(log)
        return {**json.loads(output), "seconds": seconds, "log": log}

    def make_commits(self, **shape):
        home = self.folder.with_name("home")
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        (home / "runtimes").symlink_to(BUILD / "home/runtimes")
        return histories.repository(self.folder, **shape)

    def bisect_commits(self, commits):
        """With each commit's number in the place of its hash."""
        result = self.bisect(commits[0], commits[-1])
        for blame in result["culprits"] + result["ranges"]:
            blame["good"], blame["bad"] = commits.index(blame["good"]), commits.index(blame["bad"])
        return result


def blamed(result):
    return [blame["bad"] for blame in result["culprits"]]


def steps(trial, count):
    places = sorted(trial.chance.sample(range(1, histories.COMMITS), count))
    result = trial.bisect_commits(trial.make_commits(steps=places))
    return result, blamed(result) == places and not result["ranges"]


def broken(trial):
    """The five lie in the middle, where the search looks first."""
    place = trial.chance.choice([*range(1, 29), *range(35, histories.COMMITS)])
    result = trial.bisect_commits(trial.make_commits(steps=[place], broken=range(29, 34)))
    return result, blamed(result) == [place] and not result["ranges"]


def gradual(trial):
    """Thirty commits add 0.5% each."""
    result = trial.bisect_commits(trial.make_commits(steps=range(17, 47), layers=200, rows=12))
    return result, not result["culprits"] and [r["kind"] for r in result["ranges"]] == ["gradual"]


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def stopped(trial):
    """An error, then Ctrl-C and kill -9 while building and while measuring, and then the answer."""
    place, hold = trial.chance.randrange(3, histories.COMMITS), trial.folder.with_name("hold")
    commits = trial.make_commits(steps=[place], broken=[1], hold=hold)
    histories.edit_and_stage(trial.folder)
    before, builds = snapshot(trial.folder), trial.folder.with_name("home") / "git/builds"
    failed = trial.start(commits[0], commits[1])
    is_right = "no such header" in failed.communicate()[1] and snapshot(trial.folder) == before
    for stop, comparison in ((signal.SIGINT, "02"), (signal.SIGKILL, "04")):
        for is_building in (True, False):
            if is_building:
                hold.write_text("")
            process = trial.start(commits[0], commits[-1])
            while process.poll() is None and not (
                hold.read_text()
                if is_building
                else (trial.out / "comparisons" / comparison).exists()
            ):
                time.sleep(0.02)
            time.sleep(trial.chance.random())
            process.send_signal(stop)
            process.communicate()
            is_right &= process.returncode != 0 and snapshot(trial.folder) == before
            is_left = bool(list(builds.glob("**/half-built")))
            is_right &= is_left == (is_building and stop == signal.SIGKILL)
            hold.unlink(missing_ok=True)
    result = trial.bisect_commits(commits)
    is_right &= snapshot(trial.folder) == before
    return result, is_right and blamed(result) == [place]


def onnxruntime(trial):
    """A run that had to download is made again."""
    histories.sigmoid(trial.folder)
    while (
        "fetching onnxruntime==" in (result := trial.bisect("1.19.2", "1.32.0", "--runtime"))["log"]
    ):
        if any("could not fetch" in each.get("skipped", "") for each in result["versions"]):
            sys.exit(result["log"])
    operators = {
        blame["bad"]: [cause.get("name") for cause in blame["causes"]]
        for blame in result["culprits"]
    }
    return result, "Sigmoid" in operators.get("1.21.0", [])


def llama(trial, good, bad):
    """Nobody knows the right answer, so this only reports."""
    histories.add_llama_builds(PERFGATE, trial.kept, trial.environment())
    histories.llama(trial.folder)
    return trial.bisect(good, bad, "--runtime"), None


ROWS = {
    "onnxruntime": (3, onnxruntime),
    "step": (20, lambda trial: steps(trial, 1)),
    "two-steps": (3, lambda trial: steps(trial, 2)),
    "broken": (2, broken),
    "none": (20, lambda trial: steps(trial, 0)),
    "gradual": (1, gradual),
    "stopped": (2, stopped),
    "llama": (1, lambda trial: llama(trial, "b5649", "b9222")),
    "llama-loss": (1, lambda trial: llama(trial, "b5649", "b7423")),
    "llama-gain": (1, lambda trial: llama(trial, "b9222", "b5649")),
}


def describe(blame):
    place = blame["bad"] if blame["kind"] == "step" else "{kind} {good}..{bad}".format(**blame)
    causes = [cause.get("name") or cause["kind"] for cause in blame["causes"][:2]]
    return " ".join([f"{place}", f"{blame.get('change', 0):+.1%}", *causes])


def run(trial):
    shutil.rmtree(trial.out, ignore_errors=True)
    result, is_right = ROWS[trial.row][1](trial)
    found = "; ".join(map(describe, result["culprits"] + result["ranges"]))
    print(
        f"{trial.row} {trial.number}: {({True: 'right', False: 'WRONG'}).get(is_right, 'done')} "
        f"in {result['seconds']:.0f} s and {result['comparisons']} comparisons; {result['check']} "
        f"{result.get('change', 0):+.1%}, {result['outcome']} {found}",
        flush=True,
    )
    record = {"number": trial.number, "is_right": is_right, "found": found}
    return record | {key: result[key] for key in ("outcome", "seconds")}


def report(name, runs):
    seconds, outcomes = [run["seconds"] for run in runs], [run["outcome"] for run in runs]
    counts = ", ".join(f"{outcomes.count(each)} {each}" for each in sorted(set(outcomes)))
    verdict = f"{sum(bool(run['is_right']) for run in runs)} of {len(runs)} right ({counts})"
    print(
        f"{name}: {runs[-1]['found'] or counts if runs[-1]['is_right'] is None else verdict}; "
        f"median {statistics.median(seconds):.0f} s, longest {max(seconds):.0f} s"
    )


def records(name):
    path = FOLDER / name / RECORDS
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of: {' '.join(ROWS)}")
    parser.add_argument("--fresh", action="store_true", help="forget these rows' runs so far")
    parser.add_argument("--report", action="store_true", help="only print the results so far")
    parser.add_argument("--busy", action="store_true", help="start a neighbour for each CPU")
    parser.add_argument("--runs", type=int, help="for each row, in the place of its own count")
    parser.add_argument("--kept", type=Path, default=FOLDER / "kept", help="for the downloads")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no row is called {unknown.pop()}")
    wanted = {name: arguments.runs or ROWS[name][0] for name in arguments.rows or ROWS}
    for name in wanted if arguments.fresh else ():
        (FOLDER / name / RECORDS).unlink(missing_ok=True)

    # The rows are interleaved, so that each sees the machine in all its moods.
    jobs = [(name, number) for name in wanted for number in range(wanted[name])]
    done = {(name, record["number"]) for name in wanted for record in records(name)}
    for name, number in sorted(jobs, key=lambda job: job[1] / wanted[job[0]]):
        if not arguments.report and (name, number) not in done:
            record = run(Trial(name, number, arguments.kept.resolve(), arguments.busy))
            with (FOLDER / name / RECORDS).open("a") as file:
                print(json.dumps(record), file=file)
    for name in wanted:
        if runs := records(name):
            report(name, runs)


if __name__ == "__main__":
    main()
