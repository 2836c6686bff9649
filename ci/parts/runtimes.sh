#!/usr/bin/env bash
# Add the oldest and newest ExecuTorch and ONNX Runtime, and the build of the latter with OpenVINO.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

for runtime in executorch==1.5.0 executorch==1.6.0 onnxruntime==1.19.2 onnxruntime==1.32.0 \
    onnxruntime==1.24.1+openvino; do
    build/perfgate runtimes add "$runtime"
done
