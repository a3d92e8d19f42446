# A tag such as v0.1.0 builds an archive and a wheel for each platform, tries them, and publishes a release.
name: Release

on:
  push:
    tags: ["v*.*.*"]
  # Builds and tries the packages, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Debian 12 has an older glibc than the runners, so the binary runs on more systems.
          - { runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { runner: macos-15, container: "" }
          - { runner: macos-15-intel, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - if: matrix.container != ''
        run: apt-get update -qq && apt-get install -qq python3-venv
      - if: matrix.container == ''
        run: rustup default 1.95
      - run: cargo build --release --locked
      - name: The tag names this version
        if: github.event_name == 'push'
        run: test "$(target/release/skilltrial --version)" = "skilltrial ${GITHUB_REF_NAME#v}"
      - run: scripts/check_packages.sh target/release/skilltrial dist
      - uses: actions/upload-artifact@v6
        with:
          name: packages-${{ matrix.runner }}
          path: dist

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with: { pattern: packages-*, path: dist, merge-multiple: true }
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
      - name: Move the tag that workflows name the action by, such as v0
        if: ${{ !contains(github.ref_name, '-') }}
        run: git push --force origin "HEAD:refs/tags/${GITHUB_REF_NAME%%.*}"

  # Set the variable once the project on PyPI trusts this workflow as its publisher.
  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with: { pattern: packages-*, path: dist, merge-multiple: true }
      - run: rm dist/*.tar.gz dist/*.sha256
      - uses: pypa/gh-action-pypi-publish@release/v1
