//! What each type of grader becomes.

use skilltrial_core::rule::{Count, FilesHolding, Quantity};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Code, Pattern, Rule, Source};

use super::{command, judge, tool_calls, values};
use crate::copilot_suite::{
    NamedSkill, any_case, exists, has_reply, literal, read_typed, reply_matches, tools,
};
use crate::fields::{Field, Fields};
use crate::skills::bare_name;

pub const SKILL_INVOCATION: &str = "skill-invocation";
const TOOL_CALLS: &str = "tool-calls";
const PROMPT: &str = "prompt";
const JUDGE_THRESHOLD: f64 = 0.5;

/// The `Count` says whether the thing looked for must be there, unless `negate` says otherwise.
#[derive(Clone, Copy)]
enum Kind {
    OutputContains(Count),
    OutputMatches(Count),
    FileExists(Count),
    FileContains(Count),
    FileMatches(Count),
    Skills,
    Tools,
    Command,
    Judge,
    Completed,
    AtMost(Quantity),
}

const TYPES: [(&str, Kind); 20] = [
    ("output-contains", Kind::OutputContains(Count::SOME)),
    ("output-not-contains", Kind::OutputContains(Count::NONE)),
    ("output-matches", Kind::OutputMatches(Count::SOME)),
    ("output-not-matches", Kind::OutputMatches(Count::NONE)),
    ("file-exists", Kind::FileExists(Count::SOME)),
    ("file-not-exists", Kind::FileExists(Count::NONE)),
    ("file-contains", Kind::FileContains(Count::SOME)),
    ("file-not-contains", Kind::FileContains(Count::NONE)),
    ("file-matches", Kind::FileMatches(Count::SOME)),
    ("file-not-matches", Kind::FileMatches(Count::NONE)),
    (SKILL_INVOCATION, Kind::Skills),
    (TOOL_CALLS, Kind::Tools),
    ("run-command", Kind::Command),
    (PROMPT, Kind::Judge),
    ("completed", Kind::Completed),
    ("exit-success", Kind::Completed),
    ("wall-time", Kind::AtMost(Quantity::Milliseconds)),
    ("token-budget", Kind::AtMost(Quantity::Tokens)),
    ("turn-count", Kind::AtMost(Quantity::Turns)),
    ("tool-call-count", Kind::AtMost(Quantity::ToolCalls)),
];

const USE_JUDGE: &str = "Say what it asks in a `prompt` grader.";
const USE_OUTPUT: &str = "Check the last reply with an `output-` grader.";
const USE_FILES: &str = "Check the files with a `file-` grader.";
const REFUSED: [(&str, &str); 17] = [
    (
        "pairwise",
        "Remove it, and run with `--against without-skill --blind`.",
    ),
    (
        "panel",
        "Use a `prompt` grader, and run with `--judge-votes`.",
    ),
    ("program", "Use `run-command`."),
    ("custom-metrics", "Check the file with `run-command`."),
    (
        "error-count",
        "Remove it. A trial whose session fails is unmeasured.",
    ),
    ("step-count", "Use `tool-call-count` or `turn-count`."),
    ("transcript-contains", USE_OUTPUT),
    ("transcript-not-contains", USE_OUTPUT),
    ("transcript-matches", USE_OUTPUT),
    ("transcript-not-matches", USE_OUTPUT),
    ("diff-contains", USE_FILES),
    ("diff-not-contains", USE_FILES),
    ("diff-empty", USE_FILES),
    ("assistant-contains-tool-output", USE_JUDGE),
    ("system-event", USE_JUDGE),
    ("max-repeat", USE_JUDGE),
    ("loop-outcome", USE_JUDGE),
];

pub struct Grader {
    /// Its type, by which it is weighted.
    pub kind: &'static str,
    pub name: String,
    /// All must hold. Only a grader about skills or tool calls has several.
    pub rules: Vec<Rule>,
    pub threshold: f64,
    pub source: Source,
}

/// The graders of one stimulus.
#[derive(Default)]
pub struct Graders {
    pub all: Vec<Grader>,
    pub named: Vec<NamedSkill>,
    /// Some grader was refused, so `all` lacks it.
    pub has_fault: bool,
}

impl Graders {
    pub fn read(stimulus: &Fields) -> Self {
        let mut graders = Self::default();
        let criteria = stimulus.texts("rubric");
        for entry in stimulus.get("graders").into_iter().flat_map(Field::items) {
            let entry = Field {
                name: "grader",
                ..entry
            };
            let grader = entry.strictly(|fields| graders.read_one(fields, &criteria));
            graders.has_fault |= grader.is_none();
            graders.all.extend(grader);
        }
        if let Some(rubric) = stimulus.get("rubric")
            && !criteria.is_empty()
            && !graders.has_fault
            && graders.all.iter().all(|grader| grader.kind != PROMPT)
        {
            let message = "no grader reads this rubric, here or in Vally";
            rubric.warn(
                Code::UnreadCheck,
                message,
                "Add `- type: prompt` to `graders`.",
            );
        }
        graders
    }

