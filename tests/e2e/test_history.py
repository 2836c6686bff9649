"""`perfgate history`: what goes in comes out, whatever befalls a writer."""

import csv
import io
import json
import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing

import pytest
from farm import HEADER, row, write_table
from harness import ROOT, finish, run_config, started, wait_until, write_config

ONE_ROW = "time,case,metric,value\n2025-03-09,net,latency_ns,1234.5\n"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "history.db"


@pytest.fixture
def history(perfgate, db):
    def run(*args, status=0, **how):
        done = perfgate("history", *args, "--db", db, **how)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def table_of(history):
    return list(csv.DictReader(io.StringIO(history("export"), newline="")))


def write_run(folder, number, cases=1, name="net"):
    metrics = {"latency_ns": {"median": 1000 + number, "launches": [900, 2000]}}
    entries = [
        {"id": f"{name}{i}/phone", "verdict": "pass", "metrics": metrics, "environment": {"os": 1}}
        for i in range(cases)
    ]
    result = {"format_version": 1, "verdict": "pass", "run_id": f"run-{number}", "cases": entries}
    path = folder / f"{number}.json"
    path.write_text(json.dumps({**result, "started": f"2025-01-01T00:{number:02}:00Z"}))
    return path


def sizes(db):
    with closing(sqlite3.connect(db)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        query = "SELECT name, count(run) FROM runs LEFT JOIN points ON run = id GROUP BY id"
        return dict(connection.execute(query))


def test_a_real_run_is_kept_once_and_can_be_removed(history, measure, model):
    run = measure({"model": model("lookup")})
    assert "for the commit abc" in history("add", run.folder, "--commit", "abc")
    assert "added 0 values" in history("add", run.folder, "--commit", "abc")
    assert "already has the run" in history("add", run.folder, "--commit", "other", status=2)
    (latency,) = (each for each in table_of(history) if each["metric"] == "latency_ns")
    assert float(latency["value"]) == run.case["metrics"]["latency_ns"]["median"]
    assert json.loads(latency["environment"]) == run.case["environment"]
    assert history("list").startswith(run.result["run_id"])
    history("remove", run.result["run_id"])
    assert table_of(history) == [] and "has no run" in history("remove", "x", status=2)


def test_csv_comes_back_whole_and_holds_no_formula(history, db, tmp_path):
    for number, name in enumerate(['=cmd()|"a",b\n', "'=é'); DROP TABLE runs;--", " 'x"]):
        history("add", write_run(tmp_path, number, name=name), "--commit", "@c")
    exported = history("export")
    assert not any(
        cell.startswith(("=", "@")) for each in table_of(history) for cell in each.values()
    )
    (tmp_path / "all.csv").write_text(exported)
    assert "3 already in the history" in history("import", tmp_path / "all.csv")
    db.unlink()
    history("import", tmp_path / "all.csv")
    assert history("export") == exported


def test_a_declared_rate_is_kept_studied_exported_and_drawn(history, db, tmp_path):
    def measure(rate, *flags):
        metrics = {"decode": {"pattern": r"at (\S+)", "unit": "tok/s", "better": "higher"}}
        benchmark = {"name": "chat", "command": ["echo", "at", rate], "metrics": metrics}
        how = {"sampling": {"max_time": "1ms"}}
        return run_config(write_config(tmp_path, [{**benchmark, "trace": False}], **how), *flags)

    for first_day, rate in ((1, "0.5"), (5, "0.4")):
        result = measure(rate).result
        for day in range(first_day, first_day + 4):
            (tmp_path / "night.json").write_text(json.dumps({**result, "run_id": f"night-{day}"}))
            history("add", tmp_path / "night.json", "--date", f"{day} Mar 2025", "--commit", day)
    assert "decode 0.500 tok/s -> 0.400 tok/s (-20%), worse" in history("--metric", "decode")
    found = history("--metric", "decode_tok_per_s", "--json")
    (event,) = json.loads(found)["events"]
    assert event["regressed"] and (event["from"]["commit"], event["to"]["commit"]) == ("4", "5")
    assert event["declared_metric"] == {"name": "decode", "unit": "tok/s", "better": "higher"}

    for _ in range(2):  # The second replaces the first.
        history("export", "--out", tmp_path / "all.csv")
    db.unlink()
    history("import", tmp_path / "all.csv")
    assert history("export") == (tmp_path / "all.csv").read_text()
    with_no_config = found.replace(str(tmp_path / "perfgate.yaml"), "CONFIG")
    assert history("--metric", "decode", "--json") == with_no_config

    page = measure("0.4", "--history", db).text("report.html")
    assert "0.400 tok/s (-20%), worse" in page and "Trend of 9 runs" in page


def test_the_first_version_is_read_where_nothing_can_be_written(history, db):
    released = ROOT / "tests/fixtures/released/1"
    shutil.copy(released / "history.db", db)
    mount = f"mount --bind -o ro '{db.parent}' '{db.parent}'"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, mount], capture_output=True).returncode != 0:
        pytest.skip("cannot mount a small disk in a private namespace")
    wrapper = [*private, f'{mount}; "$@"', "sh"]
    assert history("export", wrapper=wrapper) == (released / "history.csv").read_text()
    assert "0 sudden steps" in history("trends", wrapper=wrapper)
    assert "nothing was changed" in history("add", released / "run", status=3, wrapper=wrapper)


