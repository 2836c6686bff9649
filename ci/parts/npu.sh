#!/usr/bin/env bash
# Put in build/parts/openvino the OpenVINO that LiteRT's plug-ins for Intel's NPU are linked with.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

part=build/parts/openvino
[[ -d $part ]] || pip install --quiet --no-input --no-deps --target "$part" openvino==2026.5.0
