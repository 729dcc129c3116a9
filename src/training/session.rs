//! Whole episodes, in the messages of OpenEnv's protocol. It knows no socket.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::environment::{Environment, TrainingTask};
use super::judge::{Verdict, attempt};
use super::pool::{MAX_MISSES, Pool};
use super::rows::messages;
use crate::base::text::excerpt;
use crate::base::{Fault, InputError, Rng, names, settings};
use crate::episode::{Need, OpenEpisode, Question, Side};
use crate::play::{Case, OpponentKind, Referee};

/// The cases that episodes are drawn from, where all must be made beforehand.
const POOL_SIZE: usize = 1000;

#[derive(Deserialize)]
struct Reset {
    seed: Option<u64>,
    task: Option<String>,
    episode_id: Option<String>,
}

#[derive(Deserialize)]
struct Step {
    reply: String,
    #[serde(default)]
    truncated: bool,
}

/// One client's episodes, one after the other.
pub struct Session {
    environment: Arc<Environment>,
    episode_id: Option<String>,
    steps: u64,
    waiting: Option<Waiting>,
}

/// An episode that waits for the player's reply.
struct Waiting {
    task: Arc<TrainingTask>,
    seed: u64,
    episode: OpenEpisode,
    question: Question,
}

impl Environment {
    /// Refuses a task whose episodes cannot be played here, and draws the cases of the others.
    /// Returns what the user should know.
    pub async fn prepare_episodes(&self) -> Result<Vec<String>, InputError> {
        let mut notes = Vec::new();
        for task in &self.tasks {
            notes.extend(task.note_on(self.pool_of(task).await?));
        }
        Ok(notes)
    }

    async fn pool_of<'t>(&self, task: &'t TrainingTask) -> Result<&'t Pool, InputError> {
        self.check_categories(&self.tasks)?;
        if let OpponentKind::Model(_) | OpponentKind::RoundRobin = task.game.opponent() {
            let message = format!("the opponent of the task {} is a model", task.record.id);
            let help =
                "training asks no model, so choose a task with a built-in opponent or an engine";
            return Err(InputError::new(message).help(help));
        }
        let draw = || task.draw(0, POOL_SIZE, &self.choice.categories);
        task.episode_pool.get_or_try_init(draw).await
    }

    /// The seed alone decides the task, the case, the colour and the opponent's moves.
    async fn start(
        &self,
        task: Option<&str>,
        seed: u64,
    ) -> Result<(Arc<TrainingTask>, OpenEpisode), InputError> {
        let ids = || self.tasks.iter().map(|task| &task.record.id);
        let place = match task {
            Some(id) => (ids().position(|other| other == id))
                .ok_or_else(|| names::unknown("task", &excerpt(id, 80), ids()))?,
            None => (seed % self.tasks.len() as u64) as usize,
        };
        let task = &self.tasks[place];
        let pool = self.pool_of(task).await?;
        let mut setup = task.prompted_setup(&pool.game);
        setup.seed = task.seed.with("episode").numbered(seed);
        let mut rng = setup.seed.rng();
        let case = pick_case(task, pool, &mut rng).await?;
        let round = *rng.pick(&case.rounds).ok_or_else(|| task.has_no_case())?;
        if let Some(rung) = rng.pick(&task.record.rungs) {
            setup.opponent = Side::Rung(rung.name.clone());
        }
        let episode = OpenEpisode::new(setup, case, round).await?;
        Ok((Arc::clone(task), episode))
    }
}

async fn pick_case(task: &TrainingTask, pool: &Pool, rng: &mut Rng) -> Result<Case, InputError> {
    let cases = pool.game.cases();
    for _ in 0..MAX_MISSES.min(20 * cases.len()) {
        let case = cases.fetch(rng.below(cases.len())).await?;
        if task.admits_case(pool, &case).await? {
            return Ok(case);
        }
    }
    Err(task.has_no_case())
}

impl Session {
    pub fn new(environment: Arc<Environment>) -> Self {
        Self {
            environment,
            episode_id: None,
            steps: 0,
            waiting: None,
        }
    }

    /// The answer to a client's text. `None` if it closes the session.
    pub async fn answer_text(&mut self, text: &[u8]) -> Option<Value> {
        match serde_json::from_slice(text) {
            Ok(message) => self.answer(&message).await,
            Err(error) => Some(invalid_json(&error)),
        }
    }

    async fn answer(&mut self, message: &Value) -> Option<Value> {
        let data = message.get("data").filter(|data| !data.is_null());
        let data = data.cloned().unwrap_or_else(|| json!({}));
        let invalid = |error: InputError| refusal("VALIDATION_ERROR", error.under("data"));
        let observed = match message["type"].as_str().unwrap_or_default() {
            "reset" => match read(&data) {
                Ok(reset) => self.reset(reset).await,
                Err(error) => return Some(invalid(error)),
            },
            "step" => match read(&data) {
                Ok(step) => self.step(step).await,
                Err(error) => return Some(invalid(error)),
            },
            "state" => {
                let state = json!({"episode_id": self.episode_id, "step_count": self.steps});
                return Some(json!({"type": "state", "data": state}));
            }
            "close" => return None,
            other => {
                let known = ["reset", "step", "state", "close"];
                let error = names::unknown("type", &excerpt(other, 80), known);
                return Some(refusal("UNKNOWN_TYPE", error));
            }
        };
        Some(match observed {
            Ok(data) => json!({"type": "observation", "data": data}),
            Err(error) => refusal("EXECUTION_ERROR", error),
        })
    }

