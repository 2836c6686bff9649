#!/usr/bin/env bash
# Add ONNX Runtime GenAI, and the ONNX Runtime that it runs on.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

for runtime in onnxruntime-genai==0.18.0 onnxruntime==1.32.0; do
    build/perfgate runtimes add "$runtime"
done
