# The sources outside runner/probe/ that the probe uses. They need only libc, so they cross-compile.
set(PLAIN_SOURCES base/buffer.c base/cgroup.c base/child.c base/cpus.c base/error.c
    base/file.c base/flatbuffer.c base/interrupt.c base/map.c base/memory.c base/new_file.c
    base/procfs.c base/secrets.c base/span.c base/wire_out.c formats/etdump.c
    formats/inner/onnx.c formats/inner/tensors.c formats/inner/tflite.c formats/tflite.c)
