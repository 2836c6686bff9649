"""`perfgate history trends` on seeded histories with known events, and on real series."""

import json
import math
import random
from html.parser import HTMLParser

import pytest
from farm import commit_of, farm_rows, row, write_table


@pytest.fixture(scope="module")
def trends_of(perfgate, tmp_path_factory):
    def find(rows, *flags):
        folder = tmp_path_factory.mktemp("trends")
        db = ("--db", folder / "history.db")
        done = perfgate("history", "import", write_table(folder / "in.csv", rows), *db)
        assert done.returncode == 0, done.stderr
        done = perfgate("history", "--json", "--html", folder / "page.html", *flags, *db)
        text = perfgate("history", *flags, *db).stdout
        return {**json.loads(done.stdout), "page": (folder / "page.html").read_text(), "text": text}

    return find


@pytest.fixture(scope="module")
def farm(trends_of):
    return trends_of(farm_rows(5, 4, 200))


def noisy(level, night, seed=""):
    return 1e6 * math.exp(random.Random(f"{seed}{night}").gauss(level, 0.005))


@pytest.mark.parametrize(
    ("subject", "cause", "night", "size", "cases"),
    [
        ("model-0/threads=4", "code", 40, 0.12, 4),
        ("phone-0", "environment", 80, 0.07, 5),
        ("phone-1", "device", 120, 0.09, 5),
    ],
)
def test_a_step_has_its_cause_and_commits(farm, subject, cause, night, size, cases):
    (event,) = (event for event in farm["events"] if event["subject"] == subject)
    assert (event["kind"], event["cause"], len(event["series"])) == ("step", cause, cases)
    assert event["change"] == pytest.approx(math.expm1(size), abs=0.015)
    assert f"commits {commit_of(night - 1)[:12]}..{commit_of(night)[:12]}" in farm["text"]


def test_a_new_system_and_a_noisy_phone_are_named(farm):
    assert 'system was "Android 14", and is "Android 15"' in farm["text"]
    (phone,) = farm["noisy_devices"]
    assert phone["device"] == "phone-2" and phone["noise"] == pytest.approx(0.04, abs=0.01)


def test_a_creep_that_no_night_shows_is_one_event(trends_of):
    rows = (row(n, "net/p", noisy(0.001 * min(max(n - 100, 0), 100), n)) for n in range(300))
    (event,) = trends_of(rows)["events"]
    assert event["kind"] == "creep" and event["change"] == pytest.approx(0.105, abs=0.01)
    assert abs(event["from"]["index"] - 100) < 15 and abs(event["to"]["index"] - 200) < 15


def test_small_exact_steps_add_up_to_a_creep(trends_of):
    rows = (row(n, "net/p", 1000 + 5 * (n // 20), "size_bytes") for n in range(200))
    (event,) = trends_of(rows)["events"]
    assert event["kind"] == "creep" and event["change"] == pytest.approx(0.045)


def test_a_step_on_all_phones_is_the_code_though_one_was_updated(trends_of):
    rows = (
        row(n, f"net/{p}", noisy(0.1 * (n >= 20), n, p), environment=f"os {p == 'a' and n >= 20}")
        for n in range(40)
        for p in "abc"
    )
    (event,) = trends_of(rows)["events"]
    assert (event["cause"], len(event["series"])) == ("code", 3)


def test_a_step_within_one_commit_is_the_device(trends_of):
    rows = [row(n, "net/p", noisy(0.1 * (n >= 20), n), commit="same") for n in range(40)]
    (event,) = trends_of(reversed(rows))["events"]
    assert (event["cause"], event["at"]["index"]) == ("device", 20)


def test_outliers_rounding_and_short_series_raise_no_alarm(trends_of):
    rows = [row(n, "spiky", noisy(0.5 * (n in (0, 30, 60, 61, 99)), n)) for n in range(100)]
    rows += [row(n, "rounded", 29 + (random.Random(n).random() < 0.2)) for n in range(100)]
    rows += [row(n, "zero", 0) for n in range(20)]
    rows += [row(n, f"short {count}", 1 + n) for count in range(1, 6) for n in range(count)]
    found = trends_of(rows)
    assert found["events"] == [] and len(found["series"]) == 8 and "nan" not in found["page"]


def test_a_count_that_leaves_zero_is_a_step(trends_of):
    (event,) = trends_of(row(n, "net", 2 * (n >= 9), "fallback_count") for n in range(12))["events"]
    assert (event["before"], event["after"], event["at"]["index"]) == (0, 2, 9)


def test_the_page_is_whole_by_itself_and_shows_names_as_text(trends_of):
    name = "<script>x</script>"
    rows = (row(n, name, 1 + (n > 9), name, f"{name}{n > 9}", f"{name}{n}") for n in range(20))
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(trends_of(rows)["page"])
    assert tags.count("svg") == 2 and not {"script", "src", "href"} & set(tags)


def test_the_large_steps_of_a_real_series_are_those_that_otava_expects(trends_of, corpus):
    real = json.loads((corpus / "traces/series/otava_tigerbeetle.json").read_text())
    found = trends_of((row(n, "load", v) for n, v in enumerate(real["series"])), "--min-step", "6%")
    steps = [
        each["at"]["index"] for each in found["series"][0]["changes"] if each["kind"] == "step"
    ]
    assert steps == real["otava_expected"][0]["indexes"]