def test_benchers_format_has_the_newest_commit_and_comes_back(history, db, tmp_path):
    for number, name, commit in ((3, "a", "new"), (1, "gone", "old"), (2, "b", "new")):
        history("add", write_run(tmp_path, number, name=name), "--commit", commit)
    history("export", "--format", "bencher", "--out", tmp_path / "bmf.json")
    exported = json.loads((tmp_path / "bmf.json").read_text())
    assert set(exported) == {"a0/phone", "b0/phone"}
    assert exported["a0/phone"] == {
        "latency": {"value": 1003, "lower_value": 900, "upper_value": 2000}
    }
    assert "gone" in history("export", "--format", "bencher", "--commit", "ol")
    db.unlink()
    assert "give --date" in history("import", tmp_path / "bmf.json", status=2)
    history("import", tmp_path / "bmf.json", "--date", "2025-01-01")
    assert json.loads(history("export", "--format", "bencher")) == exported


@pytest.mark.parametrize(
    "content",
    [
        ONE_ROW.replace("\n", "\r\n").encode("utf-16"),
        b"Report\n\nValue; Case ;METRIC;Time\n1234,5;net;latency_ns;2025-03-09 01:00+01:00\n;;;\n",
        b'time\tcase\tmetric\tvalue\r1741478400\t"net"\tlatency_ns\t1.2345e3',
    ],
)
def test_a_spreadsheets_table_means_the_same(history, tmp_path, content):
    (tmp_path / "in.csv").write_bytes(content)
    history("import", tmp_path / "in.csv")
    (only,) = table_of(history)
    assert (only["time"], only["case"], only["value"]) == ("2025-03-09T00:00:00Z", "net", "1234.5")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("01/02/2025,net,m,1", "as a date"),
        ("2025-02-30,net,m,1", "as a date"),
        ('2025-01-01,net,m,"1,234"', "decimals or thousands"),
        ("2025-01-01,net,m,1,5", "longer than the header"),
        ("2025-01-01,net,m,nan", "not a number"),
        ("2025-01-01,,m,1", "case is empty"),
        ('2025-01-01,"net,m,1', "never closed"),
        ("2025-03-09,net,latency_ns,1", "already has another"),
    ],
)
def test_a_bad_row_is_named_and_nothing_goes_in(history, tmp_path, line, words):
    (tmp_path / "in.csv").write_text(ONE_ROW + line)
    message = history("import", tmp_path / "in.csv", status=2)
    assert "in.csv:3: " in message and words in message
    assert "there is no history" in history(status=2)


@pytest.mark.parametrize(
    ("change", "words"),
    [("user_version = 4", "schema version 4"), ("application_id = 1", "another program's")],
)
def test_an_unknown_schema_is_refused_untouched(history, db, tmp_path, change, words):
    history("add", write_run(tmp_path, 0))
    with closing(sqlite3.connect(db)) as connection:
        connection.execute(f"PRAGMA {change}")
    before = db.read_bytes(), db.stat().st_mtime_ns
    for action in (["add", write_run(tmp_path, 1)], ["trends"], ["remove", "run-0"]):
        assert words in history(*action, status=2)
    assert (db.read_bytes(), db.stat().st_mtime_ns) == before


