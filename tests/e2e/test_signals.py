"""A run that is stopped leaves no process behind, and reports what finished."""

import signal
from pathlib import Path

import pytest
from harness import REPORTS, Run, descendants, finish, is_running, started, wait_until, write_config

STUBBORN = "trap '' INT TERM; setsid sleep 60 & sleep 60 & touch started; wait"


def has_spun(pid):
    """Whether it has had half a second of CPU, far more than loading takes."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) > 0.5e9


@pytest.fixture(params=["model", "command"])
def stuck(request, model, tmp_path):
    """A perfgate in its second case, which never ends, and the processes that it has started."""
    is_model = request.param == "model"
    endless = {"model": model("endless")} if is_model else {"command": ["sh", "-c", STUBBORN]}
    benchmarks = [
        {"name": "finished", "command": ["true"]},
        {"name": "stuck", **endless},
        {"name": "unreached", "command": ["touch", "reached"]},
    ]
    with started("run", write_config(tmp_path, benchmarks), "--out", tmp_path / "out") as process:
        assert "finished / host: pass" in process.stderr.readline()
        if is_model:
            wait_until(lambda: any(map(has_spun, descendants(process.pid))))
        else:
            wait_until((tmp_path / "started").exists)
        family = descendants(process.pid)
        assert len(family) >= (1 if is_model else 4)
        yield process, family


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_everything_and_still_reports(stuck, number, tmp_path, perfgate):
    process, family = stuck
    process.send_signal(number)
    run = Run(finish(process), tmp_path / "out")
    assert not any(map(is_running, family))
    assert not (tmp_path / "reached").exists()
    assert run.status == 3
    assert all((run.folder / name).exists() for name in REPORTS)
    assert [case["verdict"] for case in run.result["cases"]] == ["pass", "error", "error"]
    assert "interrupted" in run.cases["stuck"]["error"]
    assert perfgate("analyze", run.folder).returncode == 3


def test_even_sigkill_leaves_no_process(stuck):
    process, family = stuck
    process.kill()
    wait_until(lambda: not any(map(is_running, family)), patience_s=20)
