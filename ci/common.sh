# shellcheck shell=bash
# Sourced by the scripts beside it: moves to the repository's root and keeps all state in build/.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export PERFGATE_HOME="$PWD/build/home"
export PATH="$PWD/build/venv/bin:$PATH"
export PIP_DISABLE_PIP_VERSION_CHECK=1
# shellcheck disable=SC2034 # ci/setup writes it, and ci/test reads it.
SET_UP_MARK=build/set-up-for-tests

step() {
    printf '\n== %s\n' "$*" >&2
}

# build_in FOLDER [CMAKE_OPTION...]
build_in() {
    local folder=$1 generator=()
    shift
    # A folder that was configured by hand keeps its generator.
    [[ -f $folder/CMakeCache.txt ]] || generator=(-G Ninja)
    cmake -S . -B "$folder" --log-level=WARNING "${generator[@]}" "$@" >/dev/null
    cmake --build "$folder" --parallel "$(nproc)"
}

apt_get() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@" \
        </dev/null >/dev/null
}

install_missing() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        echo "Packages are missing, and there is no sudo. Have root run this, and try again:" >&2
        echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
        return 1
    fi
    step "Installing ${missing[*]}"
    # One unreachable third-party source fails the update, though the install may still work.
    apt_get update || true
    apt_get install -y --no-install-recommends "${missing[@]}"
}
