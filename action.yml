name: perfgate
description: Gate the performance of on-device ML inference, or publish the result of such a gate.

# Inputs reach the shell only as variables, so that no text in them runs as a command.
inputs:
  config:
    description: The config to run. Leave it empty to publish saved results and measure nothing.
    default: perfgate.yaml
  out:
    description: The run folder. With no config, it may instead hold a run folder for each gate.
    default: perfgate-out
  runtime:
    description: >-
      What to give `perfgate runtimes add`, one on each line. These are cached. A run fetches any
      other runtime that it needs, in each job.
    default: litert
  cache:
    description: With `false`, runtimes are neither taken from the cache nor put there.
    default: "true"
  package:
    description: >-
      The URL or path of a wheel or tarball of perfgate. By default the action uses a perfgate that
      is on PATH, else the tarball of the release that `uses:` names, and else compiles itself.
    default: ""
  sha256:
    description: If given, the package must have this hash.
    default: ""
  skip-unchanged:
    description: With `true`, a case whose two sides are the same is not timed.
    default: "false"
  name:
    description: >-
      Names the artifact, the status and the comment. By default it is `perfgate`, followed by the
      config's path unless that is perfgate.yaml, and by the job's values in a matrix.
    default: ""
  token:
    description: >-
      Posts the comment and the status. Without it, only the job's page shows the result.
      Never give it to a job that runs a pull request's config.
    default: ""

outputs:
  exit-status:
    description: That of `perfgate run`.
    value: ${{ steps.measure.outputs.status }}
  artifact:
    description: The name under which the run folder is kept. Empty if the run could not start.
    value: ${{ steps.measure.outputs.artifact }}

