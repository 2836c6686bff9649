"""A stand-in for the runner of GitHub Actions, for the steps that perfgate's own files hold."""

import json
import os
import re
import shutil
import subprocess

import yaml
from forges import outside_ci
from harness import BINARY, ROOT, environment

TEMPLATES = ROOT / "ci/templates"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def template(name):
    return yaml.safe_load((TEMPLATES / name).read_text())


def shell(script, folder, variables, program=("bash", "-eo", "pipefail")):
    path = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    env = environment({**outside_ci(), **path, **variables})
    return subprocess.run([*program, "-c", script], cwd=folder, env=env).returncode


def evaluate(text, context):
    """Knows names, `==` and `!=` with a quoted text, and either `&&` or `||` between those."""

    def term(words):
        name, operator, other = re.fullmatch(r"(\S+)(?: ([=!]=) '(.*)')?", words).groups()
        value = context.get(name, "")
        return (value == other) == (operator == "==") if operator else value

    text = text.strip("${} ")
    if " && " in text:
        return all(map(term, text.split(" && ")))
    values = [term(words) for words in text.split(" || ")]
    return next(filter(None, values), values[-1])


def filled(texts, context):
    values = {name: evaluate(text, context) for name, text in texts.items()}
    return {name: json.dumps(v) if isinstance(v, bool) else v for name, v in values.items()}


def run_step(step, folder, context, variables):
    """Gives the exit status and the step's outputs."""
    output = folder.parent / "output"
    output.write_text("")
    own = filled(step.get("env", {}), context)
    status = shell(step["run"], folder, {**variables, **own, "GITHUB_OUTPUT": output})
    return status, dict(line.split("=", 1) for line in output.read_text().splitlines())


def use_cache(step, context, cache):
    """As on GitHub, an entry is never replaced, and a restored one lies over what is there."""
    given = filled(step["with"], context)
    entry = cache / given["key"]
    if "/save@" in step["uses"]:
        shutil.copytree(given["path"], entry)
    elif entry.exists():
        shutil.copytree(entry, given["path"], dirs_exist_ok=True)
        return 0, {"cache-hit": "true"}
    return 0, {}


def run_action(folder, variables, matrix=None, cached_in=None, **inputs):
    """Gives the exit status of each step that ran, and the artifact's name."""
    defaults = {name: entry["default"] for name, entry in ACTION["inputs"].items()}
    context = {f"inputs.{name}": v for name, v in (defaults | {"runtime": ""} | inputs).items()}
    context["toJSON(matrix)"] = json.dumps(matrix, indent=2)
    variables = {"GITHUB_STEP_SUMMARY": folder / "step.md", "GITHUB_ACTIONS": "true", **variables}
    statuses = {}
    for step in ACTION["runs"]["steps"]:
        if "upload-artifact" in step.get("uses", ""):
            continue
        if "if" in step and not evaluate(step["if"], context):
            continue
        if "run" in step:
            statuses[step["name"]], outputs = run_step(step, folder, context, variables)
        else:
            statuses[step["name"]], outputs = use_cache(step, context, cached_in)
        context |= {f"steps.{step.get('id')}.outputs.{key}": v for key, v in outputs.items()}
        if statuses[step["name"]] and "continue-on-error" not in step:
            break
    return statuses, context.get("steps.measure.outputs.artifact")
