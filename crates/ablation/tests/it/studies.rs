//! Studies of simulated skills. `examples/simulate.rs` measures the same on many more.

use skilltrial_ablation::{PartSet, trim};

use crate::worlds::{Kind, PARTS, World};

const RUNS: u64 = 12;

#[test]
fn most_parts_that_matter_are_found_and_hardly_any_other() {
    let mut wrong = 0;
    for kind in Kind::ALL {
        let (mut mattering, mut found, mut trials) = (0, 0, 0);
        for seed in 0..RUNS {
            let mut world = World::new(kind, seed);
            let study = world.study();
            assert!(world.trials <= study.most_trials());
            let tally = world.tally(&study);
            mattering += tally.mattering;
            found += tally.found;
            wrong += tally.wrong;
            trials += world.trials;
        }
        assert!(3 * found >= mattering, "{kind:?}: {found} of {mattering}");
        if kind == Kind::Plain {
            assert!(4 * found >= 3 * mattering, "{found} of {mattering}");
            assert!(trials <= 110 * RUNS as usize, "{trials} trials");
        }
    }
    assert!(20 * wrong <= Kind::ALL.len() * RUNS as usize, "{wrong}");
}

#[test]
fn trimming_keeps_one_of_two_parts_that_cover_for_each_other() {
    let mut sound = 0;
    for seed in 0..RUNS {
        let mut world = World::new(Kind::Covering, seed);
        let study = world.study();
        let wanted = PartSet::from_iter((0..PARTS).filter(|part| study.findings(*part).is_empty()));
        assert!(world.loses_without(wanted));
        let Ok(trimmed) = trim(&study, wanted, |cut| cut, &mut world);
        sound += u64::from(trimmed.is_some_and(|it| !world.loses_without(it.cut)));
    }
    assert!(sound >= RUNS - 2, "{sound}");
}
