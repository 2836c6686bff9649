# yaml-language-server: $schema=perfgate.schema.json
# Gate any number that a program prints. One launch gives all of them.
benchmarks:
  - name: pipeline
    command:
      - python3
      - -c
      - |
        import time, zlib
        frame = bytes(range(256)) * 1000
        for _ in range(30):
            start = time.perf_counter()
            small = frame[::2]
            middle = time.perf_counter()
            zlib.compress(small)
            end = time.perf_counter()
            print(f"resize {(middle - start) * 1000:.4f} ms, encode {(end - middle) * 1000:.4f} ms, "
                  f"{1 / (end - start):.1f} img/s")
    metrics:
      resize: {pattern: 'resize ([0-9.]+) ms', unit: ms}
      encode: {pattern: 'encode ([0-9.]+) ms', unit: ms}
      speed: {pattern: '([0-9.]+) img/s', unit: img/s, better: higher}
    gates:
      latency: off             # a whole launch, with Python's start
      encode: {budget: 50ms}   # a ceiling
      speed: {budget: 20}      # a floor, in img/s
    # With against: or a baseline, each metric also fails when it gets 3% worse.

sampling: {max_time: 5s}
