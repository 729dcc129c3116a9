//! Playing and scoring chess from the records alone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use shakmaty::{Chess, Move, Position};

use super::board::{self, History};
use super::judgement::{Findings, Grade, shown_move, shown_moves};
use super::mates::{Attack, MAX_MOVES, Verdict};
use super::scoring::{self, LOSS_CAP};
use super::state::{ChessState, Goal, SOLVED};
use super::{mistakes, picture, replay};
use crate::base::{Digest, Fault, text, to_map};
use crate::play::picture::Picture;
use crate::play::{
    Case, Forfeit, MATCH_SCORE, MistakeKind, PUZZLE_SCORE, Replay, Rules, State, Tally, match_score,
};
use crate::results::{By, Episode, Feedback, Metric, Metrics, Outcome, Turn};

/// An episode keeps its puzzle's rating under this name, for the row's `puzzle_rating`.
const DIFFICULTY: &str = "puzzle_difficulty";

/// A task's recorded settings.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChessRules {
    /// The engine that grades moves, live or through the key that it wrote.
    pub engine: Option<Map<String, Value>>,
    /// Whether the positions are rated puzzles.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub puzzles: bool,
    /// Whether the positions are those of the set `mates`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mates: bool,
    /// A match has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opponent: Option<Value>,
    /// The engine that plays a ladder's rungs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ladder_engine: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_moves: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub move_seconds: Option<f64>,
}

/// A case's `details`: its answer, or the hash of it. Moves are in UCI.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// A puzzle's line after the opponent's first move.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub solution: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bm: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub am: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Digest>,
    /// The player's moves in which it must mate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<u8>,
    /// One such mate, against the longest defence.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub line: Vec<String>,
}

impl Details {
    fn read(details: &Map<String, Value>) -> Result<Self, Fault> {
        Self::deserialize(details).map_err(|error| Fault(format!("the case's details: {error}")))
    }
}

pub fn start_position(fen: &str) -> Result<Chess, Fault> {
    board::parse_fen(fen).map_err(|error| Fault(error.message))
}

/// The move that a record names.
pub fn recorded_move(position: &Chess, uci: &str) -> Result<Move, Fault> {
    board::legal(position, uci).ok_or_else(|| {
        let (uci, fen) = (text::excerpt(uci, 20), board::fen(position));
        Fault(format!("the move {uci} is not legal at {fen}"))
    })
}

/// The moves that a record names, one after the other.
fn recorded_line<'m>(
    start: &Chess,
    ucis: impl IntoIterator<Item = &'m String>,
) -> Result<Vec<Move>, Fault> {
    let mut position = start.clone();
    let mut line = Vec::new();
    for uci in ucis {
        let played = recorded_move(&position, uci)?;
        position.play_unchecked(played);
        line.push(played);
    }
    Ok(line)
}

/// The move of a turn that has one.
pub fn move_of(turn: &Turn, position: &Chess) -> Result<Option<Move>, Fault> {
    let uci = turn.played.as_deref();
    uci.map(|uci| recorded_move(position, uci)).transpose()
}

/// Whether an EPD's best moves and moves to avoid allow `played`. A mate is always right.
pub fn meets_answer(position: &Chess, best: &[Move], avoid: &[Move], played: Move) -> bool {
    let is_listed = (best.is_empty() || best.contains(&played)) && !avoid.contains(&played);
    is_listed || board::after(position, played).is_checkmate()
}

impl ChessRules {
    fn state(&self, case: &Case) -> Result<ChessState, Fault> {
        let start = start_position(&case.start)?;
        let details = Details::read(&case.details)?;
        let goal = if self.is_match() {
            Goal::Game
        } else if let Some(within) = details.within {
            let is_whole = details.line.len() + 1 == 2 * usize::from(within);
            if !is_whole || within > MAX_MOVES || !case.opening.is_empty() {
                return Err(Fault(format!("the case's `line` is no mate in {within}")));
            }
            Goal::Mate(Attack::new(recorded_line(&start, &details.line)?))
        } else if details.solution.is_empty() {
            Goal::OneMove
        } else {
            let line = case.opening.iter().chain(&details.solution);
            Goal::Line(recorded_line(&start, line)?)
        };
        Ok(ChessState::new(History::starting_at(start), goal))
    }

    /// The index is for single moves that an engine scores.
    fn has_cbi(&self) -> bool {
        self.engine.is_some() && !self.is_match() && !self.mates
    }

