name: skilltrial
description: Tests whether your Agent Skills fire when they should, help, and survived the change
branding: { icon: check-circle, color: green }

inputs:
  command:
    description: run, lint, plan (lint and rehearsal, which need no secret), merge or audit
    default: run
  tasks:
    description: Skills, folders, test files or globs, separated by spaces or lines. For merge, the shards' folders
    default: ""
  extra-args:
    description: Further arguments, split into words as a shell would, with nothing expanded
    default: ""
  args:
    description: Further arguments, one on each line and never split
    default: ""
  env:
    description: NAME=VALUE lines for skilltrial's process, such as the API key
    default: ""
  changed-since:
    description: Test only what has changed since this git ref. The step succeeds if that is nothing
    default: ""
  working-directory:
    description: Where to run
    default: .
  run-dir:
    description: Where the run is stored, with junit.xml, run.md and report.html
    default: runs/ci
  version:
    description: local (build this action's source, then cache it), installed (use the one on PATH) or a release such as 0.1.0
    default: local
  extra-packages:
    description: Python packages for the tests' own commands, one on each line
    default: ""
  install-flags:
    description: Arguments for pip when it installs those, one on each line
    default: ""
  extras:
    description: Accepted for Coder Eval's workflows. skilltrial has no optional parts
    default: ""
  report-name:
    description: The name of the artifact with the HTML report and the JUnit file. Empty uploads nothing
    default: skilltrial-report
  comment:
    description: Whether to keep a comment with the result on the pull request
    default: "true"
  github-token:
    description: The token for that comment. skilltrial and the agent are never given it
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, fail, not_measured or invalid. Empty for lint and plan
    value: ${{ steps.run.outputs.verdict }}
  run-dir:
    description: The run's folder
    value: ${{ steps.run.outputs.run-dir }}
  junit-path:
    description: The JUnit XML file
    value: ${{ steps.run.outputs.junit-path }}
  run-md-path:
    description: The summary as Markdown
    value: ${{ steps.run.outputs.run-md-path }}
  html-path:
    description: The HTML report
    value: ${{ steps.run.outputs.html-path }}

# Inputs reach the scripts as variables. No `run` line may hold an expression.
runs:
  using: composite
  steps:
    - id: source
      if: inputs.version == 'local'
      shell: bash
      run: exec python3 -B "$GITHUB_ACTION_PATH/action/install.py" cache-key

    - id: cache
      if: inputs.version == 'local'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.source.outputs.folder }}
        key: ${{ steps.source.outputs.key }}

    - id: install
      shell: bash
      run: exec python3 -B "$GITHUB_ACTION_PATH/action/install.py"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_EXTRAS: ${{ inputs.extras }}
        INPUT_EXTRA_PACKAGES: ${{ inputs.extra-packages }}
        INPUT_INSTALL_FLAGS: ${{ inputs.install-flags }}
        ACTION_REPOSITORY: ${{ github.action_repository }}

    # Saved before the run, so that a failed gate does not cost another build.
    - if: steps.install.outputs.built == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.source.outputs.folder }}
        key: ${{ steps.source.outputs.key }}

    - id: run
      shell: bash
      run: exec python3 -B "$GITHUB_ACTION_PATH/action/run.py"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TASKS: ${{ inputs.tasks }}
        INPUT_EXTRA_ARGS: ${{ inputs.extra-args }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_CHANGED_SINCE: ${{ inputs.changed-since }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_RUN_DIR: ${{ inputs.run-dir }}

    - if: ${{ !cancelled() && steps.run.outputs.html-path != '' && inputs.report-name != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.report-name }}
        path: |
          ${{ steps.run.outputs.html-path }}
          ${{ steps.run.outputs.junit-path }}
        include-hidden-files: true
        overwrite: true

    - if: ${{ !cancelled() && steps.run.outputs.comment != '' && inputs.comment == 'true' }}
      shell: bash
      run: exec python3 -B "$GITHUB_ACTION_PATH/action/comment.py"
      env:
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_REPORT_NAME: ${{ inputs.report-name }}
        INPUT_COMMAND: ${{ inputs.command }}
        COMMENT_MODE: ${{ steps.run.outputs.comment }}
        COMMENT_FILE: ${{ steps.run.outputs.run-md-path }}
