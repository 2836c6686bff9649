name: perfgate
description: Gate the performance of on-device ML inference, or publish the result of such a gate.

# Inputs reach the shell only as variables, so that no text in them runs as a command.
inputs:
  config:
    description: The config to run. Leave it empty to publish a saved result and measure nothing.
    default: perfgate.yaml
  out:
    description: The run folder.
    default: perfgate-out
  runtime:
    description: What to give `perfgate runtimes add`. Empty adds none.
    default: litert
  skip-unchanged:
    description: With `true`, a case whose two sides are the same is not timed.
    default: "false"
  name:
    description: Names the artifact, the status and the comment, to keep several gates apart.
    default: perfgate
  token:
    description: Posts the comment and the status. Without it, only the job's page shows the result.
    default: ""

outputs:
  exit-status:
    description: That of `perfgate run`.
    value: ${{ steps.measure.outputs.status }}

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
      run: |
        [[ -z $GATE_RUNTIME ]] || perfgate runtimes add "$GATE_RUNTIME"
        # A run that cannot start must not leave an earlier job's result to be published.
        rm -f -- "$GATE_OUT/result.json"
        status=0 flags=()
        [[ $GATE_SKIPS != true ]] || flags=(--skip-unchanged)
        perfgate run --out "$GATE_OUT" "${flags[@]}" -- "$GATE_CONFIG" || status=$?
        echo "status=$status" >>"$GITHUB_OUTPUT"

    - name: Keep the reports
      if: inputs.config != ''
      continue-on-error: true
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: ${{ inputs.out }}
        overwrite: true

    - name: Publish
      # After measuring, the job's outcome is the verdict alone.
      continue-on-error: ${{ inputs.config != '' }}
      shell: bash
      env:
        GATE_OUT: ${{ inputs.out }}
        GATE_NAME: ${{ inputs.name }}
        PERFGATE_TOKEN: ${{ inputs.token }}
      run: |
        parts=()
        [[ -n $PERFGATE_TOKEN ]] || parts=(--only "summary,annotations")
        perfgate publish --name "$GATE_NAME" "${parts[@]}" -- "$GATE_OUT"

    - name: Give the verdict
      if: inputs.config != ''
      shell: bash
      env:
        GATE_STATUS: ${{ steps.measure.outputs.status }}
      run: exit "$GATE_STATUS"
