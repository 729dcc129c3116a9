//! Finds the first repeated state in constant memory.
//!
//! Most boards end in a period of 1 or 2, which the last two states show at once. A longer period
//! shows as a return to a marked state (Brent's method), and a second pass finds where it begins.

use std::mem::swap;

/// The step of the first mark after the start's.
pub const FIRST_MARK: u32 = 16;

/// The state at step `from` comes again at step `from + period`, and none came again earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Repeat {
    pub from: u32,
    pub period: u32,
}

impl Repeat {
    pub fn step(self) -> u32 {
        self.from + self.period
    }

    /// The repeat, if it comes in time to count.
    #[inline(always)]
    pub fn within(from: u32, period: u32, max_steps: u32) -> Option<Self> {
        (from + period <= max_steps).then_some(Self { from, period })
    }
}

pub trait Dynamics {
    type Generation: Clone + PartialEq;

    fn advance(&mut self, from: &Self::Generation, into: &mut Self::Generation);
}

#[inline(always)]
pub fn first_repeat<D: Dynamics>(
    dynamics: &mut D,
    start: &D::Generation,
    max_steps: u32,
) -> Option<Repeat> {
    let (mut older, mut old, mut new) = (start.clone(), start.clone(), start.clone());
    let (mut mark, mut marked_at, mut next_mark) = (start.clone(), 0, FIRST_MARK.min(max_steps));
    // The last mark is at `max_steps`. If any repeat counts, that state returns in as many again.
    for step in 1..2 * max_steps + 1 {
        dynamics.advance(&old, &mut new);
        if new == old {
            return Repeat::within(step - 1, 1, max_steps);
        }
        if new == older {
            return Repeat::within(step - 2, 2, max_steps);
        }
        if new == mark {
            let period = step - marked_at;
            return Repeat::within(cycle_start(dynamics, start, period), period, max_steps);
        }
        if step == next_mark {
            mark.clone_from(&new);
            (marked_at, next_mark) = (step, (2 * step).min(max_steps));
        }
        swap(&mut older, &mut old);
        swap(&mut old, &mut new);
    }
    None
}

/// The first step whose state comes again `period` steps later.
#[inline(always)]
fn cycle_start<D: Dynamics>(dynamics: &mut D, start: &D::Generation, period: u32) -> u32 {
    let (mut behind, mut ahead, mut spare) = (start.clone(), start.clone(), start.clone());
    for _ in 0..period {
        dynamics.advance(&ahead, &mut spare);
        swap(&mut ahead, &mut spare);
    }
    let mut from = 0;
    while behind != ahead {
        dynamics.advance(&ahead, &mut spare);
        swap(&mut ahead, &mut spare);
        dynamics.advance(&behind, &mut spare);
        swap(&mut behind, &mut spare);
        from += 1;
    }
    from
}
