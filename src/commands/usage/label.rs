//! `usage --add`: a person labels real requests, one after another.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skilltrial_core::text::{count, shell_quote};
use skilltrial_core::{Only, Options};
use skilltrial_engine::RunRequest;
use skilltrial_project::Project;
use skilltrial_report::neutralise;
use skilltrial_usage::{Added, RealRequest, TestAdder, Usage};

use crate::commands::{CommandResult, run};
use crate::dialogue::{answer, ask, is_interactive};
use crate::editor;
use crate::invocation::Invocation;
use crate::output::{Exit, print, tell};

enum Decision {
    Label { prompt: String, should_fire: bool },
    Skip,
    Quit,
}

pub(super) fn label_requests(
    usage: &Usage,
    project: &Project,
    invocation: &Invocation,
) -> CommandResult {
    let style = &invocation.output.style;
    let candidates = usage.candidates();
    if candidates.is_empty() {
        print(&skilltrial_report::usage_counts(usage, style));
        print("There is no new request to label.\n");
        return Ok(Exit::OK);
    }
    if !usage.problems.is_empty() {
        tell(skilltrial_report::problems(&usage.problems, style).trim_end());
    }
    let mut adder = TestAdder::new(project);
    let mut added: BTreeMap<PathBuf, usize> = BTreeMap::new();
    let mut skills = Vec::new();
    for (position, request) in candidates.iter().enumerate() {
        match decide(request, position + 1, candidates.len(), invocation) {
            Decision::Label {
                prompt,
                should_fire,
            } => match adder.add(&request.subject, &prompt, should_fire)? {
                Added::To(file) => {
                    *added.entry(file).or_default() += 1;
                    skills.push(invocation.environment().display_path(&request.subject.dir));
                }
                Added::Duplicate => tell("The skill has this test already."),
            },
            Decision::Skip => {}
            Decision::Quit => break,
        }
    }
    tell("");
    for (file, number) in &added {
        let file = neutralise(&invocation.environment().display_path(file));
        print(&format!("Added {} to {file}\n", count(*number, "test")));
    }
    if added.is_empty() {
        print("Nothing was added.\n");
        return Ok(Exit::OK);
    }
    skills.sort();
    skills.dedup();
    offer_to_run(skills, invocation)
}

fn decide(request: &RealRequest, place: usize, all: usize, invocation: &Invocation) -> Decision {
    let mut request = request.clone();
    let question = format!(
        "Should {} fire on this? [y]es, [n]o, [e]dit, [s]kip, [q]uit: ",
        neutralise(&request.skill)
    );
    loop {
        let style = &invocation.output.style;
        tell(skilltrial_report::request_to_label(&request, place, all, style).trim_end());
        let should_fire = match answer(&question, &invocation.cancel).as_deref() {
            Some("y" | "yes") => true,
            Some("n" | "no") => false,
            Some("s" | "skip" | "") => return Decision::Skip,
            Some("q" | "quit") | None => return Decision::Quit,
            Some("e" | "edit") => {
                match editor::edit("request.txt", &request.prompt, &invocation.host) {
                    Ok(edited) if edited.trim().is_empty() => return Decision::Skip,
                    Ok(edited) => request.prompt = edited.trim().to_owned(),
                    Err(error) => editor::tell_failure(&error),
                }
                continue;
            }
            Some(_) => continue,
        };
        return Decision::Label {
            prompt: request.prompt,
            should_fire,
        };
    }
}

/// The run shows its cost and asks again before it spends.
fn offer_to_run(skills: Vec<String>, invocation: &Invocation) -> CommandResult {
    if !is_interactive() || !ask("Run the trigger tests now? [y/N] ", &invocation.cancel) {
        let paths = Vec::from_iter(skills.iter().map(|path| shell_quote(path))).join(" ");
        print(&format!(
            "Next: skilltrial run {} --only triggers\n",
            neutralise(&paths)
        ));
        return Ok(Exit::OK);
    }
    let request = RunRequest {
        paths: skills,
        flags: Options {
            only: Some(Only::Triggers),
            ..Options::default()
        },
        cwd: invocation.cwd.clone(),
        ..RunRequest::default()
    };
    let summary = run::execute(request, invocation)?.summary();
    Ok(invocation.output.summary(&summary))
}
