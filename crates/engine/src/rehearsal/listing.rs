//! The skills that a request tells the model of.

use std::collections::HashMap;

use skilltrial_agents::Installed;
use skilltrial_core::text::one_line;
use skilltrial_core::{Listed, Skill};
use skilltrial_models::subagents_in;

use super::attempt::RehearsalRun;

/// Each name that the model is shown, with its description.
pub(super) struct Listing(Vec<(String, String)>);

impl Listing {
    /// Where the request's format is new to us, the agent's own account of its skills is taken, as
    /// far as the request bears it out.
    pub fn of_skills(run: &RehearsalRun) -> Self {
        let mut entries = run.first_request.listing();
        if entries.is_empty() {
            let text = run.first_request.text();
            for (name, description) in run.output.listing.iter().flatten() {
                if text.contains(name) {
                    let shown = if text.contains(description) {
                        description
                    } else {
                        ""
                    };
                    entries.push((name.clone(), shown.to_owned()));
                }
            }
        }
        Self(entries)
    }

    pub fn of_subagents(run: &RehearsalRun) -> Self {
        Self(subagents_in(&run.first_request.text()))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The description that is shown for the first name that fits.
    pub fn description(&self, fits: impl Fn(&str) -> bool) -> Option<String> {
        let (_, description) = self.0.iter().find(|(name, _)| fits(name))?;
        Some(normalise(description))
    }

    /// How each of these skills is listed. A library may have hundreds, so it looks them up by name.
    pub fn look_up<'a>(
        &self,
        skills: impl Iterator<Item = &'a Installed>,
    ) -> Vec<(&'a Skill, Listed)> {
        let mut by_name = HashMap::new();
        for (entry, description) in &self.0 {
            let without_alias = entry.split(" (").next().unwrap_or_default();
            by_name.insert(without_alias, description);
        }
        let look_up = |installed: &'a Installed| {
            let names = installed.listed_names();
            let shown = names.iter().find_map(|name| by_name.get(name.as_str()));
            let listed = match shown.map(|shown| normalise(shown)) {
                None => Listed::Absent,
                Some(shown) if shown.contains(&normalise(&installed.skill.description)) => {
                    Listed::InFull
                }
                Some(shown) if shown.is_empty() => Listed::NameOnly,
                Some(_) => Listed::InPart,
            };
            (&*installed.skill, listed)
        };
        skills.map(look_up).collect()
    }
}

/// Claude Code escapes the angle brackets in a plugin's descriptions, and Copilot CLI all of XML's
/// special characters. That loses nothing of them.
pub(super) fn normalise(description: &str) -> String {
    one_line(description)
        .replace("&amp;", "&")
        .replace("&quot;", "\"")
        .replace("&apos;", "'")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
}
