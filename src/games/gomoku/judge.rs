//! The marks that can be proved of each move.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::engine::{Proof, Prover, Scope, Shape, Threat};
use super::point::Point;
use super::state::{Table, mover_of};
use crate::results::Color;

/// For all the proofs about one move.
const NODES: u64 = 20_000;

/// What a move did. `docs/gomoku.md` says which points each mark carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Five,
    Four,
    Three,
    Block,
    Defence,
    MissedFive,
    MissedBlock,
    AllowedWin,
    Lost,
}

/// How a critical move was answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Right,
    Wrong,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Judgement {
    pub marks: BTreeMap<Mark, Vec<Point>>,
    /// `None` when the move was not critical.
    pub critical: Option<Answer>,
    /// A right answer, when the move was a wrong one.
    pub better: Option<Point>,
}

impl Judgement {
    /// For a turn in which no move was given.
    pub fn forfeit() -> Self {
        Self {
            critical: Some(Answer::Wrong),
            ..Self::default()
        }
    }

    pub fn recorded(&self, table: Table) -> Map<String, Value> {
        let marks: BTreeMap<_, _> = (self.marks.iter())
            .map(|(mark, points)| (mark, table.write_all(points.clone())))
            .collect();
        [
            (!marks.is_empty()).then(|| ("marks", json!(marks))),
            (self.critical).map(|answer| ("critical", json!(answer))),
            (self.better).map(|point| ("better", table.write(point).into())),
        ]
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
    }

    fn mark(&mut self, mark: Mark, points: Vec<Point>) {
        if !points.is_empty() {
            self.marks.insert(mark, points);
        }
    }

    fn blame(&mut self, mark: Mark, points: Vec<Point>, better: Point) {
        self.marks.insert(mark, points);
        self.critical = Some(Answer::Wrong);
        self.better = Some(better);
    }
}

/// Judges the legal moves of one game. Nobody chose the first `opening`, so they get no blame.
pub fn judge(table: Table, moves: &[Point], opening: usize) -> Vec<Judgement> {
    let mut prover = Prover::new(&table.board(), 0);
    let judge_move = |(ply, &point): (usize, &Point)| {
        let mut turn = Turn {
            prover: &mut prover,
            point,
            mover: mover_of(ply),
            found: Judgement::default(),
        };
        if ply >= opening {
            turn.weigh();
        }
        turn.play()
    };
    moves.iter().enumerate().map(judge_move).collect()
}

struct Turn<'p> {
    prover: &'p mut Prover,
    point: Point,
    mover: Color,
    found: Judgement,
}

impl Turn<'_> {
    fn fives(&self, color: Color) -> Vec<Point> {
        (self.prover.position.points(color, Threat::Five).into_iter()).collect()
    }

    /// Finds whether the move was critical, and how it was answered.
    fn weigh(&mut self) {
        self.prover.nodes = NODES;
        let (fives, threats) = (self.fives(self.mover), self.fives(self.mover.other()));
        if fives.contains(&self.point) {
            self.found.critical = Some(Answer::Right);
        } else if let Some(&five) = fives.first() {
            self.found.blame(Mark::MissedFive, fives, five);
        } else if let Some(&block) = threats.first() {
            if self.prover.is_lost(self.mover, Scope::FOURS) == Ok(true) {
                self.found.mark(Mark::Lost, threats);
            } else if self.point == block {
                self.found.critical = Some(Answer::Right);
            } else {
                self.found.blame(Mark::MissedBlock, threats, block);
            }
        } else {
            // What is not proved gets no mark.
            let _ = self.weigh_against_fours();
        }
    }

    fn weigh_against_fours(&mut self) -> Proof<()> {
        let (point, mover, prover) = (self.point, self.mover, &mut *self.prover);
        let win = |prover: &mut Prover| {
            let win = prover.spending(NODES / 4, |prover| prover.shortest_win(mover.other()));
            Ok(win.ok().flatten().map(|win| win.moves))
        };
        let threat = win(prover)?;
        if !prover.loses(point, mover, Scope::FOURS)? {
            if let Some(threat) = threat {
                self.found.critical = Some(Answer::Right);
                if prover.position.threat(point, mover) < Threat::Four {
                    self.found.mark(Mark::Defence, threat);
                }
            }
            return Ok(());
        }
        match prover.escape(mover, Scope::FOURS)? {
            Some(better) => {
                let line = prover.after(point, mover, win).ok().flatten().or(threat);
                (self.found).blame(Mark::AllowedWin, line.unwrap_or_default(), better);
            }
            None => self.found.mark(Mark::Lost, threat.unwrap_or_default()),
        }
        Ok(())
    }

    /// Places the stone, and marks what it makes and what it blocks.
    fn play(mut self) -> Judgement {
        let (point, mover) = (self.point, self.mover);
        let position = &mut self.prover.position;
        let shapes = position.shapes(point, mover);
        let is_block = position.threat(point, mover.other()) == Threat::Five;
        let earlier_fives = position.points(mover, Threat::Five);
        position.place(point, mover);
        if let Some(five) = position.board().five_through(point, mover) {
            self.found.mark(Mark::Five, five);
            return self.found;
        }
        let mut fives = self.fives(mover);
        fives.retain(|&five| !earlier_fives.contains(five));
        self.found.mark(Mark::Four, fives);
        let threes = (0..4).filter(|&direction| shapes[direction].is_open_three());
        let open_fours = threes.flat_map(|direction| self.open_four_points(direction));
        self.found.mark(Mark::Three, open_fours.collect());
        (self.found).mark(Mark::Block, Vec::from_iter(is_block.then_some(point)));
        self.found
    }

    /// Where the new stone's three on one line can become an open four.
    fn open_four_points(&self, direction: usize) -> impl Iterator<Item = Point> {
        let position = &self.prover.position;
        let line = self.point.lines()[direction];
        let points = position.points(self.mover, Threat::OpenFour).into_iter();
        points.filter(move |&point| {
            let crossing = point.lines()[direction];
            crossing.index == line.index
                && crossing.bit.abs_diff(line.bit) < 4
                && position.shapes(point, self.mover)[direction] == Shape::OpenFour
                && position.allows(point, self.mover)
        })
    }
}
