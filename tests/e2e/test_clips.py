"""The inferences that are kept for the report's timeline, from traces known by construction."""

import base64
import json
import random
import zlib

import phone
import pytest
from phone import MIB, MS


@pytest.fixture
def timeline(perfgate, tmp_path):
    def read(trace):
        perfgate("analyze", "-", "--out", tmp_path, input=trace)
        (sides,) = json.loads((tmp_path / "views.json").read_text())["cases"].values()
        return json.loads(zlib.decompress(base64.b64decode(sides["new"]["timeline"])))

    return read


def clip_that_is(kept, purpose):
    (clip,) = (clip for clip in kept["clips"] if purpose in clip["is"])
    return clip


def total_ns(clip, table):
    return sum(clip[table]["length"]) * clip["tick_ns"]


def inferences_of(durations_ms, operators=1):
    made = phone.Phone()
    for duration in durations_ms:
        made.mark("Invoke@0/0", 0, duration)
        step = duration / (operators + 1)
        for number in range(operators):
            made.mark("ADD@0/0", step * (number + 0.25), step * (number + 0.75))
        made.now += 100 * MS
    return phone.as_text(made)


@pytest.mark.parametrize("seed", range(3))
def test_the_slowest_after_warm_up_and_a_typical_one_are_found_among_thousands(timeline, seed):
    choose = random.Random(seed)
    steady = [choose.uniform(9, 11) for _ in range(3000)]
    slowest = choose.randrange(100, len(steady))
    steady[slowest] = 20
    warm_up = [90, 70, 50, 30]
    kept = timeline(inferences_of(warm_up + steady))
    assert clip_that_is(kept, "slowest")["inference"] == len(warm_up) + slowest + 1
    assert clip_that_is(kept, "typical")["duration_ns"] == pytest.approx(10 * MS, rel=0.03)


def test_one_that_is_not_the_slowest_is_not_called_so(timeline):
    kept = timeline(inferences_of([*range(90, 10, -1), *[10] * 77, 10.4, *[10] * 200]))
    assert [clip["is"] for clip in kept["clips"] if "typical" not in clip["is"]] in ([], [["slow"]])
    assert any("slow" in clip["is"] for clip in kept["clips"])


@pytest.mark.parametrize("write", [phone.as_compact_protobuf, phone.as_text])
def test_a_clip_has_all_running_waiting_and_operators(timeline, write):
    kept = timeline(write(phone.record(threads=16, cpus=range(8), operators=phone.FALLBACK)))
    clip = clip_that_is(kept, "typical")
    assert (total_ns(clip, "running"), total_ns(clip, "waiting")) == (80 * MS, 80 * MS)
    assert total_ns(clip, "operators") == 2.5 * MS
    assert [entry["name"] for entry in kept["operators"]] == ["GATHER", "SQUEEZE"]
    assert sum(thread.get("is_worker", False) for thread in kept["threads"]) == 16


def test_the_inference_with_a_spike_is_kept(timeline):
    clip = clip_that_is(
        timeline(phone.as_text(phone.record(inferences=60, spike_at=41))), "hungriest"
    )
    assert clip["inference"] == 42
    assert clip["memory"]["bytes"] == [80 * MIB, 144 * MIB, 80 * MIB]


def test_a_clip_with_too_many_events_says_where_it_stops(timeline):
    clip = clip_that_is(timeline(inferences_of([80], operators=20_000)), "typical")
    assert len(clip["operators"]["length"]) == 16_384
    assert clip["complete_for_ns"] == pytest.approx(80 * MS * 16_384 / 20_000, rel=0.001)
