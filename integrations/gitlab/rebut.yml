# Copy into .gitlab-ci.yml, with `spec` at its very top. It needs GitLab 18.10 and its runner 18.9.
# Set the masked variables GITLAB_TOKEN and MAIN_KEY in the project's settings, and clear "Protect variable" on both:
# a merge request's pipeline does not get protected ones. Turn on "Pipelines must succeed".

# Inputs, since new projects refuse variables that are given to a pipeline or a manual job.
spec:
  inputs:
    rebut_mr:
      description: The number of a fork's merge request that rebut is to review
      default: ""
      regex: ^[0-9]*$
---
variables:
  REBUT_MR: "$[[ inputs.rebut_mr ]]"

# Without this, jobs that have no `rules` stay out of a merge request's pipeline, which is then green with no test run.
# If you have a `workflow` already, keep it, and make sure that its rules let such a pipeline run.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # No second pipeline for the same push, except on a protected branch, which may have a deployment to run.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_REF_PROTECTED != "true"
      when: never
    - when: always

# GitLab refuses a status that has a job's name, so do not call this job `rebut`.
rebut-review:
  image: python:3.13
  resource_group: rebut-$CI_MERGE_REQUEST_IID$REBUT_MR
  # It takes no other job's artifacts, which could pose as the store.
  needs: []
  inputs:
    passed:
      description: For a fork's merge request, the commit that rebut has passed
      default: ""
      regex: ^[0-9a-f]*$
  rules:
    # A merge request from a branch of this project, also in a merge train.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
    # A merge train runs in this project, wherever the merge request comes from.
    - if: $CI_MERGE_REQUEST_EVENT_TYPE == "merge_train"
    # A fork's pipeline has no keys. It waits here, or it would be green with no review.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: manual
      allow_failure: false
      variables:
        REBUT_FORK: "true"
    # To review that one, a maintainer runs a pipeline on the default branch, with its number in the input rebut_mr.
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
  # The screenshots of a review with --run, to which its summary links.
  artifacts:
    paths: [rebut-pictures]
    when: always
    expire_in: 30 days
  before_script:
    - python -I -m pip install --quiet "$REBUT_SOURCE"
  script:
    - |
      if [ -n "${REBUT_FORK:-}" ]; then
        head="${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
        [ "${REBUT_PASSED:-}" != "$head" ] && [ "${{ job.inputs.passed }}" != "$head" ] || exit 0
        echo "Not reviewed. A maintainer runs a pipeline on the default branch with the input rebut_mr=$CI_MERGE_REQUEST_IID."
        echo "Once that has passed, run this job with the input passed=$head."
        exit 1
      fi
      for name in GITLAB_TOKEN $(echo "$REBUT_SETTINGS" | sed -n 's/^ *api_key_env *=\([^#]*\).*/\1/p' | tr -c 'A-Za-z0-9_' ' '); do
        if [ -z "$(printenv "$name")" ]; then
          echo "This job did not get $name. Add it under Settings > CI/CD > Variables, and clear \"Protect variable\":"
          echo "GitLab keeps protected variables from the pipelines of merge requests."
          # Another provider may stand in for one without a key.
          [ "$name" != GITLAB_TOKEN ] || exit 2
        fi
      done
      export REBUT_HOME="$PWD/rebut-store"
      export REBUT_PICTURES="$PWD/rebut-pictures" REBUT_PICTURES_URL="$CI_JOB_URL/artifacts/browse/rebut-pictures/"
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
  after_script:
    # What --run built is large, and no record.
    - if [ -d rebut-store/cache ]; then chmod -R u+rwX rebut-store/cache && rm -rf rebut-store/cache; fi
