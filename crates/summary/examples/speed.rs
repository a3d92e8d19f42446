//! Times the summary of 100,000 trials:
//! `cargo run --release -p skilltrial-summary --example speed`.

#[path = "../tests/it/fixture.rs"]
mod fixture;

use std::time::Instant;

use fixture::{FixtureRun, tasks, triggers};

fn main() {
    let cycle =
        |cases: [&'static str; 2], count| cases.into_iter().cycle().take(count).collect::<Vec<_>>();
    let own = "111 110 111 101 E";
    let bare = "100 111 010 111 110";
    let one_case = |run: FixtureRun, number| {
        run.suite(&format!("task-{number}"), &[own])
            .without(&[bare])
    };
    let runs = [
        (
            "one trigger suite",
            triggers(&cycle(["+ 1 1 0 1 E", "! 1 1 1 0 1"], 20_000)),
        ),
        (
            "one comparison",
            tasks(&cycle([own, bare], 10_000)).without(&cycle([bare, bare], 10_000)),
        ),
        (
            "10,000 comparisons",
            (0..10_000).fold(FixtureRun::empty(), one_case),
        ),
    ];
    for (name, run) in runs {
        let start = Instant::now();
        let trials = run.summary().trials.planned;
        println!("{name}: {trials} trials in {:.2?}", start.elapsed());
    }
}
