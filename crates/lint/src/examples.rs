//! Tells what a text shows as an example from what it says itself.

use std::ops::Range;

/// Phrases after which the rest of a sentence is an example.
const CUES: [&str; 6] = [
    " eg ",
    " for example ",
    " for instance ",
    " such as ",
    " like ",
    " 例如 ",
];
/// Labels that make a line an example.
const LABELS: [&str; 6] = ["example", "examples", "good", "bad", "wrong", "示例"];

/// Whether an example follows this start of a line.
pub fn introduces_example(before: &str) -> bool {
    let before = before.to_lowercase().replace("e.g.", "eg ");
    let label = before
        .split_once([':', '：'])
        .map(|(label, _)| words(label));
    let sentence = before.rsplit(". ").next().unwrap_or_default();
    let sentence = sentence
        .rsplit(['|', '。', ';', ')', '→'])
        .next()
        .unwrap_or_default();
    let sentence = format!(" {} ", words(sentence));
    label.is_some_and(|label| LABELS.contains(&label.as_str()))
        || CUES.iter().any(|cue| sentence.contains(cue))
}

/// The words alone, with single spaces between them.
fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}

/// Whether a quotation is open at the end of `before`, which is the start of `line`, and closes later.
pub fn is_in_quotes(before: &str, line: &str) -> bool {
    let marks = |text: &str| text.matches(['"', '“', '”']).count();
    !marks(before).is_multiple_of(2) && marks(line) > marks(before)
}

/// The text less its code blocks.
pub fn without_code_blocks(markdown: &str) -> String {
    let outside: String = markdown.split("```").step_by(2).collect();
    outside.split("~~~").step_by(2).collect()
}

/// The text less what it quotes, in marks or in blocks.
pub fn without_quotations(markdown: &str) -> String {
    let lines = markdown.lines();
    let own_lines = lines.filter(|line| !line.trim_start().starts_with('>'));
    let parts = own_lines.flat_map(|line| line.split(['"', '“', '”']).step_by(2));
    Vec::from_iter(parts).join("\n")
}

/// The text with its fenced samples of Markdown blanked out, so that every offset stays the same.
pub fn without_markdown_samples(markdown: &str) -> String {
    let mut text = String::with_capacity(markdown.len());
    for sample in markdown_samples(markdown) {
        text += &markdown[text.len()..sample.start];
        text += &"\n".repeat(sample.len());
    }
    text += &markdown[text.len()..];
    text
}

/// Authors nest fences of one length inside such a sample. A parser ends the sample at the first
/// inner block, and takes the rest for the author's own text, so the fences are counted here.
fn markdown_samples(markdown: &str) -> Vec<Range<usize>> {
    let mut samples = Vec::new();
    let mut open_fences: Vec<&str> = Vec::new();
    let mut sample_start = None;
    let mut offset = 0;
    for line in markdown.split_inclusive('\n') {
        let start = offset;
        offset += line.len();
        let Some((marks, language)) = fence(line) else {
            continue;
        };
        match open_fences.last() {
            None => {
                if ["markdown", "md", "mdx"].contains(&language) {
                    sample_start = Some(start);
                }
                open_fences.push(marks);
            }
            // A shorter fence, or one of other marks, is the block's content.
            Some(open) if !marks.starts_with(open) => {}
            Some(_) if language.is_empty() => {
                open_fences.pop();
                if open_fences.is_empty() {
                    samples.extend(sample_start.take().map(|start| start..offset));
                }
            }
            Some(_) if sample_start.is_some() => open_fences.push(marks),
            Some(_) => {}
        }
    }
    samples
}

/// The marks and the language of a line that opens or closes a code block.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let info = line.trim_start_matches(['`', '~']);
    let marks = &line[..line.len() - info.len()];
    if marks.len() < 3 || info.contains('`') {
        return None;
    }
    Some((marks, info.split_whitespace().next().unwrap_or_default()))
}