    /// Judges the player's move by a puzzle's line or an EPD's moves, if the case has either.
    fn judge_by_answer(
        state: &ChessState,
        details: &Details,
        played: Option<Move>,
        judgement: &mut Map<String, Value>,
    ) -> Result<Option<bool>, Fault> {
        let position = state.history().position();
        let moves = |listed: &[String]| -> Result<Vec<Move>, Fault> {
            listed
                .iter()
                .map(|uci| recorded_move(position, uci))
                .collect()
        };
        let (mut best, avoid) = (moves(&details.bm)?, moves(&details.am)?);
        best.extend(state.next_in_line());
        if best.is_empty() && avoid.is_empty() {
            return Ok(None);
        }
        let is_correct = played.is_some_and(|played| meets_answer(position, &best, &avoid, played));
        judgement.insert("correct".to_owned(), json!(is_correct));
        judgement.insert("expected".to_owned(), shown_moves(position, &best));
        if !avoid.is_empty() {
            judgement.insert("avoid".to_owned(), shown_moves(position, &avoid));
        }
        Ok(Some(is_correct))
    }
}

/// Records what the proof made of the player's move, which led to `position`.
fn judge_attack(attack: &Attack, position: &Chess, judgement: &mut Map<String, Value>) {
    judgement.insert("correct".to_owned(), json!(attack.is_winning()));
    judgement.insert("moves_left".to_owned(), json!(attack.moves_left()));
    if let Some(escape) = attack.next_move()
        && attack.verdict() == Verdict::Lost
        && attack.moves_left() > 0
    {
        judgement.insert("escape".to_owned(), shown_move(position, escape));
    }
}

impl Rules for ChessRules {
    fn settings(&self) -> Map<String, Value> {
        to_map(self)
    }

    fn is_match(&self) -> bool {
        self.opponent.is_some()
    }

    fn is_puzzle(&self, details: &Map<String, Value>) -> bool {
        let Ok(details) = Details::read(details) else {
            return false;
        };
        let answers = [details.solution, details.line, details.bm, details.am];
        answers.iter().any(|moves| !moves.is_empty())
    }

    fn is_quick_to_judge(&self) -> bool {
        !self.is_match() && !self.mates
    }

    fn max_moves(&self) -> Option<u32> {
        self.max_moves
    }

    fn move_seconds(&self) -> Option<f64> {
        self.move_seconds
    }

    fn start(&self, case: &Case) -> Result<Box<dyn State>, Fault> {
        Ok(Box::new(self.state(case)?))
    }

    fn judge(&self, episode: &mut Episode) -> Result<(), Fault> {
        let details = Details::read(&episode.details)?;
        let mut state = self.state(&Case::of(episode))?;
        let mut grades = Vec::new();
        let mut is_correct = None;
        let grades_opponent = self.engine.is_some() && episode.rival().is_some();
        for turn in &mut episode.turns {
            let position = state.history().position().clone();
            let played = move_of(turn, &position)?;
            let mut judgement = Map::new();
            if let Some(played) = played {
                judgement.insert("san".to_owned(), json!(board::san(&position, played)));
            }
            if turn.by == By::Player {
                is_correct = Self::judge_by_answer(&state, &details, played, &mut judgement)?;
                if self.engine.is_some()
                    && (is_correct.is_none() || turn.judgement.contains_key("lines"))
                {
                    let findings = Findings::read(&turn.judgement, &position, played)?;
                    findings.write(&position, &mut judgement);
                    grades.push(findings.grade(&position));
                }
            } else if grades_opponent && turn.by == By::Opponent {
                Findings::read(&turn.judgement, &position, played)?
                    .write(&position, &mut judgement);
            } else if state
                .next_in_line()
                .is_some_and(|next| Some(next) != played)
            {
                return Err(Fault::new("the opponent left the puzzle's line"));
            }
            if let Some(uci) = &turn.played {
                state.apply(uci).map_err(|illegal| Fault(illegal.0))?;
                if let Some(attack) = state.attack().filter(|_| turn.by == By::Player) {
                    judge_attack(attack, state.history().position(), &mut judgement);
                }
            }
            turn.judgement = judgement;
        }
        let is_played_out = state.end().is_some_and(|end| end.ending == SOLVED);
        let is_solved = details.solution.is_empty() || is_played_out;
        episode.score = match (is_correct, grades.first()) {
            _ if self.is_match() => match_score(episode.outcome),
            _ if details.within.is_some() => 100.0 * f64::from(is_played_out),
            (Some(is_correct), _) => 100.0 * f64::from(is_correct && is_solved),
            (None, Some(grade)) => scoring::quality(grade.loss),
            (None, None) => return Err(Fault::new("the position has no answer and no judgement")),
        };
        let mean_of = |value: fn(&Grade) -> f64| mean(grades.iter().map(value));
        let metrics = &mut episode.metrics;
        metrics.set(
            "centipawn_loss",
            mean_of(|grade| grade.loss.min(LOSS_CAP).into()),
        );
        metrics.set("accuracy", mean_of(|grade| grade.accuracy));
        metrics.set("top_move_rate", mean_of(|grade| (grade.loss == 0).into()));
        if let Some(rating) = details.rating {
            metrics.set(DIFFICULTY, rating.into());
        }
        Ok(())
    }

