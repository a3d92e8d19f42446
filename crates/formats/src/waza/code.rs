//! The `code` grader: expressions in Python or JavaScript, each evaluated in the trial's sandbox.

use serde_json::{Map, Value};
use skilltrial_core::rule::{Command, PipedInput, Stdout};
use skilltrial_core::{Code, Rule};

use super::steps::Part;
use crate::copilot_suite::tools;
use crate::fields::{Field, Fields};
use crate::project_files::shell_word;

const SECONDS: u64 = 30;
/// These hold Copilot's own events, which other agents do not have.
const ABSENT_VARIABLES: [&str; 5] = [
    "transcript",
    "outcome",
    "tool_events",
    "command_invocations",
    "user_input_requests",
];

pub fn read(config: &Fields) -> Option<Vec<Part>> {
    let language = config.read("language", |it| it.one_of(&["python", "javascript"]));
    // `-I` keeps Python from importing what the agent left in the workspace.
    let program = match language {
        Some("javascript") => format!("node -e {} --", shell_word(include_str!("evaluate.js"))),
        _ => format!(
            "python3 -I -X utf8 -c {}",
            shell_word(include_str!("evaluate.py"))
        ),
    };
    let copilot_names: Map<_, _> = tools::names()
        .rev()
        .map(|(theirs, ours)| (ours.to_owned(), Value::from(theirs)))
        .collect();
    let program = format!(
        "{program} {}",
        shell_word(&Value::from(copilot_names).to_string())
    );
    let assertions = config.require("assertions")?.items();
    let parts = Vec::from_iter(assertions.map(|it| assertion(it, &program)));
    parts.into_iter().collect()
}

fn assertion(field: Field, program: &str) -> Option<Part> {
    let expression = field.nonblank()?.trim();
    let code = without_strings(expression);
    let mut words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
    if let Some(name) = words.find(|word| ABSENT_VARIABLES.contains(word)) {
        return field.reject(
            Code::Unsupported,
            format!("`{name}` is not supported in a `code` grader"),
            "Use `output`, `tool_calls` or `duration_ms`.",
        );
    }
    let command = Command {
        command: format!("{program} {}", shell_word(expression)),
        timeout_seconds: SECONDS,
        exit_code: 0,
        stdout: Stdout::Any,
    };
    Some((
        expression.to_owned(),
        Rule::Piped(Box::new(command), PipedInput::Summary),
    ))
}

fn without_strings(expression: &str) -> String {
    let mut code = String::new();
    let mut open_quote = None;
    let mut chars = expression.chars();
    while let Some(c) = chars.next() {
        match (open_quote, c) {
            (Some(_), '\\') => _ = chars.next(),
            (Some(quote), _) if c == quote => open_quote = None,
            (Some(_), _) => {}
            (None, '\'' | '"') => {
                open_quote = Some(c);
                code.push(' ');
            }
            (None, _) => code.push(c),
        }
    }
    code
}
