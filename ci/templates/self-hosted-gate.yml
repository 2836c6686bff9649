# For GitHub Enterprise Server, Gitea and Forgejo, which need version 3 of the artifact actions.
# Copy to the workflows' folder, and replace OWNER/perfgate@TAG with where you get perfgate. Set the
# variable PERFGATE_PACKAGE to the URL of that version's tarball, or each job compiles perfgate.
# The first job runs the pull request's files, so only the second may write. Use runners that
# start afresh for each job. A fork's request gets the verdict, but no comment.
name: perfgate
on: [pull_request, merge_group]
permissions:
  contents: read
jobs:
  measure:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, lfs: true, persist-credentials: false}
      # The event's own base.sha can be older than the commit that the trial merge was made on.
      - name: Choose the old commit
        id: old
        shell: bash
        env:
          TARGET: ${{ github.event.merge_group.base_ref || github.base_ref }}
          QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
          REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        run: |
          target=refs/remotes/origin/${TARGET#refs/heads/}
          if [[ -n $QUEUE_BASE ]]; then
            old=$QUEUE_BASE
          elif [[ $(git rev-parse HEAD) != "$REQUEST_HEAD" ]]; then
            old=$(git rev-parse --verify HEAD^1)
          else
            old=$(git merge-base HEAD "$target")
          fi
          git update-ref "$target" "$old"
          echo "PERFGATE_BASE=$old" >>"$GITHUB_ENV"
          echo "commit=$old" >>"$GITHUB_OUTPUT"
      # For old files in Git LFS, and for `against: {model: base/models/NAME.tflite}`.
      - uses: actions/checkout@v4
        with:
          ref: ${{ steps.old.outputs.commit }}
          path: base
          lfs: true
          persist-credentials: false
      - name: Share the old files of Git LFS
        run: test ! -d base/.git/lfs || cp -Rf base/.git/lfs .git/
      - uses: OWNER/perfgate@TAG
        id: gate
        with:
          config: perfgate.yaml
          package: ${{ vars.PERFGATE_PACKAGE }}
      - if: ${{ !cancelled() && steps.gate.outputs.artifact != '' }}
        uses: actions/upload-artifact@v3
        with:
          name: ${{ steps.gate.outputs.artifact }}
          path: perfgate-out
  publish:
    needs: measure
    if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/download-artifact@v3
        with:
          path: ${{ runner.temp }}/untrusted
      - uses: OWNER/perfgate@TAG
        with:
          config: ""
          package: ${{ vars.PERFGATE_PACKAGE }}
          out: ${{ runner.temp }}/untrusted
          token: ${{ github.token }}
