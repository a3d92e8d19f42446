# Tests refer to their skills and datasets, so any change lints the whole project. Linting is free.
- id: skilltrial-lint
  name: skilltrial lint
  description: Finds faults in skills and their tests, with the skilltrial that is on PATH
  language: system
  entry: skilltrial lint
  pass_filenames: false
  files: &files \.(md|json|jsonl|ya?ml|csv|tsv|xlsx)$

- id: skilltrial-lint-build
  name: skilltrial lint
  description: The same, with a skilltrial that pre-commit builds on first use
  language: rust
  entry: skilltrial lint
  pass_filenames: false
  files: *files
