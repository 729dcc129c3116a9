//! Finds the move that cost an episode its points, from the marks of its turns.

use serde_json::Value;

use super::goal::Goal;
use super::state::{GomokuState, Variant};
use super::wins::quickest_win;
use crate::base::text::counted;
use crate::play::{Forfeit, MistakeKind};
use crate::results::{By, Episode, Feedback, Outcome, Turn};

const MISSED_FIVE: MistakeKind = MistakeKind::new("missed_five", "five in a row was not made");
const MISSED_WIN: MistakeKind =
    MistakeKind::new("missed_win", "a forced win of several moves was let go");
const MISSED_BLOCK: MistakeKind =
    MistakeKind::new("missed_block", "the other side's five was not blocked");
const ALLOWED_WIN: MistakeKind =
    MistakeKind::new("allowed_win", "the move gave the other side a forced win");
const WEAKER_MOVE: MistakeKind = MistakeKind::new(
    "weaker_move",
    "the game's turning point, which is an estimate",
);

/// The first four are named after their marks.
pub const KINDS: [MistakeKind; 5] = [
    MISSED_FIVE,
    MISSED_WIN,
    MISSED_BLOCK,
    ALLOWED_WIN,
    WEAKER_MOVE,
];

/// `goal` is that of a puzzle.
pub fn find(episode: &Episode, goal: Option<&Goal>) -> Option<Feedback> {
    let decisions = decisions(episode);
    let mut latest_first = decisions.iter().rev();
    match goal {
        Some(Goal::Five { within, line }) => {
            let missed = latest_first.find_map(Decision::missed_chance);
            missed.or_else(|| Some(no_five(&decisions.first()?.label, *within, line)))
        }
        Some(Goal::Answer { answers }) => Some(decisions.last()?.no_defence(answers.first()?)),
        None if episode.outcome == Outcome::Loss => in_a_loss(&decisions),
        None => latest_first.find_map(Decision::missed_chance),
    }
}

/// For the last move of `state`, which is known not to keep a puzzle's win.
pub fn lost_win(variant: Variant, state: &GomokuState) -> Option<Feedback> {
    let (played, earlier) = state.moves().split_last()?;
    let (board, player) = (variant.board_after(earlier), state.mover().other());
    let (depth, better) = quickest_win(&board, player, state.moves_left() + 1)?;
    let told = if depth == 1 { missed_five } else { missed_win };
    (better != *played).then(|| told(&variant.write(*played), &variant.write(better)))
}

pub fn explain_forfeit(episode: &Episode, goal: Option<&Goal>, forfeit: &mut Forfeit) {
    let is_first_turn = episode.turns_by(By::Player).count() == 1;
    forfeit.better = match goal.filter(|_| is_first_turn) {
        Some(Goal::Five { line, .. }) => line.first().cloned(),
        Some(Goal::Answer { answers }) => answers.first().cloned(),
        None => None,
    };
}

/// The last proved mistake, or else the turning point. A failure to defend that came before the
/// turning point went unpunished, and cost nothing.
fn in_a_loss(decisions: &[Decision<'_>]) -> Option<Feedback> {
    let mut turning_point = None;
    for decision in decisions.iter().rev() {
        let mut proved = decision.missed_chance();
        if turning_point.is_none() {
            proved = proved.or_else(|| decision.failed_defence());
            turning_point = decision.turning_point();
        }
        if proved.is_some() {
            return proved;
        }
    }
    turning_point
}

fn missed_five(played: &str, better: &str) -> Feedback {
    MISSED_FIVE.told(format!("{played} misses five in a row. {better} makes it."))
}

fn missed_win(played: &str, better: &str) -> Feedback {
    MISSED_WIN.told(format!(
        "{played} lets a forced win go. {better} starts it."
    ))
}

fn no_five(first: &str, within: u8, line: &[String]) -> Feedback {
    let (moves, line) = (counted(within, "move"), line.join(" → "));
    let text = format!("The play from {first} made no five within {moves}. One way is {line}.");
    MISSED_WIN.told(text)
}

/// One move of the player.
struct Decision<'a> {
    /// The move, with its number where the player made several.
    label: String,
    turn: &'a Turn,
}

fn decisions(episode: &Episode) -> Vec<Decision<'_>> {
    let is_numbered = episode.turns_by(By::Player).count() > 1;
    let mut decisions = Vec::new();
    for (number, turn) in (1..).zip(&episode.turns) {
        if let (By::Player, Some(played)) = (turn.by, &turn.played) {
            let mut label = played.clone();
            if is_numbered {
                label += &format!(" (move {number})");
            }
            decisions.push(Decision { label, turn });
        }
    }
    decisions
}

