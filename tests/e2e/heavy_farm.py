"""The farm's templates against a real Slurm and Kubernetes' schemas. pytest needs this file's name.

Usage, as root: ci/parts/heavy-farm; build/venv/bin/pytest tests/e2e/heavy_farm.py
"""

import subprocess

import pytest
import slurm
from harness import LONGEST_RUN_S, ROOT, Run, run_config, wait_until, write_config

TEMPLATES = ROOT / "ci/templates"
VALIDATOR = ROOT / "build/kubernetes/bin/kubernetes-validate"
EXACT_CHECKS = ("delegate_fallback", "partitions", "model_size")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with slurm.cluster(tmp_path_factory.mktemp("slurm")) as started:
        yield started


def submit(cluster, config):
    out = config.parent / "last night"
    return cluster.start(TEMPLATES / "slurm-farm.sh", config, out, slurm.NODE, "any", "any"), out


def outcome(night, out):
    log = night.communicate(timeout=LONGEST_RUN_S)[0]
    return Run(subprocess.CompletedProcess(night.args, night.returncode, log, ""), out / "merged")


def exact_findings(run):
    """All that does not depend on a clock."""
    return [
        {
            "id": case["id"],
            "verdict": case["verdict"],
            "facts": case["facts"],
            "statuses": {
                c["name"]: c["status"] for c in case["checks"] if c["name"] in EXACT_CHECKS
            },
            "fallbacks": sorted(
                (operator["node"], operator["name"])
                for check in case["checks"]
                if check["name"] == "delegate_fallback"
                for operator in check["evidence"].get("operators", [])
            ),
        }
        for case in run.result["cases"]
    ]


def test_an_array_of_three_finds_what_one_run_finds(cluster, model, tmp_path):
    benchmarks = [
        {"name": name, "model": model(name), "threads": [1, 2]}
        for name in ("layers_50", "lookup", "tiny_fallback", "fallback")
    ]
    config = write_config(tmp_path, benchmarks, gates={"delegate_fallback": {"allow": []}})
    whole = run_config(config)
    assert any(case["fallbacks"] for case in exact_findings(whole))
    # The second night is balanced by the first.
    for _ in range(2):
        merged = outcome(*submit(cluster, config))
        assert (merged.status, whole.status) == (1, 1), merged
        assert exact_findings(merged) == exact_findings(whole)
        assert {case["shard"] for case in merged.result["cases"]} == {1, 2, 3}
        assert all(case["inferences"] > 0 for case in merged.result["cases"])


def test_a_shard_that_is_killed_or_never_starts_is_reported(cluster, model, tmp_path):
    wait = ["sh", "-c", 'echo "$SLURM_ARRAY_JOB_ID" >job; exec sleep 50']
    benchmarks = [{"name": name, "model": model("layers_50")} for name in "abcd"]
    benchmarks.append({"name": "waits", "command": wait})
    night, out = submit(cluster, write_config(tmp_path, benchmarks))
    job = tmp_path / "job"
    array = wait_until(lambda: job.exists() and job.read_text().strip(), LONGEST_RUN_S)
    # The one node runs a shard at a time, so the third is still in the queue.
    assert cluster.ask("scancel", f"{array}_3") == ""
    assert cluster.ask("scancel", f"{array}_2") == ""
    merged = outcome(night, out)
    assert merged.status == 3 and merged.result["counts"]["pass"] == 3, merged
    assert merged.cases["waits"]["error"].startswith("shard 2/3: ")
    assert "shard 3/3 is missing, with its 1 case" in merged.done.stdout


@pytest.mark.skipif(not VALIDATOR.exists(), reason="run ci/parts/heavy-farm")
def test_the_jobs_fit_the_schema_of_kubernetes(tmp_path):
    jobs = (TEMPLATES / "kubernetes-farm.yaml").read_text().replace("NIGHT", "2025-03-09")
    for text, status in ((jobs, 0), (jobs.replace("LimitPerIndex", "PerIndex"), 1)):
        (tmp_path / "jobs.yaml").write_text(text)
        assert subprocess.run([VALIDATOR, "--strict", tmp_path / "jobs.yaml"]).returncode == status
