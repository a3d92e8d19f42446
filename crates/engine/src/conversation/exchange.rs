//! A transcript as the user experienced it: what the agent said to them, and what they answered.

use skilltrial_agents::Inquiry;
use skilltrial_core::{Step, Transcript};

/// The question marks of scripts that do not use the Latin one.
const QUESTION_MARKS: [char; 5] = ['？', '؟', '\u{37e}', '՞', '፧'];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Exchange {
    pub asked: String,
    pub answer: String,
    pub through_tool: bool,
}

/// An opening that the simulated user wrote is an exchange in which nothing was asked.
pub(super) fn exchanges(transcript: &Transcript) -> Vec<Exchange> {
    let mut exchanges = Vec::new();
    for step in &transcript.steps {
        match step {
            Step::User { turn, text } => {
                let said = transcript.steps.iter().filter_map(|step| match step {
                    Step::Message { turn: then, text } if then == turn => Some(text.as_str()),
                    _ => None,
                });
                let asked = said.collect::<Vec<_>>().join("\n");
                exchanges.push(Exchange {
                    asked,
                    answer: text.clone(),
                    through_tool: false,
                });
            }
            Step::Tool(call) if call.name == Inquiry::TOOL => {
                let answers = call.input["answers"].as_object().into_iter().flatten();
                exchanges.extend(answers.filter_map(|(asked, answer)| {
                    Some(Exchange {
                        asked: asked.clone(),
                        answer: answer.as_str()?.to_owned(),
                        through_tool: true,
                    })
                }));
            }
            _ => {}
        }
    }
    exchanges
}

/// The lines outside code that have a question mark. A request need not have one.
pub(super) fn questions_in(text: &str) -> Vec<&str> {
    let ends_a_question = |word: &str| {
        word.trim_end_matches(['*', '_', ')', '"', '”'])
            .ends_with('?')
    };
    let asks = |line: &&str| {
        let prose: String = line.split('`').step_by(2).collect();
        prose.split_whitespace().any(ends_a_question) || prose.contains(QUESTION_MARKS)
    };
    text.split("```")
        .step_by(2)
        .flat_map(str::lines)
        .filter(asks)
        .map(str::trim)
        .collect()
}
