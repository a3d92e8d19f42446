#!/usr/bin/env bash
# Installs skilltrial in each of the three ways, outside the checkout, and runs the demo from each copy.
#
#   scripts/check_install.sh DIST [CARGO_INSTALL_FLAG...]
#
# `cargo install --git` builds the checkout's last commit, and that one binary is packed as the archive and the
# wheel. DIST then holds both, and the binary as DIST/cargo/bin/skilltrial. Set CARGO_TARGET_DIR to keep the build.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:?give a folder for the archive and the wheel}"
dist=$(cd "$1" && pwd)
shift
if [ -n "${CARGO_TARGET_DIR:-}" ]; then
  mkdir -p "$CARGO_TARGET_DIR"
  CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)
  # Cargo takes a git checkout to be unchanging, and would install what it built here from another commit.
  rm -rf "$CARGO_TARGET_DIR"/*/.fingerprint/skilltrial-*
fi

cd "$dist"
rm -f skilltrial-*.whl skilltrial-*.tar.gz skilltrial-*.tar.gz.sha256
cargo install --locked --force --root cargo --git "file://$repository" "$@" skilltrial
"$repository/scripts/check_packages.sh" cargo/bin/skilltrial .
