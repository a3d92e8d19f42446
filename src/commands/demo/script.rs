//! What the demo's stand-in answers, as the agent's model and as the judge.

use serde_json::json;
use skilltrial_grade::script::{self, Asked, ScriptedVerdict};
use skilltrial_models::standin::{ModelRequest, ScriptedReply};

/// A line of the skill's body: the model has been given the skill if a request holds it.
const HOUSE_RULE: &str = "Start every action with its owner";
const OUTPUT: &str = "minutes.md";

pub fn reply(seen: &ModelRequest) -> ScriptedReply {
    match script::statements(&seen.text()) {
        Some(asked) => judge(&asked),
        None => agent(seen),
    }
}

fn tool(name: &str, input: serde_json::Value) -> ScriptedReply {
    ScriptedReply::Tool {
        name: name.to_owned(),
        input,
    }
}

/// Picks a skill by keywords, then reads the notes that the request names and writes them up.
fn agent(seen: &ModelRequest) -> ScriptedReply {
    let texts = seen.user_texts();
    // Copilot CLI puts the time before the user's words.
    let request = texts
        .iter()
        .filter_map(|text| text.rsplit("</current_datetime>").next())
        .find(|text| !text.starts_with('<'))
        .unwrap_or_default();
    let listing = seen.listing();
    // The builtin agent checks that a model that it does not know can load a skill when told to.
    if let Some((name, _)) = listing
        .iter()
        .find(|(name, _)| request.starts_with(&format!("Load the skill {name} ")))
    {
        return tool("Skill", json!({ "skill": name }));
    }
    let skill = skilltrial_keywords::route(request, &listing).filter(|name| *name == super::SKILL);
    let notes = request
        .split_whitespace()
        .map(|word| word.trim_end_matches([',', '.', ':']))
        .find(|word| word.ends_with(".txt"));
    match (seen.turn().checked_sub(usize::from(skill.is_some())), notes) {
        (None, _) => tool("Skill", json!({ "skill": skill })),
        (Some(0), Some(notes)) => tool("Read", json!({ "file_path": notes })),
        (Some(1), Some(_)) => {
            let read = seen
                .tool_results()
                .pop()
                .map(|(text, _)| text)
                .unwrap_or_default();
            tool(
                "Write",
                json!({"file_path": OUTPUT, "content": minutes(&read, seen.text().contains(HOUSE_RULE))}),
            )
        }
        (_, Some(_)) => ScriptedReply::Text(format!("I wrote {OUTPUT}.")),
        (_, None) => ScriptedReply::Text("Here is my answer.".to_owned()),
    }
}

fn minutes(notes: &str, has_skill: bool) -> String {
    let items = |label: &str| -> Vec<&str> {
        notes
            .lines()
            .filter_map(|line| Some(line.split_once(label)?.1.trim()))
            .collect()
    };
    let (decisions, actions) = (items("agreed:"), items("todo:"));
    if has_skill {
        format!(
            "## Decisions\n- {}\n\n## Actions\n- [ ] {}\n",
            decisions.join("\n- "),
            actions.join("\n- [ ] ")
        )
    } else {
        format!(
            "The team met and agreed: {}. Still open: {}.\n",
            decisions.join("; "),
            actions.join("; ")
        )
    }
}

/// A statement holds if the phrase that it quotes is in the agent's work.
fn judge(asked: &Asked) -> ScriptedReply {
    let verdicts = asked.statements.iter().map(|statement| {
        let phrase = statement.split('"').nth(1).unwrap_or(statement);
        let passed = asked.material.contains(phrase);
        let reason = format!(
            "\"{phrase}\" is {}in the work",
            if passed { "" } else { "not " }
        );
        ScriptedVerdict {
            passed,
            quote: if passed {
                phrase.to_owned()
            } else {
                String::new()
            },
            reason,
        }
    });
    tool("StructuredOutput", script::statements_reply(verdicts))
}
