//! Episodes in full, each with its game's replay.

use std::io;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::archive::{Archive, StringPool};
use crate::play::{Case, Replay, Round};
use crate::results::{By, Color, Metrics, Outcome, Role, Turn};

/// Transcripts, and the texts of their messages, which mostly repeat.
#[derive(Default, Serialize)]
pub struct Bundle {
    texts: StringPool,
    /// As JSON, which takes a fraction of the memory.
    transcripts: Vec<Box<RawValue>>,
}

/// A round that is waiting or being played.
#[derive(Clone)]
pub struct PendingRound {
    pub row: usize,
    pub case: Case,
    pub round: Round,
    /// The last has no move while its rejected replies are being asked for again.
    pub turns: Vec<Turn>,
}

#[derive(Serialize)]
struct Transcript<'a> {
    row: usize,
    case: &'a str,
    round: u32,
    color: Option<Color>,
    categories: &'a [String],
    /// Who had each colour and when they began, in a game from the arena.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    seats: Vec<(Color, &'a Value)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    started: Option<&'a str>,
    result: Option<Scored>,
    /// Without their messages and judgements.
    turns: Vec<Turn>,
    /// The messages of every attempt, in order, each with its place in the bundle's texts.
    sent: Vec<Vec<(Role, u32)>>,
    replay: Option<Replay>,
    /// Why there is no replay.
    problem: Option<String>,
}

#[derive(Serialize)]
struct Scored {
    outcome: Outcome,
    ending: String,
    score: f64,
    metrics: Metrics,
}

impl PendingRound {
    /// A round that has not begun: its turns are its opening.
    pub fn waiting(row: usize, case: Case, round: Round) -> Self {
        let turn = |played: &String| Turn {
            by: By::Opening,
            played: Some(played.clone()),
            judgement: serde_json::Map::new(),
            attempts: Vec::new(),
        };
        Self {
            row,
            round,
            turns: case.opening.iter().map(turn).collect(),
            case,
        }
    }
}

impl Bundle {
    /// Adds the finished episode at `place` in the archive, and returns the bytes of its transcript.
    pub fn add(&mut self, archive: &mut Archive, place: usize) -> io::Result<usize> {
        let episode = archive.episode(place)?;
        let case = Case::of(&episode);
        let round = PendingRound {
            row: archive.entries[place].row as usize,
            round: case.rounds[0],
            case,
            turns: episode.turns,
        };
        let result = Scored {
            outcome: episode.outcome,
            ending: episode.ending,
            score: episode.score,
            metrics: episode.metrics,
        };
        self.push(archive, round, Some(result))
    }

    pub fn add_unfinished(&mut self, archive: &Archive, round: PendingRound) -> io::Result<usize> {
        self.push(archive, round, None)
    }

    fn push(
        &mut self,
        archive: &Archive,
        played: PendingRound,
        result: Option<Scored>,
    ) -> io::Result<usize> {
        let PendingRound {
            row,
            case,
            round,
            mut turns,
        } = played;
        let replay = match archive.rules_of_row(row) {
            Some(rules) => rules.replay(&case, &turns).map_err(|fault| fault.0),
            None => Err("this evalrun does not know the task's game or settings".to_owned()),
        };
        let mut sent = Vec::new();
        for turn in &mut turns {
            turn.judgement.clear();
            for attempt in &mut turn.attempts {
                let messages = attempt.messages.drain(..);
                sent.push((messages.map(|it| (it.role, self.texts.place(&it.content)))).collect());
            }
        }
        let of_arena = |key: &str| case.details.get(key).filter(|_| archive.is_from_arena);
        let seat = |color: Color| Some((color, of_arena(&color.to_string())?));
        let transcript = to_raw_value(&Transcript {
            row,
            case: &case.id,
            round: round.number,
            color: round.color,
            categories: &case.categories,
            seats: [Color::Black, Color::White]
                .into_iter()
                .filter_map(seat)
                .collect(),
            started: of_arena("started").and_then(Value::as_str),
            result,
            turns,
            sent,
            problem: replay.as_ref().err().cloned(),
            replay: replay.ok(),
        })?;
        Ok(self.transcripts.push_mut(transcript).get().len())
    }
}
