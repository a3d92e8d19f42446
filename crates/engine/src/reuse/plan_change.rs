//! Says what keeps a stopped run from being resumed.

use skilltrial_core::{PlannedArm, RunPlan};

type Setting = fn(&PlannedArm) -> String;

/// What differs between the plan of a stopped run and the present one. Their hashes must differ.
pub(super) fn describe(then: &RunPlan, now: &RunPlan) -> String {
    let ids = |plan: &RunPlan| Vec::from_iter(plan.suites.iter().map(|suite| suite.id.clone()));
    if ids(then) != ids(now) {
        return "other test files are selected now".to_owned();
    }
    let settings: [(&str, Setting); 4] = [
        ("agent", |arm| arm.agent.to_string()),
        ("agent's version", |arm| arm.agent_version.clone()),
        ("model", |arm| {
            arm.model.clone().unwrap_or("the default".to_owned())
        }),
        ("number of repeats", |arm| arm.repeats.to_string()),
    ];
    for (old, new) in then.suites.iter().zip(&now.suites) {
        if old.tests_hash != new.tests_hash {
            return format!(
                "the tests of {} have changed, or another sample of them is selected",
                old.id
            );
        }
        if old.arms.len() != new.arms.len() {
            return format!("{} has another baseline, or other agents or models", old.id);
        }
        for (old_arm, new_arm) in old.arms.iter().zip(&new.arms) {
            for (name, read) in settings {
                let (was, is) = (read(old_arm), read(new_arm));
                if was != is {
                    return format!("the {name} was {was}, and is now {is}");
                }
            }
            if old_arm.skills_hash != new_arm.skills_hash {
                return format!("the skills that {} installs have changed", old.id);
            }
        }
        if old.window != new.window {
            return "the window of turns has changed".to_owned();
        }
    }
    if then.isolation != now.isolation {
        return format!(
            "its trials ran in {}, and would now run in {}",
            then.isolation, now.isolation
        );
    }
    "the provider's address, or the tools, limits or variables of its trials have changed"
        .to_owned()
}
