//! evalrun's own format: a JSON object with the positions and their answer keys.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use shakmaty::{Chess, Position};

use super::{Answer, Selection, TestPosition};
use crate::base::text::offset_in;
use crate::base::{InputError, settings};
use crate::games::chess::analysis::{Analysis, Line, SHOWN_LINES};
use crate::games::chess::board;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetFile<'t> {
    description: Option<String>,
    engine: Option<Map<String, Value>>,
    #[serde(borrow)]
    positions: Vec<&'t RawValue>,
}

#[derive(Default, Serialize, Deserialize)]
struct Written {
    id: Option<String>,
    #[serde(default, alias = "category", skip_serializing_if = "Vec::is_empty")]
    categories: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<f64>,
    fen: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    bm: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    am: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<Map<String, Value>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lines: Vec<String>,
}

/// What a set says beside its positions.
#[derive(Debug, Clone, Default)]
pub struct Header {
    pub description: Option<String>,
    /// The engine that wrote the keys, with its limits.
    pub engine: Option<Map<String, Value>>,
}

pub fn read(text: &str, selection: &mut Selection<'_>) -> Result<Header, InputError> {
    let file: SetFile<'_> = serde_json::from_str(text).map_err(|error| {
        InputError::new(format!("not a position set: {error}"))
            .help(r#"write {"positions": [{"id": "...", "fen": "..."}]}"#)
            .at_line(error.line())
    })?;
    let (mut line, mut counted_to) = (1, 0);
    for raw in file.positions {
        let start = offset_in(text, raw.get());
        line += text[counted_to..start].matches('\n').count();
        counted_to = start;
        let entry = read_entry(raw).map_err(|error| error.at_line(line))?;
        selection.offer(line, entry)?;
    }
    Ok(Header {
        description: file.description,
        engine: file.engine,
    })
}

fn read_entry(raw: &RawValue) -> Result<TestPosition, InputError> {
    let value =
        serde_json::from_str(raw.get()).map_err(|error| InputError::new(error.to_string()))?;
    let written: Written = settings::read(&value)?;
    let position = board::parse_fen(&written.fen)?;
    let mut entry = TestPosition::new(written.id, position)?;
    entry.categories = written.categories;
    entry.weight = settings::within("weight", written.weight.unwrap_or(1.0), 0.001..=1000.0)?;
    entry.answer = Answer::of_moves(&entry.position, &written.bm, &written.am)?;
    entry.key = (written.key)
        .map(|scores| read_key(&entry.position, &scores, &written.lines))
        .transpose()?;
    Ok(entry)
}

fn read_key(
    position: &Chess,
    scores: &Map<String, Value>,
    variations: &[String],
) -> Result<Analysis, InputError> {
    let refuse = |cause: String| {
        InputError::new(format!("the key does not fit the position: {cause}"))
            .help("remove the key, and write it again with `evalrun chess analyze`")
    };
    let mut lines = Vec::new();
    for (uci, score) in scores {
        let variation = (variations.iter()).find(|moves| moves.split(' ').next() == Some(uci));
        let line = (score.as_f64().filter(|score| score.fract() == 0.0)).and_then(|score| {
            Line::read(position, score as i32, variation.unwrap_or(uci).split(' '))
        });
        lines.push(
            line.ok_or_else(|| refuse(format!("{} is no legal move with a score", json!(uci))))?,
        );
    }
    let mut legal = position.legal_moves().into_iter();
    match legal.find(|played| lines.iter().all(|line| line.first != *played)) {
        Some(missing) => Err(refuse(format!(
            "it has no score for {}",
            board::uci(missing)
        ))),
        None => Analysis::new(lines).ok_or_else(|| refuse("it is empty".to_owned())),
    }
}

/// Writes one position a line, so that a change to a set reads well as a diff.
pub fn write(out: &mut dyn Write, header: &Header, entries: &[TestPosition]) -> io::Result<()> {
    writeln!(out, "{{")?;
    writeln!(out, "  \"description\": {},", json!(header.description))?;
    writeln!(out, "  \"engine\": {},", json!(header.engine))?;
    writeln!(out, "  \"positions\": [")?;
    for (index, entry) in entries.iter().enumerate() {
        let mut written = Written {
            id: Some(entry.id.clone()),
            categories: entry.categories.clone(),
            weight: Some(entry.weight).filter(|weight| *weight != 1.0),
            fen: board::fen(&entry.position),
            ..Written::default()
        };
        if let Some(Answer::Moves { best, avoid }) = &entry.answer {
            written.bm = best.iter().copied().map(board::uci).collect();
            written.am = avoid.iter().copied().map(board::uci).collect();
        }
        if let Some(key) = &entry.key {
            let score = |line: &Line| (board::uci(line.first), json!(line.score));
            written.key = Some(key.lines().iter().map(score).collect());
            let shown = key.lines().iter().take(SHOWN_LINES);
            written.lines = shown.map(Line::uci).collect();
        }
        let comma = if index + 1 < entries.len() { "," } else { "" };
        writeln!(out, "    {}{comma}", json!(written))?;
    }
    writeln!(out, "  ]\n}}")
}
