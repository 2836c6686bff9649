# Include this in .gitlab-ci.yml, and set two CI/CD variables:
#   PERFGATE_SOURCE  perfgate's git URL
#   PERFGATE_TOKEN   optional, for the comment: a project access token with the scope api. Mask it,
#                    and limit it to the environment perfgate-publish.
.perfgate:
  image: debian:12
  variables:
    PERFGATE_REF: main
  before_script:
    - |
      if ! command -v perfgate >/dev/null; then
        apt-get -qq update
        apt-get -qq install -y git python3-pip
        git clone --depth 1 --branch "$PERFGATE_REF" "$PERFGATE_SOURCE" /tmp/perfgate
        /tmp/perfgate/packaging/install /usr/local
      fi

# This job is the commit's status. It runs the merge request's files, so it must hold no token.
perfgate:
  extends: .perfgate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    PERFGATE_CONFIG: perfgate.yaml
    PERFGATE_RUNTIME: litert
  script:
    - |
      if test -n "${PERFGATE_TOKEN:-}${GITLAB_TOKEN:-}"; then
        echo "This job can read PERFGATE_TOKEN or GITLAB_TOKEN; limit it to the environment perfgate-publish." >&2
        exit 2
      fi
    - |
      if ! command -v git-lfs >/dev/null && git grep -q filter=lfs -- '*.gitattributes'; then
        apt-get -qq update
        apt-get -qq install -y git-lfs
      fi
    - test -z "$PERFGATE_RUNTIME" || perfgate runtimes add "$PERFGATE_RUNTIME"
    # Merged results and merge trains have the first, and other pipelines only the fork point.
    - export PERFGATE_BASE="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - git cat-file -e "$PERFGATE_BASE" || git fetch origin "$PERFGATE_BASE"
    - git update-ref "refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" "$PERFGATE_BASE"
    # For `against: {model: base/models/NAME.tflite}` in perfgate.yaml.
    - git worktree add --force --detach base "$PERFGATE_BASE"
    - perfgate run "$PERFGATE_CONFIG" --out perfgate-out
  artifacts:
    when: always
    paths: [perfgate-out/]
    reports:
      junit: perfgate-out/junit.xml

# This one checks out nothing, and reads the result as data.
perfgate-publish:
  extends: .perfgate
  needs: [perfgate]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  allow_failure: true
  environment: {name: perfgate-publish, action: access}
  variables:
    GIT_STRATEGY: none
  cache: []
  script:
    - test -z "${PERFGATE_TOKEN:-}${GITLAB_TOKEN:-}" || perfgate publish perfgate-out --only comment
  after_script: []
