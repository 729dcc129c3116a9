//! A rule as logic on whole words: 64 cells at a time.

use crate::games::life::Rule;

/// For each cell, a number from 0 to 3.
#[derive(Debug, Clone, Copy)]
pub struct Sum {
    pub ones: u64,
    pub twos: u64,
}

impl Sum {
    #[inline(always)]
    pub fn of(a: u64, b: u64, c: u64) -> Self {
        Self {
            ones: a ^ b ^ c,
            twos: a & b | c & (a ^ b),
        }
    }
}

pub trait Logic: Copy {
    /// The cells' next state. The live cells in the 3×3 block around each one, itself included,
    /// number `ones` plus twice `twos`.
    fn next(&self, alive: u64, ones: Sum, twos: Sum) -> u64;
}

/// `B3/S23`: a block of three, or of four around a live cell.
#[derive(Debug, Clone, Copy)]
pub struct Conway;

impl Logic for Conway {
    #[inline(always)]
    fn next(&self, alive: u64, ones: Sum, twos: Sum) -> u64 {
        let odd_pair = ones.twos ^ twos.ones;
        let one_pair = odd_pair & !twos.twos;
        let two_pairs = !odd_pair & (ones.twos ^ twos.twos);
        select(ones.ones, one_pair, alive & two_pairs)
    }
}

/// Any rule: for each total of a block, a full or an empty word for a dead and a live centre.
#[derive(Debug, Clone, Copy)]
pub struct AnyRule([[u64; 2]; 10]);

impl AnyRule {
    pub fn of(rule: Rule) -> Self {
        let word = |set: u16, total: usize| u64::from(set >> total & 1).wrapping_neg();
        Self(std::array::from_fn(|total| {
            [word(rule.birth, total), word(rule.survive << 1, total)]
        }))
    }

    /// The next state if the total is `even` or one more.
    #[inline(always)]
    fn either(&self, even: usize, is_odd: u64, alive: u64) -> u64 {
        let (low, high) = (self.0[even], self.0[even + 1]);
        let when_odd = select(alive, high[1], high[0]);
        select(is_odd, when_odd, select(alive, low[1], low[0]))
    }
}

impl Logic for AnyRule {
    #[inline(always)]
    fn next(&self, alive: u64, ones: Sum, twos: Sum) -> u64 {
        let (odd, carry) = (ones.ones, ones.twos & twos.ones);
        let (two, four, eight) = (ones.twos ^ twos.ones, twos.twos ^ carry, twos.twos & carry);
        let to_three = select(two, self.either(2, odd, alive), self.either(0, odd, alive));
        let to_seven = select(two, self.either(6, odd, alive), self.either(4, odd, alive));
        let from_eight = self.either(8, odd, alive);
        select(eight, from_eight, select(four, to_seven, to_three))
    }
}

#[inline(always)]
fn select(mask: u64, when_set: u64, when_clear: u64) -> u64 {
    mask & when_set | !mask & when_clear
}
