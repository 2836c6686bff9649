#!/usr/bin/env bash
# Install the makers' own light readers of ONNX, .pte, TOSA and VGF, to check perfgate's against.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

folder=build/model-readers
# Only the adapters' generated schema modules are used, which need none of their dependencies.
packages=(onnx==1.24.0 ml_dtypes==0.7.0 typing_extensions==4.16.0 pte-adapter-model-explorer==0.2.0
    tosa-adapter-model-explorer==0.1.0 ai-ml-sdk-vgf-library==0.11.0)
[[ $(cat "$folder/installed" 2>/dev/null) != "${packages[*]}" ]] || exit 0
step "Installing the makers' model readers"
rm -rf "$folder"
pip install --quiet --no-input --no-deps --only-binary=:all: --target "$folder" "${packages[@]}"
echo "${packages[*]}" >"$folder/installed"
