//! The method of [`super::cycle`] for many one-word boards at once, one in each vector lane.
//!
//! All boards take a stride of steps together, with no branch. Those that have settled are then
//! dropped and the rest close ranks, so that the lanes stay full.

use super::cycle::{FIRST_MARK, Repeat};
use super::word::WordStep;

/// The most boards in one call: few enough to stay in the processor's cache.
pub const BATCH: usize = 4096;
/// Several registers' worth, since one step's instructions wait for each other.
const LANES: usize = 32;
/// Marks fall between strides.
const STRIDE: u32 = FIRST_MARK;

type Lanes = [u64; LANES];

/// The boards that have not settled. Each list is padded to whole groups of lanes.
struct Running {
    count: usize,
    index: Vec<u32>,
    state: Vec<u64>,
    previous: Vec<u64>,
    mark: Vec<u64>,
    found: Vec<Found>,
}

/// What a stride found: a period, or 0 for none. For a period of 1 or 2, the high half is the
/// step at which it begins.
type Found = u64;

/// A board whose period is above 2, so that its beginning is still to be found.
struct Cycling {
    period: u32,
    index: u32,
}

#[inline(always)]
pub fn first_repeats(
    stepper: &impl WordStep,
    boards: &[u64],
    max_steps: u32,
    repeats: &mut [Option<Repeat>],
) {
    let mut cycling = Vec::new();
    for (index, found) in periods(stepper, boards, max_steps).into_iter().enumerate() {
        let (from, period) = ((found >> 32) as u32, found as u32);
        if period > 2 {
            let index = index as u32;
            cycling.push(Cycling { period, index });
        } else if period > 0 {
            repeats[index] = Repeat::within(from, period, max_steps);
        }
    }
    cycling.sort_unstable_by_key(|board| board.period);
    for group in cycling.chunks(LANES) {
        for (board, from) in group.iter().zip(cycle_starts(stepper, boards, group)) {
            repeats[board.index as usize] = Repeat::within(from as u32, board.period, max_steps);
        }
    }
}

#[inline(always)]
fn periods(stepper: &impl WordStep, boards: &[u64], max_steps: u32) -> Vec<Found> {
    let mut running = Running::new(stepper, boards);
    let mut found = vec![0; boards.len()];
    let last_mark = max_steps.next_multiple_of(STRIDE);
    // `running.state` is one step ahead of this count, so that there is a previous state.
    let (mut steps, mut marked_at, mut next_mark) = (0, 0, FIRST_MARK);
    while running.count > 0 && steps < last_mark + max_steps {
        running.stride(stepper, steps.into(), (steps - marked_at).into());
        running.drop_settled(&mut found);
        steps += STRIDE;
        if steps == next_mark {
            running.mark[..running.count].copy_from_slice(&running.state[..running.count]);
            (marked_at, next_mark) = (steps, (2 * steps).min(last_mark));
        }
    }
    found
}

impl Running {
    #[inline(always)]
    fn new(stepper: &impl WordStep, boards: &[u64]) -> Self {
        let padded = boards.len().next_multiple_of(LANES);
        let mut previous = boards.to_vec();
        previous.resize(padded, 0);
        let mut state = previous.clone();
        for board in &mut state {
            *board = stepper.step(*board);
        }
        Self {
            count: boards.len(),
            index: (0..padded as u32).collect(),
            mark: state.clone(),
            state,
            previous,
            found: vec![0; padded],
        }
    }

    #[inline(always)]
    fn stride(&mut self, stepper: &impl WordStep, steps: u64, since_mark: u64) {
        let stride = u64::from(STRIDE);
        for group in 0..self.count.div_ceil(LANES) {
            let mut state: Lanes = self.state.as_chunks().0[group];
            let mut previous: Lanes = self.previous.as_chunks().0[group];
            let mark: Lanes = self.mark.as_chunks().0[group];
            // The states that differ from the one two steps earlier, and the mark's first return.
            let (mut changes, mut returned) = ([0; LANES], [u64::MAX; LANES]);
            for step in since_mark + 1..since_mark + 1 + stride {
                for lane in 0..LANES {
                    let next = stepper.step(state[lane]);
                    changes[lane] += u64::from(next != previous[lane]);
                    let now = if next == mark[lane] { step } else { u64::MAX };
                    returned[lane] = now.min(returned[lane]);
                    (previous[lane], state[lane]) = (state[lane], next);
                }
            }
            let found: &mut Lanes = &mut self.found.as_chunks_mut().0[group];
            for lane in 0..LANES {
                let period = 1 + u64::from(state[lane] != previous[lane]);
                let short = (steps + changes[lane]) << 32 | period;
                let long = returned[lane] * u64::from(returned[lane] < u64::MAX);
                found[lane] = if changes[lane] < stride { short } else { long };
            }
            self.state.as_chunks_mut().0[group] = state;
            self.previous.as_chunks_mut().0[group] = previous;
        }
    }

    /// It copies every board, since a branch on which to keep could not be predicted.
    #[inline(always)]
    fn drop_settled(&mut self, found_by_index: &mut [Found]) {
        let count = self.count;
        let (index, found) = (&mut self.index[..count], &self.found[..count]);
        let (state, previous) = (&mut self.state[..count], &mut self.previous[..count]);
        let mark = &mut self.mark[..count];
        let mut kept = 0;
        for lane in 0..count {
            found_by_index[index[lane] as usize] = found[lane];
            (index[kept], state[kept]) = (index[lane], state[lane]);
            (previous[kept], mark[kept]) = (previous[lane], mark[lane]);
            kept += usize::from(found[lane] == 0);
        }
        self.count = kept;
    }
}

/// For each board of `group`, the first step whose state comes again a period later.
#[inline(always)]
fn cycle_starts(stepper: &impl WordStep, boards: &[u64], group: &[Cycling]) -> Lanes {
    let (mut behind, mut periods, mut starts) = ([0; LANES], [0; LANES], [0; LANES]);
    for (lane, board) in group.iter().enumerate() {
        behind[lane] = boards[board.index as usize];
        periods[lane] = u64::from(board.period);
    }
    let mut ahead = behind;
    for step in 0..periods.into_iter().max().unwrap_or(0) {
        for lane in 0..LANES {
            let (next, goes_on) = (stepper.step(ahead[lane]), step < periods[lane]);
            ahead[lane] = if goes_on { next } else { ahead[lane] };
        }
    }
    while behind != ahead {
        for _ in 0..STRIDE {
            for lane in 0..LANES {
                starts[lane] += u64::from(behind[lane] != ahead[lane]);
                behind[lane] = stepper.step(behind[lane]);
                ahead[lane] = stepper.step(ahead[lane]);
            }
        }
    }
    starts
}
