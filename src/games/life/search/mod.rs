//! Looks for long-lived boards, for the `engine` control and `evalrun life search`.
//!
//! Changing a few cells of a good board only spoils it, so the search scores random boards. Where
//! it can, it also works backwards from the best of them: a predecessor lives one step longer.

mod ancestry;
mod predecessors;

use ancestry::Ancestry;

use super::evaluate::scores;
use super::pins::Pins;
use super::random::RandomBoards;
use super::{Board, Settings};
use crate::base::{Rng, Seed};

const MAX_BATCH: u64 = 4096;
/// The work of a batch if every board ran to `max_steps`, in words stepped.
const BATCH_WORK: u64 = 1 << 23;

/// The `engine` control stops at whichever of these it reaches first.
const ENGINE_BOARDS: u64 = 4096;
const ENGINE_WORK: u64 = 1 << 23;

/// A search in progress. It reads no clock: the same seed gives the same boards in the same order.
pub struct Search {
    settings: Settings,
    random: RandomBoards,
    rng: Rng,
    ancestry: Option<Ancestry>,
    best: Vec<u64>,
    best_score: u32,
    boards: u64,
    steps: u64,
}

impl Search {
    pub fn new(settings: &Settings, seed: Seed) -> Self {
        Self {
            ancestry: Ancestry::new(settings),
            ..Self::forwards_only(settings, &Pins::none(settings), seed)
        }
    }

    fn forwards_only(settings: &Settings, pins: &Pins, seed: Seed) -> Self {
        Self {
            settings: *settings,
            random: RandomBoards::new(settings, pins),
            rng: seed.rng(),
            ancestry: None,
            best: vec![0; settings.words()],
            best_score: 0,
            boards: 0,
            steps: 0,
        }
    }

    /// The `engine` control's board: a search that is limited by work, never by time.
    pub(super) fn briefly(settings: &Settings, pins: &Pins, seed: Seed) -> Board {
        let mut search = Self::forwards_only(settings, pins, seed);
        while !search.is_unbeatable()
            && search.boards < ENGINE_BOARDS
            && search.steps * settings.step_work() < ENGINE_WORK
        {
            search.advance();
        }
        search.best()
    }

    /// Tries one more batch of boards.
    pub fn advance(&mut self) {
        let longest = u64::from(self.settings.max_steps) * self.settings.step_work();
        let count = (BATCH_WORK / longest).clamp(1, MAX_BATCH);
        let boards = self.random.draw_many(count as usize, &mut self.rng);
        let found = self.try_boards(&boards);
        let (Some(ancestry), Some((index, score))) = (&mut self.ancestry, found) else {
            return;
        };
        ancestry.offer(boards[index], score);
        let ancestors = ancestry.work(count);
        self.try_boards(&ancestors);
    }

    pub fn best(&self) -> Board {
        Board::from_bits(self.settings.rows, self.settings.cols, &self.best)
    }

    pub fn best_score(&self) -> u32 {
        self.best_score
    }

    /// How many boards were scored.
    pub fn boards(&self) -> u64 {
        self.boards
    }

    pub fn is_unbeatable(&self) -> bool {
        self.best_score == self.settings.max_steps
    }

    /// Scores legal boards, and gives the index and score of their best.
    fn try_boards(&mut self, boards: &[u64]) -> Option<(usize, u32)> {
        let scores = scores(boards, &self.settings);
        self.boards += scores.len() as u64;
        self.steps += scores.iter().copied().map(u64::from).sum::<u64>();
        let score = scores.iter().copied().max()?;
        let index = scores.iter().position(|other| *other == score)?;
        if score > self.best_score {
            let words = self.settings.words();
            self.best.copy_from_slice(&boards[index * words..][..words]);
            self.best_score = score;
        }
        Some((index, score))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::life::evaluate_board;

    #[test]
    fn the_engine_gives_a_legal_board_far_above_chance() {
        let settings = Settings::default();
        let board = Search::briefly(&settings, &Pins::none(&settings), Seed::new(1));
        assert!(evaluate_board(&board, &settings).unwrap().score > 200);
        assert_ne!(
            board,
            Search::briefly(&settings, &Pins::none(&settings), Seed::new(2))
        );
    }

    #[test]
    fn the_engine_keeps_to_the_settings_on_a_grid() {
        let settings = Settings {
            rows: 9,
            cols: 70,
            max_steps: 20,
            max_live_fraction: 0.2,
            ..Settings::default()
        };
        let board = Search::briefly(&settings, &Pins::none(&settings), Seed::new(1));
        assert_eq!(evaluate_board(&board, &settings).unwrap().score, 20);
    }
}
