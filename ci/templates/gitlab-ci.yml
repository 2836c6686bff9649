# Include this in .gitlab-ci.yml, and set two CI/CD variables:
#   PERFGATE_SOURCE  perfgate's git URL
#   GITLAB_TOKEN     optional, masked: a project access token with the scope api, for the comment
perfgate:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    PERFGATE_CONFIG: perfgate.yaml
    PERFGATE_REF: main
    PERFGATE_RUNTIME: litert
  before_script:
    - |
      if ! command -v perfgate >/dev/null; then
        apt-get -qq update
        apt-get -qq install -y git git-lfs python3-pip
        git clone --depth 1 --branch "$PERFGATE_REF" "$PERFGATE_SOURCE" /tmp/perfgate
        /tmp/perfgate/packaging/install /usr/local
      fi
    - test -z "$PERFGATE_RUNTIME" || perfgate runtimes add "$PERFGATE_RUNTIME"
    # For `against: {model: base/models/NAME.tflite}` in perfgate.yaml.
    - git fetch origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - git worktree add --force --detach base FETCH_HEAD
  script:
    - env -u GITLAB_TOKEN perfgate run "$PERFGATE_CONFIG" --out perfgate-out
  # A failure here leaves the job's outcome as it is. The job itself is the commit's status.
  after_script:
    - test -z "${GITLAB_TOKEN:-}" || perfgate publish perfgate-out --only comment
  artifacts:
    when: always
    paths: [perfgate-out/]
    reports:
      junit: perfgate-out/junit.xml
