#!/usr/bin/env bash
# Install a cross compiler and an emulator, and put LiteRT for Arm64 in build/parts/arm64.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

part=build/parts/arm64
version=2.4.1

install_missing gcc-aarch64-linux-gnu libc6-dev-arm64-cross libstdc++6-arm64-cross qemu-user
[[ -f $part/libLiteRt.so ]] && exit

step "Unpacking LiteRT for Arm64"
pip download --quiet --no-input --no-deps --only-binary=:all: --python-version=3.11 \
    --platform=manylinux_2_27_aarch64 --dest "$part" "ai-edge-litert==$version"
python -m zipfile --extract "$part"/ai_edge_litert-"$version"-*.whl "$part/wheel"
mv "$part/wheel/ai_edge_litert/libLiteRt.so" "$part"
rm -r "$part/wheel"
