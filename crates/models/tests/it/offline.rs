//! The offline model.

use std::collections::BTreeMap;

use serde_json::json;
use skilltrial_core::{Cancel, Cost};
use skilltrial_models::{Block, ChatRequest, Message, Role, connect, render_listing};

use crate::support::{pairs, request};

#[test]
fn the_offline_model_loads_its_choice_once_and_for_free() {
    let chat = connect(Some("offline"), &BTreeMap::new()).unwrap().chat;
    let skills: Vec<_> = pairs(&[
        ("sheets", "Analyses spreadsheets."),
        ("forms", "Fills in PDF forms and merges PDFs."),
    ]);
    let mut request = ChatRequest {
        system: render_listing(&skills),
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
