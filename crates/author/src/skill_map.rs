//! What a skill is and does, as a model reads it.

use serde::{Deserialize, Serialize};
use skilltrial_store::short_hash;

use crate::error::AuthorError;
use crate::schema::{list, object, one_of, text};
use crate::session::AuthorSession;
use crate::session::ask::{AuthorQuestion, retain_valid};

const FILE: &str = "skill-map.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SkillMap {
    kind: SkillKind,
    pub languages: Vec<String>,
    inputs: Vec<String>,
    outputs: Vec<String>,
    pub phases: Vec<Phase>,
    decisions: Vec<String>,
    /// What the skill has the agent ask the user.
    questions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SkillKind {
    Procedural,
    Informational,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phase {
    pub name: String,
    /// The words of the skill that call for this phase. They are verified to be there.
    pub quote: String,
}

/// A map as the journal keeps it, for every workflow.
#[derive(Serialize, Deserialize)]
struct StoredMap {
    /// The hash of the files that the model was shown.
    contents_hash: String,
    map: SkillMap,
}

impl SkillMap {
    /// The map that an earlier job made of these same files, or else a new one.
    pub fn of(session: &AuthorSession<'_>) -> Result<Self, AuthorError> {
        if let Some(map) = Self::stored(session) {
            return Ok(map);
        }
        let stored = StoredMap {
            contents_hash: short_hash(&session.contents.blocks()),
            map: Self::ask(session)?,
        };
        session.journal.write(FILE, &stored)?;
        Ok(stored.map)
    }

    pub fn stored(session: &AuthorSession<'_>) -> Option<Self> {
        let stored: StoredMap = session.journal.read(FILE).ok()??;
        let is_current = stored.contents_hash == short_hash(&session.contents.blocks());
        (is_current && !session.checkpoint.is_fresh).then_some(stored.map)
    }

    fn ask(session: &AuthorSession<'_>) -> Result<Self, AuthorError> {
        let phase = object([("name", text()), ("quote", text())]);
        let question = AuthorQuestion {
            step: "mapping the skill",
            instructions: include_str!("skill_map.txt"),
            material: String::new(),
            schema: object([
                ("kind", one_of(&["procedural", "informational"])),
                ("languages", list(text())),
                ("inputs", list(text())),
                ("outputs", list(text())),
                ("phases", list(phase)),
                ("decisions", list(text())),
                ("questions", list(text())),
            ]),
        };
        session.ask(&question, |mut map: Self, faults| {
            retain_valid(
                &mut map.phases,
                faults,
                |Phase { name, quote }| match session.contents.locate(quote) {
                    Some(_) => Ok(()),
                    None => Err(format!(
                        "the quote for the phase \"{name}\" is not in the skill"
                    )),
                },
            );
            Some(map)
        })
    }

    /// The map as a table, which is shown to the user and to the model.
    pub fn lines(&self) -> Vec<String> {
        let kind = match self.kind {
            SkillKind::Procedural => "procedural",
            SkillKind::Informational => "informational",
        };
        let phases = Vec::from_iter(self.phases.iter().map(|phase| phase.name.as_str()));
        let rows = [
            ("kind", kind.to_owned()),
            ("languages", self.languages.join(", ")),
            ("inputs", self.inputs.join("; ")),
            ("outputs", self.outputs.join("; ")),
            ("phases", phases.join(" → ")),
            ("decisions", self.decisions.join("; ")),
            ("asks the user", self.questions.join("; ")),
        ];
        rows.into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| format!("  {name:<15}{text}"))
            .collect()
    }
}
