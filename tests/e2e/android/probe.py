"""Speaks to a probe that runs somewhere else."""

import re

from harness import ROOT


def protocol_version():
    header = (ROOT / "runner/probe/protocol.h").read_text()
    return re.search(r'define PROTOCOL_VERSION "(.*)"', header)[1]


def orders(library, model, runs, **settings):
    version = protocol_version()
    settings = {"protocol": version, "library": library, "model": model, "threads": 1, **settings}
    lines = [f"set {key} {str(value).replace(' ', '%20')}" for key, value in settings.items()]
    return "\n".join([*lines, "load litert", f"run {runs} 0 {runs}", ""]).encode()


def verbs(replies):
    return [line.split()[0] for line in replies.splitlines()]
