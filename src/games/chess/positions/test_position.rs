//! One position of a set or a file.

use shakmaty::{Chess, Move, Position};

use crate::base::{Digest, InputError, to_map};
use crate::games::chess::analysis::Analysis;
use crate::games::chess::board::{self, History};
use crate::games::chess::notation;
use crate::games::chess::rules::{Details, meets_answer};
use crate::play::{Case, Round};

#[derive(Debug, Clone, PartialEq)]
pub struct TestPosition {
    pub id: String,
    /// In a puzzle, the position before the opponent's move.
    pub position: Chess,
    pub categories: Vec<String>,
    pub weight: f64,
    pub answer: Option<Answer>,
    /// A line for every legal move.
    pub key: Option<Analysis>,
}

/// An answer that is right or wrong, with no engine.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// EPD's `bm` and `am`.
    Moves { best: Vec<Move>, avoid: Vec<Move> },
    /// The line begins with the opponent's move and ends with the player's.
    Puzzle {
        line: Vec<Move>,
        rating: Option<u32>,
    },
}

impl Answer {
    /// Reads `bm` and `am`, in any notation; `None` if there are neither.
    pub fn of_moves<S: AsRef<str>>(
        position: &Chess,
        best: &[S],
        avoid: &[S],
    ) -> Result<Option<Self>, InputError> {
        let read = |key, moves: &[S]| -> Result<Vec<Move>, InputError> {
            let resolve = |text: &S| notation::resolve(position, text.as_ref());
            let moves: Result<_, _> = moves.iter().map(resolve).collect();
            moves.map_err(|illegal| InputError::new(illegal.0).under(key))
        };
        let (best, avoid) = (read("bm", best)?, read("am", avoid)?);
        let mut legal = position.legal_moves().into_iter();
        if !legal.any(|played| meets_answer(position, &best, &avoid, played)) {
            return Err(InputError::new("`bm` and `am` leave no right move"));
        }
        Ok((!best.is_empty() || !avoid.is_empty()).then_some(Self::Moves { best, avoid }))
    }
}

impl TestPosition {
    /// A position without an id is named by its hash, which no other line of its file can change.
    pub fn new(id: Option<String>, position: Chess) -> Result<Self, InputError> {
        if position.legal_moves().is_empty() {
            return Err(InputError::new("the side to move has no legal move")
                .help("remove the position, or check whose turn it is"));
        }
        let id = id.filter(|id| !id.trim().is_empty());
        Ok(Self {
            id: id.unwrap_or_else(|| format!("fen-{}", Digest::of([board::epd(&position)]))),
            position,
            categories: Vec::new(),
            weight: 1.0,
            answer: None,
            key: None,
        })
    }

    /// What the player is shown first.
    pub fn history(&self) -> History {
        let mut history = History::starting_at(self.position.clone());
        if let Some(Answer::Puzzle { line, .. }) = &self.answer {
            history.push(line[0]);
        }
        history
    }

    pub fn is_puzzle(&self) -> bool {
        matches!(self.answer, Some(Answer::Puzzle { .. }))
    }

    pub fn rating(&self) -> Option<u32> {
        match self.answer {
            Some(Answer::Puzzle { rating, .. }) => rating,
            _ => None,
        }
    }

    pub fn key_digest(&self) -> Option<Digest> {
        let lines = self.key.as_ref()?.lines().iter();
        let mut scores: Vec<_> = lines
            .map(|line| format!("{} {}", board::uci(line.first), line.score))
            .collect();
        scores.sort();
        Some(Digest::of(scores))
    }

    /// Every episode makes its case anew, so the caller works out [`Self::key_digest`] once.
    pub fn case(&self, key_digest: Option<Digest>) -> Case {
        let ucis = |moves: &[Move]| moves.iter().copied().map(board::uci).collect();
        let color = board::side_to_move(self.history().position());
        let rounds = vec![Round::first(color)];
        let mut case = Case::new(self.id.clone(), board::fen(&self.position), rounds);
        let mut details = Details::default();
        match &self.answer {
            Some(Answer::Moves { best, avoid }) => {
                (details.bm, details.am) = (ucis(best), ucis(avoid))
            }
            Some(Answer::Puzzle { line, rating }) => {
                (case.opening, details.solution) = (ucis(&line[..1]), ucis(&line[1..]));
                details.rating = *rating;
            }
            None => {}
        }
        details.key = key_digest;
        case.details = to_map(details);
        case.categories.clone_from(&self.categories);
        case.weight = self.weight;
        case
    }
}
