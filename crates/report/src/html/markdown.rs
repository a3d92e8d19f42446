//! Renders Markdown that an agent wrote. Only the tags named here come out: its HTML stays text,
//! its links cannot be followed, and its images are not loaded.

use maud::{Markup, PreEscaped, Render};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use skilltrial_core::text::cut_middle;

const MOST_BYTES: usize = 200_000;

pub fn markdown(text: &str) -> Markup {
    let text = cut_middle(text, MOST_BYTES);
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut html = String::from("<div class=\"markdown\">");
    let mut closers = Vec::new();
    for event in Parser::new_ext(&text, options) {
        match event {
            Event::Start(tag) => {
                let (open, close) = tags(&tag);
                html += &open;
                closers.push(close);
            }
            Event::End(_) => html.extend(closers.pop()),
            Event::Code(code) => html.extend(["<code>", &escaped(&code), "</code>"]),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                html += &escaped(&text)
            }
            Event::InlineMath(text) | Event::DisplayMath(text) | Event::FootnoteReference(text) => {
                html += &escaped(&text);
            }
            // Agents write for chat windows, which keep every line break.
            Event::SoftBreak | Event::HardBreak => html += "<br>",
            Event::Rule => html += "<hr>",
            Event::TaskListMarker(is_done) => html += if is_done { "☑ " } else { "☐ " },
        }
    }
    PreEscaped(html + "</div>")
}

fn escaped(text: &str) -> String {
    text.render().into_string()
}

/// The markup that opens an element, and the markup that closes it.
fn tags(tag: &Tag) -> (String, String) {
    let plain = |name: &str| (format!("<{name} dir=\"auto\">"), format!("</{name}>"));
    let address = |url: &str| format!(" <span class=\"faint\">({})</span>", escaped(url));
    match tag {
        Tag::Paragraph => plain("p"),
        Tag::Heading {
            level: HeadingLevel::H1,
            ..
        } => plain("h4"),
        Tag::Heading {
            level: HeadingLevel::H2,
            ..
        } => plain("h5"),
        Tag::Heading { .. } => plain("h6"),
        Tag::BlockQuote(_) => plain("blockquote"),
        Tag::CodeBlock(_) | Tag::HtmlBlock => plain("pre"),
        Tag::List(Some(start)) => (format!("<ol start=\"{start}\">"), "</ol>".to_owned()),
        Tag::List(None) => plain("ul"),
        Tag::Item => plain("li"),
        Tag::Table(_) => (
            "<div class=\"scroll\"><table class=\"sheet\">".to_owned(),
            "</table></div>".to_owned(),
        ),
        Tag::TableHead => ("<thead><tr>".to_owned(), "</tr></thead>".to_owned()),
        Tag::TableRow => plain("tr"),
        Tag::TableCell => plain("td"),
        Tag::Emphasis => plain("em"),
        Tag::Strong => plain("strong"),
        Tag::Strikethrough => plain("del"),
        Tag::Link { dest_url, .. } => (String::new(), address(dest_url)),
        Tag::Image { dest_url, .. } => (
            "<span class=\"tag none\">image</span> ".to_owned(),
            address(dest_url),
        ),
        _ => plain("span"),
    }
}
