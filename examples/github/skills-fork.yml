# For pull requests that get no secrets: lints, and proves on the real agent that each skill is listed and loads.
# Keep the trigger as it is. Under pull_request_target, a stranger's skill would run beside your secrets.
name: Skills without secrets

on: pull_request

permissions:
  contents: read

jobs:
  rehearse:
    if: github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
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
        with: { command: lint, comment: false }
      - uses: SKILLTRIAL_OWNER/skilltrial@v0
        with: { command: plan, comment: false }