def test_other_files_are_not_harmed(history, db, tmp_path):
    db.write_text(HEADER * 9)
    assert "not a perfgate history" in history("add", write_run(tmp_path, 0), status=2)
    assert db.read_text() == HEADER * 9
    db.unlink()
    history("add", write_run(tmp_path, 0))
    assert "is not replaced" in history("export", "--out", db, status=2)
    assert sizes(db) == {"run-0": 1}


def test_writers_that_start_together_all_get_in(db, tmp_path):
    runs = [write_run(tmp_path, number, 50) for number in range(8)]
    with ExitStack() as stack:
        writers = [stack.enter_context(started("history", "add", run, "--db", db)) for run in runs]
        assert [finish(writer).returncode for writer in writers] == [0] * 8
    assert sizes(db) == {f"run-{number}": 50 for number in range(8)}


def test_a_lock_is_named(history, db, tmp_path):
    history("add", write_run(tmp_path, 0))
    with closing(sqlite3.connect(db)) as other:
        other.execute("BEGIN EXCLUSIVE")
        for action in (["add", write_run(tmp_path, 1)], ["list"]):
            assert "locked by another program" in history(*action, "--max-wait", "30ms", status=3)
    assert sizes(db) == {"run-0": 1}


def test_a_full_disk_is_named_and_loses_nothing(history, db, tmp_path):
    history("add", write_run(tmp_path, 0))
    small = tmp_path / "small"
    small.mkdir()
    mount = f"mount -t tmpfs -o size=96k none '{small}'"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, mount], capture_output=True).returncode != 0:
        pytest.skip("cannot mount a small disk in a private namespace")
    script = f"{mount}; cp '{db}' '{small}'; \"$@\" --db '{small / db.name}'; status=$?"
    script += f"; cp '{small}'/* '{tmp_path}'; exit $status"
    big = write_run(tmp_path, 1, 3000)
    assert "disk is full" in history("add", big, status=3, wrapper=[*private, script, "sh"])
    assert sizes(db) == {"run-0": 1}


def test_a_kill_at_any_moment_loses_no_earlier_result(history, db, tmp_path):
    cases, generator, journal = 300, random.Random(1), db.with_name(f"{db.name}-journal")
    start = time.monotonic()
    history("add", write_run(tmp_path, 0, cases), "--commit", "c")
    usual_s, held = time.monotonic() - start, {"run-0"}
    for number in range(1, 25):
        run = write_run(tmp_path, number, cases)
        journal_was_left = journal.exists()
        with started("history", "add", run, "--db", db, "--commit", "c") as writer:
            # Half of the kills wait for the writing to begin, and the others fall anywhere.
            if number % 2 and not journal_was_left:
                wait_until(lambda: journal.exists() or writer.poll() is not None)
            time.sleep(generator.uniform(0, usual_s / (4 if number % 2 else 0.8)))
            writer.kill()
            if writer.wait() == 0:
                held.add(f"run-{number}")
        listed = {each["run"] for each in json.loads(history("list", "--json"))["runs"]}
        assert held <= listed and sizes(db) == dict.fromkeys(listed, cases)
        held = listed
    assert "added 300" in history("add", write_run(tmp_path, 59, cases))


def test_selection_and_usage(history, tmp_path):
    rows = [row(night, case, 5) for night in range(4) for case in ("a/x", "b/x")]
    history("import", write_table(tmp_path / "in.csv", rows))
    (series,) = json.loads(history("--filter", "^b", "--since", "2025-01-03", "--json"))["series"]
    assert (series["case"], series["runs"]) == ("b/x", 2)
    assert "loosen" in history("--metric", "other", status=2)
    assert "nearest is 'export'" in history("exprot", status=2)
    assert "does not take --html" in history("list", "--html", "x", status=2)


def test_the_device_is_known_whatever_the_names(history, tmp_path):
    path = write_run(tmp_path, 0, name="vision/net")
    path.write_text(path.read_text().replace('"id":', '"benchmark": "vision/net0", "id":'))
    history("add", path)
    (tmp_path / "in.csv").write_text("time,case,device,metric,value\n2025-03-09,net,a,m,1\n")
    history("import", tmp_path / "in.csv")
    found = [(each["case"], each["device"]) for each in table_of(history)]
    assert found == [("vision/net0/phone", "phone"), ("net/a", "a")]
