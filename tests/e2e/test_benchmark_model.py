"""What is taken from benchmark_model's output, with scripts that print its lines."""

import pytest

RESULT = "Inference timings in us: Init: 9, First inference: 9, Warmup (avg): 9, Inference (avg): "


@pytest.fixture
def tool(tmp_path):
    def write(name, mean, median=None, times=1):
        tail = f" p5=1 median={median} p95=9000" if median else ""
        text = f"count=50 first=1 curr=1 min=1 max=9000 avg={mean} std=9{tail}\n{RESULT}{mean}\n"
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{text * times}'")
        (tmp_path / name).chmod(0o755)
        return {"program": tmp_path / name}

    return write


@pytest.fixture
def common(models):
    return {"runtime": "benchmark-model", "model": models / "tiny.tflite", "trace": False}


@pytest.mark.parametrize(
    ("new", "old", "change"),
    [((1200, 900), (1000,), 0.2), ((1200,), (1000, 500), 0.2), ((1500, 990), (1000, 900), 0.1)],
    ids=["old mean", "new mean", "two medians"],
)
def test_both_sides_are_compared_by_one_statistic(measure, tool, common, new, old, change):
    sides = {**common, **tool("new", *new), "against": tool("old", *old)}
    run = measure(sides, sampling={}, gates={"peak_memory": "off"})
    assert run.status == 1
    assert run.check("latency")["evidence"]["change"] == pytest.approx(change)


@pytest.mark.parametrize("output", [("1,234",), ("0",), ("-5",), ("nan",), (1000, None, 2)])
def test_a_result_that_cannot_be_read_whole_is_an_error(measure, tool, common, output):
    assert measure({**common, **tool("new", *output)}).status == 3
