//! The cases of a task, each with its rounds. They are made when they are asked for.

use serde_json::{Map, Value, json};

use super::{Case, Context, MAX_EPISODES, Positions, Round, TaskKeys};
use crate::base::{InputError, names, settings, to_map};
use crate::results::Color;

const DEFAULT_ROUNDS: u32 = 10;

pub struct Cases {
    count: usize,
    make: Box<dyn Fn(usize) -> Case + Send + Sync>,
    categories: Vec<String>,
    selection: Map<String, Value>,
}

/// Where the games of one case of a match begin.
#[derive(Debug, Clone)]
pub struct Opening {
    pub id: String,
    pub start: String,
    /// As records write them.
    pub moves: Vec<String>,
}

/// What a game knows of the openings of its matches.
pub trait Openings {
    /// Who moves first from the usual start. The player has this colour in odd rounds.
    const FIRST: Color;
    /// Random openings are all drawn before a run starts, which limits a match's length.
    const MAX_ROUNDS: u32;

    /// The first `count` openings of the seed. A larger count begins with those of a smaller.
    fn random(&self, count: usize) -> Result<Vec<Opening>, InputError>;

    /// The cases of a match of `pairs` pairs of games from the usual start.
    fn empty(&self, pairs: usize) -> Vec<Opening>;

    /// The openings that a task lists, in any form but a single word.
    fn listed(&self, written: &Value) -> Result<Vec<Opening>, InputError>;
}

impl Cases {
    /// A match: each opening is one case, and is played with both colours. With an odd number of
    /// rounds the last opening is played once.
    pub fn of_match<O: Openings>(
        keys: &TaskKeys,
        openings: &O,
        context: Context<'_>,
    ) -> Result<Self, InputError> {
        let written = keys.openings.clone().unwrap_or_else(|| json!("random"));
        let word = written.as_str().map(str::to_lowercase);
        let listed = match word.as_deref() {
            Some("random" | "empty") => Ok(None),
            Some(word) => Err(names::unknown("openings", word, ["random", "empty"])),
            None if written == json!([]) => {
                Err(InputError::new("the list is empty").help("list an opening, or remove the key"))
            }
            None => openings.listed(&written).map(Some),
        };
        let listed = listed.map_err(|error| error.under("openings"))?;
        let usual = (listed.as_ref()).map_or(DEFAULT_ROUNDS, |listed| 2 * listed.len() as u32);
        let rounds = context.rounds.or(keys.rounds).unwrap_or(usual);
        let pairs = settings::within("rounds", rounds, 1..=O::MAX_ROUNDS)?.div_ceil(2) as usize;
        let (count, chosen) = match listed {
            Some(listed) => (pairs.min(listed.len()), listed),
            None if word.as_deref() == Some("empty") => {
                let chosen = openings.empty(pairs);
                (chosen.len(), chosen)
            }
            None => (pairs, openings.random(context.wanted(pairs))?),
        };
        let selection = json!({"rounds": rounds, "openings": word.map_or(written, Value::from)});
        let first = O::FIRST;
        Ok(Self::new(count, selection, move |index| {
            // A list that is too short is played again, and that makes no new case.
            let own_pairs = (index..pairs).step_by(count);
            let own_rounds = own_pairs.flat_map(|pair| Round::paired(pair, rounds, first));
            let Opening { id, start, moves } = chosen[index].clone();
            Case {
                opening: moves,
                ..Case::new(id, start, own_rounds.collect())
            }
        }))
    }

    /// `count` positions, each played `repeats` times. `make` gives one with its first round.
    pub fn of_positions(
        keys: &TaskKeys,
        selected: &Positions,
        count: usize,
        categories: Vec<String>,
        make: impl Fn(usize) -> Case + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        let repeats = keys.repeats.unwrap_or(1);
        settings::within("repeats", repeats, 1..=MAX_EPISODES / count as u32)?;
        let selection = json!({"positions": selected, "repeats": repeats});
        let cases = Self::new(count, selection, move |index| {
            let mut case = make(index);
            let color = case.rounds[0].color;
            case.rounds = (1..=repeats)
                .map(|number| Round { number, color })
                .collect();
            case
        });
        Ok(Self {
            categories,
            ..cases
        })
    }

    /// The trials of a game for one player, each played once. `start` is given a trial's id.
    pub fn of_trials(
        rounds: Option<u32>,
        context: Context<'_>,
        start: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        settings::if_given("rounds", rounds, 1..=MAX_EPISODES)?;
        let rounds = context.rounds.or(rounds).unwrap_or(DEFAULT_ROUNDS);
        Ok(Self::new(
            rounds as usize,
            json!({"rounds": rounds}),
            move |index| {
                let number = index as u32 + 1;
                let id = format!("trial-{number}");
                let start = start(&id);
                Case::new(
                    id,
                    start,
                    vec![Round {
                        number,
                        color: None,
                    }],
                )
            },
        ))
    }

    fn new(
        count: usize,
        selection: Value,
        make: impl Fn(usize) -> Case + Send + Sync + 'static,
    ) -> Self {
        Self {
            count,
            make: Box::new(make),
            categories: Vec::new(),
            selection: to_map(selection),
        }
    }

    /// At least 1.
    pub fn len(&self) -> usize {
        self.count
    }

    /// The case at `index`, which is below [`Context::wanted`] of [`Self::len`].
    pub fn get(&self, index: usize) -> Case {
        (self.make)(index)
    }

    /// Each is a metric `category.NAME`.
    pub fn categories(&self) -> &[String] {
        &self.categories
    }

    /// The settings that chose these cases.
    pub fn selection(&self) -> &Map<String, Value> {
        &self.selection
    }
}
