//! A position of an outside game that needs no program, in which `crate::fuzz` reads replies.

use serde_json::{Map, Value};

use super::notation;
use crate::base::Rng;
use crate::play::{End, Illegal, Notation, State, Syntax};
use crate::results::Color;

struct LegalMoves(Vec<String>);

/// With no legal moves listed, a move is any text.
pub fn fuzz_state(moves: &[&str]) -> Box<dyn State> {
    Box::new(LegalMoves(moves.iter().map(|it| it.to_string()).collect()))
}

impl Notation for LegalMoves {
    fn syntax(&self) -> Syntax {
        if self.0.is_empty() {
            Syntax::Free
        } else {
            Syntax::Listed
        }
    }

    fn leading_move<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        notation::leading(&self.0, text).map(|(found, rest)| (found.to_owned(), rest))
    }

    fn form(&self) -> String {
        "one answer".to_owned()
    }
}

impl State for LegalMoves {
    fn to_move(&self) -> Option<Color> {
        None
    }

    fn end(&self) -> Option<End> {
        None
    }

    fn variables(&self) -> Map<String, Value> {
        Map::new()
    }

    fn apply(&mut self, well_formed: &str) -> Result<String, Illegal> {
        let listed = notation::listed(&self.0, well_formed);
        Ok(listed.unwrap_or(well_formed).to_owned())
    }

    fn random_move(&self, rng: &mut Rng) -> Option<String> {
        rng.pick(&self.0).cloned()
    }

    fn position(&self) -> String {
        self.0.join(", ")
    }

    fn diagram(&self) -> String {
        self.position()
    }
}
