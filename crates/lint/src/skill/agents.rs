//! Where the agents treat a valid skill differently, and where skills get in each other's way.

use std::collections::BTreeMap;
use std::path::Path;

use skilltrial_core::AgentKind::{ClaudeCode, Codex, Gemini};
use skilltrial_core::{Code, Skill};

use super::audience::CODEX_SETTINGS;
use super::file::SkillFile;
use crate::findings::Findings;

/// What Claude Code shows of one skill, in characters.
pub const MAX_LISTED: usize = 1536;
/// What Claude Code shows of all skills together, with a context of 200,000 tokens.
const LISTING_BUDGET: usize = 8_000;
/// The same with a context of a million tokens.
const LARGE_LISTING_BUDGET: usize = 30_000;
/// The folders whose `skills` Claude Code or Gemini CLI reads.
const AGENT_FOLDERS: [&str; 3] = [".claude", ".agents", ".gemini"];

/// A cut of this many characters takes less than a sentence.
const LONGEST_HARMLESS_CUT: usize = 60;

pub fn lint(file: &SkillFile<'_>, findings: &mut Findings) {
    cut_listing(file, findings);
    half_hidden(file, findings);
    nested_skill(file, findings);
}

fn cut_listing(file: &SkillFile<'_>, findings: &mut Findings) {
    if let Some(when) = file.value("when_to_use").and_then(|value| value.as_str()) {
        let length =
            file.skill.description.chars().count() + " - ".len() + when.trim().chars().count();
        if length > MAX_LISTED {
            findings.add_if(
                length > MAX_LISTED + LONGEST_HARMLESS_CUT,
                Code::CutListing,
                &file.line_of("when_to_use"),
                format!(
                    "`description` and `when_to_use` have {length} characters; Claude Code shows \
                     {MAX_LISTED}"
                ),
                format!("Shorten them by {}.", length - MAX_LISTED),
            );
        }
    }
}

/// Claude Code and Codex each have their own switch for hiding a skill from the model.
fn half_hidden(file: &SkillFile<'_>, findings: &mut Findings) {
    let hidden_from_claude = !file.skill.model_invocable;
    if hidden_from_claude == is_hidden_from_codex(&file.skill.dir)
        || file.audience.is_within(&[ClaudeCode])
    {
        return;
    }
    let at = file.line_of("disable-model-invocation");
    if hidden_from_claude {
        findings.add_if(
            file.audience.includes(Codex),
            Code::HalfHidden,
            &at,
            "Codex, OpenCode and Gemini CLI ignore `disable-model-invocation`, so there the skill \
             can fire by itself",
            "For Codex, set `policy.allow_implicit_invocation: false` in agents/openai.yaml.",
        );
    } else {
        findings.add_if(
            file.audience.includes(ClaudeCode),
            Code::HalfHidden,
            &at,
            "agents/openai.yaml hides the skill from Codex only: on Claude Code, OpenCode and \
             Gemini CLI it can fire by itself",
            "For Claude Code, add:\ndisable-model-invocation: true",
        );
    }
}

fn nested_skill(file: &SkillFile<'_>, findings: &mut Findings) {
    let is_skills_folder = |path: &&Path| {
        AGENT_FOLDERS
            .iter()
            .any(|agent| path.ends_with(Path::new(agent).join("skills")))
    };
    if let Some(home) = file
        .skill
        .dir
        .ancestors()
        .take(4)
        .skip(2)
        .find(is_skills_folder)
    {
        // A skill inside another is reached through that one.
        let mut between = file
            .skill
            .dir
            .ancestors()
            .skip(1)
            .take_while(|it| *it != home);
        let is_chapter = between.any(|folder| folder.join("SKILL.md").exists());
        let is_missed = file.audience.includes(ClaudeCode) || file.audience.includes(Gemini);
        findings.add_if(
            is_missed && !is_chapter,
            Code::NestedSkill,
            &file.line(1),
            "the skill is not directly in the skills folder: Claude Code and Gemini CLI do not list it; \
             Codex and OpenCode do",
            format!("Move it to {}.", home.join(file.skill.folder_name()).display()),
        );
    }
}

fn is_hidden_from_codex(skill: &Path) -> bool {
    let file = skill.join(CODEX_SETTINGS);
    // Reading a pipe or a device would never end.
    let is_small = file
        .metadata()
        .is_ok_and(|about| about.is_file() && about.len() < 1 << 20);
    is_small
        && std::fs::read_to_string(file).is_ok_and(|text| {
            let mut settings = text.lines().filter_map(|line| line.split('#').next());
            settings.any(|line| {
                line.replace([' ', '"', '\''], "")
                    .to_lowercase()
                    .contains("allow_implicit_invocation:false")
            })
        })
}

/// Skills in one folder are installed together.
pub fn lint_neighbours(skills: &[&Skill], findings: &mut Findings) {
    let mut folders: BTreeMap<_, Vec<&Skill>> = BTreeMap::new();
    for skill in skills {
        folders.entry(skill.dir.parent()).or_default().push(skill);
    }
    for neighbours in folders.values() {
        shared_names(neighbours, findings);
        crowded_listing(neighbours, findings);
    }
}

fn shared_names(neighbours: &[&Skill], findings: &mut Findings) {
    let mut names = BTreeMap::new();
    for skill in neighbours {
        if let Some(other) = names.insert(&skill.name, skill.folder_name()) {
            let message = format!("the skill in {other} is also named `{}`", skill.name);
            findings.add(
                Code::SharedName,
                &skill.source.at_line(1),
                message,
                "Name each after its folder.",
            );
        }
    }
}

fn crowded_listing(neighbours: &[&Skill], findings: &mut Findings) {
    let length =
        |skill: &&Skill| skill.name.len() + skill.description.chars().count().min(MAX_LISTED);
    let mut listed = neighbours.to_vec();
    listed.retain(|skill| skill.model_invocable && !skill.path_gated);
    let count = listed.len();
    let total: usize = listed.iter().map(length).sum();
    if total > LISTING_BUDGET
        && let Some(longest) = listed.into_iter().max_by_key(length)
    {
        findings.add(
            Code::CrowdedListing,
            &longest.source,
            format!(
                "this folder's {count} skills take {total} characters to list; past \
                 {LISTING_BUDGET} ({LARGE_LISTING_BUDGET} with a 1M context) Claude Code lists \
                 some by name only"
            ),
            "Shorten the descriptions, starting with this one, the longest.",
        );
    }
}
