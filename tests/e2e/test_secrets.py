"""No secret reaches a run folder, the terminal or a comment, and no id is taken for one."""

import json
import shlex

import pytest
from forges import GitHub
from harness import run_config, write_config

URL = "https://someone:madeup-pw@data.invalid/set.bin?sig=madeup0signature0"
# Each argument and variable as it is, quoted as `sh -x` does, and last in a failing launch.
TELL = 'echo "$@" "$API_TOKEN" "$SERVICE_PASSWORD"; set -x; : "$@"; exit $STATUS'


@pytest.mark.parametrize("status", [0, 1])
def test_no_secret_is_kept_or_shown(tmp_path, status):
    outer = {"DATA_URL": URL, "DB_PASSWORD": "mad3'up \"x9", "SHORT_PASSWORD": "zq7"}
    outer |= {"GH_PAT": "madeup-pat", "STATUS": status}
    words = [f"${{{name}}}" for name in outer if name != "STATUS"]
    benchmark = {"name": "tell", "command": ["sh", "-c", TELL, "sh", *words]}
    benchmark["env"] = {"SERVICE_PASSWORD": "madeup-in-env"}
    config = write_config(tmp_path, [benchmark], gates={"latency": {"budget": "1ns"}})
    run = run_config(config, "--set", "env.API_TOKEN=madeup-in-set", env=outer)
    assert run.case["verdict"] == ("error" if status else "fail")
    assert "${DB_PASSWORD}" in run.text(f"{run.case['folder']}/case.json")
    assert "env.API_TOKEN=${API_TOKEN}" in shlex.split(run.case["repeat"])
    assert "https://***@data.invalid/set.bin?*** ***" in run.text(f"{run.case['folder']}/new.log")
    with GitHub() as github:
        assert github.publish(run.folder).returncode == 0
    texts = {path: path.read_bytes() for path in run.folder.rglob("*") if path.is_file()}
    texts |= {"terminal": repr(run).encode(), "comment": github.comments[0]["body"].encode()}
    for place, text in texts.items():
        assert not any(secret in text for secret in (b"madeup", b"mad3", b" zq7")), place


def test_a_secret_that_only_the_command_gets_is_not_stored(measure):
    run = measure({"command": ["true", "${PLAIN}"], "trace": False}, env={"PLAIN": "madeup"})
    assert not any(
        b"madeup" in path.read_bytes() for path in run.folder.rglob("*.*") if path.is_file()
    )


def test_a_secret_that_equals_a_name_changes_no_id_path_or_verdict(perfgate, tmp_path):
    def run(size, **env):
        (tmp_path / "mobilenet.bin").write_text("x" * size)
        return run_config(config, env=env)

    benchmark = {"name": "mobilenet", "command": ["true"], "model": "mobilenet.bin", "trace": False}
    gates = {"model_size": {"max_regression": "5%"}, "latency": "off", "peak_memory": "off"}
    config = write_config(tmp_path, [benchmark], gates=gates, baseline="perfgate.baseline.json")
    secrets = {"API_KEY": "mobilenet", "A_TOKEN": "perfgate", "DB_PASSWORD": "fail"}
    assert perfgate("accept", run(100, **secrets).folder, env=secrets).returncode == 0
    assert (tmp_path / "perfgate.baseline.json").exists()
    grown = run(10000, **secrets)
    assert (grown.status, grown.case["verdict"]) == (1, "fail")
    assert "***" not in json.dumps(grown.result) + repr(grown)
