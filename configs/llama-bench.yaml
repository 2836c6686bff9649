# yaml-language-server: $schema=perfgate.schema.json
# Gate the rates that llama-bench prints. Change the paths to yours. Where you have the library,
# llama-cpp.yaml decides sooner, and names the cause.
benchmarks:
  - name: llama-bench
    model: model.gguf
    threads: 4
    # One length of each, since all that a pattern matches is one metric. perfgate repeats it.
    command: [build/bin/llama-bench, -m, "{model}", -t, "{threads}", -p, "64", -n, "16", -r, "1", -o, jsonl]
    against:
      command: [main/build/bin/llama-bench, -m, "{model}", -t, "{threads}", -p, "64", -n, "16", -r, "1", -o, jsonl]
    metrics:
      prefill: {pattern: '"n_gen": 0,.*"avg_ts": ([0-9.]+)', unit: tokens/s, better: higher}
      decode: {pattern: '"n_prompt": 0,.*"avg_ts": ([0-9.]+)', unit: tokens/s, better: higher}
    gates:
      latency: off   # a whole launch, with loading and warm-up

sampling: {max_time: 10min}
