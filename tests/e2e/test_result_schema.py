"""configs/result.schema.json takes what releases stored, and refuses what is wrong."""

import json

import jsonschema
import pytest
from harness import ROOT
from result_schema import PUBLISHED, SCHEMA, STRICT, Watch, assert_fits

RELEASED = sorted((ROOT / "tests/fixtures/released").glob("*/run/result.json"))


@pytest.fixture
def result():
    return json.loads(RELEASED[0].read_text())


def first_check(result):
    return result["cases"][0]["checks"][0]


def test_it_is_a_schema_of_its_draft():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.parts[-3])
def test_a_released_result_fits(path):
    stored = json.loads(path.read_text())
    assert_fits(stored)
    jsonschema.validate(stored, SCHEMA)


FAULTS = {
    "verdict": lambda result: result.update(verdict="fine"),
    "version": lambda result: result.update(format_version=2),
    "no counts": lambda result: result.pop("counts"),
    "count": lambda result: result["counts"].update(fail=-1),
    "no id": lambda result: result["cases"][0].pop("id"),
    "median": lambda result: result["cases"][0]["metrics"]["latency_ns"].update(median="1 ms"),
    "status": lambda result: first_check(result).update(status="ok"),
    "key with a unit": lambda result: first_check(result)["evidence"].update(old_img_per_s="3"),
}


@pytest.mark.parametrize("spoil", FAULTS.values(), ids=FAULTS)
def test_a_wrong_result_is_refused(result, spoil):
    spoil(result)
    assert not PUBLISHED.is_valid(result)


PLACES = {
    "top": lambda result: result,
    "case": lambda result: result["cases"][0],
    "check": first_check,
    "evidence": lambda result: first_check(result)["evidence"],
}


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_an_unlisted_key_is_allowed_to_users_but_not_to_perfgate(result, place):
    place(result)["added_later"] = 1
    assert PUBLISHED.is_valid(result)
    assert not STRICT.is_valid(result)


def test_the_harness_notices_a_wrong_result_in_a_folder_or_on_standard_output(result, tmp_path):
    text = json.dumps({**result, "verdict": "fine"})
    watch = Watch(["run", "--out", "."], tmp_path)
    with pytest.raises(AssertionError, match="standard output breaks"):
        watch.check(text)
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(AssertionError, match=r"result\.json breaks"):
        watch.check("")
