"""perfgate.baseline.json, which `accept` writes for any config that names no baseline."""

import json
import shutil

import pytest
from harness import run_perfgate


def run(folder, config, **times_ms):
    """Run a config whose benchmarks print these times, and give the exit status and the result."""
    timing = {"pattern": "([0-9]+)", "unit": "ms"}
    benchmarks = [
        {"name": name, "command": ["echo", str(time_ms)], "timing": timing, "trace": False}
        for name, time_ms in times_ms.items()
    ]
    (folder / config).parent.mkdir(exist_ok=True)
    settings = {"benchmarks": benchmarks, "gates": {"peak_memory": False}}
    (folder / config).write_text(json.dumps(settings))
    done = run_perfgate("run", config, "--json", cwd=folder)
    return done.returncode, json.loads(done.stdout) if done.stdout else done.stderr


def accept(folder, *flags):
    done = run_perfgate("accept", "perfgate-out", *flags, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def compares_nothing(status, result):
    return status == 0 and "no baseline" in result["cases"][0]["not_compared"]


@pytest.mark.parametrize("config", ["perfgate.yaml", "c.yaml", "ci/perfgate.yaml", "../c.yml"])
def test_the_run_after_a_first_accept_compares_in_any_checkout(tmp_path, config):
    here = tmp_path / "first/work"
    here.mkdir(parents=True)
    run(here, config, net=10)
    assert accept(here).endswith("wrote perfgate.baseline.json\n")
    assert run(here, config, net=20)[0] == 1

    here = shutil.move(tmp_path / "first", tmp_path / "second") / "work"
    assert run(here, config, net=10, added=5)[0] == 0
    accept(here)
    status, result = run(here, config, net=10, added=10)
    assert (status, [case["verdict"] for case in result["cases"]]) == (1, ["pass", "fail"])
    assert len(list(tmp_path.rglob("*.baseline.json"))) == 1


@pytest.mark.parametrize(
    ("accepted", "other"),
    [("c.yaml", "d.yaml"), ("c.yaml", "perfgate.yaml"), ("perfgate.yaml", "c.yaml")],
)
def test_another_config_in_the_folder_is_held_only_to_its_own_cases(tmp_path, accepted, other):
    run(tmp_path, accepted, net=10)
    accept(tmp_path)
    assert compares_nothing(*run(tmp_path, other, net=20))
    assert compares_nothing(*run(tmp_path, other, speech=10))

    accept(tmp_path)
    status, result = run(tmp_path, other, speech=10, added=10)
    assert status == 0 and "unused_baseline_cases" not in result
    assert run(tmp_path, other, speech=20)[0] == run(tmp_path, accepted, net=20)[0] == 1


@pytest.mark.parametrize("configs", [("perfgate.yaml", "c.yaml"), ("c.yaml", "perfgate.yaml")])
def test_a_case_that_two_configs_accepted_stays_with_both(tmp_path, configs):
    for config in configs:
        run(tmp_path, config, net=10)
        accept(tmp_path, "--replace")
    assert [run(tmp_path, config, net=20)[0] for config in configs] == [1, 1]


def test_a_config_that_takes_the_default_name_keeps_its_cases(tmp_path):
    run(tmp_path, "c.yaml", net=10)
    accept(tmp_path)
    (tmp_path / "c.yaml").unlink()
    assert run(tmp_path, "perfgate.yaml", net=20)[0] == 1


def test_a_damaged_file_is_not_passed_over(tmp_path):
    run(tmp_path, "c.yaml", net=10)
    accept(tmp_path)
    (tmp_path / "perfgate.baseline.json").write_text("<<<<<<< HEAD\n")
    status, message = run(tmp_path, "c.yaml", net=20)
    assert status == 2 and "perfgate.baseline.json" in message


def test_accept_says_when_the_config_will_not_find_the_file(tmp_path):
    run(tmp_path, "c.yaml", net=10)
    assert "name it under baseline: in c.yaml" in accept(tmp_path, "--baseline", "kept.json")
    assert "name it" not in accept(tmp_path, "--baseline", "c.baseline.json")
    assert run(tmp_path, "c.yaml", net=20)[0] == 1
