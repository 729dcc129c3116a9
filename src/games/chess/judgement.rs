//! A turn's `judgement`. `docs/reference/chess.md` describes its fields.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use shakmaty::{Chess, Move, Position};

use super::analysis::{Analysis, Line};
use super::board::{self, History};
use super::engine::Engine;
use super::rules::{move_of, start_position};
use super::scoring;
use crate::base::Fault;
use crate::results::{By, Episode};

/// A line as records write it.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShownLine {
    #[serde(rename = "move")]
    pub first: String,
    #[serde(default)]
    pub san: String,
    pub score: i32,
    pub pv: Vec<String>,
    #[serde(default)]
    pub pv_san: Vec<String>,
}

impl ShownLine {
    pub fn of(position: &Chess, line: &Line) -> Self {
        let pv_san = line.san(position);
        Self {
            san: pv_san[0].clone(),
            pv_san,
            ..Self::without_san(line)
        }
    }

    fn without_san(line: &Line) -> Self {
        Self {
            first: board::uci(line.first),
            san: String::new(),
            score: line.score,
            pv: line.moves().map(board::uci).collect(),
            pv_san: Vec::new(),
        }
    }

    fn read(&self, position: &Chess) -> Option<Line> {
        Line::read(position, self.score, self.pv.iter().map(String::as_str))
            .filter(|line| board::uci(line.first) == self.first)
    }
}

/// What an engine or a key found for one turn.
#[derive(Debug)]
pub struct Findings {
    /// The top lines.
    top: Analysis,
    /// `None` in a turn without a move.
    played: Option<Line>,
}

/// How good a move was. A turn without a move is as bad as can be.
#[derive(Debug, Clone, Copy)]
pub struct Grade {
    pub loss: i32,
    pub accuracy: f64,
}

impl Findings {
    pub fn new(analysis: &Analysis, shown: usize, played: Option<Line>) -> Self {
        let top = analysis.top(shown);
        Self { top, played }
    }

    /// Reads what [`Self::record`] or [`Self::write`] left, and refuses findings for another move or position.
    pub fn read(
        judgement: &Map<String, Value>,
        position: &Chess,
        played: Option<Move>,
    ) -> Result<Self, Fault> {
        let refuse = |cause| Fault(format!("the judgement at {} {cause}", board::fen(position)));
        let line = |value: &Value| ShownLine::deserialize(value).ok()?.read(position);
        let lines = judgement.get("lines").and_then(Value::as_array);
        let lines = lines.ok_or_else(|| refuse("holds no engine lines"))?;
        let lines: Option<Vec<Line>> = lines.iter().map(line).collect();
        let top = (lines.and_then(Analysis::new))
            .ok_or_else(|| refuse("holds a line of another position"))?;
        let recorded = judgement.get("played").and_then(line);
        if recorded.as_ref().map(|line| line.first) != played {
            return Err(refuse("belongs to another move"));
        }
        if let Some(recorded) = &recorded
            && (top.line_of(recorded.first)).is_some_and(|listed| listed.score != recorded.score)
        {
            return Err(refuse("gives the played move two scores"));
        }
        Ok(Self {
            top,
            played: recorded,
        })
    }

    pub fn grade(&self, position: &Chess) -> Grade {
        let best = self.top.best().score;
        let (loss, accuracy) = match &self.played {
            None => (scoring::LOSS_CAP, 0.0),
            Some(line) if board::after(position, line.first).is_checkmate() => (0, 100.0),
            Some(line) => (
                scoring::loss(best, line.score),
                scoring::accuracy(best, line.score),
            ),
        };
        Grade { loss, accuracy }
    }

    /// Leaves the bare lines for the judge, which reads them and writes the whole judgement.
    pub fn record(&self, judgement: &mut Map<String, Value>) {
        let show = |line| json!(ShownLine::without_san(line));
        let lines = self.top.lines().iter().map(show).collect();
        let played = self.played.as_ref().map_or(Value::Null, show);
        judgement.insert("lines".to_owned(), lines);
        judgement.insert("played".to_owned(), played);
    }

    pub fn write(&self, position: &Chess, judgement: &mut Map<String, Value>) {
        let show = |line| json!(ShownLine::of(position, line));
        let lines: Vec<Value> = self.top.lines().iter().map(show).collect();
        let best =
            json!({"move": lines[0]["move"], "san": lines[0]["san"], "score": lines[0]["score"]});
        let grade = self.grade(position);
        let fields = [
            ("best", best),
            ("played", self.played.as_ref().map_or(Value::Null, show)),
            ("lines", lines.into()),
            ("loss", grade.loss.into()),
            ("quality", scoring::quality(grade.loss).into()),
            ("accuracy", grade.accuracy.into()),
        ];
        // These are moved in, since `json!` would copy every line.
        judgement.extend(fields.map(|(key, value)| (key.to_owned(), value)));
    }
}

/// A move for a viewer's arrow: `{"move": "g1f3", "san": "Nf3"}`.
pub fn shown_move(position: &Chess, played: Move) -> Value {
    json!({"move": board::uci(played), "san": board::san(position, played)})
}

pub fn shown_moves(position: &Chess, moves: &[Move]) -> Value {
    let show = |played: &Move| shown_move(position, *played);
    moves.iter().map(show).collect()
}

/// Has the engine grade each of the player's turns.
pub async fn record_findings(engine: &Engine, episode: &mut Episode) -> Result<(), Fault> {
    let mut history = History::starting_at(start_position(&episode.start)?);
    let grades_opponent = episode.rival().is_some();
    for turn in &mut episode.turns {
        let played = move_of(turn, history.position())?;
        if turn.by == By::Player || (grades_opponent && turn.by == By::Opponent) {
            let analysis = engine.analyze(&history).await?;
            let line = match played {
                Some(played) => Some(engine.rate(&history, played).await?),
                None => None,
            };
            Findings::new(&analysis, engine.shown_lines(), line).record(&mut turn.judgement);
        }
        if let Some(played) = played {
            history.push(played);
        }
    }
    Ok(())
}
