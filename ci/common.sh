# shellcheck shell=bash
# Sourced by the scripts beside it: moves to the repository's root and keeps all state in build/.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export PERFGATE_HOME="$PWD/build/home"
export PATH="$PWD/build/venv/bin:$PATH"
export PIP_DISABLE_PIP_VERSION_CHECK=1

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
