//! What is said of real use.

use skilltrial_core::text::count;
use skilltrial_usage::{RealRequest, Signal, Usage, WhyNot};

use super::list;

const MOST_NEIGHBOURS: usize = 3;

/// For example, `212 requests in 40 conversations: claude-code 180, codex 32`.
pub fn headline(usage: &Usage) -> String {
    let total = usage.requests_read.values().sum();
    let agents = usage.requests_read.iter();
    let by_agent = Vec::from_iter(agents.map(|(agent, number)| format!("{agent} {number}")));
    format!(
        "{} in {}: {}",
        count(total, "request"),
        count(usage.conversations, "conversation"),
        by_agent.join(", ")
    )
}

/// What happened to a request, where and when.
pub fn circumstances(request: &RealRequest) -> String {
    let mut parts = vec![
        match request.signal {
            Signal::Corrected => "did not fire, and was then called by name",
            Signal::Similar => "did not fire on a similar request",
            Signal::Fired => "fired",
        }
        .to_owned(),
    ];
    parts.extend(request.why_not.map(|reason| match reason {
        WhyNot::NotOffered => "it was not offered".to_owned(),
        WhyNot::NameOnly => "it was listed without its description".to_owned(),
        WhyNot::LostToNeighbour => format!("lost to {}", list(&request.lost_to, MOST_NEIGHBOURS)),
        WhyNot::PassedOver => "it was offered and passed over".to_owned(),
    }));
    if request.follow_up {
        parts.push("a follow-up, which may make no sense alone".to_owned());
    }
    let day = request.time.as_deref().and_then(|it| it.split('T').next());
    parts.push(match day {
        Some(day) => format!("{}, {day}", request.agent),
        None => request.agent.to_string(),
    });
    parts.join("; ")
}
