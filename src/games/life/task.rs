//! A Life task: its keys, its cases, and how its episodes are judged.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use async_trait::async_trait;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::pins::Pins;
use super::trial::Trial;
use super::{Board, Scale, Search, Settings, evaluate_board, mistakes, picture, replay, symmetry};
use crate::base::settings::{read_parts, within};
use crate::base::{Digest, Fault, InputError, Seed, compute, locked, to_map};
use crate::play::picture::Picture;
use crate::play::{
    Case, Cases, Context, Drawing, Forfeit, Game, MAX_EPISODES, MistakeKind, Plugin, Replay, Rules,
    Seat, Split, State, Tally, answer_schema,
};
use crate::results::{Episode, Feedback, Metric, Metrics, Turn};

/// The scales that are kept for other rows and rounds. Any other is made again.
const MAX_SCALES: usize = 2000;

/// The keys of a Life task besides its [`Settings`].
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Keys {
    /// The number of trials, each of which asks for one board. The default is 10.
    #[schemars(range(min = 1, max = MAX_EPISODES))]
    rounds: Option<u32>,
    /// Whether each request binds the reply to the board's JSON schema.
    structured_output: bool,
    /// How many seeded cells each trial fixes, alive or dead. The prompt shows them.
    pinned_cells: usize,
    /// Only the trials in this half, by their pinned cells.
    split: Option<Split>,
}

impl Keys {
    fn read(value: &Value) -> Result<(Self, Settings), InputError> {
        read_parts(
            value,
            &["rounds", "structured_output", "pinned_cells", "split"],
        )
    }
}

pub struct Life;

#[async_trait]
impl Plugin for Life {
    fn name(&self) -> &str {
        "life"
    }

    fn revision(&self) -> u32 {
        1
    }

    fn drawing(&self) -> Drawing {
        replay::DRAWING
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        let own = Keys::json_schema(generator).to_value()["properties"].take();
        let mut keys = to_map(Settings::json_schema(generator).to_value()["properties"].take());
        keys.extend(to_map(own));
        schemars::json_schema!({"type": "object", "properties": keys})
    }

    async fn open(
        &self,
        settings: &Value,
        context: Context<'_>,
    ) -> Result<Arc<dyn Game>, InputError> {
        let (keys, settings) = Keys::read(settings)?;
        let rules = Arc::new(LifeRules::new(&keys, settings)?);
        let (count, seed) = (rules.pinned_cells, context.seed);
        let empty = Trial::new(settings, Pins::none(&settings)).position();
        let start = move |id: &str| match count {
            0 => empty.clone(),
            _ => Pins::draw(&settings, count, seed.with("pins").with(id)).to_string(),
        };
        let cases = Cases::of_trials(keys.rounds, context.or_split(keys.split), count > 0, start)?;
        Ok(Arc::new(Trials { rules, cases }))
    }

    fn rules(&self, recorded: &Map<String, Value>) -> Result<Arc<dyn Rules>, InputError> {
        let (keys, settings) = Keys::read(&Value::Object(recorded.clone()))?;
        Ok(Arc::new(LifeRules::new(&keys, settings)?))
    }
}

type LazyScale = Arc<OnceLock<Option<Arc<Scale>>>>;

struct LifeRules {
    settings: Settings,
    structured_output: bool,
    pinned_cells: usize,
    scales: Mutex<HashMap<Pins, LazyScale>>,
}

impl LifeRules {
    fn new(keys: &Keys, settings: Settings) -> Result<Self, InputError> {
        settings.check()?;
        Ok(Self {
            settings,
            structured_output: keys.structured_output,
            pinned_cells: within("pinned_cells", keys.pinned_cells, 0..=settings.cells() - 1)?,
            scales: Mutex::default(),
        })
    }

    /// The pins of the case with this `start`.
    fn pins(&self, start: &str) -> Result<Pins, Fault> {
        match self.pinned_cells {
            0 => Ok(Pins::none(&self.settings)),
            count => Pins::read(start, &self.settings, count),
        }
    }

    fn scale(&self, pins: Pins) -> Option<Arc<Scale>> {
        let scale = {
            let mut scales = locked(&self.scales);
            if scales.len() >= MAX_SCALES {
                scales.clear();
            }
            Arc::clone(scales.entry(pins.clone()).or_default())
        };
        (scale.get_or_init(|| Scale::of(&self.settings, &pins).map(Arc::new))).clone()
    }

    /// Pins are cells of a random board, so this is also the mean of the scales of all pins.
    fn unpinned_scale(&self) -> Option<Arc<Scale>> {
        self.scale(Pins::none(&self.settings))
    }
}

impl Rules for LifeRules {
    fn settings(&self) -> Map<String, Value> {
        let mut settings = to_map(self.settings);
        let structured_output = self.structured_output.into();
        settings.insert("structured_output".to_owned(), structured_output);
        if self.pinned_cells > 0 {
            settings.insert("pinned_cells".to_owned(), self.pinned_cells.into());
        }
        settings
    }

