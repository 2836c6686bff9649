# Copy to .github/workflows/ on the default branch, beside github-gate.yml, with the same OWNER and TAG.
# This job may write, so it checks out nothing and only reads the results as data.
name: perfgate publish
on:
  workflow_run:
    workflows: [perfgate]
    types: [completed]
permissions:
  actions: read
  pull-requests: write
  statuses: write
concurrency: >-
  perfgate-publish-${{ github.event.workflow_run.head_repository.id }}-${{
  github.event.workflow_run.head_branch }}
jobs:
  publish:
    if: contains(fromJSON('["success", "failure", "timed_out"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: perfgate*
          path: ${{ runner.temp }}/untrusted
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/perfgate@TAG
        with:
          config: ""
          out: ${{ runner.temp }}/untrusted
          token: ${{ github.token }}
