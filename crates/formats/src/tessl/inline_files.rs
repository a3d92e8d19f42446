//! Files that are written out inside `task.md`, each under a line such as `=== FILE: a.txt ===`.

use std::path::Path;

use serde_json::{Deserializer, Value};
use skilltrial_core::{Code, Input, Problem, Source, WorkspacePath};

use crate::paths;
use crate::problems::{Problems, quote};

/// A heading of Tessl's template for tasks.
const TEMPLATE_HEADING: &str = "output specification";
/// Headings that more likely go on with the task than belong to a script or to data.
const TASK_HEADINGS: [&str; 9] = [
    "constraints",
    "deliverables",
    "expected output",
    "instructions",
    "notes",
    "output",
    "requirements",
    "task",
    "your task",
];

/// A file's text.
struct Content {
    text: String,
    /// The line at which it may or may not end.
    doubt: Option<String>,
}

impl Content {
    fn of(lines: &[&str], doubt: Option<&str>) -> Self {
        Self {
            text: format!("{}\n", lines.join("\n").trim_end()),
            doubt: doubt.map(str::to_owned),
        }
    }
}

/// The prompt keeps them too. So a file whose path leaves the workspace is left to the agent.
pub fn inputs(task: &str, task_file: &Path, problems: &Problems) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut lines = task.lines().zip(1..).peekable();
    while let Some((line, number)) = lines.next() {
        let Some(path) = ruler_text(line).and_then(|text| text.strip_prefix("FILE:")) else {
            continue;
        };
        let mut body = Vec::new();
        while let Some((line, _)) = lines.next_if(|(line, _)| !ends_a_file(line)) {
            body.push(line);
        }
        let to = WorkspacePath::new(path.trim().trim_matches('`'));
        let Some(to) = to.filter(|to| !to.as_str().is_empty()) else {
            continue;
        };
        let extension = paths::extension(Path::new(to.as_str()));
        let Content { text, doubt } = content(&body, &extension, lines.peek().is_none());
        if let Some(line) = doubt {
            let message = format!(
                "it is not clear whether {} ends at {}, so it is written with {} lines",
                quote(to.as_str()),
                quote(&line),
                text.lines().count()
            );
            let problem = Problem::warning(Code::BadValue, message)
                .at(&Source::file(task_file).at_line(number))
                .remedy("Put the line `=== END FILE ===` after the file.");
            problems.add(problem);
        }
        inputs.push(Input::Inline {
            to,
            content: text,
            protected: false,
        });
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

/// The task's own words may follow a closing fence, or the file that `ends_the_task`.
fn content(body: &[&str], extension: &str, ends_the_task: bool) -> Content {
    let blank = body.iter().take_while(|line| line.trim().is_empty());
    let body = &body[blank.count()..];
    let is_markdown = matches!(extension, "md" | "mdx" | "markdown");
    if let Some(content) = fenced(body, is_markdown) {
        return content;
    }
    if !ends_the_task {
        return Content::of(body, None);
    }
    if extension == "json"
        && let Some(length) = lines_of_json(body)
    {
        return Content::of(&body[..length], None);
    }
    let heading_that = |fits: &dyn Fn(&str) -> bool| {
        let has_title = |line: &str| title(line).is_some_and(|title| fits(&title));
        (1..body.len()).find(|&at| body[at - 1].trim().is_empty() && has_title(body[at]))
    };
    let certain = heading_that(&|title| title == TEMPLATE_HEADING);
    let likely = heading_that(&|title| TASK_HEADINGS.contains(&title));
    let end = certain.unwrap_or(body.len());
    match likely.filter(|at| *at < end) {
        Some(at) if is_markdown => Content::of(&body[..end], Some(body[at])),
        Some(at) => Content::of(&body[..at], Some(body[at])),
        None => {
            let other = heading_that(&|_| !is_markdown).filter(|at| *at < end);
            Content::of(&body[..end], other.map(|at| body[at]))
        }
    }
}

fn title(line: &str) -> Option<String> {
    let words = line
        .strip_prefix("##")?
        .trim_start_matches('#')
        .strip_prefix(' ')?;
    Some(words.trim().trim_end_matches(':').to_lowercase())
}

/// How many lines the JSON at the start takes, where it is sound.
fn lines_of_json(body: &[&str]) -> Option<usize> {
    let text = body.join("\n");
    let mut values = Deserializer::from_str(&text).into_iter::<Value>();
    let mut end = None;
    while let Some(Ok(value)) = values.next()
        && (value.is_object() || value.is_array())
    {
        end = Some(values.byte_offset());
    }
    Some(text.get(..end?)?.lines().count())
}

/// The marks of a code fence, and the language after them.
fn fence(line: &str) -> Option<(&str, &str)> {
    let (marks, language) = line.split_at(line.len() - line.trim_start_matches(['`', '~']).len());
    (marks.len() >= 3).then_some((marks, language.trim()))
}

/// What lies inside the fence that the body starts with. Markdown may have fences of its own.
fn fenced(body: &[&str], is_markdown: bool) -> Option<Content> {
    let (first, body) = body.split_first()?;
    let (opening, language) = fence(first)?;
    if is_markdown && !matches!(language, "" | "md" | "mdx" | "markdown" | "text") {
        return None;
    }
    let mut closings = Vec::new();
    let mut is_nested = false;
    for (at, line) in body.iter().enumerate() {
        match fence(line).filter(|(marks, _)| marks.starts_with(opening)) {
            Some((_, "")) if is_nested => is_nested = false,
            Some((_, "")) => closings.push(at),
            Some(_) => is_nested = is_markdown,
            None => {}
        }
    }
    Some(match closings[..] {
        [] => Content::of(body, None),
        [first, .., last] if is_markdown => Content::of(&body[..last], Some(body[first])),
        [first, ..] => Content::of(&body[..first], None),
    })
}
