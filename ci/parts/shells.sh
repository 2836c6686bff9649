#!/usr/bin/env bash
# Install the programs that read the manual page and the completions.
set -euo pipefail
source "$(dirname "$0")/../common.sh"
install_missing groff-base zsh fish
