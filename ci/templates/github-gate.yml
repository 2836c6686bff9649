# For github.com. Copy to .github/workflows/, and replace OWNER/perfgate@TAG with where you get
# perfgate and the tag of a release there, whose tarball the action then installs.
# This job runs the pull request's files, so it has no secret and may write nothing.
# github-publish.yml posts its result.
name: perfgate
on: [pull_request, merge_group]
permissions:
  contents: read
concurrency:
  group: perfgate-${{ github.ref }}
  cancel-in-progress: true
jobs:
  measure:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # A queue that rebases puts any number of commits on its base.
          fetch-depth: ${{ github.event_name == 'merge_group' && '0' || '2' }}
          lfs: true
          persist-credentials: false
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
        with: {config: perfgate.yaml}
