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
    index: Vec<u64>,
    state: Vec<u64>,
    previous: Vec<u64>,
    mark: Vec<u64>,
    /// How many of the last stride's states differed from the one two steps earlier.
    changes: Vec<u64>,
    /// The step of the last stride at which the mark first returned, counted back from its end.
    returned: Vec<u64>,
}

/// A board whose period is known and above 2.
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
    let mut running = Running::new(stepper, boards);
    let mut cycling = Vec::new();
    let mut settled = vec![0; boards.len()];
    let last_mark = max_steps.next_multiple_of(STRIDE);
    // `running.state` is one step ahead of this count, so that there is a previous state.
    let (mut steps, mut marked_at, mut next_mark) = (0, 0, FIRST_MARK);
    while running.count > 0 && steps < last_mark + max_steps {
        running.stride(stepper);
        let count = running.list_settled(&mut settled);
        for &lane in &settled[..count] {
            let (index, changes) = (running.index[lane], running.changes[lane] as u32);
            if changes < STRIDE {
                let period = 1 + u32::from(running.state[lane] != running.previous[lane]);
                repeats[index as usize] = Repeat::within(steps + changes, period, max_steps);
            } else {
                let period = steps + STRIDE + 1 - running.returned[lane] as u32 - marked_at;
                let index = index as u32;
                cycling.push(Cycling { period, index });
            }
        }
        running.remove(&settled[..count]);
        steps += STRIDE;
        if steps == next_mark {
            running.mark.copy_from_slice(&running.state);
            (marked_at, next_mark) = (steps, (2 * steps).min(last_mark));
        }
    }
    cycling.sort_unstable_by_key(|board| board.period);
    for group in cycling.chunks(LANES) {
        for (board, from) in group.iter().zip(cycle_starts(stepper, boards, group)) {
            repeats[board.index as usize] = Repeat::within(from as u32, board.period, max_steps);
        }
    }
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
            index: (0..padded as u64).collect(),
            mark: state.clone(),
            state,
            previous,
            changes: vec![0; padded],
            returned: vec![0; padded],
        }
    }

    #[inline(always)]
    fn stride(&mut self, stepper: &impl WordStep) {
        for group in 0..self.count.div_ceil(LANES) {
            let mut state: Lanes = self.state.as_chunks().0[group];
            let mut previous: Lanes = self.previous.as_chunks().0[group];
            let mark: Lanes = self.mark.as_chunks().0[group];
            let (mut changes, mut returned) = ([0; LANES], [0; LANES]);
            for steps_left in (1..u64::from(STRIDE) + 1).rev() {
                for lane in 0..LANES {
                    let next = stepper.step(state[lane]);
                    changes[lane] += u64::from(next != previous[lane]);
                    let now = if next == mark[lane] { steps_left } else { 0 };
                    returned[lane] = now.max(returned[lane]);
                    (previous[lane], state[lane]) = (state[lane], next);
                }
            }
            self.state.as_chunks_mut().0[group] = state;
            self.previous.as_chunks_mut().0[group] = previous;
            self.changes.as_chunks_mut().0[group] = changes;
            self.returned.as_chunks_mut().0[group] = returned;
        }
    }

    /// Writes the lanes that settled in the last stride, in order, and returns how many did.
    #[inline(always)]
    fn list_settled(&self, settled: &mut [usize]) -> usize {
        let mut count = 0;
        for lane in 0..self.count {
            // No branch: it could not be predicted.
            settled[count] = lane;
            let is_short = self.changes[lane] < u64::from(STRIDE);
            count += usize::from(is_short | (self.returned[lane] > 0));
        }
        count
    }

    /// Fills the given lanes with the last boards.
    #[inline(always)]
    fn remove(&mut self, lanes: &[usize]) {
        for &lane in lanes.iter().rev() {
            self.count -= 1;
            self.index[lane] = self.index[self.count];
            self.state[lane] = self.state[self.count];
            self.previous[lane] = self.previous[self.count];
            self.mark[lane] = self.mark[self.count];
        }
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
