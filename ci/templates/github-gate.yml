# Copy to .github/workflows/, and replace OWNER/perfgate@main with where you get perfgate.
# This job runs the pull request's files, so it has no secret and may write nothing.
# github-publish.yml posts its result.
name: perfgate
on: pull_request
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
        with: {lfs: true, persist-credentials: false}
      # For `against: {model: base/models/NAME.tflite}` in perfgate.yaml.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          lfs: true
          persist-credentials: false
      - uses: OWNER/perfgate@main
        with: {config: perfgate.yaml}
