//! Episodes in full, each with its game's replay.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::archive::{Archive, Words};
use crate::play::{Case, Replay, Round, Rules};
use crate::results::{By, Color, Metrics, Outcome, Role, Run, Turn};

/// Transcripts, and the texts of their messages, which mostly repeat.
#[derive(Default, Serialize)]
pub struct Bundle {
    texts: Words,
    /// As JSON, which takes a fraction of the memory.
    transcripts: Vec<Box<RawValue>>,
}

/// A round that is waiting or being played.
#[derive(Clone)]
pub struct Unfinished {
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
    /// Who had each colour and when they began, where the case records that, as the arena's do.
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

impl Unfinished {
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
    pub fn add(&mut self, archive: &mut Archive, place: usize) -> std::io::Result<usize> {
        let episode = archive.episode(place)?;
        let case = Case::of(&episode);
        let round = Unfinished {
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
        let rules = archive.rules().get(&episode.task);
        self.push(round, Some(result), rules.map(AsRef::as_ref))
    }

    pub fn add_unfinished(
        &mut self,
        run: &Run,
        archive: &Archive,
        round: Unfinished,
    ) -> std::io::Result<usize> {
        let rules = (run.rows.get(round.row)).and_then(|row| archive.rules().get(&row.task));
        self.push(round, None, rules.map(AsRef::as_ref))
    }

    fn push(
        &mut self,
        played: Unfinished,
        result: Option<Scored>,
        rules: Option<&dyn Rules>,
    ) -> std::io::Result<usize> {
        let Unfinished {
            row,
            case,
            round,
            mut turns,
        } = played;
        let replay = match rules {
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
        let seat = |color: Color| {
            let seat = case.details.get(&color.to_string())?;
            seat["name"].is_string().then_some((color, seat))
        };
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
            started: case.details.get("started").and_then(Value::as_str),
            result,
            turns,
            sent,
            problem: replay.as_ref().err().cloned(),
            replay: replay.ok(),
        })?;
        Ok(self.transcripts.push_mut(transcript).get().len())
    }
}
