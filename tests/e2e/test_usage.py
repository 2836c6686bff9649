"""What a newcomer is told after typing the wrong thing."""

import re

import pytest
from harness import ROOT

MODEL = ROOT / "tests/fixtures/pte/fallback.pte"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("rnu", "the nearest is 'run'"),
        ("version", "the nearest is '--version'"),
        ("frobnicate", "'frobnicate'; 'perfgate help' lists all"),
        ("run", "for example: perfgate run new.onnx --against old.onnx"),
        ("run a.yaml b.yaml", "'b.yaml' is one argument too many"),
        ("run a.yaml --filtre x", "the nearest is --filter"),
        ("run a.yaml --quickly", "'perfgate help run' lists all"),
        ("run a.yaml --threads 4", "write --set threads=VALUE"),
        ("net.onnx", "write: perfgate run net.onnx"),
        ("run MODEL --set min_cosine=0.9", "such as gates.outputs.min_cosine"),
        ("run MODEL --set sampling.threads=2", "such as benchmarks.NAME.threads"),
        ("run MODEL --set gates.max_time=2s", "such as sampling.max_time"),
        ("run MODEL --set against=old.pte", "{model: old.onnx} or {git: origin/main}"),
        ("run unfinished/train.py", "is not a model (.onnx"),
        ("run MODEL --set threads=1,2", "write a list in brackets: [1,2]"),
        ("run MODEL --set against={git:main}", "needs a space after each colon"),
        ("run MODEL --set latency=5%", "like --set latency.max_regression=VALUE"),
        ("run MODEL --limit 5%", "write --set latency.max_regression=VALUE"),
        ("accept MODEL", "is a model, not a result"),
        ("report MODEL", "is a model, not a result"),
        ("inspect MODEL unfinished/train.py", "inspect compares only models"),
        ("analyze a.yaml", "write --config a.yaml"),
        ("history unfinished", "'perfgate history add PATH'"),
        ("run a.yaml --out --json", "--out needs"),
        ("run MODEL MODEL", "perfgate run NEW --against OLD"),
        ("run MODEL threads=2", "put --set before each setting"),
        ("compare MODEL MODEL", "'perfgate inspect OLD NEW'"),
        ("report nowhere", "give the --out of a 'perfgate run'"),
        ("accept unfinished", "run it again with --resume"),
        ("help config zebra", "no config key has 'zebra'"),
        ("runtimes add", "give litert, executorch, onnxruntime"),
        ("history remove", "as 'perfgate history list' shows it"),
    ],
)
def test_a_mistake_is_met_with_the_next_step(perfgate, tmp_path, line, words):
    (tmp_path / "unfinished").mkdir()
    (tmp_path / "unfinished/run.json").write_text("{}")
    (tmp_path / "unfinished/train.py").write_text("if a: b: c")
    done = perfgate(*(MODEL if word == "MODEL" else word for word in line.split()), cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr, done.stderr


def test_a_missing_key_is_explained(measure):
    run = measure({"command": ["true"]}, waivers=[{"check": "latency"}])
    assert "'case' is missing in waivers; add it. The waiver covers the cases" in run.done.stderr


def test_a_young_history_says_that_it_knows_little(perfgate):
    history = ROOT / "tests/fixtures/released/1/history.db"
    assert "runs, too few to show" in perfgate("history", "--db", history).stdout


def test_a_models_commonest_operators_come_first(perfgate):
    shown = perfgate("inspect", ROOT / "tests/fixtures/tosa/ethos_0.tosa").stdout
    counts = [int(count) for count in re.findall(r"  (\d+) \w+$", shown, re.MULTILINE)]
    assert counts == sorted(counts, reverse=True) and len(set(counts)) > 1


def test_each_commands_example_uses_its_own_flags(perfgate):
    commands = re.findall(r"^  (\w+)  ", perfgate("help").stdout, re.MULTILINE)
    assert "run" in commands
    for command in commands:
        flags, _, example = perfgate(command, "--help").stdout.partition("\nExample: ")
        assert example.startswith(f"perfgate {command} ") and "(null)" not in example
        assert all(f"  {flag} " in flags for flag in re.findall(r"--[a-z-]+", example))


def test_the_config_keys_can_be_searched(perfgate):
    keys = re.findall(r"^(\S+)  \(", perfgate("help", "config", "outputs").stdout, re.MULTILINE)
    assert "gates.outputs.min_cosine" in keys and all("outputs" in key for key in keys)


def test_bisecting_outside_a_repository_says_so(perfgate, tmp_path):
    (tmp_path / "a.yaml").write_text("benchmarks: [{name: a, command: [sleep, '0']}]")
    done = perfgate("bisect", "a.yaml", "--good", "x", "--bad", "y", cwd=tmp_path)
    assert done.returncode == 2 and "only inside a git repository" in done.stderr


def test_a_command_written_as_one_line_is_explained(measure):
    run = measure({"command": "python3 bench.py"})
    assert run.status == 2 and "write it like [python3, bench.py]" in run.done.stderr


def test_help_knows_the_sections_of_a_config(perfgate):
    assert "waivers[].expires" in perfgate("help", "waivers").stdout
