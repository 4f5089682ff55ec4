# Copy into .gitlab-ci.yml. Set the masked variables GITLAB_TOKEN and MAIN_KEY in the project's settings.
# GitLab refuses a status that has a job's name, so do not call this job `rebut`.
rebut-review:
  image: python:3.13
  resource_group: rebut-$CI_MERGE_REQUEST_IID$REBUT_MR
  rules:
    # A merge request from a branch of this project, also in a merge train.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
    # One from a fork: a maintainer runs a pipeline on the default branch, with its number in REBUT_MR.
    - if: $REBUT_MR && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # Nothing is checked out, so no file of the merge request can pose as the store.
    GIT_STRATEGY: empty
    REBUT_SOURCE: git+https://example.com/OWNER/rebut.git@COMMIT
    # Add --advisory, and nothing fails because of the verdict.
    REBUT_ARGUMENTS: --allow main --import-comments bots
    REBUT_NETWORK: public
    REBUT_SETTINGS: |
      [providers.main]
      kind = "openai"
      base_url = "https://api.example.com/v1"
      model = "MODEL"
      api_key_env = "MAIN_KEY"
  cache:
    key: rebut-$CI_MERGE_REQUEST_IID$REBUT_MR
    paths: [rebut-store]
    when: always
  before_script:
    - python -I -m pip install --quiet "$REBUT_SOURCE"
  script:
    - |
      export REBUT_HOME="$PWD/rebut-store"
      # Records belong to the folder that rebut runs in, and the build's folder differs between runners.
      mkdir -p "$REBUT_HOME" "${TMPDIR:-/tmp}/rebut-project"
      cd "${TMPDIR:-/tmp}/rebut-project"
      cat > "$REBUT_HOME/config.toml" <<END
      unattended = true
      $REBUT_SETTINGS
      [forges.ci]
      kind = "gitlab"
      url = "$CI_SERVER_URL"
      token_env = "GITLAB_TOKEN"
      network = "$REBUT_NETWORK"
      END
      set -- --pr "$CI_PROJECT_URL/-/merge_requests/${CI_MERGE_REQUEST_IID:-$REBUT_MR}" --post
      if [ "${CI_MERGE_REQUEST_EVENT_TYPE:-}" = merge_train ]; then
        set -- "$@" --range "$CI_MERGE_REQUEST_TARGET_BRANCH_SHA..$CI_COMMIT_SHA"
      fi
      rebut review "$@" $REBUT_ARGUMENTS
