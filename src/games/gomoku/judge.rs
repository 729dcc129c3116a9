//! The marks that can be proved of each move.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::engine::{Proof, Prover, Scope, Shape, Threat};
use super::goal::Unsolved;
use super::point::Point;
use super::state::{self, Variant, mover_of};
use super::turning_point::TurningPoint;
use crate::results::Color;

/// For all the proofs about one move.
const NODES: u64 = 20_000;

/// What a move did. `docs/reference/gomoku.md` says which points each mark carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Five,
    Four,
    Three,
    Block,
    Defence,
    MissedFive,
    MissedWin,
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
    /// Why the puzzle is not solved, in the player's last turn.
    pub unsolved: Option<Unsolved>,
    /// Set in the turn at which the player is estimated to have lost the game.
    pub turning_point: Option<TurningPoint>,
}

impl Judgement {
    /// For a turn in which no move was given.
    pub fn forfeit() -> Self {
        Self {
            critical: Some(Answer::Wrong),
            ..Self::default()
        }
    }

    pub fn recorded(&self, variant: Variant) -> Map<String, Value> {
        let marks: BTreeMap<_, _> = (self.marks.iter())
            .map(|(mark, points)| (mark, variant.write_all(points.clone())))
            .collect();
        [
            (!marks.is_empty()).then(|| ("marks", json!(marks))),
            (self.critical).map(|answer| ("critical", json!(answer))),
            (self.better).map(|point| ("better", variant.write(point).into())),
            (self.unsolved).map(|reason| ("unsolved", json!(reason))),
            (self.turning_point).map(|found| ("turning_point", found.recorded(variant))),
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
pub fn judge(variant: Variant, moves: &[Point], opening: usize) -> Vec<Judgement> {
    let mut prover = Prover::new(&variant.board(), 0);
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

/// Marks each move after the `opening` that lets a forced win by fours go. In a puzzle, a win
/// counts only if it ends within `stone_limit`. The mark makes no move critical, and its proofs
/// have a prover of their own, so `accuracy` does not depend on it.
pub fn mark_missed_wins(
    variant: Variant,
    moves: &[Point],
    opening: usize,
    stone_limit: Option<usize>,
    judgements: &mut [Judgement],
) {
    let mut prover = Prover::new(&variant.board(), 0);
    for (ply, (&point, judgement)) in moves.iter().zip(judgements).enumerate() {
        let moves_left = stone_limit.map(|limit| state::moves_left(limit, ply));
        prover.nodes = NODES;
        if ply >= opening
            && let Ok(Some(win)) = missed_win(&mut prover, point, mover_of(ply), moves_left)
        {
            judgement.better = win.first().copied();
            judgement.mark(Mark::MissedWin, win);
        }
        prover.position.place(point, mover_of(ply));
    }
}

/// The moves of a win that `mover` has now, and no longer has after `point` and the best reply.
fn missed_win(
    prover: &mut Prover,
    point: Point,
    mover: Color,
    moves_left: Option<u32>,
) -> Proof<Option<Vec<Point>>> {
    // A five that is there for the taking has a mark of its own.
    if prover.position.five(mover).is_some() {
        return Ok(None);
    }
    let win = prover.spending(NODES / 4, |prover| match moves_left {
        Some(moves) => prover.shortest_win_within(mover, moves),
        None => prover.shortest_win(mover),
    });
    let Some(win) = win?.filter(|win| win.moves.first() != Some(&point)) else {
        return Ok(None);
    };
    let rest = moves_left.map_or(Scope::FOURS, |moves| Scope::FOURS.within(moves - 1));
    let still_wins = prover.after(point, mover, |next| next.is_lost(mover.other(), rest))?;
    Ok((!still_wins).then_some(win.moves))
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
            win.ok().flatten().map(|win| win.moves)
        };
        let threat = win(prover);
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
                let allowed = prover.after(point, mover, |next| Ok(win(next)));
                let line = allowed.ok().flatten().or(threat);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::gomoku::board::RuleSet;
    use crate::games::gomoku::samples::{game, variant};

    const CLOSED_FOUR: &str = "H8 G8 I8 A1 J8 A3 K8";
    const OPEN_THREE: &str = "H8 A1 I8 A3 J8";

    fn last_under(rules: RuleSet, moves: &str) -> Value {
        let variant = variant(rules, 15);
        let judged = judge(variant, game(variant, moves).moves(), 0);
        judged.last().unwrap().recorded(variant).into()
    }

    fn last(position: &str, then: &str) -> Value {
        last_under(RuleSet::Freestyle, &format!("{position} {then}"))
    }

    #[test]
    fn threes_fours_and_fives_carry_their_points() {
        assert_eq!(last("H8", "A1"), json!({}));
        assert_eq!(
            last(OPEN_THREE, ""),
            json!({"marks": {"three": ["G8", "K8"]}})
        );
        assert_eq!(last(CLOSED_FOUR, ""), json!({"marks": {"four": ["L8"]}}));
        assert_eq!(
            last(CLOSED_FOUR, "A5 L8"),
            json!({"marks": {"five": ["H8", "I8", "J8", "K8", "L8"]}, "critical": "right"})
        );
    }

    #[test]
    fn a_four_must_be_blocked_and_a_five_made() {
        let blocked = json!({"marks": {"block": ["L8"]}, "critical": "right"});
        assert_eq!(last(CLOSED_FOUR, "L8"), blocked);
        let missed =
            |mark: &str| json!({"marks": {mark: ["L8"]}, "critical": "wrong", "better": "L8"});
        assert_eq!(last(CLOSED_FOUR, "O1"), missed("missed_block"));
        assert_eq!(last(CLOSED_FOUR, "O1 O15"), missed("missed_five"));
    }

    #[test]
    fn an_open_three_must_be_answered() {
        let ignored = last(OPEN_THREE, "O1");
        assert_eq!(ignored["marks"]["allowed_win"].as_array().unwrap().len(), 2);
        assert_eq!(ignored["critical"], "wrong");
        let answered = last(OPEN_THREE, ignored["better"].as_str().unwrap());
        assert!(answered["marks"]["defence"].is_array());
        assert_eq!(answered["critical"], "right");
    }

    #[test]
    fn a_lost_position_blames_no_move() {
        let open_four = last(OPEN_THREE, "O1 K8 O3");
        assert_eq!(open_four, json!({"marks": {"lost": ["G8", "L8"]}}));
        // Against two threes, White's spare four at A4 or A5 would only put the loss off.
        for answer in ["O15", "A4"] {
            let judged = last("H8 A1 I8 A2 J9 A3 J10 O1 J8", answer);
            assert!(judged["marks"]["lost"].is_array(), "{judged}");
            assert!(judged["critical"].is_null());
        }
    }

    #[test]
    fn a_forbidden_block_cannot_be_missed() {
        let moves = "H6 D4 H7 E5 F8 F6 G8 A15 C3 G7 O1";
        assert_eq!(
            last_under(RuleSet::Renju, moves),
            json!({"marks": {"lost": ["H8"]}})
        );
        assert_eq!(last_under(RuleSet::Freestyle, moves)["better"], "H8");
    }
}