    fn is_match(&self) -> bool {
        false
    }

    fn is_quick_to_judge(&self) -> bool {
        // With pins, each case has a scale of its own to work out.
        self.pinned_cells == 0 && self.settings.words() == 1 && self.settings.max_steps <= 10_000
    }

    fn start(&self, case: &Case) -> Result<Box<dyn State>, Fault> {
        Ok(Box::new(Trial::new(self.settings, self.pins(&case.start)?)))
    }

    fn judge(&self, episode: &mut Episode) -> Result<(), Fault> {
        let mut score = 0;
        for turn in &mut episode.turns {
            turn.judgement = Map::new();
            let Some(played) = &turn.played else { continue };
            let evaluation = (played.parse())
                .and_then(|board| evaluate_board(&board, &self.settings))
                .map_err(|error| Fault(error.message))?;
            score = evaluation.score;
            turn.judgement = to_map(evaluation);
        }
        episode.score = score.into();
        if let Some(scale) = self.scale(self.pins(&episode.start)?) {
            episode.metrics.set("percentile", scale.percentile(score));
        }
        Ok(())
    }

    fn reward(&self, episode: &Episode) -> Result<f64, Fault> {
        let no_scale = || Fault::new("these boards are too large to have a percentile");
        Ok(episode.metrics.get("percentile").ok_or_else(no_scale)? / 100.0)
    }

    fn mistakes(&self) -> &'static [MistakeKind] {
        &mistakes::KINDS
    }

    fn mistake(&self, episode: &Episode) -> Option<Feedback> {
        mistakes::find(episode, &self.settings)
    }

    fn explain_forfeit(&self, _episode: &Episode, forfeit: &mut Forfeit) {
        mistakes::explain_forfeit(forfeit);
    }

    fn replay(&self, case: &Case, turns: &[Turn]) -> Result<Replay, Fault> {
        let pins = self.pins(&case.start)?;
        let scale = self.scale(pins.clone());
        replay::replay(&self.settings, &pins, scale.as_deref(), turns)
    }

    fn backdrop(&self) -> Value {
        replay::backdrop(&self.settings, self.unpinned_scale().as_deref())
    }

    fn picture(&self, position: &str) -> Option<Picture> {
        Some(picture::of_position(&self.settings, position))
    }

    fn metrics(&self) -> Vec<Metric> {
        let mut metrics = vec![
            Metric::unbounded("score", Some(self.settings.max_steps.into()))
                .means("the generations that a board runs before it repeats"),
            Metric::bounded("percentile", 100.0)
                .means("the percentage of random boards that score less, so 50 is chance"),
        ];
        let of_trials = |name| Metric::of_row(name).means("of the scores of the row's trials");
        metrics.extend(["best", "median", "worst"].map(of_trials));
        metrics.push(
            Metric::of_row("chance_best")
                .means("the best score that as many random boards would reach, on average"),
        );
        metrics
    }

    fn summarize(&self, episodes: &[Tally]) -> Metrics {
        let mut scores: Vec<f64> = episodes.iter().map(|episode| episode.score).collect();
        scores.sort_unstable_by(f64::total_cmp);
        let Some(last) = scores.len().checked_sub(1) else {
            return Metrics::default();
        };
        let mut metrics = Metrics::from_iter([
            ("best", scores[last]),
            (
                "median",
                scores[last / 2].midpoint(scores[last.div_ceil(2)]),
            ),
            ("worst", scores[0]),
        ]);
        if let Some(scale) = self.unpinned_scale() {
            metrics.set("chance_best", scale.chance_best(scores.len()));
        }
        metrics
    }

    /// Under other pins, the same board answers another question.
    fn play_hash(&self, episode: &Episode) -> Option<Digest> {
        if self.pinned_cells > 0 {
            return None;
        }
        let board: Board = episode.turns.last()?.played.as_ref()?.parse().ok()?;
        Some(symmetry::class_of(&board, self.settings.topology))
    }
}

struct Trials {
    rules: Arc<LifeRules>,
    cases: Cases,
}

#[async_trait]
impl Game for Trials {
    fn rules(&self) -> Arc<dyn Rules> {
        self.rules.clone()
    }

    fn cases(&self) -> &Cases {
        &self.cases
    }

    fn essential_variables(&self) -> &[&str] {
        match self.rules.pinned_cells {
            0 => &[],
            _ => &["pinned", "pinned_board"],
        }
    }

    fn reply_schema(&self) -> Option<Value> {
        let settings = self.rules.settings;
        let trial = || Trial::new(settings, Pins::none(&settings));
        (self.rules.structured_output).then(|| answer_schema(&trial()))
    }

    async fn choose(
        &self,
        _seat: Seat<'_>,
        _case: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault> {
        let (settings, pins) = (self.rules.settings, state.downcast::<Trial>()?.pins.clone());
        compute(move || Search::briefly(&settings, &pins, seed).to_string()).await
    }
}
