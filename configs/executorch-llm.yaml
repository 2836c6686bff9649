# yaml-language-server: $schema=perfgate.schema.json
# Gate what ExecuTorch's runner of language models logs after an answer. Change the paths to yours,
# and build it with EXECUTORCH_ENABLE_LOGGING=ON. It counts whole milliseconds, so give it a prompt
# that takes a hundred or more.
benchmarks:
  - name: llama-main
    model: new.pte
    against: {model: old.pte}
    threads: 4
    command:
      - cmake-out/examples/models/llama/llama_main
      - --model_path={model}
      - --tokenizer_path=tokenizer.model
      - --cpu_threads={threads}
      - --prompt=Tell a long story about a lighthouse, the person who keeps it, and a winter storm.
      - --seq_len=128
      - --temperature=0   # so that each launch gives the same answer
      - --warmup
    metrics:
      prefill: {pattern: 'Prompt evaluation:.*Rate:\s+([0-9.]+)', unit: tokens/s, better: higher}
      decode: {pattern: 'Generated \d+ tokens:.*Rate:\s+([0-9.]+)', unit: tokens/s, better: higher}
      first_token: {pattern: 'Time to first generated token:\s+([0-9.]+)', unit: s}
    gates:
      latency: off   # a whole launch, with loading and warm-up

sampling: {max_time: 10min}
