//! What draws without replacement show of a whole population, however early the drawing stops.

use statrs::function::factorial::ln_binomial;

/// The prior's weight on "all are marked", and again on "none is". The rest is spread evenly.
const UNANIMOUS: f64 = 0.25;

/// A confidence sequence for how many members of a population are marked: the prior-posterior ratio
/// of Waudby-Smith and Ramdas (2020). Any prior is valid. Ours expects what skills often do: all
/// right or all wrong.
///
/// The members must be drawn in random order. Then the chance that the bound is ever wrong is at
/// most `risk`. A second bound that counts the unmarked members of the same draws adds no risk: it
/// gives the other end of the same interval.
#[derive(Clone, Copy, Debug)]
pub struct SequentialBound {
    size: u64,
    risk: f64,
    drawn: u64,
    marked: u64,
    at_least: u64,
}

impl SequentialBound {
    pub fn new(size: usize, risk: f64) -> Self {
        Self {
            size: size as u64,
            risk,
            drawn: 0,
            marked: 0,
            at_least: 0,
        }
    }

    pub fn draw(&mut self, is_marked: bool) {
        self.drawn += 1;
        self.marked += u64::from(is_marked);
        self.at_least = self.at_least.max(self.marked);
        while self.is_too_few(self.at_least) {
            self.at_least += 1;
        }
    }

    /// How many of the whole population are marked, at the least. It never falls.
    pub fn at_least(&self) -> usize {
        self.at_least as usize
    }

    fn is_too_few(&self, total: u64) -> bool {
        let Self {
            size,
            risk,
            drawn,
            marked,
            ..
        } = *self;
        if drawn > size || total * drawn >= marked * size {
            return false;
        }
        let ways = ln_binomial(total, marked) + ln_binomial(size - total, drawn - marked);
        // Under the even part, each of the `drawn + 1` possible counts is as likely as the others.
        let even = (1.0 - 2.0 * UNANIMOUS) / (drawn + 1) as f64;
        let under_prior = even + if marked == drawn { UNANIMOUS } else { 0.0 };
        ways - ln_binomial(size, drawn) <= (risk * under_prior).ln()
    }
}
