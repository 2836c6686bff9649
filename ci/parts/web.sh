#!/usr/bin/env bash
# Install Biome, which lints the report's HTML, CSS and JavaScript, from conda-forge.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

part=$PWD/build/parts/web
[[ -x $part/bin/biome ]] && exit
if ! command -v micromamba >/dev/null; then
    echo "Biome comes from conda-forge, which needs micromamba" >&2
    exit 1
fi

step "Installing Biome"
rm -rf "$part"
micromamba create --yes --quiet --prefix "$part" --channel conda-forge biome=2.4.10 >/dev/null
