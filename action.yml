name: rebut
description: Review a pull request, post the result, and keep the review's records between runs.
inputs:
  settings:
    description: The text of config.toml, which names the providers.
    default: ""
  arguments:
    description: Further options for `rebut review`, such as `--allow main --profile full`.
    default: ""
  store-key:
    description: A secret of 32 or more random characters. Without it, no records are kept between runs.
    default: ""
  advisory:
    description: With `true`, neither the job nor a status fails because of the verdict.
    default: "false"
  downloads:
    description: With `true`, `--run` may download the packages of base and head. No code of theirs runs with the network.
    default: "false"
  token:
    description: The token that reads the pull request and posts on it.
    default: ${{ github.token }}
  network:
    description: Where GitHub lies, seen from the runner (`public` or `private`).
    default: public
runs:
  using: composite
  steps:
    - name: Install rebut
      shell: bash
      run: |
        python3 -I -m venv "$RUNNER_TEMP/rebut-venv"
        "$RUNNER_TEMP/rebut-venv/bin/python" -I -m pip install --quiet "${GITHUB_ACTION_PATH}[types]"
    - name: Review
      id: review
      shell: bash
      env:
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_ADVISORY: ${{ inputs.advisory }}
        INPUT_DOWNLOADS: ${{ inputs.downloads }}
        INPUT_NETWORK: ${{ inputs.network }}
        REBUT_STORE_KEY: ${{ inputs.store-key }}
        REBUT_FORGE_TOKEN: ${{ inputs.token }}
      # With -I, Python imports nothing from the folder that is checked out.
      run: |
        "$RUNNER_TEMP/rebut-venv/bin/python" -I "$GITHUB_ACTION_PATH/integrations/github/step.py"
    - name: Keep the records
      if: ${{ always() && steps.review.outputs.store }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.review.outputs.name }}
        path: ${{ steps.review.outputs.store }}
        overwrite: true
        retention-days: 30
    - name: Keep the screenshots
      if: ${{ always() && steps.review.outputs.pictures }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.review.outputs.pictures_name }}
        path: ${{ steps.review.outputs.pictures }}
        overwrite: true
        retention-days: 30
