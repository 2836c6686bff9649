#!/usr/bin/env bash
# Put in build/parts/tflite a library with TFLite's classic C API.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

part=build/parts/tflite
# LiteRT-LM exports that API without promising to, so another version may not.
version=0.18.1

[[ -f $part/liblitert-lm.so ]] && exit

step "Unpacking a classic TFLite"
pip download --quiet --no-input --no-deps --only-binary=:all: --dest "$part/download" \
    "litert-lm-api==$version"
python -m zipfile --extract "$part"/download/litert_lm_api-*.whl "$part/download"
mv "$part/download/litert_lm/liblitert-lm.so" "$part"
rm -r "$part/download"
