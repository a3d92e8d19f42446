//! Which checks speak to which parts, in a model's opinion. It only tells `not_shown` from `untested`.

use serde::Deserialize;
use skilltrial_ablation::{CheckId, SplitSkill};
use skilltrial_core::text::{cut_middle, one_line};
use skilltrial_core::{Code, Problem};
use skilltrial_grade::blocks;

use super::tasks::Tasks;
use crate::error::AuthorError;
use crate::schema::{integer, list, object, text};
use crate::session::AuthorSession;
use crate::session::ask::{AuthorQuestion, retain_valid};
use crate::skill_parts;
use crate::wording::line_of;

const PROMPT_BYTES: usize = 1500;

/// It has an entry for each part.
pub struct CheckMap(Vec<Vec<CheckId>>);

#[derive(Deserialize)]
struct LinksReply {
    links: Vec<Link>,
}

/// Parts and checks are numbered from 1.
#[derive(Deserialize)]
struct Link {
    part: usize,
    quote: String,
    checks: Vec<usize>,
}

impl CheckMap {
    /// It gives `None`, and a warning, if the model's replies cannot be used.
    pub fn ask(
        session: &AuthorSession<'_>,
        skill: &SplitSkill,
        tasks: &Tasks,
    ) -> Result<Option<Self>, AuthorError> {
        let link = object([
            ("part", integer()),
            ("quote", text()),
            ("checks", list(integer())),
        ]);
        let question = AuthorQuestion {
            step: "matching checks to parts",
            instructions: include_str!("check_map.txt"),
            material: material(skill, tasks),
            schema: object([("links", list(link))]),
        };
        let checks = Vec::from_iter(tasks.checks());
        let asked = session.ask(&question, |LinksReply { mut links }, faults| {
            retain_valid(&mut links, faults, |link| {
                link.validate(skill, checks.len())
            });
            let mut map = vec![Vec::new(); skill.parts.len()];
            for link in &links {
                map[link.part - 1].extend(link.checks.iter().map(|number| checks[number - 1]));
            }
            (!links.is_empty() || faults.is_empty()).then_some(Self(map))
        });
        match asked {
            Err(AuthorError::UnusableReply(why)) => {
                let message = format!("every part without an effect counts as untested: {why}");
                let remedy = "give the command again, perhaps with --author-model; no trial is paid for twice";
                session.report(Problem::warning(Code::NoCheckMap, message).remedy(remedy));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub fn checks_of(&self, part: usize) -> &[CheckId] {
        &self.0[part]
    }
}

impl Link {
    fn validate(&self, skill: &SplitSkill, checks: usize) -> Result<(), String> {
        let number = self.part;
        if !(1..=skill.parts.len()).contains(&number) {
            return Err(format!("there is no part {number}"));
        }
        if let Some(check) = self.checks.iter().find(|it| !(1..=checks).contains(it)) {
            return Err(format!("there is no check {check}"));
        }
        // What a script is for may be said only where the body names it.
        let text = skill.text_of(number - 1) + &skill.mentions_of(number - 1).join("\n");
        match line_of(&self.quote, &text) {
            Some(_) => Ok(()),
            None => Err(format!("the quote for part {number} is not in that part")),
        }
    }
}

/// What the model is shown after the skill.
pub fn material(skill: &SplitSkill, tasks: &Tasks) -> String {
    let parts = (0..skill.parts.len()).map(|part| skill_parts::describe(skill, part));
    let mut text = blocks::write("parts of the skill", &Vec::from_iter(parts).join("\n"));
    let numbered = Vec::from_iter(tasks.checks().zip(1..));
    for checks in numbered.chunk_by(|one, other| one.0.case == other.0.case) {
        let case = checks[0].0.case;
        let lines = checks
            .iter()
            .map(|(id, number)| format!("{number}. {}", one_line(&tasks.check(*id).description)));
        let title = format!("task {}", case + 1);
        text += &blocks::write(&title, &cut_middle(&tasks.case(case).prompt, PROMPT_BYTES));
        text += &blocks::write(
            &format!("checks of {title}"),
            &Vec::from_iter(lines).join("\n"),
        );
    }
    text
}
