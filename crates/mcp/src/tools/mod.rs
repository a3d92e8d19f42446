//! The tools. A new one is a type for its arguments, a function, and one entry in [`all`].

mod evidence;
mod guidance;
mod read;
mod record;
mod reply;
mod results;
mod run;
mod save;
mod skill_in_run;
mod test_ids;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use skilltrial_core::text::shorten;
use skilltrial_core::{Cancel, Code, Options, Problem};
use skilltrial_engine::Jobs;
use skilltrial_packages::Context;
use skilltrial_project::{Environment, SkillUnderTest};

pub(crate) use guidance::routine;

use Call as CallContext; // TRANSITION
use Reply as ToolResult; // TRANSITION
use reply as text; // TRANSITION

pub(crate) fn all() -> [Tool; 11] {
    use Effect::{Reads, Spends, Writes};
    [
        Tool::new::<read::ListSkills>("list_skills", Reads),
        Tool::new::<read::GetDocument>("get_document", Reads),
        Tool::new::<guidance::ListTemplates>("list_templates", Reads),
        Tool::new::<save::SaveTests>("save_tests", Writes),
        Tool::new::<save::SaveVersion>("save_version", Writes),
        Tool::new::<run::PlanRun>("plan_run", Reads),
        Tool::new::<run::StartRun>("start_run", Spends),
        Tool::new::<run::FollowRun>("follow_run", Reads),
        Tool::new::<run::CancelRun>("cancel_run", Writes),
        Tool::new::<results::GetResults>("get_results", Reads),
        Tool::new::<record::UpdateEvaluation>("update_evaluation", Writes),
    ]
}

pub(crate) fn named(name: &str) -> Result<Tool, String> {
    all()
        .into_iter()
        .find(|tool| tool.name == name)
        .ok_or_else(|| {
            format!(
                "there is no tool `{}`; use one of {}",
                shorten(name, 80),
                all().map(|it| it.name).join(", ")
            )
        })
}

type Reply = Result<String, Refusal>;

struct Refusal(Vec<Problem>);

impl<P: Into<Problem>> From<P> for Refusal {
    fn from(problem: P) -> Self {
        Self(vec![problem.into()])
    }
}

/// The doc comments on the fields of such a type are what the model is told of them.
trait Arguments: DeserializeOwned + JsonSchema {
    const DESCRIPTION: &str;
    /// Shown when the arguments do not fit.
    const EXAMPLE: &str;

    fn carry_out(self, call: &Call) -> Reply;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Reads,
    Writes,
    Spends,
}

pub(crate) struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    pub schema: fn() -> Map<String, Value>,
    run: fn(&Call, Value) -> Reply,
}

impl Tool {
    fn new<A: Arguments>(name: &'static str, effect: Effect) -> Self {
        let run = |call: &Call, given: Value| parse::<A>(given)?.carry_out(call);
        Self {
            name,
            description: A::DESCRIPTION,
            effect,
            schema: schema::<A>,
            run,
        }
    }

    /// Either text is short, and holds no secret.
    pub fn call(&self, call: &Call, arguments: Map<String, Value>) -> Result<String, String> {
        let context = &call.shared.context;
        let finish = |text: String| reply::cut(&context.redactor().text(&text));
        (self.run)(call, arguments.into())
            .map(finish)
            .map_err(|it| finish(reply::problems(&it.0, context)))
    }
}

fn parse<A: Arguments>(given: Value) -> Result<A, Problem> {
    serde_path_to_error::deserialize(given).map_err(|error| {
        let place = if error.path().iter().len() == 0 {
            String::new()
        } else {
            format!("`{}`: ", error.path())
        };
        Problem::error(
            Code::BadArgument,
            format!("{place}{}", shorten(&error.inner().to_string(), 400)),
        )
        .remedy(format!(
            "call it again with arguments such as {}",
            A::EXAMPLE
        ))
    })
}

/// In the plain subset that every provider takes: no references, no null types, no formats.
fn schema<A: Arguments>() -> Map<String, Value> {
    let simplify = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        for key in ["title", "format", "default"] {
            schema.remove(key);
        }
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            schema.insert("type".into(), kind);
        }
    });
    let settings = SchemaSettings::draft2020_12()
        .with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let schema = settings
        .with_transform(simplify)
        .into_generator()
        .into_root_schema_for::<A>();
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema
        .entry("properties")
        .or_insert_with(|| Map::new().into());
    schema
}

pub(crate) struct Shared {
    pub context: Context,
    pub environment: Environment,
    pub jobs: Jobs,
    pub flags: Options,
    /// A model may call several tools at once.
    pub writing: Mutex<()>,
}

pub(crate) struct Call {
    pub shared: Arc<Shared>,
    pub client: String,
    /// Set when the client gives up on this call.
    pub cancel: Cancel,
    pub progress: Box<dyn Fn(Step) + Send>,
}

pub(crate) struct Step {
    pub done: usize,
    /// 0 while it is unknown.
    pub total: usize,
    pub message: String,
}

impl Call {
    fn context(&self) -> &Context {
        &self.shared.context
    }

    fn environment(&self) -> &Environment {
        &self.shared.environment
    }

    fn find_skill(&self, name: &str) -> Result<SkillUnderTest, Problem> {
        SkillUnderTest::find(name, self.environment()).map_err(point_to_list_skills)
    }

    fn redact(&self, text: &str) -> String {
        self.context().redactor().text(text).into_owned()
    }

    fn lock_writes(&self) -> MutexGuard<'_, ()> {
        self.shared
            .writing
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn point_to_list_skills(problem: Problem) -> Problem {
    let remedy = problem.remedy.clone().unwrap_or_default();
    problem.remedy(format!(
        "{remedy} (list_skills shows the skills of this project)"
    ))
}

fn bad_argument(message: impl Into<String>, remedy: impl Into<String>) -> Problem {
    Problem::error(Code::BadArgument, message).remedy(remedy)
}
