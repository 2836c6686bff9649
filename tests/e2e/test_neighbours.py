"""A run folder is published, so it names no process of another job."""

import os
import shutil
import subprocess

import pytest
from excerpts import packets_of


@pytest.mark.real_timing
def test_another_jobs_process_counts_but_is_not_named(measure, programs, tmp_path):
    cpu = str(min(os.sched_getaffinity(0)))
    secret = shutil.copy(programs / "spin", tmp_path / "secretproject")
    # The shell stays as perfgate's parent, so the neighbour is no part of its job.
    job = ["sh", "-c", '"$@"; exit $?', "sh"]
    with subprocess.Popen(["taskset", "-c", cpu, secret, "2", "60000"]) as neighbour:
        try:
            workload = {"command": [programs / "spin", "1", "100"]}
            run = measure(workload, targets={"host": {"cpus": cpu}}, wrapper=job)
        finally:
            neighbour.kill()
    competitors = run.check("thread_oversubscription")["evidence"]["competitors"]
    assert competitors[0]["name"] == "other processes"
    assert "other processes (pid" not in run.done.stdout
    files = [path for path in run.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if b"secretproject" in path.read_bytes()]
    # Perfetto would cut a lone argument at its space, and take a priority of 0 for real time.
    packets = list(packets_of(next(run.folder.rglob("new.pftrace")).read_bytes()))
    assert ["other processes", ""] in [x.cmdline for p in packets for x in p.process_tree.processes]
    assert all(e.sched_switch.next_prio == 120 for p in packets for e in p.ftrace_events.event)
