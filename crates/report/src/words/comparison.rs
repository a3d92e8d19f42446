//! A comparison in words.

use skilltrial_core::text::count;
use skilltrial_summary::{
    Benchmark, BenchmarkChange, BlindTally, Comparison, Detectable, Direction, Status,
};

use super::number::{self, Unit};

/// Each row of the benchmark: its name, figures and unit, and its change in words.
pub fn rows(comparison: &Comparison) -> Vec<(&'static str, BenchmarkChange, Unit, String)> {
    let Benchmark {
        pass_rate,
        score,
        time_seconds,
        tokens,
        cost_usd,
        estimated_cost_usd,
    } = comparison.benchmark;
    let pass_rate_delta = number::delta(&comparison.pass_rate.delta);
    let mut rows = vec![(
        "pass rate",
        pass_rate,
        number::percent as Unit,
        pass_rate_delta,
    )];
    let is_known = |change: &BenchmarkChange| change.arm.is_some() || change.against.is_some();
    if is_known(&score) && score != pass_rate {
        let score_delta = number::delta(&comparison.score.delta);
        rows.push(("score", score, number::percent, score_delta));
    }
    let (cost_name, cost) = if is_known(&cost_usd) {
        ("cost", cost_usd)
    } else {
        ("cost, estimated", estimated_cost_usd)
    };
    let resources: [(_, _, Unit); 3] = [
        ("time", time_seconds, number::seconds),
        ("tokens", tokens, number::tokens),
        (cost_name, cost, number::dollars),
    ];
    for (name, change, unit) in resources {
        if is_known(&change) {
            rows.push((name, change, unit, relative_change(&change, unit)));
        }
    }
    rows
}

/// Empty if either amount is too small to print, since a percentage is then only noise.
fn relative_change(change: &BenchmarkChange, unit: Unit) -> String {
    let mut spreads = change.arm.iter().chain(&change.against);
    if spreads.any(|spread| unit(spread.mean) == unit(0.0)) {
        return String::new();
    }
    number::relative(change)
}

pub fn direction(direction: Direction) -> &'static str {
    match direction {
        Direction::Better => "better",
        Direction::Worse => "worse",
        Direction::NotShown => "not shown",
    }
}

pub fn verdict(comparison: &Comparison) -> String {
    let Some(p) = comparison.pass_rate.p.map(number::p_value) else {
        return "not compared: no case was measured in both arms".to_owned();
    };
    let cases = if comparison.cases == 1 {
        "this case"
    } else {
        "these cases"
    };
    match comparison.pass_rate.verdict {
        Direction::NotShown if comparison.detectable.effect.is_none() => {
            format!("too few trials to show a difference in pass rate on {cases} ({p})")
        }
        Direction::NotShown => format!("no difference in pass rate is shown on {cases} ({p})"),
        Direction::Worse if comparison.gate == Some(Status::Fail) => {
            format!("worse than the older version on {cases} ({p}), which fails the run")
        }
        shown => format!("{} on {cases} ({p})", direction(shown)),
    }
}

