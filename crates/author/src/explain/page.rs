//! The explanation as Markdown.

use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Code, SuiteKind};
use skilltrial_report::{Page, number};
use skilltrial_summary::{FindingKind, SuiteSummary, Summary};

use super::advice::{Advice, Fix, MOST_MISSES, misses};
use super::history::{self, direction};
use super::scenarios::Scenario;
use super::verdict::Readiness;
use super::{Commentary, Explain, candidates};
use crate::desk::AuthorSession;
use crate::outcome::caveat;

const MOST_SCENARIOS: usize = 50;
const MARK: &str = "(model-written)";

pub fn write(
    desk: &AuthorSession<'_>,
    explain: &Explain,
    scenarios: &[Scenario<'_, '_>],
    commentary: &Commentary,
    (readiness, reason): (Readiness, &str),
) -> String {
    let (mut page, summary, advice) = (
        Page::default(),
        &explain.summary,
        commentary.advice.as_ref(),
    );
    page.heading(1, &format!("{}: {}", desk.skill.name, readiness.label()));
    page.paragraph(&format!("Why: {reason}."));
    draw_setting(&mut page, desk, explain);
    draw_fixes(&mut page, advice);
    if !scenarios.is_empty() {
        draw_scenarios(&mut page, desk, scenarios, commentary);
        draw_benchmark(&mut page, summary);
    }
    draw_analysis(&mut page, desk, summary, scenarios, commentary);
    draw_triggers(&mut page, summary, advice);
    if !scenarios.is_empty() {
        draw_scripts(&mut page, summary, advice);
    }
    history::draw(&mut page, desk, &explain.run);
    page.finish()
}

fn draw_setting(page: &mut Page, desk: &AuthorSession<'_>, Explain { run, summary }: &Explain) {
    let agent = summary.suites.first().map(|it| {
        format!(
            " on {} {}, {}",
            it.agent,
            it.agent_version,
            it.models.join(", ")
        )
    });
    let trials = format!(
        "{} of {} measured",
        summary.trials.measured,
        count(summary.trials.planned, "trial")
    );
    let models = Vec::from_iter(desk.ledger.borrow().models.iter().cloned()).join(", ");
    let credit = format!(
        "The verdict and figures come from the trials. Parts marked model-written are the opinion of {models}, and each quote in them was found in its source."
    );
    let problems = desk.problems.borrow();
    let (dropped, others): (Vec<_>, Vec<_>) = problems
        .iter()
        .partition(|problem| problem.code == Code::DraftDropped);
    let lines = [
        Some(format!(
            "Run {}{}; {trials}.",
            run.manifest.plan.id,
            agent.unwrap_or_default()
        )),
        caveat(run.manifest.plan.model_source).map(String::from),
        (!models.is_empty()).then_some(credit),
        (!dropped.is_empty()).then(|| {
            format!(
                "Left out for a quote that could not be found: {}.",
                count(dropped.len(), "remark")
            )
        }),
    ];
    page.list(
        None,
        lines
            .into_iter()
            .flatten()
            .chain(others.iter().map(|it| format!("Note: {}.", it.message))),
    );
}

fn draw_fixes(page: &mut Page, advice: Option<&Advice>) {
    let Some(advice) = advice else { return };
    page.heading(2, &format!("Fixes, in priority order {MARK}"));
    page.paragraph(if advice.fixes.is_empty() {
        "None is proposed."
    } else {
        "None of these has been run yet."
    });
    for (
        number,
        Fix {
            priority,
            reason,
            file,
            old,
            new,
            line,
        },
    ) in (1..).zip(&advice.fixes)
    {
        let place = match line {
            Some(line) => format!("{file}:{line}"),
            None if old.is_empty() => format!("at the end of {file}"),
            None => file.clone(),
        };
        page.heading(3, &format!("{number}. {priority:?}: {place}"));
        page.paragraph(reason);
        let lines = old
            .lines()
            .map(|line| format!("-{line}\n"))
            .chain(new.lines().map(|line| format!("+{line}\n")));
        page.code("diff", &String::from_iter(lines));
    }
}

