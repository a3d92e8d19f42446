//! A task's `run_limits` block.

use skilltrial_core::{AgentSettings, Code, Limits};

use crate::fields::{Field, Fields};
use crate::user::SimulationBlock;

pub fn read(block: Field) -> Option<Limits> {
    block.strictly(|fields| {
        fields.allow(&["expected_turns"]);
        let tokens = |key| fields.read(key, |count| count.whole(1));
        let timeouts = ["turn_timeout", "task_timeout"].map(|key| fields.read(key, Field::seconds));
        Some(Limits {
            max_turns: fields.read("max_turns", |turns| turns.whole(1)),
            timeout_seconds: timeouts.into_iter().flatten().min(),
            max_input_tokens: tokens("max_input_tokens"),
            max_output_tokens: tokens("max_output_tokens"),
            max_total_tokens: tokens("max_total_tokens"),
            max_usd: fields.read("max_usd", |dollars| dollars.number(0.000_001..=1e6)),
            count_cached_input: fields.flag("count_cached_input", false),
            count_cache_creation: fields.flag("count_cache_creation", false),
            never_stop_early: !fields.flag("stop_early", true),
            stop_early_threshold: fields.read("stop_early_gate_threshold", Field::share),
        })
    })
}

/// Scales the limits to a conversation. A task's `turn_timeout` and `max_turns` hold for each
/// exchange, while [`Limits`] are on the whole trial.
pub fn fit_to_dialog(
    simulation: &SimulationBlock,
    task: &Fields,
    agent: &AgentSettings,
    limits: &mut Limits,
) {
    if agent.absent
        && let Some(block) = task.get("simulation")
    {
        block.error(
            Code::ConflictingKeys,
            "no agent runs, so the user has nobody to talk to",
            "Remove `simulation`.",
        );
    }
    let stated = |key| {
        task.field
            .node
            .find("run_limits")?
            .find(key)?
            .as_number()
            .map(|seconds| seconds as u64)
    };
    let all_exchanges =
        stated("turn_timeout").map(|each| each.saturating_mul(simulation.exchanges()));
    limits.timeout_seconds = all_exchanges
        .into_iter()
        .chain(stated("task_timeout"))
        .min();
    let exchanges = u32::try_from(simulation.exchanges()).unwrap_or(u32::MAX);
    limits.max_turns = limits.max_turns.map(|each| each.saturating_mul(exchanges));
}
