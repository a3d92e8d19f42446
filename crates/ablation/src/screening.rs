//! Draws the screening trials of one case, each without some of the parts.

use skilltrial_stats::sample::Generator;

use crate::PartSet;
use crate::suspicion::Suspicion;

/// Each set is the best of this many random ones.
const DRAWS: usize = 60;
/// The share of the doubt between two parts that remains after a trial that had just one of them.
const REMAINING_DOUBT: f64 = 0.6;

/// For each two parts, how easily the one could be taken for the other. The last position stands
/// for no part at all.
pub(crate) struct Doubts(Vec<Vec<f64>>);

impl Doubts {
    /// `suspicions` are those of the case's checks, and `untried` the parts that it has always had.
    pub fn new<'a>(
        suspicions: impl Iterator<Item = &'a Suspicion>,
        parts: usize,
        untried: PartSet,
    ) -> Self {
        let mut doubts = vec![vec![0.0; parts + 1]; parts + 1];
        for suspicion in suspicions {
            let chances = (0..parts).map(|part| suspicion.of_part(part));
            let roots = Vec::from_iter(chances.chain([suspicion.none]).map(f64::sqrt));
            for (row, one) in doubts.iter_mut().zip(&roots) {
                for (doubt, other) in row.iter_mut().zip(&roots) {
                    *doubt += one * other;
                }
            }
        }
        // However harmless a part seems, it has no verdict until some trial has lacked it.
        for part in untried.iter() {
            doubts[part][parts] += 1.0;
        }
        Self(doubts)
    }

    /// The `size` parts among `suspects` whose leaving out would settle most. Later sets then go for
    /// the doubts that this one leaves.
    pub fn draw(&mut self, suspects: PartSet, size: usize, generator: &mut Generator) -> PartSet {
        let mut parts = Vec::from_iter(suspects.iter());
        let sets = (0..DRAWS).map(|_| {
            generator.shuffle(&mut parts);
            let set = PartSet::from_iter(parts.iter().copied().take(size));
            let settled: f64 = self.separated(set).map(|(a, b)| self.0[a][b]).sum();
            (set, settled)
        });
        let best = sets.max_by(|one, other| one.1.total_cmp(&other.1));
        let set = best.map_or(PartSet::EMPTY, |(set, _)| set);
        for (one, other) in self.separated(set) {
            self.0[one][other] *= REMAINING_DOUBT;
            self.0[other][one] *= REMAINING_DOUBT;
        }
        set
    }

    /// Each part of the set with each position outside it.
    fn separated(&self, set: PartSet) -> impl Iterator<Item = (usize, usize)> + use<> {
        let outside = (0..self.0.len()).filter(move |other| !set.contains(*other));
        set.iter()
            .flat_map(move |part| outside.clone().map(move |other| (part, other)))
    }
}
