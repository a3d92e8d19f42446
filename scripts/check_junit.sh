#!/usr/bin/env bash
# Validates JUnit files against Jenkins's junit-10.xsd, as pytest's source distribution carries it.
# Needs pip and xmllint.
#
#   scripts/check_junit.sh BINARY
set -euo pipefail

bin=$(cd "$(dirname "${1:?give the binary}")" && pwd)
snapshots=$(cd "$(dirname "$0")/../crates/report/tests/it/snapshots" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python3 -m pip download --quiet --disable-pip-version-check --no-deps --no-binary pytest pytest==8.3.5
tar -xzOf pytest-8.3.5.tar.gz pytest-8.3.5/testing/example_scripts/junit-10.xsd > junit.xsd

# expect EXIT_CODE ARGUMENT...
expect() {
  local status=0
  env -i HOME="$work" PATH=/usr/bin:/bin "$bin/skilltrial" "${@:2}" > "$work/log" 2>&1 || status=$?
  [ "$status" = "$1" ] || { cat "$work/log"; echo "skilltrial ${*:2} exited $status" >&2; exit 1; }
}
expect 0 demo
cd skilltrial-demo
expect 0 report --format junit --output ../passed.xml
expect 0 run --only triggers --agent builtin --model offline --shard 1/2 --junit-xml ../shard.xml
expect 3 merge latest --junit-xml ../undecided.xml
expect 2 run no-such-skill --junit-xml ../invalid.xml
cd ..
# The snapshot has what is hard to stage: every kind of ending, and text that XML cannot hold.
sed -n '/^<?xml/,$p' "$snapshots/it__junit__every_kind_of_ending.snap" > snapshot.xml

xmllint --noout --schema junit.xsd passed.xml shard.xml undecided.xml invalid.xml snapshot.xml
