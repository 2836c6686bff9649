"""A command replaces its own earlier output, and nothing else."""

import json
import os
import resource
import shutil
import signal
import stat
import subprocess

import phone
import pytest
from harness import (
    BINARY,
    REPORTS,
    ROOT,
    environment,
    finish,
    run_perfgate,
    started,
    wait_until,
    write_config,
)

FOLDER_JOBS = {
    "run": "run perfgate.yaml --out",
    "calibrate": "calibrate perfgate.yaml --time 1ms --filter ^a --out",
    "merge": "merge shard --out",
    "analyze": "analyze net.pte --out",
    "compare": "compare hyperfine.json --out",
    "report": "report night --out",
}
FILE_JOBS = {
    "page": "inspect net.pte --html",
    "perfetto": "trim phone.pftrace --out",
    "text": "trim phone.txt --out",
    "chrome": "trim chrome.json --from 0s --to 1s --out",
    "trends": "history trends --html",
    "csv": "history export --out",
    "bencher": "history export --format bencher --out",
}
JOBS = FOLDER_JOBS | FILE_JOBS
SAME_COMMAND = [{"perfetto", "text", "chrome"}, {"csv", "bencher"}]


def benchmark(name, **keys):
    return {
        "name": name,
        "command": ["sh", f"{name}.sh"],
        "timing": {"pattern": "took ([0-9.]+) ms", "unit": "ms"},
        "trace": False,
        "gates": {"latency": {"budget": "20ms"}, "peak_memory": "off"},
        **keys,
    }


def configure(folder, names="ab", **top_level):
    for name in names:
        (folder / f"{name}.sh").write_text("echo took 10 ms; echo took 10 ms\n")
    write_config(folder, list(map(benchmark, names)), sampling={"max_time": "1ms"}, **top_level)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def at(folder):
    return lambda line, *more: run_perfgate(*line.split(), *more, cwd=folder)


