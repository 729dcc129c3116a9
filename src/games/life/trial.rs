//! One trial: the player hands in one board.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::pins::Pins;
use super::random::RandomBoards;
use super::{Board, Settings, notation, rule};
use crate::base::text::counted;
use crate::base::{InputError, Rng, to_map};
use crate::play::{End, Illegal, Notation, State};
use crate::results::Color;

pub struct Trial {
    settings: Settings,
    pub pins: Pins,
    answer: Option<Board>,
}

impl Trial {
    pub fn new(settings: Settings, pins: Pins) -> Self {
        Self {
            settings,
            pins,
            answer: None,
        }
    }

    /// The answer; until there is one, the empty board.
    fn board(&self) -> Board {
        let empty = || Board::from_fn(self.settings.rows, self.settings.cols, |_, _| false);
        self.answer.clone().unwrap_or_else(empty)
    }

    fn legal_board(&self, text: &str) -> Result<Board, InputError> {
        let cols = self.settings.cols;
        let mut widths = text.split('/').map(|row| row.chars().count()).enumerate();
        if let Some((index, width)) = widths.find(|(_, width)| *width != cols) {
            return Err(InputError::new(format!(
                "row {} has {}; the board must have {} of {}",
                index + 1,
                counted(width, "cell"),
                counted(self.settings.rows, "row"),
                counted(cols, "cell"),
            )));
        }
        let board = text.parse()?;
        self.settings.admit(&board)?;
        self.pins.admit(&board)?;
        Ok(board)
    }
}

impl Notation for Trial {
    fn leading_move<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        notation::leading(text, self.settings.rows, self.settings.cols)
    }

    fn json_move(&self, value: &Value) -> Option<String> {
        notation::from_json(value)
    }

    fn json_value(&self, played: &str) -> Value {
        let cells = |row: &str| Value::from_iter(row.chars().map(|cell| u8::from(cell == '1')));
        played.split('/').map(cells).collect()
    }

    fn json_key(&self) -> &'static str {
        "board"
    }

    fn json_schema(&self) -> Value {
        let list = |items: Value, count: usize| json!({"type": "array", "items": items, "minItems": count, "maxItems": count});
        let cell = json!({"type": "integer", "enum": [0, 1]});
        list(list(cell, self.settings.cols), self.settings.rows)
    }

    fn join_lines<'t>(&self, text: &'t str) -> Cow<'t, str> {
        notation::join_lines(text, self.settings.cols)
    }

    fn form(&self) -> String {
        format!(
            "a JSON object whose \"board\" is a list of {}, each a list of {}",
            counted(self.settings.rows, "row"),
            counted(self.settings.cols, "number"),
        )
    }
}

impl State for Trial {
    fn to_move(&self) -> Option<Color> {
        None
    }

    fn end(&self) -> Option<End> {
        self.answer.as_ref().map(|_| End {
            winner: None,
            ending: "answered",
        })
    }

    fn variables(&self) -> Map<String, Value> {
        let settings = &self.settings;
        to_map(json!({
            "rows": settings.rows,
            "cols": settings.cols,
            "rule": settings.rule,
            "birth": rule::counts(settings.rule.birth),
            "survive": rule::counts(settings.rule.survive),
            "topology": settings.topology,
            "max_live": settings.max_live(),
            "max_steps": settings.max_steps,
            "pinned": Vec::from_iter(self.pins.list()),
            "pinned_board": self.pins.written(" ", "\n"),
        }))
    }

    fn apply(&mut self, well_formed: &str) -> Result<String, Illegal> {
        if self.answer.is_some() {
            return Err(Illegal("the trial already has its board".to_owned()));
        }
        let board = (self.legal_board(well_formed)).map_err(|error| Illegal(error.message))?;
        Ok(self.answer.insert(board).to_string())
    }

    fn random_move(&self, rng: &mut Rng) -> Option<String> {
        let draw = || {
            RandomBoards::new(&self.settings, &self.pins)
                .draw(rng)
                .to_string()
        };
        self.answer.is_none().then(draw)
    }

    fn position(&self) -> String {
        if self.answer.is_none() && !self.pins.is_empty() {
            self.pins.to_string()
        } else {
            self.board().to_string()
        }
    }

