//! Files that are written out inside `task.md`, each under a line such as `=== FILE: a.txt ===`.

use skilltrial_core::{Input, WorkspacePath};

/// The prompt keeps them too. So a file whose path leaves the workspace is left to the agent.
pub fn inputs(task: &str) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut lines = task.lines().peekable();
    while let Some(line) = lines.next() {
        let Some(path) = ruler_text(line).and_then(|text| text.strip_prefix("FILE:")) else {
            continue;
        };
        let mut body = Vec::new();
        while let Some(line) = lines.next_if(|line| !ends_a_file(line)) {
            body.push(line);
        }
        if let Some(to) = WorkspacePath::new(path.trim().trim_matches('`'))
            && !to.as_str().is_empty()
        {
            let is_markdown = to.as_str().ends_with(".md");
            inputs.push(Input::Inline {
                to,
                content: content(&body, is_markdown),
                protected: false,
            });
        }
    }
    inputs
}

/// The words between two runs of equals signs.
fn ruler_text(line: &str) -> Option<&str> {
    let inside = line.trim().strip_prefix("===")?.strip_suffix("===")?;
    Some(inside.trim_matches('=').trim())
}

fn ends_a_file(line: &str) -> bool {
    ruler_text(line).is_some_and(|text| text.starts_with("FILE:") || text.starts_with("END"))
}

/// The task's own words may follow the last file. A closing fence or their usual heading shows where.
fn content(body: &[&str], is_markdown: bool) -> String {
    let start = body
        .iter()
        .take_while(|line| line.trim().is_empty())
        .count();
    let mut body = &body[start..];
    if !is_markdown {
        let is_fenced = body.first().is_some_and(|line| line.starts_with("```"));
        if is_fenced {
            body = &body[1..];
        }
        let is_end = |line: &&str| {
            if is_fenced {
                line.trim_end() == "```"
            } else {
                line.starts_with("## Output")
            }
        };
        body = &body[..body.iter().position(is_end).unwrap_or(body.len())];
    }
    format!("{}\n", body.join("\n").trim_end())
}