fn draw_scenarios(
    page: &mut Page,
    desk: &AuthorSession<'_>,
    scenarios: &[Scenario<'_, '_>],
    commentary: &Commentary,
) {
    page.heading(2, "Scenarios");
    page.paragraph("One mark for each trial: ✓ held, ✗ failed, ? unmeasured, – does not apply. Those with failures come first.");
    let mut shown = Vec::from_iter(scenarios.iter().enumerate());
    shown.sort_by_key(|(_, scenario)| !scenario.has_failures());
    for (position, scenario) in shown.into_iter().take(MOST_SCENARIOS) {
        page.heading(3, &format!("{}, task {}", scenario.suite, scenario.case.id));
        page.paragraph(&format!(
            "“{}”",
            shorten(&one_line(&scenario.case.prompt), 500)
        ));
        scenario.draw_checks(page);
        let audit = commentary
            .compliance
            .iter()
            .find(|(audited, _)| *audited == position);
        if let Some(((_, compliance), map)) = audit.zip(commentary.map.as_ref()) {
            compliance.draw(page, desk, map, scenario);
        }
        let ran = Vec::from_iter(scenario.trials().iter().filter_map(|trial| trial.ran()));
        let loaded = scenario
            .trials()
            .iter()
            .filter(|trial| trial.loaded(Some(&desk.skill.name)) == Some(true))
            .count();
        let files = std::collections::BTreeSet::from_iter(
            ran.iter().flat_map(|result| &result.skill_files_read),
        );
        let reads = files.into_iter().map(|file| {
            format!(
                "; {file} was read in {}",
                ran.iter()
                    .filter(|result| result.skill_files_read.contains(file))
                    .count()
            )
        });
        page.paragraph(&format!(
            "The skill was loaded in {loaded} of {}{}.",
            count(ran.len(), "trial"),
            String::from_iter(reads)
        ));
    }
    if scenarios.len() > MOST_SCENARIOS {
        page.paragraph(&format!(
            "… and {} more; report --format csv has them all.",
            scenarios.len() - MOST_SCENARIOS
        ));
    }
}

fn draw_benchmark(page: &mut Page, summary: &Summary) {
    page.heading(2, "Benchmark");
    let mut rows = vec![
        [
            "Suite",
            "Arm",
            "Pass rate",
            "Score",
            "Time",
            "Tokens",
            "Cost",
        ]
        .map(String::from)
        .to_vec(),
    ];
    rows.extend(
        summary
            .suites
            .iter()
            .filter(|suite| suite.kind == SuiteKind::Task)
            .map(|suite| {
                vec![
                    suite.id.clone(),
                    suite.arm.clone(),
                    rate(suite, "pass_rate"),
                    rate(suite, "score"),
                    number::mean_and_sd(suite.resources.time_seconds, number::seconds),
                    number::mean_and_sd(suite.resources.tokens, number::tokens),
                    number::mean_and_sd(suite.resources.cost_usd, number::dollars),
                ]
            }),
    );
    page.table(&rows);
    page.list(
        None,
        summary.all_comparisons().map(|it| {
            let p = it
                .pass_rate
                .p
                .map(|p| format!(" ({})", number::p_value(p)))
                .unwrap_or_default();
            let (change, verdict) = (
                number::delta(&it.pass_rate.delta),
                direction(it.pass_rate.verdict),
            );
            format!(
                "{}, {} against {}: pass rate {change}, {verdict} on these cases{p}",
                it.suite, it.arm, it.against
            )
        }),
    );
}

fn rate(suite: &SuiteSummary, metric: &str) -> String {
    suite
        .metrics
        .get(metric)
        .map_or(number::UNDEFINED.to_owned(), number::rate)
}