def result_in(folder):
    return json.loads((folder / "result.json").read_text())


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    """Inputs for every job, and under its name the output of each."""
    folder = tmp_path_factory.mktemp("furnished")
    configure(folder)
    shutil.copy(ROOT / "tests/fixtures/pte/xnnpack.pte", folder / "net.pte")
    (folder / "phone.pftrace").write_bytes(phone.as_protobuf(phone.record()))
    (folder / "phone.txt").write_bytes(phone.as_text(phone.record()))
    events = [
        {"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 10 * n, "dur": 5} for n in range(9)
    ]
    (folder / "chrome.json").write_text(json.dumps({"traceEvents": events}))
    times = [1 + n / 10000 for n in range(10)]
    results = [{"command": name, "mean": 1, "times": times} for name in ("old", "new")]
    (folder / "hyperfine.json").write_text(json.dumps({"results": results}))
    for line in (
        "run perfgate.yaml --out night",
        "run perfgate.yaml --shard 1/1 --out shard",
        "history add night --commit abcdef1",
        *(f"{line} {job}" for job, line in JOBS.items()),
    ):
        done = at(folder)(line)
        assert done.returncode == 0, line + done.stdout + done.stderr
    return folder


@pytest.fixture
def here(furnished, tmp_path):
    return shutil.copytree(furnished, tmp_path / "here")


@pytest.fixture
def do(here):
    return at(here)


def assert_refused(here, line, *more, saying=""):
    before = snapshot(here)
    done = at(here)(line, *more)
    assert done.returncode == 2 and saying in done.stderr, (line, more, done.stderr)
    assert snapshot(here) == before, (line, more)


@pytest.mark.parametrize("job", JOBS)
def test_a_command_replaces_its_own_output_and_no_other(here, do, job):
    own = next((jobs for jobs in SAME_COMMAND if job in jobs), {job})
    for other in FOLDER_JOBS if job in FOLDER_JOBS else FILE_JOBS:
        if other in own:
            assert do(JOBS[job], other).returncode == 0
        else:
            assert_refused(here, JOBS[job], other)


@pytest.mark.parametrize("job", FILE_JOBS)
def test_no_input_or_report_is_replaced_by_a_file(here, job):
    for name in ("net.pte", "phone.pftrace", "phone.txt", "chrome.json", "hyperfine.json", "a.sh"):
        assert_refused(here, JOBS[job], name)
    for name in (*REPORTS, "run.json"):
        assert_refused(here, JOBS[job], f"night/{name}")


def test_own_output_that_is_an_input_stays(here, do):
    os.link(here / "perfetto", here / "same")
    assert_refused(here, "trim perfetto --out same")
    assert_refused(here, "compare compare compare --out compare/.", saying="is an input")
    assert_refused(here, "compare compare/result.json night --out compare", saying="is an input")
    assert_refused(here, "init net.pte --force --out net.pte", saying="is an input")
    assert_refused(here, "analyze net.pte --out night", saying="output of 'perfgate run'")
    assert_refused(here, "analyze run --out night")
    assert do("analyze night --out night").returncode == 0
    assert do("run perfgate.yaml --shard 1/1 --durations shard --out shard").returncode == 0


def test_a_compressed_excerpt_is_known_again_but_no_archive_that_holds_one(here, do):
    assert [do("trim phone.pftrace --out short.gz").returncode for _ in range(2)] == [0, 0]
    subprocess.run(["tar", "czf", "all.tar.gz", "text", "net.pte"], cwd=here, check=True)
    assert_refused(here, "trim phone.txt --out all.tar.gz")


@pytest.mark.parametrize("line", ["accept night --baseline", "history add night --db"])
def test_a_baseline_or_a_history_replaces_nothing_else(here, line):
    for name in ("net.pte", "a.sh", "night/run.json", "night/result.json", "night/views.json"):
        assert_refused(here, line, name)


@pytest.mark.parametrize("job", FOLDER_JOBS)
def test_a_users_file_stays_in_any_folder(here, job):
    names = [*REPORTS, "views.json", "result.earlier.json", "run.json"]
    of_a_run = ["cases/baseline.json", "result.fuller.json"]
    for name in names + of_a_run * (job in ("run", "calibrate", "merge")):
        (here / "mine/cases").mkdir(parents=True)
        (here / "mine" / name).write_text('{"mine": true}')
        assert_refused(here, JOBS[job], "mine", saying=name)
        shutil.rmtree(here / "mine")
    (here / job / "junit.xml").write_text('<?xml version="1.0"?>\n<testsuites name="pytest"/>')
    assert_refused(here, JOBS[job], job, saying="junit.xml")


def test_a_file_that_the_workload_writes_there_stays(tmp_path):
    configure(tmp_path, "a")
    (tmp_path / "a.sh").write_text("echo mine > junit.xml; echo took 1 ms; echo took 1 ms")
    assert at(tmp_path)("run perfgate.yaml --out .").returncode == 2
    assert (tmp_path / "junit.xml").read_text() == "mine\n"
    assert result_in(tmp_path)["verdict"] == "pass"


def test_the_explorers_files_spare_a_users(here, do):
    assert [do("inspect net.pte --explorer seen").returncode for _ in range(2)] == [0, 0]
    for name in ("time.json", "graph.json"):
        (here / "seen" / name).write_text('{\n  "mine": true\n}\n')
        assert_refused(here, "inspect net.pte --explorer seen", saying=name)
        (here / "seen" / name).unlink()


@pytest.mark.parametrize("name", ["run.json", "result.json", "views.json"])
def test_a_newer_format_stays(here, do, name):
    path = here / "run" / name
    newer = path.read_text().replace('"format_version": 1', '"format_version": 12', 1)
    path.write_text(newer)
    assert_refused(here, JOBS["run"], "run", saying="upgrade perfgate")
    assert_refused(here, "analyze run --out run", saying="upgrade perfgate")
    do("report run")
    assert path.read_text() == newer


def test_a_saved_result_stays(here):
    (here / "saved").mkdir()
    shutil.copy(here / "night/result.json", here / "saved")
    for line in FOLDER_JOBS.values():
        assert_refused(here, line, "saved")


def test_notes_in_a_cases_folder_outlive_the_next_run(here, do):
    notes = here / "run" / result_in(here / "run")["cases"][0]["folder"] / "notes.txt"
    notes.write_text("mine")
    assert do(JOBS["run"], "run").returncode == 0
    assert notes.read_text() == "mine"


def test_reports_keep_their_links_and_modes(here, do):
    for name in REPORTS:
        (here / "run" / name).rename(here / name)
        (here / "run" / name).symlink_to(f"../{name}")
        (here / name).chmod(0o640)
    (here / "run/views.json").unlink()
    (here / "run/views.json").symlink_to("/dev/null")
    earlier = result_in(here)["run_id"]
    assert do(JOBS["run"], "run").returncode == 0
    assert all((here / "run" / name).is_symlink() for name in (*REPORTS, "views.json"))
    assert {stat.S_IMODE((here / name).stat().st_mode) for name in REPORTS} == {0o640}
    assert result_in(here)["run_id"] != earlier and not list(here.rglob("*earlier*"))


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_that_cannot_be_written_is_an_error_and_stops_no_other(here, do, name):
    (here / "new").mkdir()
    (here / "new" / name).symlink_to("/dev/full")
    done = do(JOBS["run"], "new")
    assert done.returncode == 3 and name in done.stderr and "report:" not in done.stdout
    assert [other for other in REPORTS if not (here / "new" / other).is_file()] == [name]


def test_standard_output_may_be_named(here):
    with open(here / "log", "a") as log:
        print("before", file=log, flush=True)
        line = [BINARY, *JOBS["csv"].split(), "/dev/stdout"]
        subprocess.run(line, cwd=here, env=environment(), stdout=log, check=True)
    assert (here / "log").read_text() == "before\n" + (here / "csv").read_text()


@pytest.mark.parametrize(
    "harm", ["config", "--baseline gone.json", "--set nothing=1", "--filter nothing"]
)
def test_a_run_that_cannot_start_puts_the_earlier_result_aside(here, do, harm):
    before = {name: (here / "run" / name).read_bytes() for name in REPORTS}
    cases = snapshot(here / "run/cases")
    if harm == "config":
        (here / "perfgate.yaml").write_text("benchmarks: [")
    for _ in range(2):
        assert do(JOBS["run"], "run", *harm.removeprefix("config").split()).returncode == 2
    assert not any((here / "run" / name).exists() for name in REPORTS)
    assert "result.earlier.json" in do("accept run --baseline new.json").stderr
    assert snapshot(here / "run/cases") == cases
    assert do("report run/result.earlier.json --out back").returncode == 0
    assert {name: (here / "back" / name).read_bytes() for name in REPORTS} == before


@pytest.mark.parametrize(
    "line", ["analyze gone.pte", "compare gone.json", "report gone", "merge gone"]
)
def test_no_command_that_fails_leaves_its_earlier_reports(here, do, line):
    job = line.split()[0]
    assert do(line, "--out", job).returncode == 2
    assert not any((here / job / name).exists() for name in REPORTS)
    assert do(JOBS[job], job).returncode == 0


def test_a_dry_run_and_a_failed_second_judgement_change_nothing(here, do):
    assert_refused(here, "run gone.yaml --dry-run --out run")
    assert_refused(here, "analyze run --config gone.yaml --out run")


def test_a_second_perfgate_is_refused_until_the_first_is_gone(here, do):
    script = (here / "a.sh").read_text()
    (here / "a.sh").write_text("touch started; sleep 60")
    with started("run", here / "perfgate.yaml", "--out", here / "run") as first:
        wait_until((here / "started").exists)
        for line in (JOBS["run"], "run perfgate.yaml --resume --out", "analyze run --out"):
            done = do(line, "run")
            assert done.returncode == 2 and "another perfgate" in done.stderr
        first.kill()
        first.wait()
    assert not any((here / "run" / name).exists() for name in REPORTS)
    (here / "a.sh").write_text(script)
    assert do(JOBS["run"], "run", "--resume").returncode == 0


def test_a_filtered_run_keeps_the_rest_of_a_fuller_one(here, do):
    run = here / "run"
    fuller = result_in(run)
    other = run / fuller["cases"][1]["folder"]
    files = snapshot(other)
    for _ in range(2):
        done = do(JOBS["run"], "run", "--filter", "^a")
        assert done.returncode == 0 and "keeps 1 case of an earlier run" in done.stderr
        assert [case["benchmark"] for case in result_in(run)["cases"]] == ["a"]
    assert files and snapshot(other) == files
    assert json.loads((run / "result.fuller.json").read_text()) == fuller
    assert do(JOBS["run"], "run", "--resume").stderr.count("(kept)") == 2
    assert not (run / "result.fuller.json").exists()

    do(JOBS["run"], "run", "--filter", "^a")
    configure(here, "a")
    assert do(JOBS["run"], "run").returncode == 0 and not other.exists()


@pytest.mark.parametrize("odd", [b"\xff\xfe", b"\x1b[1m", b"it's $HOME\n", b"\xc2\x85", b"-"])
def test_the_repeat_line_works_whatever_the_bytes_and_leaves_the_run(tmp_path, odd):
    folder = tmp_path / os.fsdecode(odd)
    folder.mkdir()
    configure(folder, fail_on_inconclusive=False)
    do, config, baseline = at(tmp_path), f"{folder.name}/perfgate.yaml", f"{folder.name}/b.json"
    assert do("run --", config).returncode == 0
    assert do("accept perfgate-out", f"--baseline={baseline}").returncode == 0
    assert do("run", f"--baseline={baseline}", "--", config).returncode == 0
    before = snapshot(tmp_path / "perfgate-out")
    line = result_in(tmp_path / "perfgate-out")["cases"][1]["repeat"]
    shell = ["sh", "-c", f'perfgate() {{ "$0" "$@"; }}; {line}', BINARY]
    subprocess.run(shell, cwd=tmp_path, env=environment(), check=True, capture_output=True)
    assert [case["benchmark"] for case in result_in(tmp_path / "perfgate-repeat")["cases"]] == ["b"]
    assert snapshot(tmp_path / "perfgate-out") == before


def test_resume_checks_the_cases_outside_its_filter(here, do):
    resume = "run perfgate.yaml --out run --resume"
    assert do(resume, "--filter", "^a").returncode == 0
    assert len(result_in(here / "run")["cases"]) == 2 and "filter" not in result_in(here / "run")
    (here / "b.sh").write_text("echo took 90 ms; echo took 90 ms")
    for done in (do(resume, "--filter", "^a"), do("analyze run")):
        assert done.returncode == 3 and "settings or files have changed" in done.stdout
    assert do(resume).returncode == 1


def test_resume_drops_a_case_that_the_config_has_lost(here, do):
    configure(here, "a")
    assert "(kept)" in do("run perfgate.yaml --out run --resume").stderr
    assert [case["benchmark"] for case in result_in(here / "run")["cases"]] == ["a"]


@pytest.mark.parametrize("job", JOBS)
def test_a_limit_on_file_sizes_is_an_ordinary_error(here, job):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    line = [BINARY, *JOBS[job].split(), "new"]
    done = subprocess.run(line, cwd=here, env=environment(), capture_output=True, preexec_fn=limit)
    assert done.returncode == 3 and b"File too large" in done.stderr, done.stderr
    assert not list(here.rglob("*.tmp"))


@pytest.mark.parametrize(
    "line, status", [("history export", 3), ("analyze night --json", 3), (JOBS["run"] + " new", 0)]
)
def test_a_closed_pipe_is_an_error_unless_a_folder_has_the_reports(here, line, status):
    reader, writer = os.pipe()
    os.close(reader)
    with started(*line.split(), cwd=here, stdout=writer) as process:
        os.close(writer)
        _, errors = process.communicate()
    assert process.returncode == status and ("Broken pipe" in errors) == bool(status)


def test_a_workload_starts_with_no_signal_ignored_or_blocked(tmp_path):
    def deafen():
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGQUIT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    copy = {"name": "a", "command": ["dd", "if=/proc/self/status", "of=status"], "trace": False}
    config = write_config(tmp_path, [copy])
    with started("run", config, "--out", tmp_path / "out", preexec_fn=deafen) as process:
        assert finish(process).returncode == 0
    facts = dict(line.split(":", 1) for line in (tmp_path / "status").read_text().splitlines())
    assert [int(facts[name], 16) & (2**31 - 1) for name in ("SigIgn", "SigBlk")] == [0, 0]
