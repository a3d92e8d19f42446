//! A row's advice in words, with its evidence and the command to run next.

use skilltrial_audit::{Advice, Choice, ModelChange, Reason, Row, TestedChange};
use skilltrial_core::text::{count, shell_quote};
use skilltrial_summary::{IntervalEstimate, Status};

use crate::words::{list, number};

pub fn label(advice: Advice) -> &'static str {
    match advice {
        Advice::Revise => "revise",
        Advice::Merge => "merge",
        Advice::Retune => "retune",
        Advice::Retire => "retire",
        Advice::WriteTests => "write tests",
        Advice::Measure => "measure",
        Advice::Keep => "keep",
    }
}

/// The status whose colour the advice has.
pub fn status(advice: Advice) -> Status {
    match advice {
        Advice::Revise | Advice::Merge | Advice::Retune | Advice::Retire => Status::Fail,
        Advice::WriteTests | Advice::Measure => Status::NotMeasured,
        Advice::Keep => Status::Pass,
    }
}

pub fn evidence(row: &Row, choice: &Choice) -> String {
    let rate = |estimate: Option<IntervalEstimate>| number::rate(&estimate.unwrap_or_default());
    let gain = number::delta(&row.gain.unwrap_or_default());
    let changed = |question: fn(ModelChange) -> Option<TestedChange>, unit: number::Unit| {
        let change = row.model_change.and_then(question);
        let text = |it: TestedChange| {
            format!(
                "from {} to {} ({})",
                unit(it.old),
                unit(it.new),
                number::p_value(it.p)
            )
        };
        change.map(text).unwrap_or_default()
    };
    let rival = row
        .main_rival()
        .map(|(name, share)| format!("{name} takes {} of its requests", number::rate(share)));
    let and_rival = rival.iter().map(|it| format!("; {it}")).collect::<String>();
    match row.reason {
        Reason::Harms => format!("the agent does better without it: {gain}"),
        Reason::FiresLess => format!(
            "its recall fell {}{and_rival}",
            changed(|it| it.recall, number::percent)
        ),
        Reason::FiresWronglyMore => {
            format!(
                "its false firing rose {}",
                changed(|it| it.false_firing, number::percent)
            )
        }
        Reason::Overlaps => {
            format!("it and a neighbour take each other's requests{and_rival}")
        }
        Reason::MissesRequests => format!(
            "it fires on {} of its requests{and_rival}",
            rate(row.recall)
        ),
        Reason::FiresWrongly => {
            format!(
                "it fires on {} of the requests that are not for it",
                rate(row.false_firing)
            )
        }
        Reason::SeldomLoadedInTasks => {
            format!("it is loaded in {} of its tasks", rate(row.loaded_in_tasks))
        }
        Reason::AddsNothing => format!("the model does as well alone: it adds {gain}"),
        Reason::AddsNothingUnconfirmed => {
            format!(
                "it adds {gain}, but some trials were reused; fresh ones must agree before it is retired"
            )
        }
        Reason::TooFewTasks => {
            format!("it adds {gain} on these tasks, which are too few to rule out a gain on others")
        }
        Reason::BareModelCaughtUp => format!(
            "without it the pass rate rose {}, and it adds {gain}; retiring it needs a narrower interval",
            changed(|it| it.bare_pass_rate, number::percent)
        ),
        Reason::HelpsLess => {
            format!(
                "its gain in points fell {}",
                changed(|it| it.gain, number::signed_points)
            )
        }
        Reason::FailsTasks => format!("with it, {} of its tasks pass", rate(row.pass_rate)),
        Reason::MissedInRealUse => {
            let misses = row.usage.as_ref().map_or(0, |it| it.new_misses);
            format!(
                "it was called by name after {} that no test covers",
                count(misses, "real request")
            )
        }
        Reason::FiringInDoubt => format!(
            "its recall is {} and its false firing {}; more requests would tell whether that is chance",
            rate(row.recall),
            rate(row.false_firing)
        ),
        Reason::OutOfDate => out_of_date(row),
        Reason::NotMeasured if row.runs().next().is_none() => {
            match (&choice.model, &choice.old_model) {
                (Some(_), Some(_)) => "no one run has its tests on both models".to_owned(),
                (Some(model), None) => format!("its tests have not been run on {model}"),
                (None, _) => "its tests have not been run".to_owned(),
            }
        }
        Reason::NotMeasured if row.task_run.is_some() && row.gain.is_none() => {
            "its tasks have not been run without it".to_owned()
        }
        Reason::NotMeasured => "some of its tests or trials have no result".to_owned(),
        Reason::NoRealModel => "its results are not from a real agent with a real model".to_owned(),
        Reason::NoTests => "it has no tests".to_owned(),
        Reason::TooFewTrials => format!("it adds {gain}, which the trials cannot tell from chance"),
        Reason::NoTaskTests => "no task test shows whether it helps".to_owned(),
        Reason::Helps => format!(
            "it adds {gain} of pass rate, and {} of score",
            number::delta(&row.score_gain.unwrap_or_default())
        ),
    }
}

