"""A setting that would have no effect is refused before anything runs."""

import pytest

MODEL = "model: a.tflite"
APP = "package: a.b, targets: phone"
TOOL = f"{MODEL}, runtime: benchmark-model, program: tool"


@pytest.fixture
def plan(perfgate, tmp_path):
    def plan(keys, *flags):
        for name in ("a.tflite", "b.tflite", "a.onnx", "a.pte", "tool"):
            (tmp_path / name).touch()
        phone = "targets: {phone: {type: adb, adb: absent}}\n" if "phone" in keys else ""
        (tmp_path / "c.yaml").write_text(f"benchmarks:\n- {{name: a, {keys}}}\n{phone}")
        return perfgate("run", "c.yaml", "--dry-run", *flags, cwd=tmp_path)

    return plan


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (f"{MODEL}, against: ", "against is empty"),
        (f"{MODEL}, against: {{}}", "against is empty"),
        (f"{MODEL}, against: {{<<: {{}}}}", "against is empty"),
        (f"{MODEL}, against: {{threads: 1, delegate: xnnpack, seed: 0}}", "only repeats"),
        (f"{MODEL}, env: {{A: b}}, against: {{env: {{A: b}}}}", "only repeats"),
        (f"{MODEL}, against: {{env: }}", "only repeats"),
        (f"{MODEL}, against: {{timeout: 5s}}", "a timeout changes nothing"),
        (f"{MODEL}, command: x, against: {{model: b.tflite}}", "put {model} in its command"),
        ("command: x, against: {threads: 2}", "put {threads} in its command"),
        ("command: x, threads: [1, 2]", "would measure the same thing"),
        ("command: x, model: [a.tflite, b.tflite]", "put {model} in its command"),
        ("model: a.pte, delegate: [xnnpack, none]", "compiled into this model"),
        ("command: [x, '-j{threads}']", "{threads} has no value; set threads"),
        ("command: [sh, -c, 'x {model} | y']", "{model} has no value; set model"),
        ("command: x, env: {N: '{threads}'}", "{threads} has no value"),
        ("command: [x, '--size={batch}']", "only {model} and {threads} are filled in"),
        ("command: [x, '{thread}'], threads: 2", "{thread} has no value"),
        ("command: x, against: {command: [x, '{threads}']}", "{threads} has no value"),
        (f"{APP}, activity: .A, extras: {{m: '{{model}}'}}", "{model} has no value"),
        (f"{TOOL}, flags: ['--x={{threads}}']", "filled in only under command"),
        (f"{TOOL}, threads: 2, flags: [--num_threads=4]", "would override the key threads"),
        (f"{TOOL}, flags: [--graph=b.tflite]", "would override the key model"),
        ("model: a.onnx, delegate: xnnpack, provider_options: {a: b}", "takes only intra_op"),
        ("model: a.onnx, provider_options: {a: b}", "no effect with no execution provider"),
        (f"{MODEL}, inputs: {{x: {{file: tool, range: [0, 1]}}}}", "remove range"),
        (f"{MODEL}, env: {{A=b: c}}", "cannot be empty or hold '='"),
        (f"{MODEL}, runtime: static, targets: host", "remove targets"),
        (f"{APP}, activity: .A, env: {{A: b}}", "do not reach an Android app"),
        (f"{APP}, activity: .A, until: x, duration: 1s", "duration has no effect"),
        (f"{APP}, instrumentation: a/b, until: x", "remove until"),
        (f"{APP}, activity: .A, compilation: verify", "not compiled again"),
        (f"{APP}, activity: .A, timing: {{section: x, unit: ms}}", "remove unit"),
    ],
)
def test_it_is_refused_at_its_place(plan, keys, words):
    done = plan(keys)
    assert done.returncode == 2 and words in done.stderr and "c.yaml:2:" in done.stderr, done.stderr


@pytest.mark.parametrize(
    "keys",
    [
        f"{MODEL}, against: {{model: a.tflite}}",
        f"{MODEL}, threads: [1, 2], against: {{threads: 1}}",
        f"{MODEL}, against: {{threads: '${{OLD_THREADS:-1}}'}}",
        "command: x, threads: 4",
        "command: x, threads: [1, 2], env: {N: '{threads}'}",
        "command: [x, '4'], threads: 4, against: {command: [x, '2'], threads: 2}",
        "command: [awk, '{print}', '{}', 'f\"{x}\"', '$${threads}', '{{model}}']",
        "model: a.onnx, delegate: [none, xnnpack], provider_options: {intra_op_num_threads: 2}",
        "model: a.onnx, delegate: openvino, provider_options: {a: b}, against: {delegate: none}",
    ],
)
def test_a_setting_with_a_purpose_is_accepted(plan, keys):
    done = plan(keys)
    assert done.returncode == 0, done.stderr


def test_an_anchor_cannot_be_set_in_vain(plan):
    done = plan(MODEL, "--set", "x-common.threads=4")
    assert done.returncode == 2 and "set the key where it is used" in done.stderr


def test_placeholders_are_filled_in_the_environment_and_doubled_braces_kept(measure, tmp_path):
    seen = tmp_path / "seen"
    command = ["sh", "-c", f'echo "$N $0 $1" >{seen}', "{{threads}}", "{{size}}"]
    run = measure({"command": command, "threads": 3, "env": {"N": "{threads}"}, "trace": False})
    assert seen.read_text() == "3 {threads} {size}\n", run