impl Decision<'_> {
    fn field(&self, key: &str) -> &Value {
        self.turn.judgement.get(key).unwrap_or(&Value::Null)
    }

    /// The points of the mark that has the kind's name.
    fn marked(&self, kind: MistakeKind) -> Option<Vec<&str>> {
        let points = self.field("marks")[kind.name].as_array()?;
        Some(points.iter().filter_map(Value::as_str).collect())
    }

    fn missed_chance(&self) -> Option<Feedback> {
        let better = self.field("better").as_str()?;
        if self.marked(MISSED_FIVE).is_some() {
            return Some(missed_five(&self.label, better));
        }
        self.marked(MISSED_WIN)?;
        Some(missed_win(&self.label, better))
    }

    fn failed_defence(&self) -> Option<Feedback> {
        let is_marked = self.marked(MISSED_BLOCK).or(self.marked(ALLOWED_WIN));
        is_marked.and(Some(self.no_defence(self.field("better").as_str()?)))
    }

    /// For a move that is known to lose, where `better` does not.
    fn no_defence(&self, better: &str) -> Feedback {
        let label = &self.label;
        if self.marked(MISSED_BLOCK).is_some() {
            let text = format!("{label} lets the other side make five. {better} blocks it.");
            return MISSED_BLOCK.told(text);
        }
        let line = self.marked(ALLOWED_WIN).unwrap_or_default();
        let from = (line.first()).map_or(String::new(), |point| format!(" from {point}"));
        ALLOWED_WIN.told(format!(
            "{label} allows the other side a forced win{from}. {better} defends."
        ))
    }

    fn turning_point(&self) -> Option<Feedback> {
        let (label, better) = (&self.label, self.field("turning_point")["better"].as_str()?);
        Some(WEAKER_MOVE.told(format!(
            "{label} is probably where the game was lost. The level master plays {better}, and \
             finds no forced loss after it."
        )))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::to_map;
    use crate::games::gomoku::Gomoku;
    use crate::play::{self, Case, Limits, Plugin, Referee, Round, RowKey};
    use crate::results::Color;

    /// Black's feedback after `moves`, in a match or, with `details`, in a puzzle.
    fn feedback(opening: &str, details: Value, moves: &str) -> String {
        let mut settings = to_map(json!({"size": 15, "notation": "letters"}));
        if details != json!({}) {
            settings.insert("positions".to_owned(), "tactics".into());
        }
        let rules = Gomoku.rules(&settings).unwrap();
        let round = Round::first(Color::Black);
        let case = Case {
            opening: opening.split(' ').map(str::to_owned).collect(),
            details: to_map(details),
            ..Case::new("case".to_owned(), String::new(), vec![round])
        };
        let mut referee = Referee::new(&*rules, case, round, Limits::default()).unwrap();
        for played in moves.split(' ') {
            referee.play(played).unwrap();
        }
        let mut episode = referee.finish(RowKey::default(), 0).expect("it has ended");
        play::judge(&*rules, &mut episode).unwrap();
        let Feedback { kind, text } = episode.feedback.unwrap();
        format!("{kind}: {text}")
    }

    #[test]
    fn each_mark_becomes_its_kind_of_mistake() {
        let own_four = "H8 G8 I8 A1 J8 A3 K8 A5";
        let own_three = "H8 A1 I8 A3 J8 O1";
        let other_four = "G8 H8 A1 I8 A3 J8 O1 K8";
        let other_three = "A1 H8 A3 I8 O1 J8";
        for (opening, details, moves, start) in [
            (
                own_four,
                json!({"within": 1, "line": ["L8"]}),
                "O15",
                "missed_five: O15 misses five in a row. L8 makes it.",
            ),
            (
                own_three,
                json!({"within": 2, "line": ["G8", "K8"]}),
                "O15 G8 O13",
                "missed_win: O15 (move 7) lets a forced win go.",
            ),
            (
                other_four,
                json!({"answers": ["L8"]}),
                "O15",
                "missed_block: O15 lets the other side make five. L8 blocks it.",
            ),
            (
                other_three,
                json!({}),
                "O15 K8 G8 L8",
                "allowed_win: O15 (move 7) allows the other side a forced win from",
            ),
            // The first failure to block goes unpunished.
            (
                other_four,
                json!({}),
                "O15 A15 O13 L8",
                "missed_block: O13 (move 11)",
            ),
        ] {
            let found = feedback(opening, details, moves);
            assert!(found.starts_with(start), "{found}");
        }
    }
}
