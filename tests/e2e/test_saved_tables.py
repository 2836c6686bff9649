"""A table that went through a spreadsheet or a web page reads as its tool's own does."""

import pytest
from analysis import analyze, inspect
from makers import FIXTURES


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def is_profile_row(line):
    return line.count(",") > 6


CHANGES = {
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
FILES = {
    "vela/ethos_0_summary.csv": [*ANY_TABLE, "decimal commas", "header in capitals"],
    "vela/ethos_0_per-layer.csv": ANY_TABLE,
    "times/numbered.csv": [*ANY_TABLE, "decimal commas"],
    "qnn/profile.csv": ["lower case"],
    "benchmark_log/profile.csv": ["capitals", "second column", "last column"],
    "onnxruntime_log/result_file.csv": ["totals", "tabs", "title", "quoted"],
    "onnxruntime_log/perf_test.log": ["no-break spaces"],
    "vela_log/split.log": ["no-break spaces"],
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
