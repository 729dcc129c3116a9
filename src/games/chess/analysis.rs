//! What an engine, or an answer key, says of a position.

use shakmaty::san::SanPlus;
use shakmaty::{Chess, Move};

use super::board;
use super::scoring::{MATE, MAX_CENTIPAWNS};

/// The moves that are kept of a principal variation.
const MAX_LINE_MOVES: usize = 8;
/// The lines that a judgement shows, unless `multipv` says otherwise.
pub const SHOWN_LINES: usize = 4;

/// A legal move with its score and the play that is expected after it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub first: Move,
    pub score: i32,
    pub rest: Vec<Move>,
}

impl Line {
    /// Reads a variation in UCI as far as it is legal; `None` if its first move is not.
    pub fn read<'t>(
        position: &Chess,
        score: i32,
        variation: impl IntoIterator<Item = &'t str>,
    ) -> Option<Self> {
        let mut position = position.clone();
        let mut moves = variation.into_iter().take(MAX_LINE_MOVES).map_while(|uci| {
            let played = board::legal(&position, uci)?;
            position = board::after(&position, played);
            Some(played)
        });
        let first = moves.next().filter(|_| (-MATE..=MATE).contains(&score))?;
        let rest = moves.collect();
        Some(Self { first, score, rest })
    }

    /// This line, as the answer to `played`, seen from the side that played it.
    pub fn preceded_by(&self, played: Move) -> Self {
        let mates_a_move_later = self.score < -MAX_CENTIPAWNS;
        Self {
            first: played,
            score: -self.score - i32::from(mates_a_move_later),
            rest: self.moves().take(MAX_LINE_MOVES - 1).collect(),
        }
    }

    pub fn moves(&self) -> impl Iterator<Item = Move> {
        std::iter::once(self.first).chain(self.rest.iter().copied())
    }

    /// The moves in UCI, with spaces between them.
    pub fn uci(&self) -> String {
        self.moves().map(board::uci).collect::<Vec<_>>().join(" ")
    }

    pub fn san(&self, position: &Chess) -> Vec<String> {
        let mut position = position.clone();
        let write = |played| SanPlus::from_move_and_play_unchecked(&mut position, played);
        self.moves().map(write).map(|san| san.to_string()).collect()
    }
}

/// Lines of one position, best first. There is at least one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Analysis(Vec<Line>);

impl Analysis {
    /// Sorts the lines by score; of equals, the first stays first.
    pub fn new(mut lines: Vec<Line>) -> Option<Self> {
        lines.sort_by_key(|line| -line.score);
        (!lines.is_empty()).then_some(Self(lines))
    }

    pub fn best(&self) -> &Line {
        &self.0[0]
    }

    pub fn lines(&self) -> &[Line] {
        &self.0
    }

    pub fn top(&self, count: usize) -> Self {
        Self(self.0.iter().take(count.max(1)).cloned().collect())
    }

    /// The best line, and the others that `is_kept` accepts.
    pub fn filtered(&self, is_kept: impl Fn(&Line) -> bool) -> Self {
        let mut lines = vec![self.best().clone()];
        lines.extend(self.0[1..].iter().filter(|line| is_kept(line)).cloned());
        Self(lines)
    }

    pub fn line_of(&self, played: Move) -> Option<&Line> {
        self.0.iter().find(|line| line.first == played)
    }
}
