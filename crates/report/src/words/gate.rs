//! Gates and metrics in words.

use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Gate, Metric, Scope};
use skilltrial_summary::{GateResult, Status};

use super::{list, number};

/// The main metrics of a trigger suite, each with its name in words.
pub fn trigger_rows() -> Vec<(Metric, &'static str)> {
    vec![
        (Metric::recall_yes(), "fires when it should"),
        (Metric::recall_no(), "quiet when it should"),
        (Metric::precision_yes(), "right when it fires"),
        (Metric::Accuracy, "right overall"),
    ]
}

pub fn symbol(status: Status) -> &'static str {
    match status {
        Status::Pass => "✓",
        Status::Fail => "✗",
        Status::NotMeasured => "?",
        Status::NotApplicable => "–",
    }
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Pass => "passed",
        Status::Fail => "failed",
        Status::NotMeasured => "not measured",
        Status::NotApplicable => "not applicable",
    }
}

/// An amount of the gate's metric.
pub fn amount(gate: &Gate, value: f64) -> String {
    match gate.metric {
        Metric::Count => format!("{value}"),
        _ => number::percent_beside(value, gate.floor),
    }
}

pub fn floor(gate: &Gate) -> String {
    match gate.metric {
        Metric::Count => format!("{}", gate.floor),
        _ => number::exact_percent(gate.floor),
    }
}

/// `recall.yes`, `pass_rate of every case`, `mean of "Is polite"`.
pub fn subject(gate: &Gate, check: Option<&str>) -> String {
    let metric = &gate.metric;
    match (&gate.scope, check) {
        (Scope::Suite, _) => metric.to_string(),
        (Scope::Check(_), Some(check)) => {
            format!("{metric} of \"{}\"", shorten(&one_line(check), 50))
        }
        (Scope::Check(position), None) => format!("{metric} of check {}", position + 1),
        (Scope::EveryCase, _) => format!("{metric} of every case"),
        (Scope::Case(id), _) => format!("{metric} of case {id}"),
    }
}

/// The whole gate in one sentence, without its symbol.
pub fn sentence(result: &GateResult) -> String {
    let gate = &result.gate;
    if result.is_always_holds()
        && let Some(check) = &result.check
    {
        let check = one_line(check);
        return match (result.status, result.value) {
            (Status::Pass, _) => check,
            (Status::Fail, Some(value)) if value > 0.0 => {
                format!(
                    "{check} (held in {} of trials, and must in all)",
                    number::percent(value)
                )
            }
            (Status::Fail, _) => format!("{check} (never held)"),
            (other, _) => format!("{check} ({})", status(other)),
        };
    }
    let value = result
        .value
        .map_or(number::UNDEFINED.to_owned(), |value| amount(gate, value));
    let qualifier = if result.with_competing {
        " with the other skills' requests as negatives"
    } else if gate.scope == Scope::EveryCase {
        " at worst"
    } else {
        ""
    };
    let reason = reason(result)
        .map(|reason| format!("; {reason}"))
        .unwrap_or_default();
    format!(
        "{}: {value}{qualifier}, floor {}{reason}",
        subject(gate, result.check.as_deref()),
        floor(gate)
    )
}

/// Why it came out as it did, where the value and the floor do not tell.
pub fn reason(result: &GateResult) -> Option<String> {
    let amount = |value| amount(&result.gate, value);
    let failing = &result.failing_cases;
    Some(match (result.status, result.bounds) {
        (Status::NotApplicable, _) => "not applicable: no case counts towards it".to_owned(),
        (Status::Pass, Some(bounds)) if result.at_risk => {
            format!(
                "decided early: a full run should give at least {}",
                amount(bounds.low)
            )
        }
        (Status::Fail, Some(bounds)) if result.at_risk => {
            format!(
                "decided early: a full run should give at most {}",
                amount(bounds.high)
            )
        }
        _ if result.lacks_denominator() => {
            let label = result.gate.metric.label().unwrap_or_default();
            let never = if result.gate.metric == Metric::precision_yes() {
                "nothing fired".to_owned()
            } else {
                format!("{label} was never observed")
            };
            format!("not measured: {never}, so it is undefined")
        }
        (Status::NotMeasured, Some(bounds)) => {
            format!(
                "not measured: the missing results could make it {} to {}",
                amount(bounds.low),
                amount(bounds.high)
            )
        }
        (Status::NotMeasured, None) => "not measured: it needs every result".to_owned(),
        (Status::Fail, _) if !failing.is_empty() => {
            format!(
                "missed by {}: {}",
                count(failing.len(), "case"),
                list(failing, 5)
            )
        }
        (Status::Fail, Some(bounds))
            if result.value.is_none_or(|value| value > bounds.high + 1e-9) =>
        {
            format!(
                "at most {}, with the failures in partly graded trials",
                amount(bounds.high)
            )
        }
        _ => return None,
    })
}