    fn read_one(&mut self, fields: &Fields, criteria: &[String]) -> Option<Grader> {
        fields.refuse(
            &["turn", "scope"],
            "Remove it, to grade the whole conversation.",
        );
        let name = fields.read("name", Field::text);
        read_typed(fields, &TYPES, &REFUSED, |kind, meaning, config| {
            let mut grader = grader(kind, self.rules(meaning, config, criteria)?, config.field);
            grader.source = fields.field.source().clone();
            if let Some(name) = name {
                grader.name = name;
            }
            if kind == PROMPT {
                grader.threshold = config
                    .read("threshold", Field::share)
                    .unwrap_or(JUDGE_THRESHOLD);
            }
            Some(grader)
        })
    }

    fn rules(&mut self, kind: Kind, config: &Fields, criteria: &[String]) -> Option<Vec<Rule>> {
        let rule = match kind {
            Kind::OutputContains(usual) => {
                let count = presence(config, usual);
                let is_exact = config.flag("case_sensitive", false);
                let text = config
                    .any(&["substring", "value"])
                    .or_else(|| config.missing("substring"))?;
                let pattern = if is_exact {
                    literal(text)
                } else {
                    any_case(&[text.str()?])
                };
                reply_matches(vec![(pattern?, count)])
            }
            Kind::OutputMatches(usual) => {
                let count = presence(config, usual);
                reply_matches(vec![(config.need("pattern", values::pattern)?, count)])
            }
            Kind::FileExists(usual) => {
                let count = presence(config, usual);
                exists(config.need("path", Field::checked_path)?, count)
            }
            Kind::FileContains(usual) => {
                files_holding(config, config.need("value", literal), usual)?
            }
            Kind::FileMatches(usual) => {
                files_holding(config, config.need("pattern", values::pattern), usual)?
            }
            Kind::Skills => {
                let rules = self.skill_rules(config, ["required", "disallowed"]);
                return some_rules(rules, config);
            }
            Kind::Tools => return some_rules(tool_calls::read(config), config),
            Kind::Command => command::read(config)?,
            Kind::Judge => judge::read(config, criteria),
            Kind::Completed => has_reply()?,
            Kind::AtMost(quantity) => {
                config.refuse(&["tools"], "Remove it, to count the calls of all tools.");
                let max = match quantity {
                    Quantity::Milliseconds => config.need("max", values::milliseconds)?,
                    _ => config.need("max", |max| max.whole(0))?,
                };
                Rule::AtMost { quantity, max }
            }
        };
        Some(vec![rule])
    }

    fn skill_rules(
        &mut self,
        fields: &Fields,
        [required, disallowed]: [&'static str; 2],
    ) -> Vec<Rule> {
        let mut rules = Vec::new();
        for (key, must_fire) in [(required, true), (disallowed, false)] {
            rules.extend(fields.each(key, |name| {
                Some(self.skill_rule(bare_name(name.nonblank()?), must_fire, name.source()))
            }));
        }
        rules
    }

    fn skill_rule(&mut self, name: &str, must_fire: bool, source: &Source) -> Rule {
        if name == "*" && !must_fire {
            return tools::at_most(tools::loading(None), 0);
        }
        self.named.push(NamedSkill {
            name: name.to_owned(),
            must_fire,
            source: source.clone(),
        });
        Rule::SkillTriggered {
            skill: name.to_owned(),
            expected: must_fire,
        }
    }

    pub fn add_quiet(&mut self, skill: &str, flag: Field) {
        let rule = self.skill_rule(skill, false, flag.source());
        self.all.push(grader(SKILL_INVOCATION, vec![rule], flag));
    }

    /// Older files list under `constraints` what Vally now wants as graders.
    pub fn add_constraints(&mut self, constraints: &Fields) {
        let skills = self.skill_rules(constraints, ["expect_skills", "reject_skills"]);
        let mut tools = constraints.each("expect_tools", tool_calls::required);
        tools.extend(constraints.each("reject_tools", tool_calls::disallowed));
        for (kind, rules) in [(SKILL_INVOCATION, skills), (TOOL_CALLS, tools)] {
            if !rules.is_empty() {
                self.all.push(grader(kind, rules, constraints.field));
            }
        }
    }
}

/// A grader that is named after its type and the values of its `config`.
fn grader(kind: &'static str, rules: Vec<Rule>, config: Field) -> Grader {
    let mut words = vec![kind];
    for (key, value) in config.node.entries() {
        if value.as_list().is_some() {
            words.push(key);
        }
        value.each_scalar(&mut |text, _| words.push(text));
    }
    Grader {
        kind,
        name: shorten(&one_line(&words.join(" ")), 120).to_string(),
        rules,
        threshold: 1.0,
        source: config.source().clone(),
    }
}

fn some_rules(rules: Vec<Rule>, config: &Fields) -> Option<Vec<Rule>> {
    if rules.is_empty() {
        let remedy = "Give its `config` a list under `required` or `disallowed`.";
        return config
            .field
            .reject(Code::NoChecks, "this grader checks nothing", remedy);
    }
    Some(rules)
}

fn presence(config: &Fields, usual: Count) -> Count {
    match config.read("negate", Field::flag) {
        Some(true) => Count::NONE,
        Some(false) => Count::SOME,
        None => usual,
    }
}

fn files_holding(config: &Fields, pattern: Option<Pattern>, usual: Count) -> Option<Rule> {
    Some(Rule::FilesHolding(Box::new(FilesHolding {
        count: presence(config, usual),
        path: config.need("path", Field::checked_path)?,
        pattern: pattern?,
    })))
}
