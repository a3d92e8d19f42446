# Shows each week what a new model would do to your skills. The result is the job's summary.
# Set two repository variables: CURRENT_MODEL to the exact model that your team uses, and NEW_MODEL to
# its successor, or to an alias such as `opus`, which follows each release.
name: Skills on a new model

on:
  schedule:
    - cron: "43 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  audit:
    if: vars.NEW_MODEL != '' && vars.CURRENT_MODEL != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: "22" }
      - name: Install the agent and its sandbox
        run: |
          npm install --global @anthropic-ai/claude-code
          sudo apt-get update -qq && sudo apt-get install -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: SKILLTRIAL_OWNER/skilltrial@v0
        with:
          command: audit
          # Under the cap, every skill gets some trials before any gets more.
          args: |
            --run
            --model=${{ vars.NEW_MODEL }}
            --against=${{ vars.CURRENT_MODEL }}
            --max-trials=2000
          env: |
            ANTHROPIC_API_KEY=${{ secrets.ANTHROPIC_API_KEY }}
