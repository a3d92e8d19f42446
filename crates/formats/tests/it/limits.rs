use crate::datasets;
use crate::support::*;

#[test]
fn aliases_cannot_multiply_without_bound() {
    let repo = Repo::new();
    for (seed, width, levels) in [
        ("x".to_owned(), 9, 12),
        ("x".repeat(100_000), 9, 4),
        ("x".to_owned(), 1, 100),
    ] {
        let level = |n: usize| {
            format!(
                "l{n}: &l{n} [{}]\n",
                vec![format!("*l{}", n - 1); width].join(", ")
            )
        };
        let text = format!(
            "task_id: t\nl0: &l0 [{seed}]\n{}",
            (1..levels).map(level).collect::<String>()
        );
        assert_eq!(
            repo.file("task.yaml", text).problems[0].code.name(),
            "too-large"
        );
    }
    assert_eq!(
        faults(&repo.file("task.yaml", "a: &a [*a]")),
        ["bad-syntax:1"]
    );
}

#[test]
fn deep_nesting_is_refused() {
    let repo = Repo::new();
    assert_eq!(
        faults(&repo.file("a.json", "[".repeat(100_000))),
        ["too-large:1"]
    );
    assert_eq!(
        faults(&repo.file("a.yaml", "- ".repeat(100_000))),
        ["too-large:1"]
    );
}

#[test]
fn a_huge_file_is_refused_unread() {
    let repo = Repo::new();
    let file = std::fs::File::create(repo.path("evals.json")).unwrap();
    file.set_len(17 << 20).unwrap();
    assert_eq!(faults(&repo.read(&[])), ["too-large:0"]);
}

#[test]
fn rows_and_columns_are_bounded() {
    assert_eq!(
        faults(&datasets::read("r.jsonl", "{}\n".repeat(500_001))),
        ["too-large:1"]
    );
    assert_eq!(
        faults(&datasets::read("r.csv", "a,".repeat(2_000))),
        ["too-large:1"]
    );
    let far_cell =
        datasets::workbook(&[r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#]);
    assert_eq!(faults(&datasets::read("r.xlsx", far_cell)), ["too-large:1"]);
}

#[test]
fn rows_cannot_multiply_text_without_bound() {
    let (prompt, value) = ("${row.a}".repeat(5_000), "x".repeat(300_000));
    let task = format!(
        "dataset: {{rows: [{{id: a, a: {value}}}]}}\ninitial_prompt: {prompt}\nsuccess_criteria: [{{type: reply_check}}]"
    );
    assert_eq!(faults(&Repo::with_skill().task(&task)), ["too-large:3"]);
}

#[test]
fn a_flood_of_one_fault_is_counted() {
    let project = datasets::read(
        "r.csv",
        format!("id,prompt,expected_skill\n{}", "a,p,\n".repeat(201)),
    );
    assert_eq!(project.problems.len(), 51);
    assert!(
        project
            .problems
            .iter()
            .any(|problem| problem.message.starts_with("150 more"))
    );
}
