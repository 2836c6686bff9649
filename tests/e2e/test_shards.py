"""`perfgate run --shard` and `perfgate merge`: whatever befalls a shard, no night shrinks."""

import json
import shutil
import signal
import subprocess

import pytest
import yaml
from harness import BINARY, REPORTS, ROOT, Run, environment, started, wait_until, write_config

pytest_plugins = ["android.fixtures"]


def idle(name, **more):
    budget = {"latency": {"budget": "1min"}}
    return {"name": name, "command": ["true"], "trace": False, "gates": budget, **more}


def config_in(folder, *benchmarks, **top_level):
    benchmarks = benchmarks or [idle(name) for name in "abcde"]
    return write_config(folder, benchmarks, sampling={"max_time": "1ms"}, **top_level)


def shard(perfgate, config, place, *flags, status=0, **how):
    out = config.parent / f"shard-{place[0]}"
    done = perfgate("run", config, "--shard", place, "--out", out, *flags, **how)
    assert done.returncode == status, done.stdout + done.stderr
    return out


def ids(run):
    return [case["id"] for case in run.result["cases"]]


def errors(run):
    return [case["error"] for case in run.result["cases"] if "error" in case]


def rewrite(folder, change):
    manifest = json.loads((folder / "run.json").read_text())
    change(manifest)
    (folder / "run.json").write_text(json.dumps(manifest))


@pytest.fixture
def merge(perfgate, tmp_path):
    out = tmp_path / "merged"
    return lambda *folders: Run(perfgate("merge", *folders, "--out", out), out)


@pytest.fixture(scope="module")
def night(perfgate, tmp_path_factory):
    config = config_in(tmp_path_factory.mktemp("night"))
    return [shard(perfgate, config, f"{index}/3", "--batch", "tonight") for index in (1, 2, 3)]


@pytest.fixture
def shards(night, tmp_path):
    return [shutil.copytree(folder, tmp_path / folder.name) for folder in night]


def test_merged_shards_are_one_run_folder_in_the_plans_order(perfgate, merge, shards):
    first_name = merge(*shards[:2]).result["run_id"]
    merged = merge(*reversed(shards))
    assert merged.status == 0 and ids(merged) == [f"{name}/host/default" for name in "abcde"]
    assert merged.result["run_id"] == first_name and "shard" not in merged.result
    assert [case["shard"] for case in merged.result["cases"]] == [1, 2, 3, 1, 2]
    assert all((merged.folder / name).exists() for name in REPORTS)
    for folder in shards:
        shutil.rmtree(folder)
    again = json.loads(perfgate("analyze", merged.folder, "--json").stdout)
    assert [case["checks"] for case in again["cases"]] == [
        case["checks"] for case in merged.result["cases"]
    ]


def test_a_shard_budgets_its_false_alarms_from_the_whole_plan(night):
    (record,) = night[2].glob("cases/*/case.json")
    assert json.loads(record.read_text())["false_alarms"] == pytest.approx(0.01 / 5)


def test_a_missing_shard_is_an_error_in_every_report(perfgate, merge, shards, tmp_path):
    for merged in (merge(shards[0], shards[2]), merge(shards[0], tmp_path / "gone", shards[2])):
        assert merged.status == 3 and merged.result["counts"]["pass"] == 3
        for name in REPORTS:
            assert "shard 2/3 is missing, with its 2 cases" in merged.text(name), name
    assert perfgate("analyze", merged.folder).returncode == 3


def test_a_repeated_shard_is_refused(merge, shards, tmp_path):
    twin = shutil.copytree(shards[1], tmp_path / "twin")
    merged = merge(*shards, twin)
    assert merged.status == 2 and not merged.folder.exists()
    assert f"shard 2 is given twice, in '{shards[1]}' and in '{twin}'" in merged.done.stderr


@pytest.mark.parametrize(
    ("place", "flags", "words"),
    [
        ("1/2", [], "number of shards"),
        ("1/3", ["--batch", "last night"], "batch"),
        ("1/3", ["--set", "gates.model_size=off"], "plan of cases"),
        ("1/3", ["--filter", "^[abc]"], "plan of cases"),
        ("1/3", ["--set", "false_alarms=5%"], "plan of cases"),
    ],
)
def test_a_foreign_shard_is_named(perfgate, merge, shards, tmp_path, place, flags, words):
    foreign = shard(perfgate, config_in(tmp_path), place, "--batch", "tonight", *flags)
    merged = merge(*shards)
    assert merged.status == 2
    assert f"shard 1 in '{foreign}' is from another run: its {words} is" in merged.done.stderr


