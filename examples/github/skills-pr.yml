# Gates a pull request on a sample of the tests of the skills that it changes.
name: Skills

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: skills-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    # Forks and Dependabot get no secrets. skills-fork.yml checks their pull requests.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: "22" }
      - name: Install the agent and its sandbox
        run: |
          npm install --global @anthropic-ai/claude-code
          sudo apt-get update -qq && sudo apt-get install -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: SKILLTRIAL_OWNER/skilltrial@v0
        with:
          changed-since: origin/${{ github.base_ref }}
          # The same ten rows of each label in every run, so that two pull requests can be compared.
          # On Claude Code, which reports what it spends, --max-cost USD is a cap too.
          extra-args: --sample-per-stratum 10 --seed 1 --max-trials 300
          env: |
            ANTHROPIC_API_KEY=${{ secrets.ANTHROPIC_API_KEY }}
