//! A Markdown file whose frontmatter holds settings: a prompt, a grader or a mock.

use std::path::Path;

use skilltrial_core::{Code, Problem, Source};

use crate::document::Node;
use crate::frontmatter::{Frontmatter, Placement};
use crate::problems::Problems;
use crate::{encoding, limits};

/// A Markdown file's frontmatter, and its trimmed body if it has one.
pub struct MarkdownFile {
    pub keys: Node,
    pub body: Option<Node>,
}

pub fn read(path: &Path, problems: &Problems) -> Option<MarkdownFile> {
    let text = encoding::read_text(path, limits::FILE_BYTES, problems)?;
    let file = Source::file(path);
    let (frontmatter, keys) = Frontmatter::with_tree(&text, &file);
    let fault = match (&frontmatter.fault, frontmatter.placement) {
        (Some(fault), _) if keys.is_blank() => Some((fault.line, fault.message.as_str())),
        (_, Placement::Unclosed) => Some((1, "the closing `---` is missing")),
        _ => None,
    };
    if let Some((line, cause)) = fault {
        let problem = Problem::error(
            Code::BadSyntax,
            format!("the frontmatter is not valid YAML: {cause}"),
        );
        return problems.fail(
            problem
                .at(&file.at_line(line))
                .remedy("Put patterns and text in single quotes."),
        );
    }
    let blank_lines = frontmatter
        .body
        .lines()
        .take_while(|line| line.trim().is_empty())
        .count();
    let body = Node::text(
        frontmatter.body.trim(),
        file.at_line(frontmatter.body_line + blank_lines as u32),
    );
    Some(MarkdownFile {
        keys,
        body: Some(body).filter(|body| !body.is_blank()),
    })
}
