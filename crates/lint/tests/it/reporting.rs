use serde_json::json;
use skilltrial_lint::fold_repeats;

use crate::support::{codes, lint_files, lint_skill, lint_triggers, skill};

#[test]
fn a_fault_that_repeats_is_kept_each_time_and_can_be_folded() {
    let problems = lint_triggers(&["sort out my tax return"; 200], &["file a tax complaint"]);
    assert_eq!(codes(&problems), ["duplicate-request"; 199]);
    let problems = fold_repeats(problems);
    assert_eq!(codes(&problems), ["duplicate-request"; 3]);
    assert!(
        problems[2]
            .message
            .contains("and 196 more like it, on lines 6, 7,"),
        "{problems:?}"
    );
}

#[test]
fn a_finding_in_the_frontmatter_names_its_key() {
    for (field, named) in [
        (
            "compatibility: Needs: git",
            "`compatibility` is not valid (an unquoted `: `",
        ),
        ("metadata:\n  words: [@scan]", "`metadata` is not valid"),
        ("metadata:\n\tby: me", "`metadata` is not valid"),
        ("metadata:\n  by: me\n  tags: [a]", "under `tags`"),
        ("license: \"a --- b\"", "`---` in `license`"),
        ("description: Again", "`description` is written twice"),
        ("user-invokable: false", "is spelt `user-invocable`"),
        (
            "description_zh: 表格\nmode: true",
            "has no `description_zh`, `mode`",
        ),
    ] {
        let problems = lint_skill(&skill(&format!("description: Forms\n{field}"), "Body"));
        assert!(problems[0].message.contains(named), "{problems:?}");
    }
}

#[test]
fn a_datasets_template_does_not_make_its_rows_alike() {
    let task = "task_id: t\ndescription: d\ndataset: {paths: [rows.jsonl]}\n\
        initial_prompt: 'You staff the help desk of a large regional furniture retailer, answering politely, \
        briefly, honestly, citing store policy wherever possible. ${row.text} Sign every reply.'\n\
        success_criteria:\n- {type: file_exists, description: c, path: out.txt}\n";
    let row =
        |id: usize, text: String| json!({ "id": id.to_string(), "text": text }).to_string() + "\n";
    let mut rows: String = (0..2000)
        .map(|id| row(id, format!("order{id} sofa{} arrived scratched", id % 7)))
        .collect();
    rows += &row(2000, "Scratched sofa3 arrived (order3)".into());

    let problems = lint_files(&[("task.yaml", task), ("rows.jsonl", &rows)]);
    assert_eq!(codes(&problems), ["similar-request"]);
    assert!(
        problems[0].message.contains("order3 sofa3 arrived"),
        "{problems:?}"
    );
}
