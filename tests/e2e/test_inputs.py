"""Inputs, generated or from files. The lookup model fails on an index past 3, which shows them."""

import numpy as np
import pytest

VALID = np.array([0, 1, 2, 3, 3, 2, 1, 0], dtype=np.int32)
LAST_IS_INVALID = np.array([0, 1, 2, 3, 3, 2, 1, 4], dtype=np.int32)
OUT_OF_RANGE = "gather index out of bounds"


@pytest.fixture
def run_with(measure, model):
    def run(name, inputs, **keys):
        benchmark = {"model": model(name), "inputs": inputs, "trace": False, **keys}
        return measure(benchmark, sampling={"max_time": "1ms"})

    return run


@pytest.mark.parametrize("suffix", ["raw", "npy"])
@pytest.mark.parametrize("key", ["rows", "0"])
def test_a_files_values_reach_the_model(run_with, tmp_path, key, suffix):
    path = tmp_path / f"rows.{suffix}"
    save = np.save if suffix == "npy" else lambda path, array: array.tofile(path)
    save(path, VALID)
    assert run_with("lookup", {key: path}).status == 0
    save(path, LAST_IS_INVALID)
    assert OUT_OF_RANGE in run_with("lookup", {key: path}).case["error"]


def test_generated_values_keep_to_their_range(run_with):
    assert run_with("lookup", {}).status == 0
    assert run_with("lookup", {"rows": {"range": [-0.5, 3.9]}}).status == 0
    assert OUT_OF_RANGE in run_with("lookup", {"rows": {"range": [4, 9]}}).case["error"]


@pytest.mark.parametrize("limits", [[0, 2**31], [0.25, 0.75]])
def test_a_range_that_the_type_cannot_hold_is_refused(run_with, limits):
    assert "does not fit int32" in run_with("lookup", {"rows": {"range": limits}}).case["error"]


def test_the_seed_decides_the_values(measure, model):
    # One value in five is invalid, so about one seed in six gives eight valid ones.
    common = {"model": model("lookup"), "inputs": {"rows": {"range": [0, 4]}}, "trace": False}
    seeded = [{"name": f"seed {seed}", "seed": seed, **common} for seed in range(24)]
    runs = [measure(*seeded, sampling={"max_time": "1ms"}) for _ in range(2)]
    first, second = ([case["verdict"] for case in run.result["cases"]] for run in runs)
    assert first == second
    assert set(first) == {"pass", "error"}


def test_a_dynamic_shape_sets_the_size_of_the_input(run_with, tmp_path):
    batch = np.zeros((3, 24, 24, 16), dtype=np.float32)
    raw, npy = tmp_path / "batch.raw", tmp_path / "batch.npy"
    batch.tofile(raw)
    np.save(npy, batch)
    assert run_with("any_batch", {"image": npy}).status == 0
    assert run_with("any_batch", {"image": {"file": raw, "shape": batch.shape}}).status == 0
    error = run_with("any_batch", {"image": raw}).case["error"]
    assert f"holds {batch.nbytes} bytes of data, but the model takes {batch[0].nbytes}" in error


@pytest.mark.real_timing
def test_a_larger_shape_takes_longer(run_with):
    runs = [run_with("any_batch", {"image": {"shape": [n, 24, 24, 16]}}) for n in (1, 64)]
    one, many = (run.case["metrics"]["latency_ns"]["min"] for run in runs)
    assert many > 10 * one


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (VALID.astype(np.float32), "holds float32, but the model takes int32"),
        (VALID.astype(">i4"), "not little-endian"),
        (np.asfortranarray(VALID.reshape(2, 4)), "Fortran order"),
    ],
)
def test_an_unfit_array_is_explained(run_with, tmp_path, array, words):
    np.save(tmp_path / "rows.npy", array)
    assert words in run_with("lookup", {"rows": tmp_path / "rows.npy"}).case["error"]


def test_an_unknown_name_lists_the_real_ones(run_with):
    error = run_with("lookup", {"row": {"shape": [8]}}).case["error"]
    assert "the model has no input 'row'; its inputs are: rows" in error
    assert "has no signature 'decode'" in run_with("lookup", {}, signature="decode").case["error"]