    fn diagram(&self) -> String {
        self.board().diagram()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::play::reply;

    /// The board that a reply plays, or the kind of its rejection.
    fn played(rows: usize, cols: usize, text: &str) -> String {
        let settings = Settings {
            rows,
            cols,
            ..Settings::default()
        };
        let mut trial = Trial::new(settings, Pins::none(&settings));
        match reply::read(text, &trial) {
            Ok(meant) => trial.apply(&meant).unwrap_or("illegal".to_owned()),
            Err(rejection) => rejection.kind.to_string(),
        }
    }

    #[test]
    fn a_board_is_read_however_it_is_written() {
        for text in [
            r#"{"board": [[0,1,0],[0,0,1],[1,1,0]]}"#,
            r#"{"board": ["010", "001", "110"], "note": "a try"}"#,
            r#"{"board": [".O.", "..O", "OO."]}"#,
            r#"{"board": "010\n001\n110"}"#,
            r#"{"board": [["0","1","0"],[false,false,true],[1.0,1,0]]}"#,
            "{'board': [[0,1,0],[0,0,1],[1,1,0],]}",
            "```json\n{\n \"why\": \"so\",\n \"board\": [\n  [0, 1, 0], // top\n  [0, 0, 1],\n  [1, 1, 0]\n ]\n}\n```\nEnjoy.",
            "{\"board\": [\n[\n0,\n1,\n0\n],\n[\n0,\n0,\n1\n],\n[\n1,\n1,\n0\n]\n]}",
            "Here:\n```\n[[0 1 0]\n [0 0 1]\n [1 1 0]]\n```",
            "A first idea:\n111\n000\n000\n\nBetter:\n0 1 0\n0 0 1\n1 1 0",
            "[0,1,0],\n[0,0,1],\n[1,1,0]",
            "Row 1: 0 1 0\nRow 2: 0 0 1\nRow 3: 1 1 0",
            "Answer:\n```\n.#.\n..#\n##.\n```\nIt should last.",
            "Answer: 010\n001\n110",
            "<answer>010\r\n001\r\n110</answer>",
            "**Final answer:** `010/001/110`.",
            "Answer: .O./..O/OO.",
            "My board is [[0,1,0],[0,0,1],[1,1,0]].",
        ] {
            assert_eq!(played(3, 3, text), "010/001/110", "{text}");
        }
        assert_eq!(played(1, 4, r#"{"board": [[0,1,1,0]]}"#), "0110");
        assert_eq!(played(1, 4, "Answer: 0110"), "0110");
        assert_eq!(played(3, 1, "0\n1\n0"), "0/1/0");
    }

    #[test]
    fn a_wrong_board_is_illegal_and_no_board_is_unreadable() {
        for text in [
            r#"{"board": [[0,1,0],[0,1,0]]}"#,
            r#"{"board": [[0,1,0],[0,1],[0,1,0]]}"#,
            r#"{"board": [[0,10],[0,1,0],[0,1,0]]}"#,
            r#"{"board": [[0,-1,0],[0,1,0],[0,0.5,0]]}"#,
            r#"{"board": [[1,1,1],[1,1,0],[0,0,0]]}"#,
            r#"{"board": [0,1,0,0,1,0,0,1,0]}"#,
            r#"{"board": []}"#,
            "010\n010\n010\n010",
            "{\"board\": [[0,1,0],[0,1,0],[0,1,0]]} or rather {\"board\": [[2,1,0],[0,1,0],[0,1,0]]}",
        ] {
            assert_eq!(played(3, 3, text), "illegal", "{text}");
        }
        for text in [
            "def board(n): return [[0] * n] * n",
            r#"{"board": [[0,1,0], ...]}"#,
            r#"{"board": null}"#,
            "Answer: 42",
            "Answer: ...",
            "The blinker [[0,1,0],[0,1,0],[0,1,0]] is too short-lived.",
            "Answer: 010/010/010 or 110/110/000",
        ] {
            assert_eq!(played(3, 3, text), "unreadable", "{text}");
        }
    }

    #[test]
    fn long_repetitive_replies_are_read_in_one_pass() {
        for piece in ["[", "[[0,", "[ //[\n", "[\"", "0/", "01\n", "[0\n"] {
            let kind = played(3, 3, &piece.repeat(20_000));
            assert!(kind == "unreadable" || kind == "illegal", "{piece}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded(256))]

        #[test]
        fn any_reply_is_a_legal_board_or_a_rejection(
            text in r#"(\{"board":|Answer:|[\[\]012,/ \n"'.O#<>}:é]){0,40}"#,
        ) {
            let read = played(2, 2, &text);
            let is_rejection = ["empty", "unreadable", "illegal"].contains(&read.as_str());
            prop_assert!(is_rejection || played(2, 2, &read) == read);
        }
    }
}
