name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # .ci/run expects Debian and root. The sandboxes and containers under test need a privileged container.
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: rust:1.95-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: |
          git config --system --add safe.directory '*'
          apt-get update -qq && apt-get install -qq python3-pip python3-venv
          rustup component add clippy rustfmt
      - uses: actions/setup-node@v6
        with: { node-version: "22" }
      - uses: mamba-org/setup-micromamba@v3
        with: { init-shell: none }
      - run: .ci/run

  # The tests that need no outside program.
  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: rustup default 1.95
      - run: cargo test --workspace --locked
