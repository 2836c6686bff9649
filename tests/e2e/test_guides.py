"""The tutorial and the guides work as they are written. manual.py says how a page is read."""

import base64
import importlib
import json
import os
from concurrent.futures import ThreadPoolExecutor

import farm
import numpy as np
import phone
import pytest
import yaml
from android.lab import Lab
from boards.rack import Rack
from gguf_files import NEW_BUILD, build_prefix, write_llama
from harness import ROOT
from makers import reader as makers_module
from manual import Reader, blocks_of, first_missing
from runtime_parts import library
from test_publish_gitea import serving_gitea

GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
BRIEF_CHECK = {"--check": "--check --recordings 1 --time 1ms"}


def needs_onnx():
    library("onnxruntime", "1.32.0")
    return makers_module("onnx")


def make_tutorial_models(reader):
    """Leaves old.onnx and new.onnx in the reader's folder."""
    needs_onnx()
    reader.start("docs/tutorial.md")
    reader.go_on(until="perfgate run")


def make_tflite_models(reader):
    """The convolutions are cheap, so that the fallback in the new model costs much."""
    library("litert", "2.4.1")
    maker = importlib.import_module("make_models")
    for name, cumsum_after in (("old", []), ("new", [0])):
        graph, shape = maker.Graph(), [1, 128, 128, maker.CHANNELS]
        image = graph.tensor("image", shape)
        result = maker.add_convolutions(graph, image, shape, 2, cumsum_after, size=1)
        (reader.folder / f"{name}.tflite").write_bytes(graph.finish([image], [result]))


def write_encoder(onnx, path, layers, error=0.0):
    """Has MiniLM's inputs and output. Its layers cost time, and change no value."""
    helper, width = onnx.helper, 384
    table, noise = np.random.default_rng(0).normal(size=(2, 100, width))
    arrays = {"table": table + error * noise} | {f"w{n}": np.eye(width) for n in range(layers)}
    weights = [onnx.numpy_helper.from_array(v.astype("float32"), k) for k, v in arrays.items()]
    values = [*(f"layer{number}" for number in range(layers)), "last_hidden_state"]
    lookup = "/embeddings/position_embeddings/Gather"
    nodes = [helper.make_node("Gather", ["table", "input_ids"], values[:1], lookup)]
    for number in range(layers):
        operands = [values[number], f"w{number}"]
        nodes.append(helper.make_node("MatMul", operands, [values[number + 1]]))
    tokens = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, "length"])
    states = helper.make_tensor_value_info(values[-1], onnx.TensorProto.FLOAT, [1, "length", width])
    graph = helper.make_graph(nodes, "encoder", [tokens], [states], weights)
    path.parent.mkdir(exist_ok=True)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path
    )


def tutorial_and_readme(reader):
    make_tutorial_models(reader)
    reader.go_on(until="# perfgate.yaml")
    command, shown = (block for block in blocks_of(ROOT / "README.md") if block.is_run)
    assert command.text.startswith("perfgate run new.onnx --against old.onnx ")
    reader.follow(shown)
    reader.go_on()
    assert "finds small objects" in (reader.folder / "perfgate-out/report.html").read_text()


def pull_request(reader):
    make_tutorial_models(reader)
    (reader.home / "gitea").mkdir()
    with serving_gitea(reader.home / "gitea") as gitea:
        server = gitea.api.removesuffix("/api/v1")
        (reader.home / ".forge-token").write_text(f"{gitea.token}\n")
        login = base64.b64encode(f"team:{gitea.token}".encode()).decode()
        reader.shell(f"""
            git clone -c 'http.extraHeader=Authorization: Basic {login}' {server}/team/app
            cd app && mkdir models && cp ../old.onnx models/net.onnx
            git add models && git commit -m 'Add the model' && git push""")
        reader.start("docs/guides/pull-request.md", {"https://gitea.example.com": server})
        reader.go_on(until="perfgate publish")
        gitea.call("/repos/team/app/pulls", {"title": "a", "head": "slower-model", "base": "main"})
        reader.go_on()
        (comment,) = gitea.call("/repos/team/app/issues/2/comments")
        assert "conv3" in comment["body"]
        assert gitea.call("/repos/team/app/commits/slower-model/status")["state"] == "failure"

    workflows = list(reader.folder.glob(".git*/workflows/*.yml"))
    assert len(workflows) == 3
    for path in workflows:
        for job in yaml.safe_load(path.read_text())["jobs"].values():
            assert any("team/perfgate@v" in step.get("uses", "") for step in job["steps"]), path
    ours = yaml.safe_load((reader.folder / ".gitlab-ci.yml").read_text())
    included = yaml.safe_load((reader.folder / ours["include"]).read_text())
    assert set(ours["perfgate"]["variables"]) <= set(included["perfgate"]["variables"])


def quantise(reader):
    onnx = needs_onnx()
    write_encoder(onnx, reader.folder / "onnx/model.onnx", layers=12)
    write_encoder(onnx, reader.folder / "int8.onnx", layers=2, error=0.4)
    write_encoder(onnx, reader.folder / "int8-careful.onnx", layers=2, error=0.1)
    (reader.folder / "samples").mkdir()
    for number in range(4):
        np.savez(reader.folder / f"samples/{number}.npz", input_ids=[np.arange(8) + 8 * number])
    reader.read("docs/guides/quantise.md")


