#!/usr/bin/env bash
# Unpack the real adb and adbd into build/parts/adb, and install a phone's shell and tools.
# They are not installed: adbd's package brings a service, which is a shell open to the network.
set -euo pipefail
source "$(dirname "$0")/../common.sh"

part=$PWD/build/parts/adb
backports=(adb adbd android-libbase android-libboringssl android-libcutils android-liblog
    android-libziparchive)

if ! grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    echo "adbd is only known to work from the backports of Debian 12" >&2
    exit 1
fi
install_missing iproute2 mksh toybox mawk util-linux libbrotli1 liblz4-1 libprotobuf32 libsystemd0 \
    libusb-1.0-0 libzstd1
[[ -d $part ]] && exit

step "Unpacking adb and adbd"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

main_mirror() {
    # shellcheck disable=SC2016 # apt expands this
    apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Label: Debian' | sed -n 1p
}
[[ $(main_mirror) ]] || apt_get update || true

# Lists of its own leave the machine's sources as they are.
mkdir -p "$scratch/lists/partial" "$scratch/unpacked"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(main_mirror)" \
    "bookworm-backports main" >"$scratch/sources.list"
backports_get() {
    apt-get -qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=- \
        -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" \
        -o "APT::Sandbox::User=$(id -un)" "$@"
}
backports_get update
(cd "$scratch" && backports_get download "${backports[@]/%//bookworm-backports}")
for package in "$scratch"/*.deb; do
    dpkg-deb --extract "$package" "$scratch/unpacked"
done
rm -rf "$part"
mkdir -p "$(dirname "$part")"
mv "$scratch/unpacked" "$part"
