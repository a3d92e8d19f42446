//! Generates `docs/problems.md` from the table of codes.

use skilltrial_core::{Code, CodeGroup};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/problems.md");
const UPDATE: &str = "UPDATE_DOCS=1 cargo test -p skilltrial-core";

const INTRODUCTION: &str = "\
Every error, warning and note has a code, which is shown in brackets and is `code` in JSON. A code never changes, so
scripts can match on it. To leave a warning or note out, list its code under `silence` in
[skilltrial.yaml](configuration.md):

```yaml
silence: [no-negatives, no-baseline]
```

The tables give each code's highest severity. A few codes are also reported with a lower one. [`lint`](lint.md) shows
notes only with `--pedantic`.
";

fn heading(group: CodeGroup) -> &'static str {
    match group {
        CodeGroup::LintSkills => "Lint: skills",
        CodeGroup::LintTests => "Lint: tests",
        CodeGroup::Reading => "Reading files",
        CodeGroup::Planning => "Planning a run",
        CodeGroup::Agents => "Agents, isolation and the rehearsal",
        CodeGroup::Results => "Runs and their results",
        CodeGroup::Authoring => "Drafting and improving",
        CodeGroup::Packages => "Versions and packages",
        CodeGroup::FrontEnds => "The command line, the workbench and MCP",
    }
}

fn page() -> String {
    let mut page = format!(
        "# Problem codes\n\n<!-- Generated from crates/core/src/code.rs by `{UPDATE}`. -->\n\n{INTRODUCTION}"
    );
    for codes in Code::ALL.chunk_by(|one, next| one.group() == next.group()) {
        let heading = heading(codes[0].group());
        page += &format!("\n## {heading}\n\n| Code | Severity | Meaning |\n|---|---|---|\n");
        for code in codes {
            let severity = format!("{:?}", code.severity()).to_lowercase();
            page += &format!("| `{code}` | {severity} | {} |\n", code.meaning());
        }
    }
    page
}

#[test]
fn the_manual_lists_exactly_the_codes() {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, page()).unwrap();
    }
    let stored = std::fs::read_to_string(PAGE).unwrap();
    assert!(stored == page(), "update it with: {UPDATE}");
}

#[test]
fn a_code_has_one_name_in_json_and_in_settings() {
    for &code in Code::ALL {
        assert_eq!(code.name().parse(), Ok(code));
        assert_eq!(serde_json::to_value(code).unwrap(), code.name());
    }
}
