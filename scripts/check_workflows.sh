#!/usr/bin/env bash
# Checks the workflows, the action's definition, the GitLab example and the pre-commit hook.
# Needs actionlint, shellcheck, check-jsonschema, pre-commit and git.
#
#   scripts/check_workflows.sh BINARY
set -euo pipefail

bin=$(cd "$(dirname "${1:?give the binary}")" && pwd)
cd "$(dirname "$0")/.."
repository=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

actionlint .github/workflows/*.yml examples/github/*.yml
check-jsonschema --quiet --builtin-schema vendor.github-actions action.yml
check-jsonschema --quiet --builtin-schema vendor.gitlab-ci examples/gitlab/*.yml

# actionlint knows the inputs of a local action only, so the examples are checked again as users of one.
git init --quiet "$work/action"
mkdir -p "$work/action/.github/workflows"
cp action.yml .pre-commit-hooks.yaml "$work/action"
for example in examples/github/*.yml; do
  sed 's|SKILLTRIAL_OWNER/skilltrial@v0|./|' "$example" > "$work/action/.github/workflows/$(basename "$example")"
done
(cd "$work/action" && actionlint)

git -C "$work/action" add .
git -C "$work/action" -c user.name=check -c user.email=check@localhost commit --quiet --message hooks
git init --quiet "$work/project"
cd "$work/project"
cp -R "$repository/src/commands/demo/example" meeting-minutes
hook() {
  git add .
  PATH=$bin:$PATH PRE_COMMIT_HOME=$work/pre-commit pre-commit try-repo "$work/action" skilltrial-lint --all-files
}
hook > "$work/log" || { cat "$work/log"; exit 1; }
echo '[{"query": ' > meeting-minutes/evals/triggers.json
if hook > "$work/log" || ! grep -q triggers.json "$work/log"; then
  cat "$work/log"
  echo "the pre-commit hook did not report a broken test file" >&2
  exit 1
fi
echo "the workflows, the action and the hook are valid"
