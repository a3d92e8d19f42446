//! What a skill is and does, as a model reads it.

use serde::{Deserialize, Serialize};

use crate::desk::{Asking, AuthorSession};
use crate::outcome::Stop;
use crate::schema::{list, object, one_of, text};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SkillMap {
    pub kind: Kind,
    pub languages: Vec<String>,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub phases: Vec<Phase>,
    pub decisions: Vec<String>,
    pub questions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Procedural,
    Informational,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phase {
    pub name: String,
    /// Found in the skill.
    pub quote: String,
}

impl SkillMap {
    pub fn ask(desk: &AuthorSession<'_>) -> Result<Self, Stop> {
        let asking = Asking {
            step: "mapping the skill",
            instructions: include_str!("map.txt"),
            material: String::new(),
            schema: object([
                ("kind", one_of(&["procedural", "informational"])),
                ("languages", list(text())),
                ("inputs", list(text())),
                ("outputs", list(text())),
                (
                    "phases",
                    list(object([("name", text()), ("quote", text())])),
                ),
                ("decisions", list(text())),
                ("questions", list(text())),
            ]),
        };
        desk.ask(&asking, |mut map: Self, faults| {
            map.phases.retain(|Phase { name, quote }| {
                let is_found = desk.reading.place_of(quote).is_some();
                faults
                    .extend((!is_found).then(|| {
                        format!("the quote for the phase \"{name}\" is not in the skill")
                    }));
                is_found
            });
            Some(map)
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let kind = if self.kind == Kind::Procedural {
            "procedural"
        } else {
            "informational"
        };
        let phases = Vec::from_iter(self.phases.iter().map(|phase| phase.name.clone()));
        let rows = [
            ("kind", kind.to_owned()),
            ("languages", self.languages.join(", ")),
            ("inputs", self.inputs.join("; ")),
            ("outputs", self.outputs.join("; ")),
            ("phases", phases.join(" → ")),
            ("decisions", self.decisions.join("; ")),
            ("asks the user", self.questions.join("; ")),
        ];
        let given = rows.into_iter().filter(|(_, text)| !text.is_empty());
        given
            .map(|(name, text)| format!("  {name:<15}{text}"))
            .collect()
    }
}
