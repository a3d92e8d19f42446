//! The outcome of a check on a trial that ended before its agent had finished.

use skilltrial_core::{Cause, Ending, Outcome, Unmeasured};

pub fn cut_short(ending: &Ending) -> Outcome {
    Outcome::Unmeasured(why_incomplete(ending))
}

pub fn why_incomplete(ending: &Ending) -> Unmeasured {
    let detail = match ending {
        Ending::Fault(fault) => return fault.clone(),
        Ending::WindowClosed => "the trial's window closed before the agent had finished",
        Ending::TimedOut => "time ran out before the agent had finished",
        _ => "the trial was ended before the agent had finished",
    };
    Unmeasured::new(Cause::CutShort, detail)
}
