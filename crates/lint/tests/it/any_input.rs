use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::{evals, lint_and_read, triggers};

/// Text made of the pieces that the rules look for.
fn text() -> impl Strategy<Value = String> {
    let pieces = [
        "---",
        "\n",
        "\r\n",
        " ",
        "\t",
        "description: ",
        "name: ",
        ": ",
        "\"",
        "'",
        " #",
        "[",
        "](",
        ")",
        "`",
        "```",
        "|",
        "```md\n",
        "e.g. ",
        "> ",
        "references/",
        "a.md",
        "./",
        "../",
        "%",
        "read ",
        "paperwork",
        " skill",
        "İ",
        "表格",
        "\u{feff}",
        "\0",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..30)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_finding_has_a_place_and_a_remedy(fields in text(), body in text(), one in text(), other in text()) {
        let (problems, _) = lint_and_read(&[
            ("paperwork/SKILL.md", &format!("---\n{fields}\n---\n{body}")),
            ("paperwork/evals/triggers.json", &triggers(&[&one, &other], &[&body])),
            ("paperwork/evals/evals.json", &evals(json!({ "id": 1, "prompt": one, "expectations": [other] }))),
        ]);
        prop_assert!(problems.iter().all(|problem| problem.file.is_some() && problem.remedy.is_some()));
    }
}
