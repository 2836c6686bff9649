"""`perfgate init` writes a config that runs."""

import json
import shutil

import pytest
import yaml
from onnx_files import matmul

QUICK = ("--set", "sampling.max_time=100ms")


@pytest.mark.real_timing
def test_the_config_runs_and_still_does_after_a_move(perfgate, model, tmp_path):
    project = tmp_path / "project"
    (project / "models").mkdir(parents=True)
    shutil.copy(model("layers_50"), project / "models/net.tflite")
    done = perfgate("init", "models/net.tflite", "--out", "ci/gate.yaml", cwd=project)
    assert done.stdout == "wrote ci/gate.yaml; next: perfgate run ci/gate.yaml\n"

    moved = project.rename(tmp_path / "moved")
    done = perfgate("run", "ci/gate.yaml", *QUICK, cwd=moved)
    assert done.returncode == 0, done.stdout
    assert "PASS  net / host / xnnpack / 1 thread" in done.stdout
    assert perfgate("accept", "perfgate-out", cwd=moved).returncode == 0
    assert len(list(moved.rglob("*.baseline.json"))) == 1


@pytest.mark.real_timing
def test_a_dynamic_shape_is_written_out(perfgate, model, tmp_path):
    perfgate("init", model("any_batch"), cwd=tmp_path)
    (benchmark,) = yaml.safe_load((tmp_path / "perfgate.yaml").read_text())["benchmarks"]
    assert benchmark["inputs"] == {"image": {"shape": [1, 24, 24, 16]}}
    assert perfgate("run", "perfgate.yaml", *QUICK, cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("name", ['a "b": #c', "${HOME}", "модель", "007", "a\\b"])
def test_an_awkward_file_name_survives(perfgate, model, tmp_path, name):
    shutil.copy(model("lookup"), tmp_path / f"{name}.tflite")
    perfgate("init", f"{name}.tflite", cwd=tmp_path)
    done = perfgate("run", "perfgate.yaml", "--dry-run", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["cases"][0]["benchmark"] == name


def test_a_config_is_replaced_only_with_force(perfgate, model, tmp_path):
    config = tmp_path / "perfgate.yaml"
    config.write_text("precious")
    assert perfgate("init", model("lookup"), cwd=tmp_path).returncode == 2
    assert config.read_text() == "precious"
    assert perfgate("init", model("lookup"), "--force", cwd=tmp_path).returncode == 0
    assert "lookup.tflite" in config.read_text()
    own = shutil.copy(model("lookup"), tmp_path)
    assert perfgate("init", own, "--out", own, "--force").returncode == 2


def test_a_file_that_is_no_model_is_refused(perfgate, tmp_path):
    (tmp_path / "notes.tflite").write_text("nothing to see here")
    done = perfgate("init", "notes.tflite", cwd=tmp_path)
    assert done.returncode == 2
    assert "notes.tflite" in done.stderr
    assert not (tmp_path / "perfgate.yaml").exists()


def test_a_dynamic_dimension_other_than_the_batch_must_be_chosen(perfgate, tmp_path):
    matmul(tmp_path / "text.onnx", shape=(None, None, 8))
    assert "replace each SIZE" in perfgate("init", "text.onnx", cwd=tmp_path).stdout
    config = tmp_path / "perfgate.yaml"
    assert yaml.safe_load(config.read_text())["benchmarks"][0]["dims"] == {"d1": "SIZE"}
    done = perfgate("run", config, "--dry-run")
    assert done.returncode == 2 and "dims.d1: SIZE is a placeholder" in done.stderr
    config.write_text(config.read_text().replace("SIZE", "16"))
    assert perfgate("run", config, "--dry-run").returncode == 0


def test_outside_git_it_names_no_other_side_and_no_baseline(perfgate, model, tmp_path):
    perfgate("init", model("lookup"), cwd=tmp_path)
    config = yaml.safe_load((tmp_path / "perfgate.yaml").read_text())
    assert "baseline" not in config and "against" not in config["benchmarks"][0]


def test_an_images_channels_are_guessed_and_its_sides_are_not(perfgate, tmp_path):
    matmul(tmp_path / "net.onnx", shape=("batch", "num_channels", "height", 8))
    perfgate("init", "net.onnx", cwd=tmp_path)
    (benchmark,) = yaml.safe_load((tmp_path / "perfgate.yaml").read_text())["benchmarks"]
    assert benchmark["dims"] == {"num_channels": 3, "height": "SIZE"}
