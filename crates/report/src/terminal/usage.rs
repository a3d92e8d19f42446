//! Real use: how often each skill was used, and the requests that it may have missed.

use skilltrial_core::text::count;
use skilltrial_usage::{RealRequest, Signal, SkillUse, Usage};

use super::page::{TerminalPage, Tone, clip, width};
use super::{Style, problems};
use crate::words::{number, usage as words};

const MOST_SKILLS: usize = 30;
const MOST_REQUESTS: usize = 8;
const WIDEST_NAME: usize = 30;
const COLUMNS: [&str; 5] = ["offered", "fired", "by name", "corrected", "similar"];

/// `add_command` is what the user would type to label the requests.
pub fn usage(usage: &Usage, add_command: &str, style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    draw_counts(&mut page, usage);
    let mut misses = usage.candidates();
    misses.retain(|request| request.signal != Signal::Fired);
    if !misses.is_empty() {
        page.blank();
        page.put(Tone::Strong, "Possible misses").end();
    }
    let cap = page.cap(MOST_REQUESTS);
    for request in misses.iter().take(cap) {
        page.gap(2);
        if page.verbose {
            page.flow(Tone::Plain, &request.prompt);
        } else {
            let prompt = clip(&request.prompt, page.room());
            page.put(Tone::Plain, &prompt).end();
        }
        page.gap(4).flow(Tone::Faint, &about(request));
    }
    page.more(2, misses.len(), cap, "request");
    page.blank();
    problems::draw_capped(&mut page, &usage.problems);
    let candidates = usage.candidates().len();
    if candidates > 0 {
        page.blank();
        let next = format!("Next, label {} as tests:", count(candidates, "request"));
        page.put(Tone::Plain, &next).end();
        page.gap(2).put(Tone::Strong, add_command).end();
    }
    page.finish()
}

/// The counts alone, with no text of any request.
pub fn usage_counts(usage: &Usage, style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    draw_counts(&mut page, usage);
    page.blank();
    problems::draw_capped(&mut page, &usage.problems);
    page.finish()
}

/// One request in full, for a person to label.
pub fn request_to_label(request: &RealRequest, place: usize, all: usize, style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    page.end()
        .put(Tone::Strong, &format!("{place} of {all}"))
        .gap(2)
        .flow(Tone::Faint, &about(request));
    page.gap(2).block(Tone::Plain, &request.prompt);
    page.finish()
}

fn about(request: &RealRequest) -> String {
    format!("{} {}", request.skill, words::circumstances(request))
}

fn draw_counts(page: &mut TerminalPage, usage: &Usage) {
    if usage.requests_read.is_empty() {
        return;
    }
    page.flow_under(0, Tone::Strong, &words::headline(usage));
    page.blank();
    let cap = page.cap(MOST_SKILLS);
    let shown = usage.skills.iter().take(cap);
    let names = shown.clone().map(|skill| width(&skill.name));
    let name_width = names.max().unwrap_or(0).clamp("skill".len(), WIDEST_NAME);
    row(
        page,
        Tone::Faint,
        "skill",
        name_width,
        COLUMNS.map(String::from),
    );
    for skill in shown {
        row(page, Tone::Plain, &skill.name, name_width, cells(skill));
    }
    page.more(0, usage.skills.len(), cap, "skill");
    page.flow_under(
        0,
        Tone::Faint,
        "Offered counts conversations, and the others count requests.",
    );
}

fn cells(skill: &SkillUse) -> [String; 5] {
    [
        skill
            .offered
            .map_or(number::UNDEFINED.to_owned(), |it| it.to_string()),
        skill.fired.to_string(),
        skill.explicit.to_string(),
        skill.corrected.to_string(),
        skill.similar.to_string(),
    ]
}

fn row(page: &mut TerminalPage, tone: Tone, name: &str, name_width: usize, cells: [String; 5]) {
    page.put(tone, &clip(name, name_width));
    let mut end = name_width;
    for (heading, cell) in COLUMNS.iter().zip(cells) {
        end += heading.len() + 2;
        page.right(end, tone, &cell);
    }
    page.end();
}
