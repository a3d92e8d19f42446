use std::collections::BTreeMap;

use serde_json::json;
use skilltrial_core::{Cancel, Cost};
use skilltrial_models::keywords::{route, similarity};
use skilltrial_models::{Block, ChatRequest, Message, Role, connect, render_listing};

use crate::support::{pairs, request};

fn skills() -> Vec<(String, String)> {
    pairs(&[
        (
            "forms",
            "Fills in PDF forms and merges PDFs. Do not use for scanned photos.",
        ),
        (
            "sheets",
            "Analyses spreadsheets: pivot tables, formulas, charts.",
        ),
        ("zhoubao", "根据提交记录生成每周工作总结"),
    ])
}

#[test]
fn the_choice_follows_names_and_descriptions() {
    for (request, skill) in [
        ("I'm merging two PDFs", Some("forms")),
        ("add a chart to my spreadsheet", Some("sheets")),
        ("zhoubao, please", Some("zhoubao")),
        ("帮我写工作总结", Some("zhoubao")),
        ("sharpen this scanned photo", None),
        ("what is it for?", None),
        ("", None),
    ] {
        assert_eq!(route(request, &skills()), skill, "{request}");
    }
    assert_eq!(
        route(
            "I'm merging two PDFs",
            &pairs::<Vec<_>>(&[("forms", "Helps with documents.")])
        ),
        None
    );
}

#[test]
fn similarity_runs_from_nothing_shared_to_everything() {
    assert_eq!(similarity("bake bread", "Merges PDFs"), 0.0);
    assert_eq!(similarity("merge the PDF", "Merges PDFs"), 1.0);
    assert_eq!(similarity("merge invoices", "Merges PDFs"), 0.5);
}

#[test]
fn the_offline_model_loads_its_choice_once_and_for_free() {
    let chat = connect(Some("offline"), &BTreeMap::new()).unwrap().chat;
    let mut request = ChatRequest {
        system: render_listing(&skills()),
        ..request("merge my PDFs")
    };
    let first = chat.complete(&request, &Cancel::default()).unwrap();
    assert!(
        matches!(&first.blocks[..], [Block::ToolUse { input, .. }] if *input == json!({ "skill": "forms" }))
    );
    assert_eq!(
        (first.spend.cost, first.spend.tokens.total()),
        (Cost::Exact(0.0), 0)
    );

    request.messages.push(Message {
        role: Role::Assistant,
        blocks: first.blocks,
    });
    assert!(matches!(
        chat.complete(&request, &Cancel::default()).unwrap().blocks[..],
        [Block::Text(_)]
    ));
}
