//! One play of a position, a puzzle or a whole game.

use async_trait::async_trait;
use serde::Serialize;
use serde_json::{Map, Value};
use shakmaty::san::San;
use shakmaty::uci::UciMove;
use shakmaty::{Move, Position, Role};

use super::board::{self, History};
use super::mates::{Attack, Verdict};
use super::mistakes::illegal;
use super::notation;
use crate::base::{Fault, Rng, compute, to_map};
use crate::play::{End, Illegal, Notation, State};
use crate::results::Color;

/// The ending of a puzzle whose line was played out, or cut short by another mate.
pub const SOLVED: &str = "solved";
const WRONG_MOVE: &str = "wrong_move";

/// What a template is given.
#[derive(Serialize)]
struct Variables {
    fen: String,
    board: String,
    side: Color,
    history: Vec<String>,
    movetext: String,
    legal_uci: Vec<String>,
    legal_san: Vec<String>,
    white: Vec<String>,
    black: Vec<String>,
}

/// What ends the play.
#[derive(Debug, Clone)]
pub enum Goal {
    /// The rules of chess.
    Game,
    /// The first move.
    OneMove,
    /// The end of this line, which holds every move from the start, or a move that leaves it.
    Line(Vec<Move>),
    /// Checkmate, or the proof that it can no longer come in time.
    Mate(Attack),
}

#[derive(Debug, Clone)]
pub struct ChessState {
    history: History,
    goal: Goal,
    /// A move of the player, with what a search on another thread found to follow from it.
    prepared: Option<(Move, Attack)>,
}

impl ChessState {
    pub fn new(history: History, goal: Goal) -> Self {
        Self {
            history,
            goal,
            prepared: None,
        }
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// The next move of a puzzle's line.
    pub fn next_in_line(&self) -> Option<Move> {
        match &self.goal {
            Goal::Line(line) => line.get(self.history.steps().len()).copied(),
            Goal::Mate(attack) => attack.next_move(),
            _ => None,
        }
    }

    pub fn attack(&self) -> Option<&Attack> {
        match &self.goal {
            Goal::Mate(attack) => Some(attack),
            _ => None,
        }
    }

    /// Whether the latest move solves a puzzle of several moves, or is known to lead there.
    pub fn keeps_win(&self) -> Option<bool> {
        match &self.goal {
            Goal::Line(_) => Some(self.end().is_none_or(|end| end.ending == SOLVED)),
            Goal::Mate(attack) => Some(attack.is_winning() == Some(true)),
            Goal::Game | Goal::OneMove => None,
        }
    }

    pub fn any_move(&self, rng: &mut Rng) -> Option<Move> {
        if self.end().is_some() {
            return None;
        }
        let moves = board::sorted_moves(self.history.position());
        rng.pick(&moves).copied()
    }

    /// A mate has no opening, so the player makes its first move.
    fn is_attackers_turn(&self) -> bool {
        self.history.steps().len().is_multiple_of(2)
    }

    fn push(&mut self, played: Move) {
        let prepared = self.prepared.take();
        if let Some(attack) = self.attack() {
            self.goal = Goal::Mate(match prepared {
                Some((searched, next)) if searched == played => next,
                _ if self.is_attackers_turn() => {
                    attack.after_attack(self.history.position(), played)
                }
                _ => attack.after_defence(played),
            });
        }
        self.history.push(played);
    }

    fn pieces(&self, color: shakmaty::Color) -> Vec<String> {
        let board = self.history.position().board();
        let of_role = |role: Role| {
            let squares = board.by_piece(role.of(color)).into_iter();
            squares.map(move |square| format!("{} on {square}", notation::name(role)))
        };
        Role::ALL.into_iter().rev().flat_map(of_role).collect()
    }
}

impl Notation for ChessState {
    fn leading_move<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        let (_, rest) = notation::leading(text)?;
        Some((text[..text.len() - rest.len()].to_owned(), rest))
    }

    /// `{"from": "e2", "to": "e4"}` and `["e2", "e4"]`.
    fn json_move(&self, value: &Value) -> Option<String> {
        let (from, to) = match value.as_array().map(Vec::as_slice) {
            // Two squares. Anything longer is a list of candidates.
            Some([from, to]) if from.as_str()?.len() == 2 && to.as_str()?.len() == 2 => (from, to),
            _ => (&value["from"], &value["to"]),
        };
        let promotion = value["promotion"].as_str().unwrap_or_default();
        let text = format!("{}-{}{promotion}", from.as_str()?, to.as_str()?);
        let (meant, rest) = self.leading_move(&text)?;
        rest.is_empty().then_some(meant)
    }

