# shellcheck shell=bash
# What a user types for each way of installing. packaging/check runs these in a fresh root, in a
# folder that holds the package, old.onnx and a slower new.onnx.

SLOWEST_FIRST_VERDICT_S=30

complain() {
    echo "$*" >&2
    return 1
}

# fails_the_slower_model COMMAND...
fails_the_slower_model() {
    local status=0
    "$@" run new.onnx --against old.onnx | tee verdict.txt || status=$?
    if ((status != 1)) || ! grep -q '^x latency' verdict.txt; then
        complain "the slower model did not fail on its latency; the exit status was $status"
    fi
}

# keeps_its_libraries_to_itself PROGRAM
keeps_its_libraries_to_itself() {
    local library name
    mkdir decoys
    for library in "${1%/bin/perfgate}"/libexec/perfgate/*.so*; do
        name=${library##*/}
        echo "not a library" >"decoys/${name/-perfgate/}"
    done
    LD_LIBRARY_PATH=$PWD/decoys "$1" --version

    cat >look.yaml <<'END'
benchmarks:
  - name: look
    command: [sh, -c, 'env >env.txt; cat /proc/self/maps /proc/$PPID/maps >maps.txt']
sampling: {max_time: 2s}
END
    "$1" run look.yaml
    grep -q perfgate-probe maps.txt
    if grep '^LD_' env.txt || grep libexec/perfgate env.txt maps.txt; then
        complain "the bundled libraries reach the probe or the user's command"
    fi
}

with_pip() {
    if command -v cc; then complain "this root has a compiler"; fi
    pip install --quiet perfgate-*.whl
    fails_the_slower_model perfgate
    local with_downloads_s=$SECONDS
    pip uninstall --quiet --yes perfgate
    if find /usr/local -type f | grep perfgate; then complain "pip left these behind"; fi

    SECONDS=0
    pip install --quiet perfgate-*.whl
    fails_the_slower_model perfgate
    echo "Installing and judging take $SECONDS s (limit $SLOWEST_FIRST_VERDICT_S s)," \
        "and $with_downloads_s s with the downloads"
    ((SECONDS < SLOWEST_FIRST_VERDICT_S))
}

in_a_venv() {
    python3 -m venv 'a venv'
    'a venv/bin/pip' install --quiet perfgate-*.whl
    [[ $(head -c 4 'a venv/bin/perfgate') == $'\x7fELF' ]]
    fails_the_slower_model 'a venv/bin/perfgate'
    keeps_its_libraries_to_itself 'a venv/bin/perfgate'
}

with_pip_user() {
    pip install --quiet --user --no-warn-script-location perfgate-*.whl
    fails_the_slower_model ~/.local/bin/perfgate
    pip install --quiet --target 'a target' perfgate-*.whl
    'a target/bin/perfgate' --version
}

remove_pip() {
    dpkg --purge python3-pip >/dev/null
    if python3 -m pip --version 2>/dev/null; then complain "pip is still there"; fi
}

with_uv() {
    export UV_PYTHON_DOWNLOADS=never
    fails_the_slower_model uvx --from ./perfgate-*.whl perfgate
    uv tool install --quiet ./perfgate-*.whl
    [[ -L ~/.local/bin/perfgate ]]
    PERFGATE_HOME=$PWD/second fails_the_slower_model ~/.local/bin/perfgate
}

from_the_tarball() {
    tar -xf perfgate-*.tar.gz
    mv perfgate-*/ 'some where'
    fails_the_slower_model 'some where/bin/perfgate'
    'some where/bin/perfgate' run lookup.tflite
    'some where/bin/perfgate' run xnnpack.pte
    ls 'some where'/share/doc/perfgate/{configs/{perfgate,result}.schema.json,licenses/README.md}
}

from_the_deb() {
    DEBIAN_FRONTEND=noninteractive dpkg --install ./*.deb >/dev/null
    if command -v python3 || command -v cc; then complain "this root is not bare"; fi
    perfgate runtimes add onnxruntime-*.whl
    fails_the_slower_model perfgate
    ls perfgate-out/{result.json,junit.xml,report.html,summary.md} /usr/share/man/man1/perfgate.1
}
