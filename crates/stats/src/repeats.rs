//! What the repeats of one case say about trying it `k` times. Both estimates are unbiased.

/// The chance that at least one of `k` tries passes. It needs `k` trials or more.
pub fn pass_at_k(passed: usize, trials: usize, k: usize) -> Option<f64> {
    pass_hat_k(trials.checked_sub(passed)?, trials, k).map(|all_fail| 1.0 - all_fail)
}

/// The chance that all of `k` tries pass, written pass^k. It needs `k` trials or more.
pub fn pass_hat_k(passed: usize, trials: usize, k: usize) -> Option<f64> {
    let draw = |drawn: usize| passed.saturating_sub(drawn) as f64 / (trials - drawn) as f64;
    if !(1..=trials).contains(&k) {
        return None;
    }
    Some((0..k).map(draw).product())
}
