# Builds the wheels and the tarballs. For a tag vVERSION, it attaches them to a draft release,
# which is where the action looks once a maintainer has published it.
name: release
on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {machine: x86_64, runner: ubuntu-24.04}
          - {machine: aarch64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - name: Build the packages
        run: packaging/wheel
      - name: Run a model from each
        run: |
          for package in dist/*.whl dist/*.tar.gz; do
            ci/install-package "$package" "$RUNNER_TEMP/installed"
            "$RUNNER_TEMP/installed/bin/perfgate" run tests/fixtures/onnx/maxpool.onnx
          done
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: |
          built=$("$RUNNER_TEMP/installed/bin/perfgate" --version)
          if [[ $built != "perfgate ${GITHUB_REF_NAME#v}" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but this is $built. Change the tag or CMakeLists.txt."
            exit 1
          fi
      # As root, since Ubuntu lets no other user make the mount namespaces that stand for systems.
      - name: Test TLS with the bundled libraries
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --quiet --constraint ci/requirements-test.txt \
            pytest trustme jsonschema jsonschema-rs
          sudo env "PERFGATE_BINARY=$RUNNER_TEMP/installed/bin/perfgate" \
            "$RUNNER_TEMP/venv/bin/pytest" -p no:cacheprovider tests/e2e/test_tls.py
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.machine }}
          path: dist/perfgate-*
          if-no-files-found: error

  # Only this job may write, and it runs nothing that was built or fetched.
  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {pattern: packages-*, merge-multiple: true}
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum perfgate-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes \
            perfgate-* SHA256SUMS