/// What must be read with the verdict.
pub fn caveats(comparison: &Comparison) -> Vec<String> {
    let effect = &comparison.pass_rate;
    let score = &comparison.score;
    let mut caveats = Vec::new();
    if (1..comparison.cases).contains(&comparison.measured_cases) {
        caveats.push(format!(
            "the rates above are over the {} of {} measured in both arms",
            comparison.measured_cases,
            count(comparison.cases, "case")
        ));
    }
    if comparison.omits_firing_checks {
        caveats.push(
            "the rates above leave out the checks of firing, which only the gates count".to_owned(),
        );
    }
    if effect.verdict == Direction::NotShown
        && (effect.delta.low > Some(0.0) || effect.delta.high.is_some_and(|high| high < 0.0))
    {
        caveats.push(
            "the interval leaves out zero, but it is approximate and the test decides".to_owned(),
        );
    }
    if let Some(interval) = effect.new_cases.map(number::signed_interval) {
        let too_few = if comparison.cases == 1 {
            "1 case is".to_owned()
        } else {
            format!("{} cases are", comparison.cases)
        };
        caveats.extend(match (effect.verdict, effect.on_new_cases()) {
            (Direction::NotShown, Direction::NotShown) => None,
            (_, Direction::NotShown) => Some(format!(
                "{too_few} too few to speak for new ones {interval}"
            )),
            (Direction::NotShown, _) => Some(format!(
                "the interval for new cases leaves out zero {interval}, but the test decides"
            )),
            (_, shown) => Some(format!(
                "{} on new cases like these too {interval}",
                direction(shown)
            )),
        });
    }
    if effect.verdict == Direction::NotShown
        && let Some(p) = score.p
    {
        if score.verdict != Direction::NotShown {
            let shown = direction(score.verdict);
            let p = number::p_value(p);
            caveats.push(format!(
                "the score is {shown} ({p}), though that decides nothing"
            ));
        }
        caveats.push(detectable(&comparison.detectable));
    }
    if comparison.verdicts_not_blind > 0 {
        caveats.push(format!(
            "the judge was not blind to the arm in {}: it saw the steps, the skill or a hint of it",
            count(comparison.verdicts_not_blind, "verdict")
        ));
    }
    if comparison.exploratory {
        caveats.push(
            "exploratory: some trials were reused, so one lucky draw can repeat itself".to_owned(),
        );
    } else if comparison.gate == Some(Status::NotMeasured) {
        caveats.push(
            "not measured: the missing results could make it worse than the older version"
                .to_owned(),
        );
    }
    caveats
}

/// The tally of the blind comparison, then each criterion's mean scores.
pub fn blind(comparison: &Comparison) -> Option<[String; 2]> {
    let blind = comparison.blind.as_ref()?;
    let BlindTally {
        wins,
        losses,
        ties,
        order_flips,
        unmeasured,
        ..
    } = blind;
    let flips = if *order_flips > 0 {
        format!(" ({order_flips} as the two orders disagreed)")
    } else {
        String::new()
    };
    let missing = if *unmeasured > 0 {
        format!(", {unmeasured} unmeasured")
    } else {
        String::new()
    };
    let reading = match blind.verdict {
        Direction::Better => format!("the judge prefers {}", comparison.arm),
        Direction::Worse => format!("the judge prefers {}", comparison.against),
        Direction::NotShown => "no preference is shown".to_owned(),
    };
    let tally = format!(
        "judged blind, {} won {wins}, lost {losses} and tied {ties}{flips}{missing}; {reading} ({})",
        comparison.arm,
        number::p_value(blind.p)
    );
    let criteria = blind.criteria.iter().map(|criterion| {
        format!(
            "{} {:.1} to {:.1}",
            criterion.name, criterion.arm, criterion.against
        )
    });
    Some([tally, super::list(criteria, usize::MAX)])
}

/// What a comparison of this size can detect, and what would detect less.
pub fn detectable(detectable: &Detectable) -> String {
    let now = match detectable.effect {
        Some(effect) => format!(
            "the smallest detectable change is {:.0} points",
            effect * 100.0
        ),
        None => "so few trials cannot show any difference".to_owned(),
    };
    let repeats = detectable
        .repeats_needed
        .map(|repeats| format!("{repeats} repeats of each case"));
    let ways: Vec<String> = repeats
        .into_iter()
        .chain(
            detectable
                .cases_needed
                .map(|cases| format!("a suite of {}", count(cases, "case"))),
        )
        .collect();
    if ways.is_empty() || detectable.effect == Some(detectable.smaller_effect) {
        return now;
    }
    format!(
        "{now}; detecting {:.0} points takes {}",
        detectable.smaller_effect * 100.0,
        ways.join(", or ")
    )
}
