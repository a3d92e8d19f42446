//! Drafts tasks: a happy path and edge cases, with their files, persona and checks.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skilltrial_core::SuiteKind;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_grade::blocks;

use super::check::DraftCheck;
use super::vet::{self, Draft};
use crate::desk::{Asking, AuthorSession};
use crate::map::SkillMap;
use crate::outcome::Stop;
use crate::schema::{list, object, one_of, text};

/// More, with their files, may not fit in one reply.
const AT_ONCE: usize = 4;
const EXISTING_SHOWN: usize = 40;
const TYPES: [&str; 2] = ["happy-path", "edge-case"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scenario {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    pub prompt: String,
    pub expected_output: String,
    files: Vec<InputFile>,
    #[serde(skip_deserializing)]
    persona: String,
    user_knows: Vec<String>,
    pub checks: Vec<DraftCheck>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct InputFile {
    path: String,
    content: String,
}

#[derive(Deserialize)]
struct Reply {
    persona: String,
    tasks: Vec<Scenario>,
}

pub fn questions(wanted: usize) -> usize {
    wanted.div_ceil(AT_ONCE)
}

pub fn draft(
    desk: &AuthorSession<'_>,
    map: &SkillMap,
    wanted: usize,
) -> Result<Vec<Scenario>, Stop> {
    let mut drafted: Vec<Scenario> = Vec::new();
    for _ in 0..questions(wanted) {
        let number = AT_ONCE.min(wanted - drafted.len());
        let existing = desk
            .tests(SuiteKind::Task)
            .into_iter()
            .flat_map(|suite| &suite.cases)
            .map(|case| &case.prompt);
        let existing = drafted
            .iter()
            .map(|it| &it.prompt)
            .chain(existing)
            .take(EXISTING_SHOWN);
        let existing =
            Vec::from_iter(existing.map(|prompt| shorten(&one_line(prompt), 400))).join("\n");
        let material = blocks::write("map of the skill", &map.lines().join("\n"))
            + &blocks::write("existing tasks", &existing);
        let asking = Asking {
            step: "drafting tasks",
            instructions: concat!(include_str!("scenarios.txt"), include_str!("checks.txt")),
            material: format!("{material}Number of tasks to write: {number}\n"),
            schema: schema(),
        };
        let more = desk.ask(&asking, |Reply { persona, mut tasks }, faults| {
            tasks.truncate(number);
            for task in &mut tasks {
                task.persona = one_line(&persona);
                task.user_knows.retain(|fact| !fact.trim().is_empty());
            }
            let tasks = sound(desk, &drafted, tasks, faults);
            faults.extend(
                (tasks.is_empty() && faults.is_empty()).then(|| "it holds no task".to_owned()),
            );
            (!tasks.is_empty()).then_some(tasks)
        });
        match more {
            Err(Stop::Unusable(_)) if !drafted.is_empty() => break,
            more => drafted.extend(more?),
        }
    }
    Ok(drafted)
}

fn schema() -> Value {
    let task = object([
        ("name", text()),
        ("type", one_of(&TYPES)),
        ("prompt", text()),
        (
            "files",
            list(object([("path", text()), ("content", text())])),
        ),
        ("expected_output", text()),
        ("user_knows", list(text())),
        ("checks", list(DraftCheck::schema())),
    ]);
    object([("persona", text()), ("tasks", list(task))])
}

/// Drops what lint objects to. Dropping a check can spoil its task, so it looks again until nothing is found.
fn sound(
    desk: &AuthorSession<'_>,
    earlier: &[Scenario],
    mut tasks: Vec<Scenario>,
    faults: &mut Vec<String>,
) -> Vec<Scenario> {
    for task in &mut tasks {
        task.checks
            .retain(|check| check.fault().map(|fault| faults.push(fault)).is_none());
    }
    loop {
        for task in tasks.extract_if(.., |task| {
            task.checks.is_empty() || !TYPES.contains(&task.kind.as_str())
        }) {
            faults.push(format!(
                "the task \"{}\" has no usable check, or an unknown type",
                task.name
            ));
        }
        let found = vet::faults(
            desk,
            &Vec::from_iter(earlier.iter().chain(&tasks).map(Scenario::draft)),
        );
        let own = found
            .into_iter()
            .filter_map(|fault| Some((fault.draft.checked_sub(earlier.len())?, fault)));
        let Some((position, fault)) = own.min_by_key(|(_, fault)| fault.check.is_none()) else {
            return tasks;
        };
        let Some(task) = tasks.get_mut(position) else {
            return tasks;
        };
        faults.push(format!("in the task \"{}\": {}", task.name, fault.message));
        match fault.check.filter(|check| *check < task.checks.len()) {
            Some(check) => drop(task.checks.remove(check)),
            None => drop(tasks.remove(position)),
        }
    }
}

impl Scenario {
    /// The keys of its entry other than its prompt, expected output and checks.
    pub fn extras(&self) -> Map<String, Value> {
        let fields = [
            ("name", json!(self.name)),
            ("type", json!(self.kind)),
            ("files", json!(self.files)),
            ("persona", json!(self.persona)),
            ("persona_modifications", json!(self.user_knows)),
        ];
        let given = fields
            .into_iter()
            .filter(|(_, value)| *value != json!([]) && value != "");
        given.map(|(key, value)| (key.to_owned(), value)).collect()
    }

    fn draft(&self) -> Draft {
        let fields = json!({"prompt": self.prompt, "expected_output": self.expected_output, "files": self.files});
        Draft {
            fields,
            checks: self.checks.iter().map(DraftCheck::entry).collect(),
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let files = Vec::from_iter(self.files.iter().map(|file| file.path.as_str())).join(", ");
        let rows = [
            ("request", self.prompt.clone()),
            ("files", files),
            ("persona", self.persona.clone()),
            ("if asked", self.user_knows.join(" ")),
        ];
        let rows = rows.into_iter().filter(|(_, text)| !text.is_empty());
        let rows =
            rows.map(|(name, text)| format!("  {name:<11}{}", shorten(&one_line(&text), 400)));
        let head = [String::new(), format!("Task {} ({})", self.name, self.kind)];
        head.into_iter()
            .chain(rows)
            .chain(self.checks.iter().map(DraftCheck::line))
            .collect()
    }
}
