"""Made-up output of llama-bench, ExecuTorch and litert-lm, laid out as their sources do."""

import json
import random


def near(level, seed):
    return level * random.Random(f"{level} {seed}").gauss(1, 0.003)


def llama_test(rate, prompt=0, gen=0, depth=0, repetitions=5, launch=0, **settings):
    tokens = prompt + gen
    times = [round(1e9 * tokens / near(rate, (launch, n))) for n in range(repetitions)]
    rates = [float(f"{1e9 * tokens / time:g}") for time in times]
    return {
        "build_commit": "1a2b3c4",
        "build_number": 129,
        "cpu_info": "OpenBLAS, Made-up CPU @ 2.00GHz",
        "gpu_info": "",
        "backends": "BLAS",
        "model_filename": "models/tiny-q8.gguf",
        "model_type": "llama 256M Q8_0",
        "model_size": 143_000_000,
        "n_batch": 2048,
        "n_threads": 4,
        "type_k": "f16",
        "flash_attn": False,
        **settings,
        "n_prompt": prompt,
        "n_gen": gen,
        "n_depth": depth,
        "test_time": f"2026-01-05T10:{launch:02}:00Z",
        "avg_ns": sum(times) // repetitions,
        "stddev_ns": 1000 + launch,
        "avg_ts": round(sum(rates) / repetitions, 6),
        "stddev_ts": 0.1,
        "samples_ns": times,
        "samples_ts": rates,
    }


def llama_field(key, value):
    text = json.dumps(value)
    return f'"{key}": ' + (f"[ {text[1:-1]} ]" if isinstance(value, list) else text)


def llama_json(*tests):
    objects = [",\n".join(f"    {llama_field(*item)}" for item in test.items()) for test in tests]
    return "[\n" + ",\n".join(f"  {{\n{text}\n  }}" for text in objects) + "\n]\n"


def llama_jsonl(*tests):
    return "".join(
        "{" + ", ".join(llama_field(*item) for item in test.items()) + "}\n" for test in tests
    )


def llama_bench(prefill=200, decode=20, launches=1, write=llama_json, **how):
    return "".join(
        write(
            llama_test(prefill, prompt=512, launch=launch, **how),
            llama_test(decode, gen=128, launch=launch, **how),
        )
        for launch in range(launches)
    )


def executorch_run(prefill, decode, launch, prompt=100, answer=120, process=None):
    loading = 1_767_600_000_000 + 60_000 * (launch if process is None else process)
    start = 1_767_600_002_000 + 60_000 * launch
    prompt_ms = round(1000 * prompt / near(prefill, launch))
    answer_ms = round(1000 * answer / near(decode, launch))
    stats = {
        "prompt_tokens": prompt,
        "generated_tokens": answer,
        "model_load_start_ms": loading,
        "model_load_end_ms": loading + 1500,
        "inference_start_ms": start,
        "inference_end_ms": start + prompt_ms + answer_ms,
        "prompt_eval_end_ms": start + prompt_ms,
        "first_token_ms": start + prompt_ms,
        "aggregate_sampling_time_ms": 31,
        "SCALING_FACTOR_UNITS_PER_SECOND": 1000,
    }

    def timed(ms, tokens):
        return (
            f"\t{ms / 1000:f} (seconds)\t\t Rate: \t{1000 * tokens / max(ms, 1):f} (tokens/second)"
        )

    logged = [
        f"\tPrompt Tokens: {prompt}    Generated Tokens: {answer}",
        "\tModel Load Time:\t\t1.500000 (seconds)",
        f"\tTotal inference time:\t{timed(prompt_ms + answer_ms, answer)}",
        f"\t\tPrompt evaluation:{timed(prompt_ms, prompt)}",
        f"\t\tGenerated {answer} tokens:{timed(answer_ms, answer)}",
        f"\tTime to first generated token:\t{prompt_ms / 1000:f} (seconds)",
        f"\tSampling time over {prompt + answer} tokens:\t0.031000 (seconds)",
    ]
    return (
        "The keeper lit the lamp {as always}.\n"
        f"PyTorchObserver {json.dumps(stats, separators=(',', ':'))}\n"
        + "".join(
            f"I 00:00:08.1234{n:02} executorch:stats.h:1{n:02}] {line}\n"
            for n, line in enumerate(logged)
        )
    )


def executorch(prefill=200, decode=20, launches=5, **how):
    return "".join(executorch_run(prefill, decode, launch, **how) for launch in range(launches))


def litert_lm_run(prefill, decode, launch, prompt=256):
    prefill, decode = near(prefill, launch), near(decode, launch)
    return f"""Benchmarking model: tiny.litertlm (/home/me/tiny.litertlm)
Backend                    : cpu
Number of tokens in prefill: {prompt}
Number of tokens in decode : 32
Max number of tokens       : 4096
Cache                      : disk
Speculative decoding       : auto
Running warmup..
Running iteration 1 of 1..
----- Results -----
Prefill speed:        {prefill:.2f} tokens/s
Decode speed:         {decode:.2f} tokens/s
Init time:            {near(1.5, launch):.4f} s
Time to first token:  {prompt / prefill + 1 / decode:.4f} s
"""


def litert_lm(prefill=200, decode=20, launches=5, **how):
    return "".join(litert_lm_run(prefill, decode, launch, **how) for launch in range(launches))


def in_logcat(text):
    return "".join(
        f"01-05 10:00:00.123  4321  4350 I ExecuTorch: {line}\n" for line in text.splitlines()
    )
