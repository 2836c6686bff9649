"""Logs, tables and text traces as shells, editors, CI services and spreadsheets save them."""

import codecs
import csv
import io
import json
import re

import phone
import pytest
import recordings
from analysis import Analysis, analyze, inspect
from makers import FIXTURES

DEVICE = phone.record(3, operators=phone.FALLBACK)
LOG = recordings.BENCHMARK_RUN.replace("seg net", "réseau 1,5 😀")
TEXTS = {
    "log": LOG + recordings.text_profile().decode(),
    "logcat": recordings.in_logcat(LOG).decode(),
    "profile": recordings.csv_profile().decode(),
    "qnn": recordings.qnn_csv().decode(),
    "vela": (FIXTURES / "vela/ethos_0_summary.csv").read_text(),
    "onnxruntime": (FIXTURES / "onnxruntime/maxpool_openvino.json").read_text(),
    "systrace": phone.as_text(DEVICE).decode(),
    "page": phone.as_html(DEVICE).decode(),
    "json": phone.as_json(DEVICE).decode(),
}
SAVINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "PowerShell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


def each_line(text, form):
    return "".join(form.format(line) + "\n" for line in text.splitlines())


def with_commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text)


def saved_with(separator, text, **how):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **how).writerows(csv.reader(io.StringIO(text)))
    return out.getvalue()


def with_header_in_capitals(text):
    header = r"(?m)^.*(?:node type|Msg Timestamp|cycles_total).*$"
    return re.sub(header, lambda found: found[0].upper(), text)


TABLE_SAVINGS = {
    "semicolons": lambda text: saved_with(";", text),
    "tabs": lambda text: saved_with("\t", text),
    "quotes": lambda text: saved_with(",", text, quoting=csv.QUOTE_ALL),
    "a title": lambda text: "Nightly, March\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "capitals": with_header_in_capitals,
}


@pytest.mark.parametrize("kind", ["profile", "qnn", "vela"])
def test_a_table_reads_the_same_from_a_spreadsheet(kind):
    clean = inspect(TEXTS[kind].encode())
    for saving, save in TABLE_SAVINGS.items():
        assert save(TEXTS[kind]) != TEXTS[kind]
        assert inspect(save(TEXTS[kind]).encode()) == clean, saving


@pytest.mark.parametrize("kind", TEXTS)
def test_no_encoding_or_line_end_changes_anything(kind):
    clean = inspect(TEXTS[kind].encode())
    for saving, save in SAVINGS.items():
        assert inspect(save(TEXTS[kind])) == clean, saving


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark_is_refused_by_name(kind, encoding):
    run = analyze(TEXTS[kind].encode(encoding))
    assert run.status == 2 and "UTF-16 with no byte order mark" in run.done.stderr, run


def test_utf16_is_converted_across_the_reads_of_a_long_file():
    """Whatever the size of a read, one of the two paddings makes it end inside a character."""
    for padding in ("", " "):
        events = [{**EVENT, "dur": 1, "name": "😀" * 200, "ts": 2 * ts} for ts in range(2000)]
        text = padding + json.dumps(events, ensure_ascii=False)
        assert inspect(text.encode("utf-16")) == inspect(text.encode())


