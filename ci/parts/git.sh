#!/usr/bin/env bash
# Install git and Git LFS, for models that are taken from a revision.
set -euo pipefail
source "$(dirname "$0")/../common.sh"
install_missing git git-lfs
