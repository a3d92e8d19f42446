//! Who answers the agent: Coder Eval's `simulation` block, a persona, or fixed replies.

use std::sync::Arc;

use skilltrial_core::{Code, Persona, User};

use crate::fields::{Field, Fields};

const REPLY_KEYS: [&str; 2] = ["replies", "follow_ups"];
const STOP_TOKEN: &str = "<<<END>>>";
const MOST_EXCHANGES: u32 = 100;

/// A `simulation` block that is turned on.
pub struct SimulationBlock {
    pub user: User,
    /// `n_trials`, where it takes the place of the repeats.
    pub repeats: Option<u32>,
}

impl SimulationBlock {
    pub fn read(block: Field) -> Option<Self> {
        block.strictly(|fields| {
            let repeats = fields
                .read("n_trials", Field::repeats)
                .filter(|trials| *trials > 1);
            let is_on = fields.flag("enabled", fields.any(&REPLY_KEYS).is_some());
            let user = match scripted(fields, &["persona", "goal", "constraints"]) {
                Some(user) => user,
                None => User::Simulated(simulated(fields, is_on)),
            };
            if fields.get("enabled").is_none() && !is_on {
                block.warn(
                    Code::NotApplied,
                    "the simulation is off",
                    "Add `enabled: true`, or `enabled: false`.",
                );
            }
            is_on.then_some(Self { user, repeats })
        })
    }

    /// How many messages the agent may get, the first included.
    pub fn exchanges(&self) -> u64 {
        match &self.user {
            User::Scripted { replies } => replies.len() as u64 + 1,
            User::Simulated(persona) => persona.max_turns.into(),
        }
    }
}

/// The user that a case in a list names, else `shared`, which its file names for all.
pub fn of_case(case: &Fields, shared: Option<&Arc<User>>) -> Option<Arc<User>> {
    case.allow(&["simulation", "persona", "persona_modifications"]);
    if let Some(user) = scripted(case, &["simulation", "persona", "persona_modifications"]) {
        return Some(Arc::new(user));
    }
    let given = |key| case.get(key).filter(|field| !field.node.is_blank());
    let stated = case
        .at_most_one(&["simulation", "persona"])
        .filter(|field| !field.node.is_blank());
    let own = stated.and_then(|field| match field.name {
        "simulation" => Some(SimulationBlock::read(field)?.user),
        _ => persona(field).map(User::Simulated),
    });
    let base = own.map(Arc::new).or(shared.cloned());
    let Some(changes) = given("persona_modifications") else {
        return base;
    };
    let mut persona = match base.as_deref() {
        Some(User::Simulated(persona)) => persona.clone(),
        _ => Persona::default(),
    };
    persona.constraints.extend(changes.texts());
    Some(Arc::new(User::Simulated(persona)))
}

/// Reads fixed replies, if there are any. The `conflicting_keys` must not be given with them.
fn scripted(fields: &Fields, conflicting_keys: &[&'static str]) -> Option<User> {
    let replies = fields
        .any(&REPLY_KEYS)
        .filter(|replies| !replies.node.is_blank())?;
    for conflicting in conflicting_keys
        .iter()
        .filter_map(|key| fields.get(key))
        .filter(|conflicting| !conflicting.node.is_blank())
    {
        let message = format!(
            "`{}` and `{}` cannot both be given",
            replies.name, conflicting.name
        );
        conflicting.error(
            Code::ConflictingKeys,
            message,
            "Keep the fixed replies or the simulated user.",
        );
    }
    Some(User::Scripted {
        replies: replies
            .items()
            .filter_map(Field::nonblank)
            .map(String::from)
            .collect(),
    })
}

/// Reads a persona from a text or a map. Only a user with a goal speaks without being asked.
fn persona(field: Field) -> Option<Persona> {
    if field.node.as_map().is_none() {
        return Some(Persona {
            persona: field.text(),
            ..Persona::default()
        });
    }
    field.strictly(|fields| {
        let goal = fields.read("goal", Field::text);
        Some(Persona {
            persona: fields.read("description", Field::text),
            only_answers_questions: goal.is_none(),
            goal,
            ..shared_keys(fields)
        })
    })
}

fn simulated(fields: &Fields, is_on: bool) -> Persona {
    let text = |key| {
        let field = if is_on {
            fields.require(key)
        } else {
            fields.get(key)
        };
        field.and_then(Field::nonblank).map(String::from)
    };
    let when = fields.read("check_criteria", |when| {
        when.one_of(&["end_of_dialog", "every_turn", "both"])
    });
    let stop_on_pass = fields
        .get("stop_on_criteria_pass")
        .filter(|stop| stop.flag() == Some(true));
    if let Some(stop) = stop_on_pass
        && matches!(when, None | Some("end_of_dialog"))
    {
        let message =
            "the criteria are checked only at the end, so their passing cannot end the dialog";
        stop.error(
            Code::ConflictingKeys,
            message,
            "Add `check_criteria: every_turn`.",
        );
    }
    Persona {
        persona: text("persona"),
        goal: text("goal"),
        stop_token: Some(
            fields
                .read("stop_token", Field::nonblank)
                .unwrap_or(STOP_TOKEN)
                .to_owned(),
        ),
        max_total_tokens: fields.read("max_total_tokens", |tokens| tokens.whole(1)),
        stop_on_pass: stop_on_pass.is_some(),
        only_answers_questions: false,
        ..shared_keys(fields)
    }
}

fn shared_keys(fields: &Fields) -> Persona {
    let turns = fields.read("max_turns", |turns| turns.count_up_to(MOST_EXCHANGES));
    let default = Persona::default();
    Persona {
        constraints: fields.texts("constraints"),
        model: fields.read("model", Field::text),
        max_turns: turns.unwrap_or(default.max_turns),
        ..default
    }
}
