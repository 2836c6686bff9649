"""A table that went through a spreadsheet or a web page reads as its tool's own does."""

import json
import re

import pytest
from analysis import analyze, inspect
from makers import FIXTURES


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def is_profile_row(line):
    return line.count(",") > 6


def in_prose(text):
    return f'It got slow, see:\n\n```\n{text}```\n\n"Why", I ask; any idea?\n2 runs were slow.\n'


def with_thousands(mark):
    """As a spreadsheet shows each large number that the mark leaves with one reading."""

    def shown(found):
        return '"' + f"{int(found[0]):,}".replace(",", mark) + '"'

    digits = 7 if mark in ",." else 4
    return lambda text: re.sub(rf"(?m)(?<=,)\d{{{digits},}}(?=,|$)", shown, text)


CHANGES = {
    "units": header(lambda line: line + "\n" + "-," * line.count(",") + "ms" * ("_ms" in line)),
    "prose": in_prose,
    "short prose": lambda text: f"Look:\n```csv\n{text}```\nThanks, all!\n",
    "thousands commas": with_thousands(","),
    "thousands spaces": with_thousands("\u00a0"),
    "operator total": lambda text: text.replace(":29\n", ":29\nTotal, 8, 8, 9%, 9%, 0, 3\n"),
    "kilobytes": lambda text: text.replace(" 0.000,", '"1,002.000",'),
    "spaced kilobytes": lambda text: text.replace(" 0.000,", " 1\u00a0002.000,"),
    "narrow kilobytes": lambda text: text.replace(" 0.000,", " 1\u202f002.000,"),
    "full width": lambda text: text.translate({ord(mark): ord(mark) + 0xFEE0 for mark in "():=%"}),
    "sums": lambda text: text + "Total,0.09635,629145600,588,66\n",
    "totals": lambda text: text + "Total" + ",1" * text.partition("\n")[0].count(",") + "\n",
    "no last newline": str.rstrip,
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "header in words": header(lambda line: line.replace("_", " ").title()),
    "header in capitals": header(str.upper),
    "title": lambda text: "Nightly,,\n,,\n" + text,
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "lower case": lambda text: text.replace("INIT", "init").replace("BACKEND", "Backend"),
    "capitals": lambda text: text.replace("Initialization", "INITIALIZATION").replace(
        "Profiling Info for", "PROFILING INFO FOR"
    ),
    "second column": each_line(lambda line: line.replace(",", ",seen,", is_profile_row(line))),
    "last column": each_line(lambda line: line + ",seen" * is_profile_row(line)),
    "no-break spaces": lambda text: text.replace(": ", ":\u00a0").replace("  ", " \u00a0"),
}
ANY_TABLE = ["totals", "no last newline", "tabs", "header in words", "title", "quoted"]
ANY_TABLE += ["units", "prose"]
FILES = {
    "vela/ethos_0_summary.csv": [
        *ANY_TABLE,
        "decimal commas",
        "header in capitals",
        "thousands spaces",
    ],
    "vela/ethos_0_per-layer.csv": [*ANY_TABLE, "thousands spaces", "full width"],
    "times/numbered.csv": [*ANY_TABLE, "decimal commas"],
    "qnn/profile.csv": ["lower case", "totals", "units", "prose", "thousands spaces", "full width"],
    "benchmark_log/profile.csv": [
        "capitals",
        "second column",
        "last column",
        "prose",
        "operator total",
        "kilobytes",
        "spaced kilobytes",
        "narrow kilobytes",
        "full width",
    ],
    "onnxruntime_log/result_file.csv": [
        "totals",
        "sums",
        "tabs",
        "title",
        "quoted",
        "decimal commas",
        "thousands commas",
        "thousands spaces",
        "short prose",
    ],
    "onnxruntime_log/perf_test.log": ["no-break spaces"],
    "vela_log/split.log": ["no-break spaces", "full width"],
}


@pytest.mark.parametrize(
    ("name", "change"), [(name, change) for name, changes in FILES.items() for change in changes]
)
def test_it_reads_as_the_clean_one(name, change):
    clean = (FIXTURES / name).read_text()
    changed = CHANGES[change](clean)
    assert changed != clean
    assert inspect(changed.encode()) == inspect(clean.encode())
    assert analyze(changed.encode()).status == 0


def test_velas_summary_that_is_cut_in_its_last_number_is_refused():
    run = analyze((FIXTURES / "vela/ethos_0_summary.csv").read_bytes().rstrip()[:-1])
    assert (run.status, "cut off" in run.done.stderr) == (2, True)


def test_an_ambiguous_comma_in_benchmark_models_table_is_refused():
    table = (FIXTURES / "benchmark_log/profile.csv").read_text()
    run = analyze(table.replace(" 0.000,", '"1,002",').encode())
    assert run.status == 2 and "line 4: the comma in '1,002'" in run.done.stderr, run


@pytest.mark.parametrize(
    ("name", "clean", "spoilt", "status", "said"),
    [
        (
            "vela/ethos_0_summary.csv",
            ",500000000.0,",
            ",#####,",
            2,
            "'#####' in the column core_clock",
        ),
        ("vela/ethos_0_summary.csv", ",32.890625,", ",,", 2, "'' in the column sram_memory_used"),
        (
            "vela/ethos_0_per-layer.csv",
            ",18.24228028503563,",
            ",n/a,",
            2,
            "row 1: 'n/a' in the column",
        ),
        ("vela_log/split.log", "420000", "n/a", 2, "line 15: 'n/a' is not a count"),
        ("onnxruntime_log/result_file.csv", "0.00812", "n/a", 3, "row for inference 0"),
        (
            "onnxruntime_log/result_file.csv",
            "birds,0.00812,52428800,49,0\n",
            "",
            3,
            "row for inference 0",
        ),
    ],
)
def test_a_spoilt_figure_is_named(name, clean, spoilt, status, said):
    run = analyze((FIXTURES / name).read_text().replace(clean, spoilt, 1).encode())
    assert run.status == status and said in repr(run), run


