# Copy to .github/workflows/, beside gate.yml. It has no rights: its end starts that workflow, which has the secrets.
name: Review request
# This is how gate.yml learns the number, which GitHub does not pass on for a fork.
run-name: Pull request ${{ github.event.pull_request.number }}
on:
  pull_request:
    types: [opened, reopened, synchronize, edited]
permissions: {}
jobs:
  request:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "The workflow Review takes over, and sets the status rebut."
