"""Runs `analyze` and `inspect` on bytes."""

import json
from dataclasses import dataclass
from subprocess import CompletedProcess

from harness import check_of, run_perfgate


@dataclass(repr=False)
class Analysis:
    done: CompletedProcess

    def __repr__(self):
        return self.done.stdout + self.done.stderr

    @property
    def status(self):
        return self.done.returncode

    @property
    def result(self):
        return json.loads(self.done.stdout)

    @property
    def cases(self):
        return self.result["cases"]

    @property
    def case(self):
        (only,) = self.cases
        return only

    def check(self, name):
        return check_of(self.case, name)

    def median(self, metric):
        return self.case["metrics"][metric]["median"]


def analyze(content, *flags):
    """The content goes through a pipe, so no file name can help."""
    return Analysis(run_perfgate("analyze", "-", "--json", *flags, input=content))


def inspect(content, *flags):
    done = run_perfgate("inspect", "-", "--json", *flags, input=content)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