def test_an_unreadable_first_operator_is_not_left_out():
    head, title, rest = (FIXTURES / "benchmark_log/profile.csv").read_text().partition("Regular")
    run = analyze((head + title + rest.replace(" 0.000,", " n/a,", 1)).encode())
    assert run.status == 3 and "a row of the operator profile cannot be read" in repr(run), run


QNN = (FIXTURES / "qnn/profile.csv").read_text()


@pytest.mark.parametrize(
    ("clean", "altered", "said"),
    [
        ("FINALIZE", "FINALIZE.", "line 2 has 'FINALIZE.' in the column Message"),
        ("NODE,5000", "**NODE**,5000", "line 4 has '**NODE**' in the column Message"),
        ("EXECUTE,3500", ",3500", "line 7 has '' in the column Message"),
        ("3500,US", "3500,usec", "line 7 has 'usec' in the column Unit of Measurement"),
        ("3500,US,BACKEND", "3500,US,NPU", "line 7 has 'NPU' in the column Timing Source"),
    ],
)
def test_an_altered_row_of_qnns_is_named(perfgate, clean, altered, said):
    content = QNN.replace(clean, altered).encode()
    run = analyze(content)
    assert run.status == 3 and said in repr(run), run
    assert said in perfgate("inspect", "-", input=content).stdout


def test_a_row_of_qnns_that_is_not_known_gets_a_note():
    assert "note" not in analyze((QNN + "0,UNKNOWN,5,US,BACKEND,ROOT,Completion\n").encode()).case
    run = analyze((QNN + "0,WARM,5,US,BACKEND,ROOT,Heating\n").encode())
    assert run.status == 0 and "line 18, and any like it, was left out" in run.case["note"]


def test_a_first_row_that_is_no_time_gets_a_note():
    assert "left out 1 row just under" in analyze(b"run,ms\n0,NaN\n1,8.1\n2,8.2\n").case["note"]


def test_what_follows_a_fence_is_dropped_only_if_it_is_prose():
    fenced = "```\nms\n8.1\n8.2\n8.3\n8.4\n```\n"
    assert inspect(f"{fenced}8.5\nThanks\n".encode())["runs"][0]["inferences"] == 5
    for more in ("And another:\n```\n8100\n```\n", "us\n8100\n8200\nThanks\n"):
        run = analyze((fenced + more).encode())
        assert run.status == 2 and "what may be more rows" in run.done.stderr, run


def test_compare_reads_pasted_json(perfgate, tmp_path):
    clean = FIXTURES / "other_results/hyperfine.json"
    (tmp_path / "pasted").write_text(in_prose(clean.read_text().rstrip() + "\n"))
    expected, found = (
        [case["metrics"] for case in json.loads(done.stdout)["cases"]]
        for done in (
            perfgate("compare", clean, path, "--json") for path in (clean, tmp_path / "pasted")
        )
    )
    assert found and found == expected


@pytest.mark.parametrize("paste", [in_prose, each_line("> {}".format)])
def test_a_pasted_result_is_read(perfgate, tmp_path, paste):
    result = analyze((FIXTURES / "times/numbered.csv").read_bytes()).done.stdout
    clean, pasted = tmp_path / "clean.json", tmp_path / "pasted.md"
    clean.write_text(result)
    pasted.write_text(paste(result))
    for path in (clean, pasted):
        done = perfgate("report", path, "--out", tmp_path / path.stem)
        assert done.returncode == 0, done.stderr
    expected, found = ((tmp_path / name / "junit.xml").read_text() for name in ("clean", "pasted"))
    assert found == expected
    expected, found = (perfgate("compare", clean, path).returncode for path in (clean, pasted))
    assert found == expected != 2


NIGHTS = "time,case,metric,value\n2025-03-09,total,latency_ns,1234.5\n"


@pytest.fixture
def imported(perfgate, tmp_path):
    def run(text, *flags):
        db = tmp_path / f"{len(list(tmp_path.iterdir()))}.db"
        (tmp_path / "in").write_text(text)
        done = perfgate("history", "import", tmp_path / "in", "--db", db, *flags)
        return done.stderr if done.returncode else perfgate("history", "export", "--db", db).stdout

    return run


def test_a_history_is_imported_as_it_was_saved_or_pasted(imported):
    clean = imported(NIGHTS)
    assert ",total," in clean and ",1234.5," in clean
    for text in (
        NIGHTS + "Total,,,1234.5\n",
        NIGHTS.replace("value\n", "value\n,,,-\n"),
        NIGHTS.replace("value\n", "value\nUTC,-,-,[ns]\n"),
        NIGHTS.replace("1234.5", '"1,234.5"'),
        "case,time,metric,value\ntotal,2025-03-09,latency_ns,1234.5\n",
        each_line("> {}".format)(NIGHTS),
        in_prose(NIGHTS),
    ):
        assert imported(text) == clean, text
    bencher = '{"net": {"latency": {"value": 77}}}\n'
    clean, pasted = (imported(t, "--date", "2025-03-09") for t in (bencher, in_prose(bencher)))
    assert ",77," in clean and pasted == clean


def test_a_history_takes_no_other_unit_from_a_row_of_units(imported):
    said = imported(NIGHTS.replace("value\n", "value\n,,,ms\n"))
    assert "in:3: the row of units says 'ms', which is not the unit of 'latency_ns'" in said
