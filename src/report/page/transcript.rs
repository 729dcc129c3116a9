//! Episodes in full, each with its game's replay.

use std::collections::HashMap;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::archive::{Archive, StringPool};
use super::rulings::{Record, Ruling};
use super::trim::{LeftOut, Limits, Trimmer, size_in_page};
use crate::play::{self, Case, Replay, Round, Rules};
use crate::results::{By, Color, Feedback, Message, Metrics, Outcome, Piece, Role, ToolCall, Turn};

/// Transcripts, and the texts and images of their messages, which mostly repeat.
#[derive(Default, Serialize)]
pub struct Bundle {
    texts: StringPool,
    /// As JSON, which takes a fraction of the memory.
    transcripts: Vec<Box<RawValue>>,
    /// The place in `texts` of each image's `data:` address, by row and position.
    #[serde(skip)]
    images: HashMap<(usize, String), Option<u32>>,
    #[serde(skip)]
    pub(super) trimmer: Trimmer,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Sent {
    /// With a place in the bundle's texts.
    Text(Role, u32),
    Mixed {
        role: Role,
        pieces: Vec<SentPiece>,
        tool_calls: Vec<ToolCall>,
        is_result: bool,
    },
}

/// A place in the bundle's texts. An image has none if it cannot be drawn.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum SentPiece {
    Text(u32),
    Image(Option<u32>),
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
    /// The messages of every attempt, in order.
    sent: Vec<Vec<Sent>>,
    /// What was left out of every attempt, in order; empty when all are whole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    trimmed: Vec<LeftOut>,
    /// Likewise; empty when the prompts have no tool and no votes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rulings: Vec<Ruling>,
    replay: Option<Replay>,
    /// Why there is no replay.
    problem: Option<String>,
}

#[derive(Serialize)]
struct Scored {
    /// The rung or the model, in a task whose opponent varies.
    #[serde(skip_serializing_if = "Option::is_none")]
    opponent: Option<String>,
    outcome: Outcome,
    ending: String,
    score: f64,
    metrics: Metrics,
    feedback: Option<Feedback>,
}

impl PendingRound {
    pub fn is(&self, row: usize, case: &str, round: u32) -> bool {
        self.row == row && self.case.id == case && self.round.number == round
    }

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
    pub(super) fn within(limits: Limits) -> Self {
        Self {
            trimmer: Trimmer::new(limits),
            ..Self::default()
        }
    }

    /// Like [`Self::add`], if the episode takes at most `room` bytes of the page. Returns them.
    pub(super) fn add_if_it_fits(
        &mut self,
        archive: &mut Archive,
        place: usize,
        room: usize,
    ) -> Option<usize> {
        let known = self.texts.texts().len();
        self.add(archive, place).ok()?;
        let json = self.transcripts.last()?.get();
        let texts = self.texts.texts()[known..].iter();
        let bytes = json.len()
            + json.matches('<').count() * (size_in_page("<") - 1)
            + texts.map(|text| size_in_page(text) + 3).sum::<usize>();
        if bytes > room {
            self.transcripts.pop();
            self.texts.truncate(known);
            (self.images).retain(|_, text| text.is_none_or(|text| (text as usize) < known));
        }
        (bytes <= room).then_some(bytes)
    }

    /// Adds the finished episode at `place` in the archive.
    pub fn add(&mut self, archive: &mut Archive, place: usize) -> io::Result<()> {
        let episode = archive.episode(place)?;
        let case = Case::of(&episode);
        let row = archive.entries[place].row as usize;
        let feedback = (archive.rules_of_row(row))
            .and_then(|rules| Some(play::feedback_of(rules.as_ref(), &episode)?.into_owned()));
        let round = PendingRound {
            row,
            round: case.rounds[0],
            case,
            turns: episode.turns,
        };
        let result = Scored {
            opponent: episode.opponent,
            outcome: episode.outcome,
            ending: episode.ending,
            score: episode.score,
            metrics: episode.metrics,
            feedback,
        };
        self.push(archive, round, Some(result))
    }

    pub fn add_unfinished(&mut self, archive: &Archive, round: PendingRound) -> io::Result<()> {
        self.push(archive, round, None)
    }

    fn push(
        &mut self,
        archive: &Archive,
        played: PendingRound,
        result: Option<Scored>,
    ) -> io::Result<()> {
        let PendingRound {
            row,
            case,
            round,
            mut turns,
        } = played;
        let rules = archive.rules_of_row(row).map(|it| &**it as &dyn Rules);
        let replay = match rules {
            Some(rules) => rules.replay(&case, &turns).map_err(|fault| fault.0),
            None => Err("this evalrun does not know the task's game or settings".to_owned()),
        };
        let record = Record {
            rules,
            case: &case,
            turns: &turns,
            options: &archive.options[row],
        };
        let rulings = record.rulings(|text| self.texts.place(text));
        let (mut sent, mut trimmed) = (Vec::new(), Vec::new());
        for turn in &mut turns {
            turn.judgement.clear();
            for attempt in &mut turn.attempts {
                attempt.echo = None;
                trimmed.push(self.trimmer.trim(attempt));
                let messages = attempt.messages.drain(..);
                sent.push((messages.map(|it| self.pack(it, row, rules))).collect());
            }
        }
        if trimmed.iter().all(|it| *it == LeftOut::default()) {
            trimmed.clear();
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
            trimmed,
            rulings,
            problem: replay.as_ref().err().cloned(),
            replay: replay.ok(),
        })?;
        self.transcripts.push(transcript);
        Ok(())
    }

    fn pack(&mut self, message: Message, row: usize, rules: Option<&dyn Rules>) -> Sent {
        if message.is_only_text() {
            return Sent::Text(message.role, self.texts.place(&message.content));
        }
        let pieces = message.pieces().into_iter().map(|piece| match piece {
            Piece::Text(text) => SentPiece::Text(self.texts.place(text)),
            Piece::Image(position) => SentPiece::Image(self.image(row, position, rules)),
        });
        Sent::Mixed {
            role: message.role,
            pieces: pieces.collect(),
            is_result: !message.tool_call_ids.is_empty(),
            tool_calls: message.tool_calls,
        }
    }

    /// The very PNG that the model was sent.
    fn image(&mut self, row: usize, position: &str, rules: Option<&dyn Rules>) -> Option<u32> {
        let known = self.images.entry((row, position.to_owned()));
        *known.or_insert_with(|| {
            let png = BASE64_STANDARD.encode(rules?.picture(position)?.png());
            Some(self.texts.place(&format!("data:image/png;base64,{png}")))
        })
    }
}