runs:
  using: composite
  steps:
    - name: Install perfgate
      shell: bash
      env:
        GATE_PACKAGE: ${{ inputs.package }}
        GATE_SHA256: ${{ inputs.sha256 }}
        # In a composite action, these two are right only under `env`.
        GATE_SOURCE: ${{ github.action_repository }}
        GATE_REF: ${{ github.action_ref }}
      run: |
        folder=$RUNNER_TEMP/perfgate
        install_package() { "$GITHUB_ACTION_PATH/ci/install-package" "$1" "$folder" "$GATE_SHA256"; }
        release=$GITHUB_SERVER_URL/$GATE_SOURCE/releases/download/$GATE_REF
        release+=/perfgate-${GATE_REF#v}-linux-$(uname -m).tar.gz
        # Another server may have fetched the action from elsewhere, and have a namesake of its own.
        [[ $GITHUB_SERVER_URL == https://github.com && $GATE_REF == v[0-9]* ]] || release=

        if [[ -n $GATE_PACKAGE ]]; then
          install_package "$GATE_PACKAGE"
        elif [[ -n $GATE_SHA256 ]]; then
          echo "::error title=perfgate::sha256 is given with no package. Give both, or neither."
          exit 2
        elif command -v perfgate >/dev/null; then
          exit 0
        elif [[ -z $release ]] || ! install_package "$release"; then
          echo "::warning title=perfgate::There is no package to install, so this job compiles" \
            "perfgate. To save that time, name a release's tag in 'uses', or give 'package'."
          "$GITHUB_ACTION_PATH/packaging/install" "$folder"
        fi
        echo "$folder/bin" >>"$GITHUB_PATH"

    # A cache must never change what is measured. So it holds only what the input names, is saved
    # before any config runs, and is not laid over runtimes that are already there.
    - name: Name the runtimes' cache
      id: runtimes
      if: inputs.config != '' && inputs.runtime != '' && inputs.cache == 'true'
      shell: bash
      env:
        GATE_RUNTIME: ${{ inputs.runtime }}
        GATE_HAS_TOKEN: ${{ inputs.token != '' }}
      run: |
        store=${PERFGATE_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/perfgate}/runtimes
        [[ ! -e $store ]] || exit 0
        # Other servers may let a pull request write what a job with a token would then load.
        [[ $GITHUB_SERVER_URL == https://github.com || $GATE_HAS_TOKEN == false ]] || exit 0
        # A file can change and keep its name.
        while read -r runtime; do
          [[ ! -e $runtime ]] || exit 0
        done <<<"$GATE_RUNTIME"
        key=$(cat - /etc/os-release "$(command -v perfgate)" <<<"$GATE_RUNTIME" | sha256sum)
        printf 'key=perfgate-runtimes-%s\nfolder=%s\n' "${key%% *}" "$store" >>"$GITHUB_OUTPUT"

    - name: Restore the runtimes
      id: restore
      if: steps.runtimes.outputs.key != ''
      continue-on-error: true
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.runtimes.outputs.key }}
        path: ${{ steps.runtimes.outputs.folder }}

    - name: Add the runtimes
      if: inputs.config != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        GATE_RUNTIME: ${{ inputs.runtime }}
      run: |
        while read -r runtime; do
          [[ -z $runtime ]] || perfgate runtimes add "$runtime" </dev/null
        done <<<"$GATE_RUNTIME"

    - name: Save the runtimes
      if: steps.runtimes.outputs.key != '' && steps.restore.outputs.cache-hit != 'true'
      continue-on-error: true
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.runtimes.outputs.key }}
        path: ${{ steps.runtimes.outputs.folder }}

    - name: Measure
      id: measure
      if: inputs.config != ''
      shell: bash
      env:
        GATE_CONFIG: ${{ inputs.config }}
        GATE_OUT: ${{ inputs.out }}
        GATE_SKIPS: ${{ inputs.skip-unchanged }}
        GATE_NAME: ${{ inputs.name }}
        GATE_MATRIX: ${{ toJSON(matrix) }}
      run: |
        status=0 flags=()
        [[ $GATE_SKIPS != true ]] || flags=(--skip-unchanged)
        perfgate run --out "$GATE_OUT" "${flags[@]}" -- "$GATE_CONFIG" || status=$?
        echo "status=$status" >>"$GITHUB_OUTPUT"
        # What the folder holds after bad input is not this job's.
        [[ $status != 2 ]] || exit 0

        stem=${GATE_CONFIG#./} && stem=${stem%.y*ml}
        [[ $stem != perfgate ]] || stem=
        wanted=${GATE_NAME:-$stem ${GATE_MATRIX#null}}
        # github-publish.yml takes the artifacts that start with "perfgate", and names each status so.
        [[ $GATE_NAME == perfgate* ]] || wanted="perfgate $wanted"
        artifact=$(printf %s "$wanted" | LC_ALL=C tr -cs 'A-Za-z0-9_.' -) && artifact=${artifact%-}
        if ((${#artifact} > 89)) || [[ -n $(printf %s "$wanted" | LC_ALL=C tr -d '\000-\177') ]]; then
          artifact=${artifact:0:89}-$(cksum <<<"$wanted" | cut -d ' ' -f 1)
        fi
        echo "artifact=$artifact" >>"$GITHUB_OUTPUT"

    # Other servers need version 3, and github.com fails any job that so much as names that one.
    # There the workflow uploads, as in self-hosted-gate.yml.
    - name: Keep the reports
      id: upload
      if: >-
        steps.measure.outputs.artifact != '' &&
        (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      continue-on-error: true
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.measure.outputs.artifact }}
        path: ${{ inputs.out }}
        if-no-files-found: error

    - name: Say that the reports are lost
      if: steps.upload.outcome == 'failure'
      shell: bash
      run: >-
        echo "::error title=perfgate::The reports could not be uploaded, so no other workflow can
        publish them. If two gates share a name, give each its own."

    - name: Publish
      if: inputs.config == '' || steps.measure.outputs.artifact != ''
      # After measuring, the job's outcome is the verdict alone.
      continue-on-error: ${{ inputs.config != '' }}
      shell: bash
      env:
        GATE_OUT: ${{ inputs.out }}
        GATE_NAME: ${{ inputs.name || steps.measure.outputs.artifact }}
        PERFGATE_TOKEN: ${{ inputs.token }}
      run: |
        parts=() status=0
        [[ -n $PERFGATE_TOKEN ]] || parts=(--only "summary,annotations")
        shopt -s nullglob
        results=("$GATE_OUT"/perfgate*/result.json)
        if [[ -e $GATE_OUT/result.json || ${#results[@]} == 0 ]]; then
          exec perfgate publish --name "$GATE_NAME" "${parts[@]}" -- "$GATE_OUT"
        fi
        for result in "${results[@]}"; do
          folder=${result%/*}
          perfgate publish --name "${folder##*/}" "${parts[@]}" -- "$folder" || status=$?
        done
        exit "$status"

    - name: Give the verdict
      if: inputs.config != ''
      shell: bash
      env:
        GATE_STATUS: ${{ steps.measure.outputs.status }}
      run: exit "$GATE_STATUS"
