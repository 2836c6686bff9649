# yaml-language-server: $schema=perfgate.schema.json
# Gate what `litert-lm benchmark` prints. Change the paths to yours.
benchmarks:
  - name: litert-lm
    model: new.litertlm
    against: {model: old.litertlm}
    command: [litert-lm, benchmark, "{model}", --prefill-tokens, "256", --decode-tokens, "32"]
    metrics:
      prefill: {pattern: 'Prefill speed: +([0-9.]+) tokens/s', unit: tokens/s, better: higher}
      decode: {pattern: 'Decode speed: +([0-9.]+) tokens/s', unit: tokens/s, better: higher}
      first_token: {pattern: 'Time to first token: +([0-9.]+) s', unit: s}
      loading: {pattern: 'Init time: +([0-9.]+) s', unit: s}
    gates:
      latency: off   # a whole launch, with Python's start
      loading: {max_regression: 20%}

sampling: {max_time: 10min}
