"""The rules that CI holds the project to: on skipped tests, and on includes."""

import shutil
import subprocess
import sys

import pytest
from harness import ROOT

CORPUS_SKIP = "def test_a(): pytest.skip('/x is missing; set PERFGATE_CORPUS')"
OTHER_SKIPS = {
    "def test_a(): pytest.skip('adb is missing')": "adb is missing",
    "@pytest.mark.skipif(True, reason='no GPU')\ndef test_a(): pass": "no GPU",
    "pytest.importorskip('no_such_module')": "no_such_module",
    "@pytest.mark.parametrize('x', [])\ndef test_a(x): pass": "empty parameter set",
}
EACH_BUILD = """import os, pytest
def test_any(): assert os.environ["PERFGATE_BINARY"] == "build-sanitize/perfgate"
@pytest.mark.real_timing
def test_timed(): assert os.environ["PERFGATE_BINARY"] == "build/perfgate"
"""
# Stand-ins for the slow steps. The scripts of ci/ and pytest are the real ones.
STAND_INS = {
    "ci/setup": "echo setting up; touch build/set-up-for-tests",
    "ci/lint": 'echo "$LINT_SAYS"',
    "build/venv/bin/cmake": "mkdir -p build-sanitize",
    "build/venv/bin/ctest": "echo unit tests ran",
    "build/venv/bin/python": f'exec "{sys.executable}" "$@"',
    "build/venv/bin/pytest": f'exec "{sys.executable}" -m pytest "$@"',
}


@pytest.fixture
def project(tmp_path):
    """project(test, *command) runs a command in a small project whose suite has that test."""
    for folder in ("ci", ".ci"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name, script in STAND_INS.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    suite = tmp_path / "tests/e2e"
    suite.mkdir(parents=True)
    (suite / "test_fast.py").write_text("def test_fast(): pass\n")
    (suite / "test_android_a.py").write_text(EACH_BUILD)
    (tmp_path / "ci/quick-tests.txt").write_text("# chosen\ntests/e2e/test_fast.py\n")

    def run(test, *command, lint_says=""):
        (suite / "test_other.py").write_text(f"import pytest\n{test}\n")
        env = {"PATH": "/usr/bin:/bin", "LINT_SAYS": lint_says}
        env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_ci_accepts_a_listed_skip_and_names_it(project):
    done = project(CORPUS_SKIP, ".ci/run")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("set PERFGATE_CORPUS\n    test_other::test_a\n")


@pytest.mark.parametrize("test", OTHER_SKIPS, ids=OTHER_SKIPS.values())
def test_ci_fails_on_any_other_skip(project, test):
    done = project(test, ".ci/run")
    assert done.returncode == 1
    assert done.stderr.endswith("== Skipped\nfailed: skips\n")
    assert OTHER_SKIPS[test] in done.stdout.partition("1 NOT ALLOWED: ")[2]


def test_each_test_runs_once(project):
    done = project("", ".ci/run")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("1 passed") == 3


def test_a_skipped_linter_fails_ci_but_not_a_contributors_run(project):
    for command, status in ((".ci/run", 1), ("ci/test", 0)):
        done = project("", command, lint_says="skipped: no Biome")
        assert done.returncode == status
        assert "1 NOT ALLOWED: no Biome" in done.stdout


def test_a_quick_run_sets_up_once_and_runs_only_what_is_chosen(project, tmp_path):
    def sets_up():
        done = project("def test_slow(): assert False", "ci/test", "--quick")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "unit tests ran" in done.stdout and "1 passed" in done.stdout
        return "setting up" in done.stdout

    assert sets_up()
    assert not sets_up()
    (tmp_path / "ci/requirements-test.txt").write_text("another==1\n")
    assert sets_up()


def test_each_quick_test_exists():
    for line in (ROOT / "ci/quick-tests.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            file, _, name = line.partition("::")
            assert f"def {name.partition('[')[0]}" in (ROOT / file).read_text(), line


@pytest.mark.parametrize(
    ("file", "header", "status"),
    [
        ("runner/targets/adb/a.c", "runner/targets/adb/phone.h", 0),
        ("runner/runtimes/android_app.c", "runner/targets/adb/app.h", 0),
        ("runner/runtimes/library.c", "runner/targets/adb/phone.h", 1),
        ("runner/targets/registry.c", "runner/targets/adb/phone.h", 1),
        ("runner/targets/ssh/a.c", "runner/targets/adb/link.h", 1),
        ("cli/devices.c", "runner/recorders/android.h", 1),
        ("cli/devices.c", "runner/targets/target.h", 0),
    ],
)
def test_only_a_targets_own_code_includes_its_headers(tmp_path, file, header, status):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f'#include "{header}"\n')
    command = [sys.executable, ROOT / "ci/check_includes.py", file]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, header in done.stderr) == (status, bool(status))
