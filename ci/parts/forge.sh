#!/usr/bin/env bash
# Install Gitea and actionlint from conda-forge into build/parts/forge, where micromamba is at hand.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

part=$PWD/build/parts/forge
[[ -x $part/bin/gitea && -x $part/bin/actionlint ]] && exit
if ! command -v micromamba >/dev/null; then
    echo "Gitea and actionlint come from conda-forge, which needs micromamba" >&2
    exit 1
fi

step "Installing Gitea and actionlint"
rm -rf "$part"
micromamba create --yes --quiet --prefix "$part" --channel conda-forge gitea actionlint >/dev/null
