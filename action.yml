name: Reducta
description: Says how much review a pull request needs, judged by the repository's own history.

inputs:
  gate:
    description: With `error`, a change of the review level `high` fails the job. By default it only warns.
  params:
    description: More values for the spec's params, as one NAME=VALUE on each line.
  spec:
    description: The recipe, or the path of the spec, to run.
    default: std:change-risk
  comment:
    description: Whether to keep a comment on the pull request, where the token allows it.
    default: "true"
  token:
    description: The token that fetches the history and writes the comment.
    default: ${{ github.token }}

outputs:
  reports:
    description: The folder that has report.html, report.md, report.sarif and report.xml (JUnit).
    value: ${{ steps.run.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false # The job keeps its own Python.

    - id: install
      name: Install Reducta
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        # Neither the job's modules nor the repository's may stand in for a library.
        PYTHONHOME: ""
        PYTHONPATH: ""
        PYTHONSAFEPATH: "1"
      run: |
        # In a container or on a self-hosted runner, this Python cannot find its own library.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/reducta-venv"
        python="$RUNNER_TEMP/reducta-venv/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$RUNNER_TEMP/reducta-venv/Scripts/python"; fi
        "$python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        printf 'python=%s\nlibraries=%s\n' "$python" "$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"

    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/reducta-store
        key: reducta-${{ inputs.spec }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: reducta-${{ inputs.spec }}-

    - id: run
      name: Run Reducta
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        PYTHONHOME: ""
        PYTHONPATH: ""
        PYTHONSAFEPATH: "1"
        PYTHONUTF8: "1"
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_PARAMS: ${{ inputs.params }}
        INPUT_SPEC: ${{ inputs.spec }}
        INPUT_COMMENT: ${{ inputs.comment }}
        GH_TOKEN: ${{ inputs.token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.token }}
      run: |
        "$PYTHON" -m reducta.action

    - if: ${{ !cancelled() && steps.run.outputs.save-store }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/reducta-store
        key: ${{ steps.restore.outputs.cache-primary-key }}
