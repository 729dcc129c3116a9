//! Looks for long-lived boards, for the `engine` control and `evalrun life search`.
//!
//! Each batch holds fresh random boards, and copies of the best boards so far with a few cells
//! flipped. Many flips leave a board's future as it is, and some of those boards have a longer past.

use super::board::{flip, population};
use super::evaluate::scores;
use super::random::RandomBoards;
use super::{Board, Settings};
use crate::base::{Rng, Seed};

const MOST_IN_BATCH: u64 = 4096;
/// The work of a batch if every board ran to `max_steps`, in words stepped.
const BATCH_WORK: u64 = 1 << 23;
const MOST_FLIPS: usize = 3;

/// The `engine` control stops at whichever of these it reaches first.
const ENGINE_BOARDS: u64 = 8192;
const ENGINE_WORK: u64 = 1 << 23;
const ENGINE_BATCH: u64 = 512;

/// A search in progress. The same seed and batches give the same boards.
pub struct Search {
    settings: Settings,
    random: RandomBoards,
    rng: Rng,
    best: Vec<u64>,
    best_score: u32,
    boards: u64,
    steps: u64,
}

impl Search {
    pub fn new(settings: &Settings, seed: Seed) -> Self {
        Self {
            settings: *settings,
            random: RandomBoards::new(settings),
            rng: seed.rng(),
            best: vec![0; settings.words()],
            best_score: 0,
            boards: 0,
            steps: 0,
        }
    }

    /// The `engine` control's board: a search that is limited by work, never by time.
    pub fn briefly(settings: &Settings, seed: Seed) -> Board {
        let mut search = Self::new(settings, seed);
        while !search.is_unbeatable()
            && search.boards < ENGINE_BOARDS
            && search.steps * settings.step_work() < ENGINE_WORK
        {
            search.try_batch(ENGINE_BATCH);
        }
        search.best()
    }

    /// Tries one more batch of boards.
    pub fn advance(&mut self) {
        self.try_batch(MOST_IN_BATCH);
    }

    pub fn best(&self) -> Board {
        Board::from_bits(self.settings.rows, self.settings.cols, &self.best)
    }

    pub fn is_unbeatable(&self) -> bool {
        self.best_score == self.settings.max_steps
    }

    fn try_batch(&mut self, most: u64) {
        let settings = self.settings;
        let longest = u64::from(settings.max_steps) * settings.step_work();
        let count = (BATCH_WORK / longest).clamp(1, most) as usize;
        let mut boards = self.random.draw_many(count, &mut self.rng);
        for bits in boards.chunks_mut(settings.words()).skip(1).step_by(8) {
            bits.copy_from_slice(&self.best);
            for _ in 0..=self.rng.below(MOST_FLIPS) {
                let cell = self.rng.below(settings.cells());
                flip(bits, cell);
                if population(bits) > settings.max_live() {
                    flip(bits, cell);
                }
            }
        }
        for (bits, score) in (boards.chunks(settings.words())).zip(scores(&boards, &settings)) {
            self.steps += u64::from(score);
            if score >= self.best_score {
                self.best_score = score;
                self.best.copy_from_slice(bits);
            }
        }
        self.boards += count as u64;
    }
}