def test_shards_of_two_commits_or_two_nights_do_not_merge(merge, shards):
    rewrite(shards[0], lambda manifest: manifest["shard"].update(commit="abc"))
    assert merge(*shards).status == 0, "a host without git cannot tell"
    rewrite(shards[2], lambda manifest: manifest.update(started="2020-01-01T00:00:00Z"))
    assert merge(*shards).status == 0, "a batch may take as long as it likes"
    for folder in shards:
        rewrite(folder, lambda manifest: manifest["shard"].pop("batch"))
    assert "it started over 12 hours before" in merge(*shards).done.stderr
    rewrite(shards[1], lambda manifest: manifest["shard"].update(commit="def"))
    assert 'its commit is "def"' in merge(*shards).done.stderr


def test_what_is_no_shard_is_refused(perfgate, merge, shards, tmp_path):
    whole = shutil.copytree(merge(*shards).folder, tmp_path / "whole")
    assert "a whole run, not a shard" in merge(*shards, whole).done.stderr
    assert "is a file" in merge(shards[0] / "result.json").done.stderr
    assert "all shards are missing" in merge(tmp_path / "nowhere").done.stderr
    assert "give --out" in perfgate("merge", *shards).stderr
    assert "is being merged" in perfgate("merge", *shards, "--out", f"{shards[0]}/.").stderr
    rewrite(shards[0], lambda manifest: manifest["cases"].pop())
    assert "does not list the cases of its shard" in merge(*shards).done.stderr


def test_a_damaged_result_is_judged_again_from_its_files(merge, shards):
    (shards[0] / "result.json").write_text('{"format_version": 1, "cas')
    shutil.copy(shards[2] / "result.json", shards[1])
    merged = merge(*shards)
    assert merged.status == 0 and len(set(ids(merged))) == 5


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_shard_keeps_its_finished_cases_and_resumes(perfgate, merge, tmp_path, how):
    wait = ["sh", "-c", "test -e go || { touch waiting; exec sleep 60; }"]
    config = config_in(tmp_path, idle("a"), idle("b"), idle("c", command=wait))
    second, first = shard(perfgate, config, "2/2", "--batch", "x"), tmp_path / "shard-1"
    with started("run", config, "--shard", "1/2", "--batch", "x", "--out", first) as process:
        wait_until((tmp_path / "waiting").exists)
        process.send_signal(how)
        process.wait()
    merged = merge(first, second)
    assert merged.status == 3 and merged.result["counts"]["pass"] == 2
    assert merged.cases["c"]["error"].startswith("shard 1/2: not measured")

    (tmp_path / "go").touch()
    wrong = perfgate("run", config, "--shard", "2/2", "--resume", "--out", first)
    assert wrong.returncode == 2 and "holds another shard" in wrong.stderr
    shard(perfgate, config, "1/2", "--resume")
    assert merge(first, second).status == 0


def test_a_failed_gate_outranks_a_missing_shard(perfgate, merge, tmp_path):
    config = config_in(tmp_path, idle("a", gates={"latency": {"budget": "1ns"}}), idle("b"))
    assert merge(shard(perfgate, config, "1/2", status=1)).status == 1


def test_a_shard_with_nothing_to_do_still_counts(perfgate, merge, tmp_path):
    config = config_in(tmp_path, idle("a"))
    folders = [shard(perfgate, config, place) for place in ("1/2", "2/2", "2/2")]
    assert merge(*folders[:2]).status == 0 and merge(folders[0]).status == 3


def test_an_earlier_result_balances_the_shards(perfgate, merge, shards, tmp_path):
    past = merge(*shards).result
    for case in past["cases"]:
        case["duration_ns"] = 100e9 if case["benchmark"] == "d" else 1e9
    (tmp_path / "past.json").write_text(json.dumps(past))
    flags = ("--batch", "tonight", "--durations", tmp_path / "past.json")
    first = shard(perfgate, config_in(tmp_path), "1/3", *flags)
    assert ids(Run(None, first)) == ["d/host/default"]
    assert "the same --durations" in merge(*shards).done.stderr