def language_models(reader):
    reader.env["LLAMA"] = str(build_prefix(NEW_BUILD))
    # As in SmolLM2, no multiple of 256: Q4_K_M then takes Q5_0, at which this build is slow.
    write_llama(reader.folder / "chat-f16.gguf", layers=2, width=192)
    reader.read("docs/guides/language-models.md")


def phones(reader):
    make_tflite_models(reader)
    with reader.using(Lab(reader.home)) as lab:
        lab.add()
        reader.read("docs/guides/phones.md", BRIEF_CHECK)


def boards(reader):
    make_tflite_models(reader)
    with reader.using(Rack()) as rack:
        rack.add()
        reader.read("docs/guides/boards.md", BRIEF_CHECK)


def nightly_farm(reader):
    make_tflite_models(reader)
    reader.shell("git init && mkdir models && mv old.tflite models/detector.tflite")
    with reader.using(Lab(reader.home)) as lab:
        places = {"38141FDJG000X1": json.dumps(lab.add().serial), "/mnt/farm": reader.home / "farm"}
        reader.start("docs/guides/nightly-farm.md", places)
        reader.go_on(until="trends.html")
    accepted = json.loads((reader.folder / "perfgate.baseline.json").read_text())
    assert len(accepted["cases"]) == 2

    case = "detector/pixel-8/delegate=xnnpack,threads=1"
    levels = np.repeat([9.0e6, 9.7e6], 20) * np.random.default_rng(0).normal(1, 0.005, 40)
    rows = (farm.row(night, f'"{case}"', round(level)) for night, level in enumerate(levels))
    farm.write_table(reader.folder / "nights.csv", rows)
    reader.shell("rm ~/farm.db && perfgate history import nights.csv --db ~/farm.db")
    reader.go_on()


def find_a_culprit(reader):
    make_tutorial_models(reader)
    reader.shell("""
        git init && cp old.onnx net.onnx && git add net.onnx && git commit -m 'Add the model'
        git tag v1.4
        git commit --allow-empty -m 'Mend a typo'
        cp new.onnx net.onnx && git commit -am 'Widen a kernel'
        git commit --allow-empty -m 'Add a licence'""")
    reader.read("docs/guides/find-a-culprit.md")


# The longest come first, so that the pool's threads end together.
PAGES_THAT_MEASURE = [
    tutorial_and_readme,
    phones,
    pull_request,
    find_a_culprit,
    quantise,
    boards,
    nightly_farm,
    language_models,
]


@pytest.fixture(scope="module")
def readings(request, tmp_path_factory):
    """The selected pages are followed side by side, since each mostly keeps one CPU busy."""
    items = [item for item in request.session.items if "readings" in item.fixturenames]
    pages = [item.callspec.params["page"] for item in items]
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(3) as pool:
        patch.syspath_prepend(ROOT / "ci")
        for name in [name for name in os.environ if name.startswith(("ADB_", "ANDROID_"))]:
            patch.delenv(name)
        readers = {page: Reader(tmp_path_factory.mktemp(page.__name__)) for page in pages}
        yield {page: pool.submit(page, reader) for page, reader in readers.items()}


@pytest.mark.real_timing
@pytest.mark.parametrize("page", PAGES_THAT_MEASURE, ids=lambda page: page.__name__)
def test_a_page_works_as_written(readings, page):
    readings[page].result()


def test_explaining_a_trace(tmp_path):
    reader = Reader(tmp_path)
    slow, fast = phone.record(operators=phone.FALLBACK, spike_at=6), phone.record()
    for event in fast.events:
        event.time = event.time * 4 // 5
    for name, trace in (("slow", slow), ("fast", fast)):
        (reader.folder / f"{name}.trace").write_bytes(phone.as_text(trace))
    reader.read("docs/guides/explain-a-trace.md")


def test_output_of_another_shape_is_told_apart():
    printed = "FAIL\n! other\nx latency  980 us -> 2.1 ms, in\n  3fa9c2100000\n  next  undo\n"
    assert first_missing("FAIL\nx latency  1 ms -> 3\n  ms, in abcdefabcdef\n", printed) is None
    assert first_missing("x latency ...\n  next  undo\n", printed) is None
    assert first_missing("FAIL\n  next  redo\n", printed) == "  next  redo"
    assert first_missing("x latency\nFAIL\n", printed) == "FAIL"


def test_each_page_is_followed_and_no_command_of_perfgate_is_left_out():
    source = (ROOT / "tests/e2e/test_guides.py").read_text()
    assert [page.name for page in GUIDES if f'"docs/guides/{page.name}"' not in source] == []
    for page in (ROOT / "docs/tutorial.md", *GUIDES):
        blocks = blocks_of(page)
        assert page.read_text().count("```") == 2 * len(blocks), page
        assert all(block.text.strip() for block in blocks), page
        assert all(block.is_run or "perfgate " not in block.text for block in blocks), page
