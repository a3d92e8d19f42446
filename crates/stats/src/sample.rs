//! Seeded randomness that is the same on every machine and in every release.

use std::collections::HashSet;

/// SplitMix64 (Steele, Lea and Flood, 2014).
#[derive(Clone, Debug)]
pub struct Generator(u64);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number from 0 up to but not including `limit`; 0 if `limit` is.
    pub fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.next_u64()) * limit as u128) >> 64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// Python's `random.Random(0).sample(range(population), count)`, by which Coder Eval picks rows.
/// A count beyond the population draws all of it.
pub fn python_sample(population: usize, count: usize) -> Vec<usize> {
    let count = count.min(population);
    let mut twister = Twister::seeded_with_zero();
    // Python chooses between two methods by the memory they would take, and they draw differently.
    let mut table = 0;
    if count > 5 {
        table = 4;
        while table < count.saturating_mul(3) {
            table = table.saturating_mul(4);
        }
    }
    if population <= table.saturating_add(21) {
        let mut pool: Vec<usize> = (0..population).collect();
        return (0..count)
            .map(|_| pool.swap_remove(twister.below(pool.len())))
            .collect();
    }
    let mut seen = HashSet::new();
    std::iter::repeat_with(|| twister.below(population))
        .filter(|&row| seen.insert(row))
        .take(count)
        .collect()
}

const WORDS: usize = 624;

/// MT19937 (Matsumoto and Nishimura, 1998), as CPython uses it.
struct Twister {
    state: [u32; WORDS],
    position: usize,
}

impl Twister {
    /// The reference `init_by_array`, for the key `[0]`.
    fn seeded_with_zero() -> Self {
        let spread = |word: u32, factor: u32| (word ^ (word >> 30)).wrapping_mul(factor);
        let mut state = [19_650_218; WORDS];
        for at in 1..WORDS {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        for (step, at) in (1..WORDS).cycle().take(2 * WORDS - 1).enumerate() {
            state[at] = if step < WORDS {
                state[at] ^ spread(state[at - 1], 1_664_525)
            } else {
                (state[at] ^ spread(state[at - 1], 1_566_083_941)).wrapping_sub(at as u32)
            };
            if at == WORDS - 1 {
                state[0] = state[at];
            }
        }
        state[0] = 0x8000_0000;
        Self { state, position: 0 }
    }

    fn next_word(&mut self) -> u32 {
        let at = self.position;
        let next = (self.position + 1) % WORDS;
        let joined = (self.state[at] & 0x8000_0000) | (self.state[next] & 0x7fff_ffff);
        let mut word =
            self.state[(at + 397) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        self.state[at] = word;
        self.position = next;
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }

    /// Python's `_randbelow`: draws as many bits as `limit` has until they fall below it.
    fn below(&mut self, limit: usize) -> usize {
        let bits = usize::BITS - limit.leading_zeros();
        loop {
            let word_at = |shift: u32| {
                (self.next_word() as usize >> 32_u32.saturating_sub(bits - shift)) << shift
            };
            let drawn = (0..bits).step_by(32).map(word_at).sum();
            if drawn < limit {
                return drawn;
            }
        }
    }
}
