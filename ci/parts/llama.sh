#!/usr/bin/env bash
# Install an old and the newest CPU build of llama.cpp from conda-forge into build/parts/llama/BUILD.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

if ! command -v micromamba >/dev/null; then
    echo "llama.cpp comes from conda-forge, which needs micromamba" >&2
    exit 1
fi

for build in 5649 9222; do
    part=$PWD/build/parts/llama/$build
    [[ -f $part/installed ]] && continue
    step "Installing llama.cpp $build"
    rm -rf "$part"
    micromamba create --yes --quiet --prefix "$part" --channel conda-forge \
        "llama.cpp=$build=cpu*" >/dev/null
    touch "$part/installed"
done
