//! Works backwards from good boards.
//!
//! A random board seldom has a predecessor, but the states that follow it have many, and some of
//! those have a longer past. A beam search starts a few steps into the board's life and goes back,
//! keeping the sparsest boards, which are the likeliest to have predecessors of their own.

use std::collections::BinaryHeap;

use super::predecessors::Predecessors;
use crate::games::life::{Board, Settings, fast};

/// How many steps into a board's life the beam starts.
const HEAD_START: usize = 6;
const FIRST_WIDTH: usize = 32;
const MAX_WIDTH: usize = 4096;
/// A finished beam is queued again, twice as wide, with its priority lowered by this much.
const COST_OF_WIDENING: u32 = 3;
/// The partial boards that may be visited for each random board: about a fifth of the time.
const VISITS_PER_BOARD: u64 = 1;

pub struct Ancestry {
    settings: Settings,
    predecessors: Predecessors,
    waiting: BinaryHeap<Candidate>,
    beam: Option<Beam>,
    best_offered: u32,
    visits_earned: u64,
    visits_spent: u64,
}

/// A board to work back from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    priority: u32,
    width: usize,
    board: u64,
}

struct Beam {
    candidate: Candidate,
    /// The candidate's own states that the beam has yet to reach, the start first.
    known_past: Vec<u64>,
    /// The boards of this generation that are still to be searched, and the predecessors so far.
    current: Vec<u64>,
    earlier: Vec<u64>,
    /// Bounds the beam where predecessors never run out, as in a cycle.
    generations_left: u32,
}

impl Ancestry {
    pub fn new(settings: &Settings) -> Option<Self> {
        Some(Self {
            settings: *settings,
            predecessors: Predecessors::new(settings)?,
            waiting: BinaryHeap::new(),
            beam: None,
            best_offered: 0,
            visits_earned: 0,
            visits_spent: 0,
        })
    }

    /// Takes note of a board, if it is near the best.
    pub fn offer(&mut self, board: u64, score: u32) {
        if score > self.best_offered {
            self.beam = None;
            self.best_offered = score;
        } else if score + score / 16 < self.best_offered || self.waiting.len() >= MAX_WIDTH {
            return;
        }
        self.waiting.push(Candidate {
            priority: score,
            width: FIRST_WIDTH,
            board,
        });
    }

    /// Does the share of work that `random_boards` more have earned. Gives the legal boards found.
    pub fn work(&mut self, random_boards: u64) -> Vec<u64> {
        self.visits_earned += random_boards * VISITS_PER_BOARD;
        if self.visits_spent > self.visits_earned {
            return Vec::new();
        }
        let next_beam = || Some(Beam::new(self.waiting.pop()?, &self.settings));
        let Some(mut beam) = self.beam.take().or_else(next_beam) else {
            return Vec::new();
        };
        let Candidate {
            priority, width, ..
        } = beam.candidate;
        let Some(board) = beam.next_board() else {
            self.waiting.extend((width < MAX_WIDTH).then(|| Candidate {
                priority: priority.saturating_sub(COST_OF_WIDENING),
                width: 2 * width,
                ..beam.candidate
            }));
            return Vec::new();
        };
        // No one board's predecessors, which are much alike, may fill the beam.
        let (mut found, visits) = self.predecessors.of(board, width / 4);
        self.visits_spent += visits;
        beam.earlier.extend(&found);
        self.beam = Some(beam);
        found.retain(|board| board.count_ones() as usize <= self.settings.max_live());
        found
    }
}

impl Beam {
    fn new(candidate: Candidate, settings: &Settings) -> Self {
        let board = Board::from_bits(settings.rows, settings.cols, &[candidate.board]);
        let states = fast::generations(&board, settings).take(HEAD_START + 1);
        Self {
            candidate,
            known_past: states.map(|state| state.bits()[0]).collect(),
            current: Vec::new(),
            earlier: Vec::new(),
            generations_left: 64,
        }
    }

    fn next_board(&mut self) -> Option<u64> {
        if self.current.is_empty() {
            self.generations_left = self.generations_left.checked_sub(1)?;
            self.current = std::mem::take(&mut self.earlier);
            (self.current).sort_unstable_by_key(|board| (board.count_ones(), *board));
            self.current.truncate(self.candidate.width);
            let known = self.known_past.pop();
            let missed = known.filter(|known| !self.current.contains(known));
            self.current.extend(missed);
        }
        self.current.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::life::evaluate::scores;

    #[test]
    #[ignore = "too slow unoptimised"]
    fn a_board_of_394_leads_back_to_one_of_399() {
        let board = "00100001/10100011/11000011/01011001/10001011/11100010/00100110/01011100";
        let settings = Settings::default();
        let mut ancestry = Ancestry::new(&settings).unwrap();
        ancestry.offer(board.parse::<Board>().unwrap().bits()[0], 394);
        let found: Vec<u64> = (0..400).flat_map(|_| ancestry.work(1 << 20)).collect();
        assert_eq!(scores(&found, &settings).into_iter().max(), Some(399));
    }
}
