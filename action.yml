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
    description: What to give `perfgate runtimes add`. Empty adds none.
    default: litert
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
      run: |
        if ! command -v perfgate >/dev/null; then
          "$GITHUB_ACTION_PATH/packaging/install" "$RUNNER_TEMP/perfgate"
          echo "$RUNNER_TEMP/perfgate/bin" >>"$GITHUB_PATH"
        fi

    - name: Measure
      id: measure
      if: inputs.config != ''
      shell: bash
      env:
        GATE_CONFIG: ${{ inputs.config }}
        GATE_OUT: ${{ inputs.out }}
        GATE_RUNTIME: ${{ inputs.runtime }}
        GATE_SKIPS: ${{ inputs.skip-unchanged }}
        GATE_NAME: ${{ inputs.name }}
        GATE_MATRIX: ${{ toJSON(matrix) }}
      run: |
        [[ -z $GATE_RUNTIME ]] || perfgate runtimes add "$GATE_RUNTIME"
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
