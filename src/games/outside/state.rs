//! One play of an outside game: the moves so far, and the program's last answer.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::client::{Client, Position, Ruling, small};
use super::{mistakes, notation};
use crate::base::text::excerpt;
use crate::base::{Fault, Rng, Seed, to_map};
use crate::play::{End, Illegal, Notation, State, Syntax};
use crate::results::Color;

/// What records call the protocol's sides 0 and 1.
pub const SIDES: [Color; 2] = [Color::Black, Color::White];
/// The `ending` of a game to which its program gave scores.
pub const SCORED: &str = "game_over";

pub struct OutsideState {
    client: Arc<Client>,
    seed: u32,
    moves: Vec<String>,
    position: Position,
    /// The move that was last prepared, with the program's ruling on it.
    prepared: Option<(String, Ruling)>,
}

impl OutsideState {
    pub async fn start(client: Arc<Client>, seed: u32) -> Result<Self, Fault> {
        Ok(Self {
            position: client.position(seed, &[]).await?,
            client,
            seed,
            moves: Vec::new(),
            prepared: None,
        })
    }

    /// The move of one of the game's levels.
    pub async fn choose(&self, level: &str, move_seed: Seed) -> Result<String, Fault> {
        let request = (self.client).choose_request(self.seed, &self.moves, level, small(move_seed));
        self.client.choose(&request).await
    }

    fn legal_moves(&self) -> &[String] {
        self.position.legal_moves.as_deref().unwrap_or_default()
    }
}

/// The side with the higher of two scores.
pub fn winner(scores: &[f64]) -> Option<Color> {
    match scores {
        [first, second] if first != second => Some(SIDES[usize::from(second > first)]),
        _ => None,
    }
}

impl Notation for OutsideState {
    fn syntax(&self) -> Syntax {
        match self.position.legal_moves {
            Some(_) => Syntax::Listed,
            None => Syntax::Free,
        }
    }

    fn leading_move<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        notation::leading(self.legal_moves(), text).map(|(found, rest)| (found.to_owned(), rest))
    }

    fn form(&self) -> String {
        match self.position.legal_moves {
            Some(_) => "one of the legal moves".to_owned(),
            None => "one answer".to_owned(),
        }
    }
}

#[async_trait]
impl State for OutsideState {
    fn to_move(&self) -> Option<Color> {
        (self.client.description.players == 2).then(|| SIDES[self.position.to_move])
    }

    fn end(&self) -> Option<End> {
        self.position.scores.as_deref().map(|scores| End {
            winner: winner(scores),
            ending: SCORED,
        })
    }

    /// The moves so far are left out, since a game may hide them.
    fn variables(&self) -> Map<String, Value> {
        let (description, position) = (&self.client.description, &self.position);
        let mut variables =
            to_map(json!({"players": description.players, "to_move": position.to_move}));
        variables.extend(position.variables.clone());
        variables.insert("rules".to_owned(), description.rules.as_str().into());
        variables.insert("view".to_owned(), position.view.as_str().into());
        variables.insert("legal_moves".to_owned(), self.legal_moves().into());
        variables
    }

    async fn prepare(&mut self, well_formed: &str) -> Result<(), Fault> {
        if self.position.scores.is_some() {
            return Ok(());
        }
        let listed = notation::listed(self.legal_moves(), well_formed);
        let meant = listed.unwrap_or(well_formed).to_owned();
        let moves = Vec::from_iter(self.moves.iter().chain([&meant]).cloned());
        let ruling = match listed {
            // To refuse a listed move is the game's fault, and not the player's.
            Some(_) => Ruling::Played(self.client.position(self.seed, &moves).await?),
            None => self.client.ruling(self.seed, &moves).await?,
        };
        self.prepared = Some((meant, ruling));
        Ok(())
    }

    fn apply(&mut self, _well_formed: &str) -> Result<String, Illegal> {
        match self.prepared.take() {
            Some((played, Ruling::Played(position))) => {
                self.position = position;
                self.moves.push(played.clone());
                Ok(played)
            }
            Some((_, Ruling::Refused { illegal })) => Err(Illegal(excerpt(&illegal, 2000))),
            None => Err(Illegal("the game was not asked about the move".to_owned())),
        }
    }

    fn random_move(&self, rng: &mut Rng) -> Option<String> {
        rng.pick(self.legal_moves()).cloned()
    }

    fn position(&self) -> String {
        self.position.view.clone()
    }

    fn record(&self) -> Map<String, Value> {
        let mut record = Map::new();
        record.insert("view".to_owned(), self.position().into());
        let scores = self.position.scores.as_deref();
        record.extend(scores.map(|scores| ("scores".to_owned(), scores.into())));
        if let Some((given, scores)) = self.position.feedback.as_ref().zip(scores)
            && let Some(feedback) = mistakes::read(given, scores.len())
        {
            record.insert("feedback".to_owned(), json!(feedback));
        }
        record
    }

    fn diagram(&self) -> String {
        let rules = &self.client.description.rules;
        let mut parts = vec![self.position.view.trim_end().to_owned()];
        // Either side's first turn is among the first two.
        if self.moves.len() < self.client.description.players && !rules.is_empty() {
            parts.insert(0, rules.trim_end().to_owned());
        }
        if let Some(moves) = &self.position.legal_moves {
            parts.push(format!("Legal moves: {}", moves.join(", ")));
        }
        if let Some([score]) = self.position.scores.as_deref() {
            parts.push(format!("The score is {score}."));
        }
        parts.join("\n\n")
    }
}
