# One healthy case and one of each fault, on the models that ci/demo generates.
benchmarks:
  - name: healthy
    model: &steady ../build/models/layers_50.tflite

  - name: slower
    model: ../build/models/layers_53.tflite
    against: {model: *steady}
    sampling: {max_time: 2min}

  - name: fallback
    model: ../build/models/fallback.tflite
    against: {model: *steady}

  - name: crowded
    model: ../build/models/wide.tflite
    threads: 16

  - name: spiky
    model: ../build/models/spiky.tflite

targets:
  # Two CPUs at most, so that 16 threads are too many on any machine.
  host: {type: local, cpus: "${DEMO_CPUS:-0}"}

gates:
  thread_oversubscription: {max_wait_share: 20%}
  allocation_spike: {max_spike: 16MiB}