    fn keeps_win(&self, _case: &Case, state: &dyn State) -> Result<Option<bool>, Fault> {
        Ok(state.downcast::<ChessState>()?.keeps_win())
    }

    fn mistakes(&self) -> &'static [MistakeKind] {
        &mistakes::KINDS
    }

    fn mistake(&self, episode: &Episode) -> Option<Feedback> {
        mistakes::find(episode)
    }

    fn explain_forfeit(&self, episode: &Episode, forfeit: &mut Forfeit) {
        mistakes::explain_forfeit(episode, forfeit);
    }

    fn replay(&self, case: &Case, turns: &[Turn]) -> Result<Replay, Fault> {
        let start = start_position(&case.start)?;
        let mate = recorded_line(&start, &Details::read(&case.details)?.line)?;
        replay::replay(start, &mate, turns)
    }

    fn backdrop(&self) -> Value {
        picture::shapes()
    }

    fn picture(&self, position: &str) -> Option<Picture> {
        picture::of_position(position)
    }

    fn metrics(&self) -> Vec<Metric> {
        let score = match (self.is_match(), self.puzzles || self.mates) {
            (true, _) => MATCH_SCORE,
            (false, true) => PUZZLE_SCORE,
            (false, false) => "the quality of the move, from 0 to 100 for the best one",
        };
        let mut metrics = vec![Metric::bounded("score", 100.0).means(score)];
        if self.engine.is_some() {
            metrics.extend([
                Metric::bounded("centipawn_loss", LOSS_CAP.into())
                    .lower_is_better()
                    .means("what an average move gives away, in hundredths of a pawn"),
                Metric::bounded("accuracy", 100.0)
                    .means("how well a move keeps the chance of winning, from 0 to 100"),
                Metric::bounded("top_move_rate", 1.0)
                    .means("the share of moves that were as good as the engine's best"),
            ]);
        }
        if self.puzzles {
            let names = ["puzzle_rating", "puzzle_rating_low", "puzzle_rating_high"];
            let meaning = "the Elo rating that the solved puzzles suggest, and its 95% interval";
            metrics.extend(names.map(|name| Metric::of_row(name).means(meaning)));
        } else if self.has_cbi() {
            metrics.push(Metric::of_row("cbi").means(
                "LLMCheesBench's index, up to 1000, which rewards good scores in every category",
            ));
        }
        metrics
    }

    fn minor_metrics(&self) -> &[&str] {
        &["accuracy", "top_move_rate", "cbi"]
    }

    fn private_metrics(&self) -> &[&str] {
        &[DIFFICULTY]
    }

    fn summarize(&self, episodes: &[Tally]) -> Metrics {
        let mut metrics = Metrics::default();
        if self.puzzles {
            let cases = episodes.chunk_by(|a, b| a.case_index == b.case_index);
            let puzzles = cases.filter_map(|rounds| {
                let solved = mean(rounds.iter().map(|round| round.score / 100.0));
                Some((rounds[0].metrics.get(DIFFICULTY)? as u32, solved))
            });
            if let Some(rating) = scoring::puzzle_rating(puzzles) {
                metrics.set("puzzle_rating", rating.median.into());
                metrics.set("puzzle_rating_low", rating.low.into());
                metrics.set("puzzle_rating_high", rating.high.into());
            }
        } else if self.has_cbi() {
            metrics.set("cbi", row_cbi(episodes));
        }
        metrics
    }
}

/// Positions without a category count as one category.
fn row_cbi(episodes: &[Tally]) -> f64 {
    let mut sums = BTreeMap::<&str, (f64, f64)>::new();
    for episode in episodes {
        let unnamed = episode.categories.is_empty().then_some("");
        for category in episode.categories.iter().map(String::as_str).chain(unnamed) {
            let (scores, weights) = sums.entry(category).or_default();
            *scores += episode.weight * episode.score;
            *weights += episode.weight;
        }
    }
    let scores = sums.values().map(|(scores, weights)| scores / weights);
    let scores: Vec<f64> = scores.collect();
    let is_legal = |episode: &Tally| f64::from(episode.outcome != Outcome::Forfeit);
    let is_top = |episode: &Tally| episode.metrics.get("top_move_rate");
    let legal = mean(episodes.iter().map(is_legal));
    scoring::cbi(&scores, legal, mean(episodes.iter().filter_map(is_top)))
}

/// Not a number when there are no values, and so no metric.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
