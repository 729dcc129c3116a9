# This action has never run on GitHub. `.ci/test_action.py` runs its steps on Linux.
# Inputs reach the shell only through `env`, so that it never reads them as code.
name: evalrun
description: Installs evalrun, runs a suite against its baseline, and writes the verdict to the job summary.

inputs:
  suite:
    description: The suite's file.
    required: true
  models:
    description: The models to score in place of the suite's own, one on each line.
    default: ""
  args:
    description: More flags, such as `--strict --task chess`. Quotes group words, and nothing is expanded.
    default: ""
  package:
    description: The path or URL of a wheel. Without it, the action's own source is compiled.
    default: ""
  out:
    description: The run's folder, which also gets `junit.xml`. An earlier run there is moved to `OUT.1`, `OUT.2` and so on.
    default: evalrun-run
  working-directory:
    description: The folder that evalrun runs in. The other paths start from it.
    default: .
  retry-after:
    description: The seconds to wait before an incomplete run is resumed, once, or `never`.
    default: "300"

outputs:
  exit-code:
    description: 0 is a pass, 1 a failed gate or one that checked no model, 2 bad input and 3 an incomplete run.
    value: ${{ steps.gate.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Install evalrun
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PACKAGE: ${{ inputs.package }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/evalrun.XXXXXX")
        python3 -I -m venv "$folder/venv"
        scripts=$folder/venv/bin
        [[ $RUNNER_OS != Windows ]] || scripts=$folder/venv/Scripts
        "$scripts/python" -I -m pip install --disable-pip-version-check -- "${PACKAGE:-$GITHUB_ACTION_PATH}"

        # Only evalrun goes on PATH, so that games and later steps keep the job's own Python.
        mkdir "$folder/bin"
        cp "$scripts"/evalrun* "$folder/bin"
        echo "$folder/bin" >>"$GITHUB_PATH"

    - name: Run the suite against its baseline
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SUITE: ${{ inputs.suite }}
        MODELS: ${{ inputs.models }}
        ARGS: ${{ inputs.args }}
        OUT: ${{ inputs.out }}
        RETRY_AFTER: ${{ inputs.retry-after }}
      run: python3 -I "$GITHUB_ACTION_PATH/.github/action/gate.py"
