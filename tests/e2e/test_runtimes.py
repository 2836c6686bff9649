"""Adding LiteRT versions, and running each of them."""

import json
import zipfile

import pytest
from harness import check_of


@pytest.fixture
def runtimes(perfgate, tmp_path):
    """runtimes(*args, **env) runs the command on a store that starts empty."""
    home = {"PERFGATE_HOME": tmp_path / "home"}
    return lambda *args, **env: perfgate("runtimes", *args, env={**home, **env})


def versions_in(runtimes):
    return [row["version"] for row in json.loads(runtimes("--json").stdout)["runtimes"]]


def test_a_runtime_added_from_a_wheel_runs_a_model(runtimes, wheel, measure, model, tmp_path):
    benchmark, home = {"model": model("layers_50")}, {"PERFGATE_HOME": tmp_path / "home"}
    before = measure(benchmark, env=home)
    assert before.status == 2
    assert "run 'perfgate runtimes add litert'" in before.done.stderr

    assert runtimes("add", wheel).returncode == 0
    assert versions_in(runtimes) == ["2.3.0"]
    after = measure(benchmark, env=home)
    assert (after.status, after.case["workload"]["runtime_version"]) == (0, "2.3.0")


@pytest.mark.parametrize(
    ("members", "words"),
    [
        (["readme.txt"], "so it is not a wheel"),
        (["other-2.3.0.dist-info/METADATA"], "holds no libLiteRt.so"),
        (["ai_edge_litert-2.1.5.dist-info/METADATA", "a/libLiteRt.so"], "use a version from 2.1.6"),
    ],
)
def test_an_unfit_wheel_adds_nothing(runtimes, tmp_path, members, words):
    with zipfile.ZipFile(tmp_path / "unfit.whl", "w") as archive:
        for name in members:
            archive.writestr(name, "content")
    done = runtimes("add", tmp_path / "unfit.whl")
    assert done.returncode == 2
    assert words in done.stderr
    assert versions_in(runtimes) == []


@pytest.mark.parametrize(("size", "words"), [(2**30 + 1, "limit of 1 GiB"), (10, "is damaged")])
def test_a_library_of_an_unlikely_size_adds_nothing(runtimes, tmp_path, size, words):
    with zipfile.ZipFile(tmp_path / "odd.whl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ai_edge_litert-2.3.0.dist-info/METADATA", "")
        archive.writestr("a/libLiteRt.so", bytes(100_000))
        archive.getinfo("a/libLiteRt.so").file_size = size
    assert words in runtimes("add", tmp_path / "odd.whl").stderr
    assert versions_in(runtimes) == []


@pytest.mark.parametrize("version", ["2.1.6", "2.3.0", "2.4.1"])
def test_each_version_is_timed_and_traced(measure, model, litert, version):
    litert(version)
    run = measure({"model": model("tiny_fallback"), "runtime_version": version})
    assert (run.status, run.case["workload"]["runtime_version"]) == (0, version)
    (operator,) = check_of(run.case, "delegate_fallback")["evidence"]["operators"]
    assert (operator["name"], operator["node"]) == ("CUMSUM", 2)
