# yaml-language-server: $schema=perfgate.schema.json
# A list makes one case for each value, and lists multiply: this is five cases.
# Add --dry-run to see their ids, and --filter to run some. ci/demo writes the models.
benchmarks:
  - name: network
    model: ../build/models/layers_50.tflite
    delegate: [xnnpack, none]
    threads: [1, 2]

  - name: batch-of-8
    model: ../build/models/any_batch.tflite
    inputs:
      # The model leaves its first dimension open.
      image: {shape: [8, 24, 24, 16]}

sampling: {max_time: 5s}

# With nothing to compare against, latency is judged by its budget alone.
gates:
  latency: {budget: 500ms}