fn out_of_date(row: &Row) -> String {
    let mut files = Vec::from_iter(row.runs().flat_map(|it| &it.changed_files));
    files.sort();
    files.dedup();
    if row.runs().any(|it| it.settings_changed) {
        "it was run on another agent or model than skilltrial.yaml names".to_owned()
    } else if files.is_empty() {
        "its tests have changed since they were run".to_owned()
    } else {
        format!("{} changed after its last run", list(files, 3))
    }
}

/// The command keeps the agent, the model and the neighbours that the row is about.
pub fn next_command(row: &Row, choice: &Choice) -> Option<String> {
    let path = shell_quote(&row.path);
    let compare = format!("run {path} --only tasks --against without-skill");
    let command = match row.reason {
        Reason::Helps => return None,
        Reason::MissedInRealUse => return Some(format!("skilltrial usage {path} --add")),
        Reason::NoRealModel => {
            return Some(format!("skilltrial {} --model MODEL", audit_again(choice)));
        }
        Reason::OutOfDate | Reason::NotMeasured => audit_again(choice),
        Reason::Harms | Reason::HelpsLess | Reason::FailsTasks => format!("improve {path}"),
        Reason::SeldomLoadedInTasks if row.tests.triggers == 0 => format!("design {path}"),
        Reason::FiresLess
        | Reason::FiresWronglyMore
        | Reason::Overlaps
        | Reason::MissesRequests
        | Reason::FiresWrongly
        | Reason::SeldomLoadedInTasks => {
            let library = row.trigger_run.iter().flat_map(|run| &run.library);
            format!("optimize {path}{}", library_flags(library))
        }
        Reason::AddsNothing => format!("ablate {path}"),
        Reason::AddsNothingUnconfirmed => format!("{compare} --fresh"),
        Reason::BareModelCaughtUp | Reason::TooFewTrials => format!("{compare} --repeats 10"),
        Reason::NoTests | Reason::NoTaskTests | Reason::TooFewTasks | Reason::FiringInDoubt => {
            format!("design {path}")
        }
    };
    let mut line = format!("skilltrial {command}");
    if let Some(agent) = choice.agent {
        line += &format!(" --agent {agent}");
    }
    if let Some(model) = &choice.model {
        line += &format!(" --model {}", shell_quote(model));
    }
    Some(line)
}

/// It names the audit's own paths, since some of a skill's tests may lie outside its folder.
fn audit_again(choice: &Choice) -> String {
    let paths = String::from_iter(
        choice
            .paths
            .iter()
            .map(|it| format!(" {}", shell_quote(it))),
    );
    let mut command = format!("audit{paths} --run{}", library_flags(choice.library.iter()));
    if let Some(old) = &choice.old_model {
        command += &format!(" --against {}", shell_quote(old));
    }
    command
}

fn library_flags<'a>(places: impl Iterator<Item = &'a String>) -> String {
    String::from_iter(places.map(|place| format!(" --library {}", shell_quote(place))))
}
