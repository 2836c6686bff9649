#!/usr/bin/env bash
# Install the makers' own light readers of ONNX, .pte, TOSA and VGF, to check perfgate's against.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

folder=build/model-readers
# Only the adapters' generated schema modules are used, which need none of their dependencies.
packages=(onnx ml_dtypes typing_extensions pte-adapter-model-explorer tosa-adapter-model-explorer
    ai-ml-sdk-vgf-library)
[[ $(cat "$folder/installed" 2>/dev/null) != "${packages[*]}" ]] || exit 0
step "Installing the makers' model readers"
rm -rf "$folder"
pip install --quiet --no-input --no-deps --only-binary=:all: --target "$folder" "${packages[@]}"
echo "${packages[*]}" >"$folder/installed"
