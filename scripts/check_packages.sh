#!/usr/bin/env bash
# Packs a binary into DIST. Then runs the demo from the binary, the unpacked archive and the installed wheel, each
# in an empty home folder. The wheel is installed with pip, and with uv and pipx where they are on PATH.
#
#   scripts/check_packages.sh BINARY DIST
set -euo pipefail

binary=${1:?give the binary}
packed=$(python3 "$(dirname "$0")/package.py" "$binary" "${2:?give a folder for the archive and the wheel}")
{ read -r archive && read -r wheel; } <<< "$packed"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# run_demo CHANNEL FOLDER_WITH_THE_PROGRAM
run_demo() {
  local home=$work/home-$1 bin
  bin=$(cd "$2" && pwd)
  mkdir "$home"
  if ! (cd "$home" && env -i HOME="$home" PATH="$bin:/usr/bin:/bin" "$bin/skilltrial" demo) > "$work/log" 2>&1 \
    || ! grep -q '^PASSED' "$work/log"; then
    cat "$work/log"
    echo "$1: the demo did not pass" >&2
    exit 1
  fi
  echo "$1: the demo passed"
}

run_demo binary "$(dirname "$binary")"

(cd "$(dirname "$archive")" && shasum --algorithm 256 --check --quiet "$(basename "$archive").sha256")
mkdir "$work/archive"
tar -xzf "$archive" -C "$work/archive" --strip-components 1
run_demo archive "$work/archive"

python3 -m venv "$work/pip"
"$work/pip/bin/pip" install --quiet --no-index --disable-pip-version-check "$wheel"
test -s "$work/pip/share/man/man1/skilltrial.1"
run_demo pip "$work/pip/bin"

if command -v uv > /dev/null; then
  UV_TOOL_DIR=$work/uv UV_TOOL_BIN_DIR=$work/uv-bin uv tool install --quiet --offline --no-cache "$wheel"
  run_demo uv "$work/uv-bin"
fi
if command -v pipx > /dev/null; then
  PIPX_HOME=$work/pipx PIPX_BIN_DIR=$work/pipx-bin PIPX_MAN_DIR=$work/pipx-man pipx install --quiet "$wheel"
  run_demo pipx "$work/pipx-bin"
fi
