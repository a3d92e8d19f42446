//! Seeded imaginary runs, put through the real statistics. The tests and the `power` example share
//! this.

use skilltrial_stats::sample::Generator;
use skilltrial_stats::{Observation, Paired, RISK, Range, Series};

/// Kinds of case, all equally likely, each with its chance of passing in the arm and in its
/// baseline.
#[derive(Clone, Copy)]
pub struct World<'a>(pub &'a [(f64, f64)]);

pub const IDENTICAL_ARMS: [World; 3] = [
    World(&[(0.5, 0.5)]),
    World(&[(0.85, 0.85)]),
    World(&[(0.05, 0.05), (0.4, 0.4), (0.7, 0.7), (0.95, 0.95)]),
];

pub const DIFFERENT_ARMS: [World; 4] = [
    World(&[(0.7, 0.4)]),
    World(&[(0.95, 0.1), (0.8, 0.5), (0.9, 0.9), (0.3, 0.4)]),
    // The skill decides one case in five, and changes nothing else.
    World(&[(1.0, 0.0), (1.0, 1.0), (1.0, 1.0), (1.0, 1.0), (0.0, 0.0)]),
    // It decides every case, mostly for the better.
    World(&[(1.0, 0.0), (1.0, 0.0), (1.0, 0.0), (0.0, 1.0)]),
];

pub struct Run {
    pub paired: Paired,
    /// The passes of the arm under test.
    pub passes: Series,
}

#[derive(Clone, Copy)]
pub struct Simulation {
    pub cases: usize,
    pub repeats: u32,
    pub runs: usize,
}

impl Simulation {
    pub fn false_verdicts(self, world: World) -> f64 {
        self.average(world, |run| (run.paired.test().p() <= RISK).into())
    }

    /// How often a change of `effect` either side of 50% is called better.
    pub fn power(self, effect: f64) -> f64 {
        let world = World(&[(0.5 + effect / 2.0, 0.5 - effect / 2.0)]);
        self.average(world, |run| (run.paired.test().better <= RISK).into())
    }

    pub fn rate_coverage(self, world: World) -> f64 {
        let truth = world.mean(|(arm, _)| arm);
        self.average(world, |run| covers(run.passes.rate().interval(), truth))
    }

    pub fn new_cases_coverage(self, world: World) -> f64 {
        let truth = world.mean(|(arm, baseline)| arm - baseline);
        self.average(world, |run| covers(run.paired.on_new_cases(), truth))
    }

    pub fn new_cases_half_width(self, world: World) -> f64 {
        self.average(world, |run| {
            run.paired
                .on_new_cases()
                .map_or(f64::NAN, |range| (range.high - range.low) / 2.0)
        })
    }

    pub fn average(self, world: World, measure: impl Fn(&Run) -> f64) -> f64 {
        let mut random = Generator::new(self.cases as u64 * 100 + u64::from(self.repeats));
        (0..self.runs)
            .map(|_| measure(&self.run(world, &mut random)))
            .sum::<f64>()
            / self.runs as f64
    }

    fn run(self, world: World, random: &mut Generator) -> Run {
        let mut run = Run {
            paired: Paired::default(),
            passes: Series::default(),
        };
        for case in 0..self.cases {
            let chances: [f64; 2] = world.0[random.below(world.0.len())].into();
            let [arm, baseline] = chances.map(|chance| {
                (0..self.repeats)
                    .map(|_| Observation::from(fraction(random) < chance))
                    .collect::<Vec<_>>()
            });
            run.paired.add(&arm, &baseline);
            for pass in arm {
                run.passes.add(case, pass);
            }
        }
        run
    }
}

impl World<'_> {
    fn mean(self, of: fn((f64, f64)) -> f64) -> f64 {
        self.0.iter().copied().map(of).sum::<f64>() / self.0.len() as f64
    }
}

fn covers(interval: Option<Range>, truth: f64) -> f64 {
    interval
        .is_some_and(|range| range.low - 1e-9 <= truth && truth <= range.high + 1e-9)
        .into()
}

/// A number from 0 up to but not including 1.
pub fn fraction(random: &mut Generator) -> f64 {
    (random.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
}
