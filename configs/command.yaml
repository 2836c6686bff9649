# yaml-language-server: $schema=perfgate.schema.json
# Any program can be a workload. It runs in this file's folder, with no shell.
# ci/demo writes the model.
benchmarks:
  # Each launch is one inference.
  - name: checksum
    model: ../build/models/layers_50.tflite
    command: [sha256sum, "{model}"]

  # A program that times itself: each match in its output is one inference.
  - name: self-timed
    command:
      - python3
      - -c
      - |
        import time
        for _ in range(50):
            start = time.perf_counter()
            sum(range(100_000))
            print(f"took {(time.perf_counter() - start) * 1000:.3f} ms")
    timing: {pattern: 'took ([0-9.]+) ms', unit: ms}

sampling: {max_time: 5s}

gates:
  latency: {budget: 500ms}
  peak_memory: {budget: 256MiB}
