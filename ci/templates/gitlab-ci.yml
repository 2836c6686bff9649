# Include this in .gitlab-ci.yml, and set these CI/CD variables:
#   PERFGATE_PACKAGE  the https URL of perfgate's tarball. Without it, each job compiles perfgate
#                     from the git URL in PERFGATE_SOURCE.
#   PERFGATE_SHA256   optional: the tarball's hash
#   PERFGATE_TOKEN    optional, for the comment: a project access token with the scope api. Mask it,
#                     and limit it to the environment perfgate-publish.
.perfgate:
  image: debian:12
  variables:
    PERFGATE_REF: main
  before_script:
    - |
      need() {
        command -v "$1" >/dev/null && return
        apt-get -qq update
        apt-get -qq install -y --no-install-recommends ca-certificates "$1"
      }
      if test -n "${PERFGATE_PACKAGE:-}"; then
        need curl
        folder=$(mktemp -d)
        curl -fsSLg --retry 3 --proto =https -o "$folder/package" --url "$PERFGATE_PACKAGE"
        test -z "${PERFGATE_SHA256:-}" || echo "$PERFGATE_SHA256  $folder/package" | sha256sum -c
        tar -xzf "$folder/package" -C "$folder" --strip-components=1 --no-same-owner
        export PATH="$folder/bin:$PATH"
      elif ! command -v perfgate >/dev/null; then
        need git
        git clone --depth 1 --branch "$PERFGATE_REF" \
          "${PERFGATE_SOURCE:?set PERFGATE_PACKAGE to the URL of a tarball}" /tmp/perfgate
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
      if ! command -v git >/dev/null || ! { command -v pip3 || command -v uv; } >/dev/null ||
        { ! command -v git-lfs >/dev/null && git grep -q filter=lfs -- '*.gitattributes'; }; then
        apt-get -qq update
        apt-get -qq install -y --no-install-recommends ca-certificates git git-lfs python3-pip
      fi
    # The cache holds only what PERFGATE_RUNTIME names, and never lies over other runtimes.
    - |
      store=${PERFGATE_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/perfgate}/runtimes
      kept=.perfgate-cache/$(echo "$PERFGATE_RUNTIME" | cat - "$(command -v perfgate)" | sha256sum | cut -c -32)
      if test -z "$PERFGATE_RUNTIME" || test -e "$PERFGATE_RUNTIME" || test -e "$store"; then
        test -z "$PERFGATE_RUNTIME" || perfgate runtimes add "$PERFGATE_RUNTIME"
      elif test -d "$kept"; then
        mkdir -p "${store%/*}"
        cp -R "$kept" "$store"
      else
        perfgate runtimes add "$PERFGATE_RUNTIME"
        rm -rf .perfgate-cache
        mkdir .perfgate-cache
        echo "*" >.perfgate-cache/.gitignore
        cp -R "$store" .perfgate-cache/part
        mv .perfgate-cache/part "$kept"
      fi
    # Merged results and merge trains have the first, and other pipelines only the fork point.
    - export PERFGATE_BASE="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - git cat-file -e "$PERFGATE_BASE" || git fetch origin "$PERFGATE_BASE"
    - git update-ref "refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" "$PERFGATE_BASE"
    # For `against: {model: base/models/NAME.tflite}` in perfgate.yaml.
    - git worktree add --force --detach base "$PERFGATE_BASE"
    - perfgate run "$PERFGATE_CONFIG" --out perfgate-out
  cache:
    key: perfgate-$CI_JOB_NAME_SLUG
    paths: [.perfgate-cache/]
    when: always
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
