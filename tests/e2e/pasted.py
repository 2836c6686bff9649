"""Logs, traces and profiles as people paste them, written after the source of each tool."""

import json

COLUMNS = ["node type", "first", "avg ms", "%", "cdf%", "mem KB", "times called", "Name"]
REPLACING = "Replacing {} node(s) with delegate ({}) node, yielding {} partitions.\n"
APPLIED = (
    "Explicitly applied {} delegate, and the model graph will be {} executed by the delegate{}\n"
)
STATIC_ONLY = (
    "WARNING: Attempting to use a delegate that only supports static-sized tensors with a graph "
    "that has dynamic-sized tensors (tensor#7 is a dynamic-sized tensor).\n"
)


def applied(delegate, kernels=None):
    """With no count of kernels, the delegate takes the whole graph."""
    if kernels is None:
        return APPLIED.format(delegate, "completely", ".")
    return APPLIED.format(delegate, "partially", f" w/ {kernels} delegate kernels.")


def table(*rows, count=50):
    """A row is its type, the milliseconds of one call, its node, and perhaps its calls."""
    rows = [(*row, 1)[:4] for row in rows]
    total = sum(ms * calls for _, ms, _, calls in rows)
    lines, so_far = ["\t" + "\t".join(f"[{column}]" for column in COLUMNS)], 0
    for kind, ms, node, calls in rows:
        so_far += ms * calls
        shares = f"{100 * ms * calls / total:.3f}%\t{100 * so_far / total:.3f}%"
        name = f"[out]:{node}" if isinstance(node, int) else f"Delegate/{kind}:0"
        lines.append(f"\t{kind:>24}\t{ms:.3f}\t{ms:.3f}\t{shares}\t0.000\t{calls}\t{name}")
    body, us = "\n".join(lines), round(total * 1000)
    return (
        f"====== Run Order ======\n{body}\n\n====== Top by Computation Time ======\n{body}\n\n"
        f"Timings (microseconds): count={count} first={us} curr={us} avg={us} std=1\n"
    )


def profile(*rows, count=50):
    return "Operator-wise Profiling Info for Regular Benchmark Runs:\n" + table(*rows, count=count)


def launch(ms=10, says="", after="", model="leaf.tflite", settings="", median_ms=None):
    """One launch of benchmark_model, which `says` something as it loads the model."""
    us = round(ms * 1000)
    median = f" median={median_ms * 1000:.0f}" if median_ms else ""
    return (
        f"STARTING!\nLog parameter values verbosely: [0]\n{settings}Graph: [/data/{model}]\n{says}"
        "Running benchmark for at least 1 iterations\ncount=1 curr=90000\n"
        "Running benchmark for at least 50 iterations\n"
        f"count=50 first={us} curr={us} min={us} max={us} avg={us} std=9{median}\n"
        "Inference timings in us: Init: 800, First inference: 90000, Warmup (avg): 90000, "
        f"Inference (avg): {us}\n{after}"
    )


def launches(ms, count=6, **more):
    return "".join(launch(ms * (1 + (number % 3 - 1) / 500), **more) for number in range(count))


QUOTED_LAUNCHES = "> ```\n> " + (
    "Operator PAD (v2) refused by NNAPI delegate: no\n"
    "TfLiteFlexDelegate delegate: 1 nodes delegated out of 9 nodes with 1 partitions.\n"
    + "Average inference timings in us: 900 , Warmup: 950, Init: 50\n" * 6
    + "```"
).replace("\n", "\n> ")


def atrace(times_ms):
    lines, now = ["# tracer: nop"], 50.0
    for ms in times_ms:
        for at, mark in ((now, "B|7|Invoke@0/0"), (now + ms / 1000, "E|7")):
            lines.append(f"  demo-7  (    7) [001] .... {at:.6f}: tracing_mark_write: {mark}")
        now += ms / 1000 + 0.002
    return "\n".join([*lines, ""])


def onnxruntime(run_us, node_us, **arguments):
    """Four runs of one node."""
    events = [{"cat": "Session", "name": "session_initialization", "ts": 1, "dur": 500}]
    for start in range(1000, 1000 + 8 * run_us, 2 * run_us):
        node = {"cat": "Node", "name": "a_kernel_time", "args": {"op_name": "Gemm", **arguments}}
        events.append({**node, "ts": start + 5, "dur": node_us})
        events.append({"cat": "Session", "name": "model_run", "ts": start, "dur": run_us})
    return json.dumps([{"ph": "X", "pid": 1, "tid": 1, **event} for event in events], indent=0)
