//! Remedies in the workbench's own terms. The crates below it write theirs for the command line.

use skilltrial_core::{Code, Problem};

/// Names the button or field that does what the remedy's flag or command would. Where the
/// workbench has none, the remedy says that it takes a terminal.
pub fn reword(problem: &mut Problem) {
    let own = match problem.code {
        Code::NoCases => "add tests on the skill’s page, or use “Draft tests” there",
        Code::UncappedRun => "fill in the cap, and estimate again",
        Code::AlreadyExists => "tick “Replace” to save it as a version and replace it",
        Code::WhichSkill => "give names or paths under “Which skills”",
        Code::NoAblation => "use “Measure the parts” on the skill’s page first",
        Code::FileChanged => {
            "start the work again; replies and trials that still fit are not paid for twice"
        }
        Code::ResumeChanged => "undo that change, or start a new run from the skill’s page",
        Code::Stopped => "start it again, and it goes on from where it stopped",
        _ => {
            if let Some(remedy) = &mut problem.remedy
                && (remedy.contains(" --")
                    || remedy.starts_with("--")
                    || remedy.contains("`skilltrial "))
            {
                remedy.insert_str(0, "in a terminal: ");
            }
            return;
        }
    };
    problem.remedy = Some(own.to_owned());
}
