# yaml-language-server: $schema=perfgate.schema.json
# A merge gate: the branch's model takes turns with the main branch's, on this machine, now.
# It passes as it stands. With NEW_MODEL=../build/models/layers_53.tflite, it fails.
# ci/demo writes the models.
benchmarks:
  - name: network
    model: ${NEW_MODEL:-../build/models/layers_50.tflite}
    against:
      model: ${OLD_MODEL:-../build/models/layers_50.tflite}

# Sampling stops as soon as the answer is clear, so only a close call or a noisy machine takes this.
sampling: {max_time: 2min}

gates:
  latency: {max_regression: 3%}
  peak_memory: {max_regression: 5%}
