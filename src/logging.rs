//! Diagnostic lines on stderr, which the variable `SKILLTRIAL_LOG` switches on.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::output::tell;

const VARIABLE: &str = "SKILLTRIAL_LOG";

pub fn start() {
    let value = std::env::var(VARIABLE).unwrap_or_default();
    if value.is_empty() {
        return;
    }
    let Ok(level) = value.parse::<Level>() else {
        tell(&format!(
            "{VARIABLE} is ignored: set it to a level, such as `debug`"
        ));
        return;
    };
    // A library may log what it sends, keys included, so only our own crates are heard.
    let filter = Targets::new().with_target("skilltrial", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .init();
}
