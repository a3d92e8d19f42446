# Spreads all the tests over four machines, then applies the gates once.
name: Skills in shards

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # Shards that ran on different versions of the agent do not merge.
  agent:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.latest.outputs.version }}
    steps:
      - id: latest
        run: echo "version=$(npm view @anthropic-ai/claude-code version)" >> "$GITHUB_OUTPUT"

  shard:
    needs: agent
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      AGENT_VERSION: ${{ needs.agent.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: "22" }
      - name: Install the agent and its sandbox
        run: |
          npm install --global "@anthropic-ai/claude-code@$AGENT_VERSION"
          sudo apt-get update -qq && sudo apt-get install -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: SKILLTRIAL_OWNER/skilltrial@v0
        with:
          # The cap holds for each shard by itself.
          extra-args: --shard ${{ matrix.shard }}/${{ strategy.job-total }} --seed ${{ github.run_id }} --max-trials 1000
          run-dir: shard
          env: |
            ANTHROPIC_API_KEY=${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          include-hidden-files: true
          overwrite: true

  verdict:
    needs: shard
    # What the other shards measured may decide the gates, even if one of them failed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v7
        with: { pattern: shard-*, path: shards }
      - uses: SKILLTRIAL_OWNER/skilltrial@v0
        with: { command: merge, tasks: shards }