def test_a_farms_missing_phone_is_an_error_under_its_own_name(perfgate, merge, lab, tmp_path):
    one, two = (lab.add(api=30, model="Pixel 8") for _ in range(2))
    targets = {
        "near": {"type": "adb", "shard": 1, "serial": one.serial},
        "far": {"type": "adb", "shard": 2, "serial": [two.serial, "UNPLUGGED"]},
    }
    config, how = config_in(tmp_path, idle("a"), targets=targets), {"env": lab.env}
    first = shard(perfgate, config, "1/2", **how)
    assert not any(two.serial in call for call in lab.calls())
    assert f"its 2 cases on {two.serial}, UNPLUGGED" in errors(merge(first))[0]
    merged = merge(first, shard(perfgate, config, "2/2", status=3, **how))
    assert ids(merged) == [
        f"a/{at}/default" for at in ("near", f"far-{two.serial}", "far-UNPLUGGED")
    ]
    assert errors(merged) == [
        "shard 2/2: UNPLUGGED: adb does not list this phone; plug it in, or correct the serial"
    ]
    assert perfgate("run", config, "--dry-run", **how).stdout.splitlines()[:3] == ids(merged)


def test_the_kubernetes_jobs_commands_give_one_verdict(tmp_path):
    text = (ROOT / "ci/templates/kubernetes-farm.yaml").read_text().replace("NIGHT", "night-1")
    array, merger = (job["spec"] for job in yaml.safe_load_all(text))
    (tmp_path / "source").mkdir()
    config_in(
        tmp_path / "source", idle("a"), idle("b", gates={"latency": {"budget": "1ns"}}), idle("c")
    )

    def pod(job, **variables):
        env = environment(variables)
        env["PATH"] = f"{BINARY.parent}:{env['PATH']}"
        command = job["template"]["spec"]["containers"][0]["command"]
        return subprocess.run(command, cwd=tmp_path, env=env).returncode

    assert [pod(array, JOB_COMPLETION_INDEX=i) for i in range(array["completions"])] == [0, 0, 0]
    assert pod(merger) == 1
    counts = Run(None, tmp_path / "night-1/merged").result["counts"]
    assert counts == {"pass": 2, "fail": 1, "error": 0, "inconclusive": 0}


def test_a_full_disk_is_named_and_the_shards_stay_whole(perfgate, merge, shards, tmp_path):
    small = tmp_path / "small"
    small.mkdir()

    def merge_onto(size):
        script = f"mount -t tmpfs -o size={size} none '{small}' || exit 77; \"$@\""
        private = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
        return perfgate("merge", *shards, "--out", small, wrapper=private)

    # No hard link crosses to another file system, so this also copies.
    roomy = merge_onto("16m")
    if roomy.returncode == 77 or roomy.stderr.startswith("unshare:"):
        pytest.skip("cannot mount a small disk in a private namespace")
    cramped = merge_onto("16k")
    assert (roomy.returncode, cramped.returncode) == (0, 3)
    assert "No space left" in cramped.stderr and merge(*shards).status == 0


@pytest.mark.parametrize(
    ("loses", "status"), [("the baseline", 4), ("one copy", 1), ("all copies", 3)]
)
def test_a_shard_with_no_result_is_still_judged_by_the_baseline(
    perfgate, merge, tmp_path, loses, status
):
    gates = {"model_size": {"max_regression": "5%"}, "latency": "off", "peak_memory": "off"}
    benchmarks = [idle(name, model="net.bin", gates=gates) for name in "ab"]
    config = config_in(tmp_path, *benchmarks, baseline="stored.json")
    (tmp_path / "net.bin").write_text("x")
    if loses != "the baseline":
        perfgate("run", config, "--out", tmp_path / "first")
        assert perfgate("accept", tmp_path / "first").returncode == 0
    (tmp_path / "net.bin").write_text("x" * 10000)
    folders = [
        shard(perfgate, config, f"{index}/2", status=4 if status == 4 else 1) for index in "12"
    ]
    for folder in folders:
        (folder / "result.json").unlink()
    for folder in folders[: 1 if loses == "one copy" else 2]:
        (folder / "cases/baseline.json").unlink(missing_ok=True)
    merged = merge(*folders)
    assert merged.status == status
    assert status == 3 or merged.result["counts"]["pass"] == 0