HARMLESS = {
    "a CI service's times": ("log", lambda text: each_line(text, "2026-03-01T10:00:00.12Z {}")),
    "logcat's colours": ("logcat", lambda text: each_line(text, "\x1b[38;5;40m{}\x1b[0m")),
    "a tag in capitals": ("logcat", lambda text: text.replace("I tflite", "I TFLITE")),
    "a serial console's NUL": ("log", lambda text: text.replace("kernels.\n", "kernels.\0\n")),
    "a spreadsheet's commas": ("profile", lambda text: re.sub(r", (?!7|F32)", ",", text)),
    "HTML in capitals": ("page", lambda text: re.sub("</?script", lambda m: m[0].upper(), text)),
    "decimal commas in the kernel's times": ("systrace", with_commas),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_what_is_not_ambiguous_changes_nothing(change):
    kind, rewrite = HARMLESS[change]
    clean, saved = (analyze(text.encode()).case for text in (TEXTS[kind], rewrite(TEXTS[kind])))
    assert rewrite(TEXTS[kind]) != TEXTS[kind] and saved == clean


EVENT = {"name": "Invoke@0/0", "ph": "X", "pid": 1, "tid": 1, "ts": 1}
AMBIGUOUS = {
    "log": (with_commas(LOG), "line 9"),
    "LiteRT's log": ("Inference (avg):      12,50 ms (50 runs)\n", "line 1"),
    "table": (with_commas(recordings.text_profile().decode()), "line 4"),
    "profile": (with_commas(TEXTS["profile"]), "line 4"),
    "profile with semicolons": (with_commas(TEXTS["profile"].replace(", ", ";")), "line 4"),
    "qnn with semicolons": (saved_with(";", TEXTS["qnn"]).replace("90000", "90.000"), "line 2"),
    "qnn with thousands": (TEXTS["qnn"].replace("90000", '"90,000"'), "line 2"),
    "vela with semicolons": (TEXTS["vela"].replace(",", ";").replace("27046", "27,046"), "row 1"),
    "vela with quotes": (TEXTS["vela"].replace("27046", '"27,046"'), "row 1"),
    "json": (with_commas(json.dumps([{**EVENT, "dur": 2.5}])), "byte "),
    "json with quotes": (json.dumps([{**EVENT, "dur": "2,5"}]), "byte "),
    "onnxruntime": (re.sub(r'("ts" ?: ?\d+)(\d{3})', r"\1,\2", TEXTS["onnxruntime"]), "byte "),
}


@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_a_comma_in_a_number_is_never_guessed_at(kind):
    text, place = AMBIGUOUS[kind]
    run = analyze(text.encode())
    assert run.status == 2 and place in run.done.stderr, run
    assert "could mark decimals or thousands" in run.done.stderr


@pytest.mark.parametrize("number", ["1.234.567", "1'234", "1\u202f234"])
def test_no_reader_takes_a_part_of_a_number(number):
    for text in (
        f"Inference timings in us: Init: 5, First inference: 9, Inference (avg): {number}\n",
        json.dumps([{**EVENT, "dur": number}], ensure_ascii=False),
    ):
        run = analyze(text.encode())
        assert run.status == 2 and f"of '{number}' is a number" in run.done.stderr, run
    in_a_cell = analyze(TEXTS["qnn"].replace("90000", number).encode())
    assert in_a_cell.median("init_ns") == 1000 * int(re.sub(r"\D", "", number))


@pytest.mark.parametrize(
    "content",
    [phone.as_protobuf(DEVICE), recordings.atrace_z(phone.as_text(DEVICE))],
    ids=["protobuf", "atrace -z"],
)
def test_binary_data_that_powershell_rewrote_is_named(content):
    run = analyze(content.decode("cp437").encode("utf-16"))
    assert run.status == 2 and "PowerShell's > rewrote as UTF-16" in run.done.stderr, run


def test_velas_layers_need_no_last_newline_and_count_once():
    layers = (FIXTURES / "vela/ethos_0_per-layer.csv").read_bytes()
    assert inspect(layers.rstrip()) == inspect(layers)
    run = analyze(layers + layers.partition(b"\n")[2])
    assert run.status == 2 and "more than 100% of the cycles" in run.done.stderr, run


def test_paths_keep_their_spaces_accents_and_case(perfgate, tmp_path):
    folder = tmp_path / "Mes Données"
    folder.mkdir()
    (folder / "TRACE ÉTÉ.TXT").write_text(TEXTS["systrace"])
    (folder / "Logs.ZIP").write_bytes(recordings.zipped({"déjà vu/RUN.LOG": LOG.encode()}))
    run = Analysis(perfgate("analyze", *sorted(folder.iterdir()), "--json"))
    assert [(case["source"], case["benchmark"]) for case in run.cases] == [
        ("déjà vu/RUN.LOG", "réseau 1,5 😀.tflite"),
        ("TRACE ÉTÉ.TXT", "TRACE ÉTÉ.TXT"),
    ]