    fn same_move(&self, first: &str, second: &str) -> bool {
        notation::agree(self.history.position(), first, second)
    }

    fn fuller_spelling<'m>(&self, first: &'m str, second: &'m str) -> &'m str {
        if notation::is_ambiguous(self.history.position(), first) {
            second
        } else {
            first
        }
    }

    fn same_choice(&self, first: &str, second: &str) -> bool {
        match [first, second].map(|text| notation::resolve(self.history.position(), text).ok()) {
            [None, None] => self.same_move(first, second),
            [first, second] => first == second,
        }
    }

    fn form(&self) -> String {
        "one move in UCI or SAN".to_owned()
    }
}

#[async_trait]
impl State for ChessState {
    fn to_move(&self) -> Option<Color> {
        Some(board::side_to_move(self.history.position()))
    }

    fn end(&self) -> Option<End> {
        let position = self.history.position();
        let played = self.history.steps().len();
        let ending = match &self.goal {
            Goal::Game => self.history.ending()?,
            _ if played == 0 => return None,
            Goal::OneMove => "answered",
            Goal::Line(_) if position.is_checkmate() => SOLVED,
            Goal::Line(line) if line.get(played - 1) != self.history.last_move().as_ref() => {
                WRONG_MOVE
            }
            Goal::Line(line) if played == line.len() => SOLVED,
            Goal::Line(_) => return None,
            Goal::Mate(attack) => match attack.verdict() {
                Verdict::Mated => SOLVED,
                Verdict::Lost => WRONG_MOVE,
                Verdict::Winning | Verdict::Undecided => return None,
            },
        };
        let winner = (position.is_checkmate()).then(|| board::side_to_move(position).other());
        Some(End { winner, ending })
    }

    fn variables(&self) -> Map<String, Value> {
        let position = self.history.position();
        let moves = board::sorted_moves(position);
        let legal = position.legal_moves();
        let unmarked_san = |played: &Move| San::disambiguate(*played, &legal).to_string();
        let steps = self.history.steps().iter();
        let history = steps.map(|(before, played)| board::san(before, *played));
        to_map(Variables {
            fen: board::fen(position),
            board: board::diagram(position, None),
            side: board::side_to_move(position),
            history: history.collect(),
            movetext: self.history.numbered_moves().join(" "),
            legal_uci: moves.iter().copied().map(board::uci).collect(),
            legal_san: moves.iter().map(unmarked_san).collect(),
            white: self.pieces(shakmaty::Color::White),
            black: self.pieces(shakmaty::Color::Black),
        })
    }

    /// Keeps a long proof off the async threads.
    async fn prepare(&mut self, well_formed: &str) -> Result<(), Fault> {
        if let Goal::Mate(attack) = &self.goal
            && self.is_attackers_turn()
            && let Ok(played) = notation::resolve(self.history.position(), well_formed)
            && attack.needs_search(played)
        {
            let attack = attack.clone();
            let position = self.history.position().clone();
            let next = compute(move || attack.after_attack(&position, played)).await?;
            self.prepared = Some((played, next));
        }
        Ok(())
    }

    fn apply(&mut self, well_formed: &str) -> Result<String, Illegal> {
        if self.end().is_some() {
            return Err(Illegal("the game is over".to_owned()));
        }
        let played = notation::resolve(self.history.position(), well_formed)?;
        self.push(played);
        Ok(board::uci(played))
    }

    fn explain_illegal(&self, message: &str) -> Option<String> {
        illegal::explained(self.history.position(), message)
    }

    fn random_move(&self, rng: &mut Rng) -> Option<String> {
        self.any_move(rng).map(board::uci)
    }

    fn position(&self) -> String {
        board::fen(self.history.position())
    }

    fn split_content(&self) -> String {
        board::epd(self.history.position())
    }

    fn diagram(&self) -> String {
        let last = self.history.last_move();
        let marked = last.and_then(|played| UciMove::from_standard(played).to());
        board::diagram(self.history.position(), marked)
    }
}
