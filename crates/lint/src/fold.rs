//! Folds a fault that repeats within one file, for views that cannot be expanded.

use std::collections::{BTreeSet, HashMap};

use skilltrial_core::Problem;

/// How many findings of one rule in one file are kept.
const KEPT: usize = 3;
const LINES_NAMED: usize = 8;

/// The findings of one rule in one file.
#[derive(Default)]
struct AlikeFindings {
    count: usize,
    /// The position of the last one that is kept.
    last_kept: usize,
    folded_lines: BTreeSet<u32>,
}

/// Keeps the first few findings of each rule in each file. The last of those counts the rest.
pub fn fold_repeats(findings: Vec<Problem>) -> Vec<Problem> {
    let mut kept = Vec::new();
    let mut groups: HashMap<_, AlikeFindings> = HashMap::new();
    for finding in findings {
        let key = (finding.file.clone(), finding.code, finding.severity);
        let group = groups.entry(key).or_default();
        group.count += 1;
        if group.count <= KEPT {
            group.last_kept = kept.len();
            kept.push(finding);
        } else {
            group.folded_lines.extend(finding.line);
        }
    }
    for group in groups.values().filter(|group| group.count > KEPT) {
        let place = on_lines(&group.folded_lines);
        let rest = format!(" (and {} more like it{place})", group.count - KEPT);
        kept[group.last_kept].message += &rest;
    }
    kept
}

fn on_lines(lines: &BTreeSet<u32>) -> String {
    let named: Vec<String> = lines.iter().take(LINES_NAMED).map(u32::to_string).collect();
    match lines.len() {
        0 => String::new(),
        1 => format!(", on line {}", named.concat()),
        2..=LINES_NAMED => format!(", on lines {}", named.join(", ")),
        _ => format!(", on lines {}, …", named.join(", ")),
    }
}