fn draw_analysis(
    page: &mut Page,
    desk: &AuthorSession<'_>,
    summary: &Summary,
    scenarios: &[Scenario<'_, '_>],
    commentary: &Commentary,
) {
    let findings = summary
        .findings
        .iter()
        .filter(|finding| finding.kind != FindingKind::RepeatedScript);
    page.list(
        Some((2, "Analysis")),
        findings.map(|it| format!("{}: {}; {}", it.suite, it.message, it.advice)),
    );
    let header = [
        "Task",
        "Check",
        &format!("Instruction behind it {MARK}"),
        &format!("Why {MARK}"),
    ];
    let mut rows = vec![header.map(String::from).to_vec()];
    for (position, scenario) in scenarios.iter().enumerate() {
        let audits = commentary
            .compliance
            .iter()
            .filter(|(audited, _)| *audited == position);
        let missing = if audits.clone().next().is_some() {
            "no verified answer"
        } else {
            "not examined"
        };
        let remarks = Vec::from_iter(audits.flat_map(|(_, audit)| &audit.unstable));
        for (number, check) in (1..)
            .zip(&scenario.case.checks)
            .filter(|(number, _)| scenario.unstable_checks().contains(&(number - 1)))
        {
            let remark = remarks.iter().find(|remark| remark.check == number);
            let instruction =
                remark.map(|remark| match desk.reading.place_of(&remark.instruction) {
                    Some(place) => format!("“{}” ({place})", remark.instruction),
                    None => "the skill is silent on it".to_owned(),
                });
            let why = remark.map(|remark| remark.why.clone()).unwrap_or_default();
            rows.push(vec![
                scenario.case.id.clone(),
                check.description.clone(),
                instruction.unwrap_or_else(|| missing.to_owned()),
                why,
            ]);
        }
    }
    if rows.len() > 1 {
        page.heading(3, "Unstable checks");
        page.table(&rows);
    }
}

fn draw_triggers(page: &mut Page, summary: &Summary, advice: Option<&Advice>) {
    let mut rows = vec![
        [
            "Suite",
            "Accuracy",
            "Fires when it should",
            "Quiet when it should",
        ]
        .map(String::from)
        .to_vec(),
    ];
    rows.extend(candidates(summary, SuiteKind::Trigger).map(|suite| {
        [suite.id.clone()]
            .into_iter()
            .chain(["accuracy", "recall.yes", "recall.no"].map(|metric| rate(suite, metric)))
            .collect()
    }));
    if rows.len() == 1 {
        return;
    }
    page.heading(2, "Triggers");
    page.table(&rows);
    let misses = misses(summary);
    let mut rows = vec![
        ["#", "Request", "What happened", "How often"]
            .map(String::from)
            .to_vec(),
    ];
    rows.extend((1..=MOST_MISSES).zip(&misses).map(|(number, miss)| {
        vec![
            number.to_string(),
            shorten(miss.prompt, 160),
            miss.kind.clone(),
            format!("{}/{}", miss.wrong, miss.measured),
        ]
    }));
    if !misses.is_empty() {
        page.table(&rows);
    }
    if misses.len() > MOST_MISSES {
        page.paragraph(&format!("… and {} more.", misses.len() - MOST_MISSES));
    }
    let causes = advice
        .into_iter()
        .flat_map(|advice| &advice.causes)
        .map(|it| {
            let numbers = Vec::from_iter(it.requests.iter().map(usize::to_string)).join(", ");
            let quote = if it.quote.is_empty() {
                String::new()
            } else {
                format!(" The description says “{}”.", it.quote)
            };
            format!(
                "Request{} {numbers}: {}{quote}",
                if it.requests.len() > 1 { "s" } else { "" },
                it.cause
            )
        });
    page.list(Some((3, &format!("Likely causes {MARK}"))), causes);
}

fn draw_scripts(page: &mut Page, summary: &Summary, advice: Option<&Advice>) {
    page.heading(2, "Scripts to bundle");
    let counted = Vec::from_iter(
        summary
            .findings
            .iter()
            .filter(|it| it.kind == FindingKind::RepeatedScript),
    );
    let scripts = advice.map_or(&[][..], |advice| &advice.scripts);
    if counted.is_empty() && scripts.is_empty() {
        page.paragraph("No code was seen to be written twice.");
    }
    page.list(
        None,
        counted
            .iter()
            .map(|it| format!("{}; {}", it.message, it.advice)),
    );
    for script in scripts {
        page.heading(3, &format!("{} {MARK}", script.name));
        page.paragraph(&script.purpose);
        page.list(
            None,
            script
                .seen_in
                .iter()
                .map(|it| format!("In {}: “{}”", it.place, shorten(&it.quote, 200))),
        );
    }
}
