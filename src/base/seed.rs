//! Randomness that is the same on every machine and with every version of a crate.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};

use super::digest::sha256;

/// A suite's seed, narrowed to one purpose: `Seed::new(7).with("chess").numbered(3)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seed([u8; 32]);

impl Seed {
    pub fn new(seed: u64) -> Self {
        Self(sha256([seed.to_le_bytes()]))
    }

    pub fn with(self, label: &str) -> Self {
        Self(sha256([&self.0[..], label.as_bytes()]))
    }

    pub fn numbered(self, number: u64) -> Self {
        Self(sha256([&self.0[..], &number.to_le_bytes()]))
    }

    pub fn rng(self) -> Rng {
        Rng(ChaCha8Rng::from_seed(self.0))
    }
}

/// ChaCha8, with draws that are written here because `rand` may change its own.
#[derive(Debug, Clone)]
pub struct Rng(ChaCha8Rng);

impl Rng {
    pub fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..bound`, or 0 when that is empty. The bias is `bound / 2^64` at most.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next_u64()) * bound as u128) >> 64) as usize
    }

    /// A number from 0 up to, but without, 1.
    pub fn unit(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
