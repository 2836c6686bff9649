#!/usr/bin/env bash
# Unpack two real ssh servers and busybox into build/parts/ssh, and install the client.
# The servers are not installed, since their packages bring services that listen on the network.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

part=$PWD/build/parts/ssh

install_missing openssh-client util-linux libtomcrypt1 libwrap0
[[ -d $part ]] && exit

step "Unpacking OpenSSH's server, Dropbear and busybox"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
download() {
    (cd "$scratch" && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download "$@")
}
packages=(openssh-server dropbear-bin busybox)
download "${packages[@]}" || { apt_get update || true; download "${packages[@]}"; }
for package in "$scratch"/*.deb; do
    dpkg-deb --extract "$package" "$scratch/unpacked"
done
mkdir -p "$(dirname "$part")"
mv "$scratch/unpacked" "$part"
