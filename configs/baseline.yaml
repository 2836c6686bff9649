# yaml-language-server: $schema=perfgate.schema.json
# Gates on facts that have no noise, so that a stored baseline holds on any machine.
# ci/demo writes the models. Run once, accept the result, and later runs are judged against it:
#   perfgate run configs/baseline.yaml
#   perfgate accept perfgate-out/result.json
benchmarks:
  - name: network
    model: ${MODEL:-../build/models/fallback.tflite}

# A project would keep this file in version control, and review its changes.
baseline: ../build/example.baseline.json

gates:
  # XNNPACK has no CUMSUM. Any other operator that falls back fails, and so does one more of these.
  delegate_fallback: {allow: [CUMSUM]}
  partitions: {max: 3, max_increase: 0}
  model_size: {budget: 1MiB, max_regression: 2%}
