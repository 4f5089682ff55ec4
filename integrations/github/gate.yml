# Copy to .github/workflows/ with request.yml, and require the status `rebut` in the branch's rules.
name: Review
on:
  # It has the secrets also for a fork. So never check out, build or run the pull request in this job.
  # `pull_request_target` would do as well, but GitHub refuses it in public repositories by default.
  workflow_run:
    workflows: [Review request]
    types: [completed]
  issue_comment:
    types: [created]
  merge_group:
permissions:
  actions: read
  checks: read
  # With `write`, GitHub also lets rebut resolve its threads.
  contents: read
  pull-requests: write
  statuses: write
jobs:
  review:
    if: >-
      github.event_name != 'issue_comment' ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/rebut'))
    runs-on: ubuntu-latest
    timeout-minutes: 45
    concurrency: >-
      rebut-${{ github.event.workflow_run.display_title ||
      format('Pull request {0}', github.event.pull_request.number || github.event.issue.number || github.sha) }}
    steps:
      # The project's own history, so that the records hold only what the pull request adds.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/rebut@COMMIT
        env:
          MAIN_KEY: ${{ secrets.MAIN_KEY }}
        with:
          store-key: ${{ secrets.REBUT_STORE_KEY }}
          arguments: --allow main --import-comments bots
          settings: |
            [limits.run]
            tokens = 2_000_000

            [providers.main]
            kind = "openai"
            base_url = "https://api.example.com/v1"
            model = "MODEL"
            api_key_env = "MAIN_KEY"
