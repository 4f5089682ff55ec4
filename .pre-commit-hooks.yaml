- id: rebut-gate
  name: rebut gate
  description: Stops a push that no review has passed. Never calls a model.
  entry: rebut hook pre-commit
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