    async fn reset(&mut self, reset: Reset) -> Result<Value, InputError> {
        self.waiting = None;
        let seed = match reset.seed {
            Some(seed) => seed,
            None => (getrandom::u32().map(u64::from))
                .map_err(|error| Fault(format!("no seed can be drawn: {error}")))?,
        };
        let (task, episode) = self.environment.start(reset.task.as_deref(), seed).await?;
        let own_id = || format!("{}-{seed}", task.record.id);
        self.episode_id = Some(reset.episode_id.unwrap_or_else(own_id));
        self.steps = 0;
        self.go_on(task, seed, episode, None).await
    }

    async fn step(&mut self, step: Step) -> Result<Value, InputError> {
        let Some(mut waiting) = self.waiting.take() else {
            return Err(InputError::new("no episode is being played").help("reset first"));
        };
        self.steps += 1;
        let prefill = waiting.question.request().prefill;
        let attempt = attempt(prefill, &step.reply, step.truncated);
        waiting
            .episode
            .take_reply(waiting.question, attempt)
            .await?;
        let verdict = last_ruling(waiting.episode.referee());
        (self.go_on(waiting.task, waiting.seed, waiting.episode, Some(verdict))).await
    }

    /// Lets the opponent move, and tells the player where the episode then stands.
    async fn go_on(
        &mut self,
        task: Arc<TrainingTask>,
        seed: u64,
        mut episode: OpenEpisode,
        last: Option<Verdict>,
    ) -> Result<Value, InputError> {
        let mut observation = json!({
            "messages": [],
            "prefill": null,
            "task": task.record.id,
            "seed": seed,
            "legal": last.as_ref().map(|it| it.legal),
            "move": last.as_ref().map(|it| &it.played),
            "feedback": last.as_ref().map(|it| &it.feedback),
            "outcome": null,
        });
        while let Some(need) = episode.need()? {
            let Need::Reply(question) = need else {
                episode.play_built_in_move().await?;
                continue;
            };
            observation["messages"] = messages(&question);
            observation["prefill"] = json!(question.request().prefill);
            self.waiting = Some(Waiting {
                task,
                seed,
                episode,
                question,
            });
            return Ok(json!({"observation": observation, "reward": 0.0, "done": false}));
        }
        let judged = task.finish(episode).await?;
        observation["outcome"] = json!(judged.outcome);
        if let Some(feedback) = &judged.feedback {
            observation["feedback"] = json!(feedback);
        }
        let reward = task.rules.reward(&judged)?;
        Ok(json!({"observation": observation, "reward": reward, "done": true}))
    }
}

/// Clients add keys of their own, such as `metadata`, so only those that are ours are checked.
fn read<T: serde::de::DeserializeOwned>(data: &Value) -> Result<T, InputError> {
    settings::read::<serde_json::Map<String, Value>>(data)?;
    T::deserialize(data).map_err(|error| InputError::new(excerpt(&error.to_string(), 200)))
}

/// What the referee made of the reply that it was just given.
fn last_ruling(referee: &Referee) -> Verdict {
    let last_turn = referee.turns().last();
    let last_reply = (referee.rejected().last()).or_else(|| last_turn?.attempts.last());
    match last_reply.and_then(|reply| reply.rejection.clone()) {
        Some(rejection) => Verdict::rejected(rejection),
        None => Verdict::accepted(referee),
    }
}

pub fn refusal(code: &str, message: impl ToString) -> Value {
    json!({"type": "error", "data": {"message": message.to_string(), "code": code}})
}

fn invalid_json(error: &serde_json::Error) -> Value {
    refusal("INVALID_JSON", format!("this is not JSON: {error}"))
}

/// The sessions of one client that has no socket for each. Its messages have a number `session`.
pub struct NumberedSessions {
    environment: Arc<Environment>,
    playing: HashMap<u64, Session>,
}

impl NumberedSessions {
    pub fn new(environment: Arc<Environment>) -> Self {
        Self {
            environment,
            playing: HashMap::new(),
        }
    }

    /// Every line gets an answer. A session is kept only while its episode goes on.
    pub async fn answer(&mut self, line: Result<&[u8], InputError>) -> Value {
        let message: Value = match line.map(serde_json::from_slice) {
            Ok(Ok(message)) => message,
            Ok(Err(error)) => return invalid_json(&error),
            Err(error) => return refusal("VALIDATION_ERROR", error),
        };
        let number = message["session"].as_u64().unwrap_or_default();
        let fresh = || Session::new(Arc::clone(&self.environment));
        let mut session = self.playing.remove(&number).unwrap_or_else(fresh);
        let Some(answer) = session.answer(&message).await else {
            return json!({"type": "close"});
        };
        if session.waiting.is_some() {
            self.playing.insert(number, session);
        }
        answer
    }
}
