//! A game for the viewer: where each stone and mark lies, and the story in words.

use serde_json::{Map, Value, json};

use super::point::Point;
use super::state::{GomokuState, Table};
use super::tactics::Goal;
use crate::base::Fault;
use crate::base::text::counted;
use crate::play::{Case, Drawing, Replay, Step, Tone};
use crate::results::Turn;

pub const DRAWING: Drawing = Drawing {
    scripts: &[include_str!("board.js")],
    style: include_str!("board.css"),
};

/// Each mark in words, in the order in which a story tells them.
const PHRASES: [(&str, &str); 9] = [
    ("block", "blocks a four"),
    ("defence", "stops a forced win"),
    ("five", "makes five in a row"),
    ("four", "makes a four"),
    ("three", "makes an open three"),
    ("missed_five", "misses five in a row"),
    ("missed_block", "fails to block a four"),
    ("allowed_win", "allows a forced win"),
    ("lost", "cannot save the game"),
];

/// The names along the board's edges, from the left and from the top.
pub fn backdrop(Table { notation, size, .. }: Table) -> Value {
    json!({
        "columns": (0..size).map(|x| notation.column_name(x)).collect::<Vec<_>>(),
        "rows": (0..size).map(|y| notation.row_number(y, size)).collect::<Vec<_>>(),
    })
}

pub fn replay(table: Table, case: &Case, turns: &[Turn]) -> Result<Replay, Fault> {
    let mut state = GomokuState::new(table, None);
    let step = |turn: &Turn| {
        let color = state.mover();
        let point = (turn.played.as_deref().map(|text| state.play(text)))
            .transpose()
            .map_err(|why| Fault(format!("a recorded move is illegal: {why}")))?;
        let judgement = &turn.judgement;
        let read = |text: &Value| table.notation.point(text.as_str()?, table.size).ok();
        let marks = judgement.get("marks").and_then(Value::as_object);
        let marks: Map<String, Value> = (marks.into_iter().flatten())
            .map(|(mark, points)| {
                let points = points.as_array().into_iter().flatten();
                (mark.clone(), points.filter_map(read).map(place).collect())
            })
            .collect();
        let better = judgement.get("better").and_then(read);
        Ok(Step {
            label: turn.played.clone(),
            story: story(&marks, better.map(|point| table.write(point))),
            tone: match judgement.get("critical").and_then(Value::as_str) {
                Some("right") => Tone::Good,
                Some("wrong") => Tone::Bad,
                _ => Tone::Plain,
            },
            frame: json!({
                "color": color,
                "stone": point.map(place),
                "marks": marks,
                "better": better.map(place),
            }),
        })
    };
    Ok(Replay {
        start: json!(Goal::read(&case.details).ok().map(puzzle)),
        steps: turns.iter().map(step).collect::<Result<_, Fault>>()?,
    })
}

fn puzzle(goal: Goal) -> String {
    match goal {
        Goal::Five { within, line } => format!(
            "Make five within {}. One way: {}.",
            counted(within, "move"),
            line.join(" → ")
        ),
        Goal::Answer { answers } => format!("Find the defence: {}.", answers.join(" or ")),
    }
}

fn place(point: Point) -> Value {
    json!([point.x(), point.y()])
}

fn story(marks: &Map<String, Value>, better: Option<String>) -> String {
    let told = PHRASES.iter().filter(|(mark, _)| marks.contains_key(*mark));
    let story = told
        .map(|(_, phrase)| *phrase)
        .collect::<Vec<_>>()
        .join(", ");
    match better {
        Some(better) => format!("{story}; {better} was right"),
        None => story,
    }
}
