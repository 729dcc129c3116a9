//! A game for the viewer: where each stone and mark lies, and the story in words.

use serde_json::{Map, Value, json};

use super::goal::Goal;
use super::point::Point;
use super::state::{GomokuState, Variant};
use crate::base::Fault;
use crate::base::text::counted;
use crate::play::{Case, Drawing, Replay, Step, Tone};
use crate::results::Turn;

pub const DRAWING: Drawing = Drawing {
    scripts: &[include_str!("board.js")],
    style: include_str!("board.css"),
};

/// Each mark in words, in the order in which a story tells them.
const PHRASES: [(&str, &str); 10] = [
    ("block", "blocks a four"),
    ("defence", "stops a forced win"),
    ("five", "makes five in a row"),
    ("four", "makes a four"),
    ("three", "makes an open three"),
    ("missed_five", "misses five in a row"),
    ("missed_win", "misses a forced win"),
    ("missed_block", "fails to block a four"),
    ("allowed_win", "allows a forced win"),
    ("lost", "cannot save the game"),
];

/// Each reason for which a puzzle is not solved, in words.
const UNSOLVED: [(&str, &str); 3] = [
    ("no_move", "not solved: no move was given"),
    ("no_five", "not solved: no five within the puzzle's moves"),
    ("no_defence", "not solved: this is no defence"),
];

/// The names along the board's edges, from the left and from the top.
pub fn backdrop(Variant { notation, size, .. }: Variant) -> Value {
    json!({
        "columns": (0..size).map(|x| notation.column_name(x)).collect::<Vec<_>>(),
        "rows": (0..size).map(|y| notation.row_number(y, size)).collect::<Vec<_>>(),
    })
}

pub fn replay(variant: Variant, case: &Case, turns: &[Turn]) -> Result<Replay, Fault> {
    let mut state = GomokuState::new(variant, None);
    let step = |turn: &Turn| {
        let color = state.mover();
        let point = (turn.played.as_deref().map(|text| state.play(text)))
            .transpose()
            .map_err(|why| Fault(format!("a recorded move is illegal: {why}")))?;
        let judgement = &turn.judgement;
        let read = |text: &Value| variant.read(text.as_str()?).ok();
        let marks = judgement.get("marks").and_then(Value::as_object);
        let marks: Map<String, Value> = (marks.into_iter().flatten())
            .map(|(mark, points)| {
                let points = points.as_array().into_iter().flatten();
                (mark.clone(), points.filter_map(read).map(place).collect())
            })
            .collect();
        let better = judgement.get("better").and_then(read);
        let turning_point = judgement.get("turning_point");
        let suggested = turning_point.and_then(|found| read(&found["better"]));
        let unsolved = (UNSOLVED.iter())
            .find(|(reason, _)| judgement.get("unsolved").is_some_and(|it| it == reason));
        let clauses = [
            marks_in_words(&marks, turning_point.is_some()),
            better.map(|point| format!("{} was right", variant.write(point))),
            unsolved.map(|(_, phrase)| (*phrase).to_owned()),
            turning_point.map(|_| turning_point_in_words(suggested.map(|it| variant.write(it)))),
        ];
        Ok(Step {
            label: turn.played.clone(),
            story: Vec::from_iter(clauses.into_iter().flatten()).join("; "),
            tone: match judgement.get("critical").and_then(Value::as_str) {
                _ if better.is_some() || unsolved.is_some() || turning_point.is_some() => Tone::Bad,
                Some("right") => Tone::Good,
                Some("wrong") => Tone::Bad,
                _ => Tone::Plain,
            },
            frame: json!({
                "color": color,
                "stone": point.map(place),
                "marks": marks,
                "better": better.map(place),
                "suggested": suggested.map(place),
                "turning_point": turning_point.is_some(),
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

/// A turning point may stop one forced win and allow another, and is not praised for that.
fn marks_in_words(marks: &Map<String, Value>, is_turning_point: bool) -> Option<String> {
    let is_told = |mark: &str| marks.contains_key(mark) && !(is_turning_point && mark == "defence");
    let told = PHRASES.iter().filter(|(mark, _)| is_told(mark));
    let phrases: Vec<&str> = told.map(|(_, phrase)| *phrase).collect();
    (!phrases.is_empty()).then(|| phrases.join(", "))
}

fn turning_point_in_words(suggested: Option<String>) -> String {
    let finding = suggested.map_or("finds nothing better".to_owned(), |it| {
        format!("plays {it}")
    });
    format!("is the turning point (an estimate: master {finding})")
}
