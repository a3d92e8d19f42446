# Tests every skill each night, which catches what a new model or agent version changes.
name: Skills nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sweep:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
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
          # With no seed, each night draws other rows of each label.
          extra-args: --sample-per-stratum 30 --max-trials 1000
          env: |
            ANTHROPIC_API_KEY=${{ secrets.ANTHROPIC_API_KEY }}
