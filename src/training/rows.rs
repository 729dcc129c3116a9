//! Training rows: one for each move that the player has to make.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::completion::{self, PLACEHOLDER};
use super::decision::Decision;
use super::environment::{Environment, TrainingTask, first_round, play_known_move};
use super::judge::attempt;
use super::pool::{MAX_MISSES, Pool};
use crate::base::{Fault, InputError, cores};
use crate::episode::{Need, OpenEpisode, Question};
use crate::model::{self, Request};
use crate::play::{Case, ENGINE};

/// Cases that must be made before they can be listed are drawn in batches. These start small, so
/// that a few rows come quickly, and stop growing, so that memory does.
const FIRST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 4096;
/// How many positions are read from a file for each row, since some will be unfit.
const POSITIONS_PER_ROW: usize = 8;
/// The cases in hand for each core, so that a slow one keeps no core idle.
const CASES_PER_CORE: usize = 8;

#[derive(Debug, Clone, Serialize)]
pub struct Row {
    pub prompt: Value,
    /// An outside game that has no level of its own knows no right answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completion: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefill: Option<String>,
    pub case: String,
    pub task: String,
    pub category: Option<String>,
}

impl Row {
    /// The row with the columns that verl reads. `index` counts the rows from 0.
    pub fn for_verl(&self, index: usize) -> Value {
        let mut row = json!(self);
        row["data_source"] = format!("evalrun/{}", self.task).into();
        row["reward_model"] = json!({"style": "rule", "ground_truth": self.case});
        row["extra_info"] = json!({"index": index, "category": self.category});
        row
    }
}

/// The rows of several tasks, which take turns case by case. A longer list begins with a shorter.
pub struct Rows {
    sources: VecDeque<Source>,
    ready: VecDeque<Row>,
    /// What the user should know, though it is no error.
    pub notes: Vec<String>,
}

impl Rows {
    /// `count` is how many rows will be asked for, and `form` the user's own form of a completion.
    pub async fn open(
        environment: &Environment,
        count: usize,
        form: Option<String>,
    ) -> Result<Self, InputError> {
        if form.as_ref().is_some_and(|it| !it.contains(PLACEHOLDER)) {
            let error = InputError::new(format!("it must hold {PLACEHOLDER}"));
            return Err(error.in_file("--completion"));
        }
        let (matches, tasks): (Vec<_>, Vec<_>) =
            (environment.tasks.iter().cloned()).partition(|task| task.rules.is_match());
        let is_named = !environment.choice.tasks.is_empty();
        if let Some(first) = matches.first().filter(|_| is_named || tasks.is_empty()) {
            return Err(first.takes_several_moves());
        }
        environment.check_categories(&tasks)?;
        let mut notes = Vec::new();
        for id in matches.iter().map(|task| &task.record.id) {
            notes.push(format!("the task {id} is a match, so it gives no rows"));
        }
        let mut sources = VecDeque::new();
        for task in tasks {
            let writer = RowWriter {
                task,
                categories: environment.choice.categories.clone(),
                form: form.clone(),
            };
            let source = Source::open(writer, count).await?;
            notes.extend(source.writer.task.note_on(&source.pool));
            sources.push_back(source);
        }
        Ok(Self {
            sources,
            ready: VecDeque::new(),
            notes,
        })
    }

    /// `None` when no task has a case left.
    pub async fn next_row(&mut self) -> Result<Option<Row>, InputError> {
        while self.ready.is_empty() {
            let Some(mut source) = self.sources.pop_front() else {
                break;
            };
            if let Some(rows) = source.next_case().await? {
                self.ready.extend(rows);
                self.sources.push_back(source);
            }
        }
        Ok(self.ready.pop_front())
    }
}

/// The cases of one task, in order.
struct Source {
    writer: Arc<RowWriter>,
    pool: Pool,
    batch: u64,
    next_index: usize,
    in_hand: VecDeque<AbortOnDropHandle<Result<Vec<Row>, InputError>>>,
    has_given_rows: bool,
}

impl Source {
    async fn open(writer: RowWriter, count: usize) -> Result<Self, InputError> {
        let size = if writer.task.game.has_listed_positions() {
            count.saturating_mul(POSITIONS_PER_ROW)
        } else {
            FIRST_BATCH
        };
        Ok(Self {
            pool: writer.task.draw(0, size, &writer.categories).await?,
            writer: Arc::new(writer),
            batch: 0,
            next_index: 0,
            in_hand: VecDeque::new(),
            has_given_rows: false,
        })
    }

    /// The rows of the next case that has any.
    async fn next_case(&mut self) -> Result<Option<Vec<Row>>, InputError> {
        for _ in 0..MAX_MISSES {
            self.start_cases().await?;
            let Some(started) = self.in_hand.pop_front() else {
                break;
            };
            let rows =
                (started.await).map_err(|error| Fault(format!("internal error: {error}")))??;
            if !rows.is_empty() {
                self.has_given_rows = true;
                return Ok(Some(rows));
            }
        }
        if !self.has_given_rows {
            return Err(self.writer.task.has_no_case());
        }
        Ok(None)
    }

    async fn start_cases(&mut self) -> Result<(), InputError> {
        let RowWriter {
            task, categories, ..
        } = &*self.writer;
        let size = self.pool.game.cases().len();
        let is_used_up = self.next_index == size && self.in_hand.is_empty();
        if is_used_up && !task.game.has_listed_positions() {
            self.batch += 1;
            let size = (2 * size).min(LARGEST_BATCH);
            self.pool = task.draw(self.batch, size, categories).await?;
            self.next_index = 0;
        }
        while self.next_index < self.pool.game.cases().len()
            && self.in_hand.len() < CASES_PER_CORE * cores()
        {
            let (writer, pool) = (Arc::clone(&self.writer), self.pool.clone());
            let (batch, index) = (self.batch, self.next_index);
            let started = tokio::spawn(async move {
                let mut case = pool.game.cases().fetch(index).await?;
                // Each batch counts its cases anew, and a seeded answer depends on the id.
                if batch > 0 {
                    case.id = format!("{}-batch-{batch}", case.id);
                }
                writer.rows_of(&pool, case).await
            });
            self.in_hand.push_back(AbortOnDropHandle::new(started));
            self.next_index += 1;
        }
        Ok(())
    }
}

struct RowWriter {
    task: Arc<TrainingTask>,
    categories: Vec<String>,
    form: Option<String>,
}

impl RowWriter {
    /// An unfit case gives no rows.
    async fn rows_of(&self, pool: &Pool, case: Case) -> Result<Vec<Row>, InputError> {
        if self.task.rules.is_puzzle(&case.details) {
            self.rows_of_puzzle(pool, case).await
        } else {
            Ok(Vec::from_iter(self.only_row(pool, case).await?))
        }
    }

    async fn rows_of_puzzle(&self, pool: &Pool, case: Case) -> Result<Vec<Row>, InputError> {
        let task = &self.task;
        let Some(solution) = task.solution(pool, &case).await? else {
            return Ok(Vec::new());
        };
        let round = first_round(&case)?;
        let mut episode = OpenEpisode::new(task.prompted_setup(&pool.game), case, round).await?;
        let mut rows = Vec::new();
        for played in &solution {
            let Some(Need::Reply(question)) = episode.need()? else {
                play_known_move(&mut episode, played).await?;
                continue;
            };
            let decision = self.decision(&episode, &question);
            let state = episode.referee().state();
            let reply = completion::write(played, &question, state, self.form.as_deref())?;
            let attempt = attempt(None, &reply, false);
            let verdict = task.judge(&pool.game, &decision, &attempt, false).await?;
            // A search that was cut short may have missed the win.
            if verdict.reward < 1.0 {
                return Ok(Vec::new());
            }
            rows.push(self.row(episode.referee().case(), &question, decision, Some(reply)));
            episode.take_reply(question, attempt).await?;
        }
        Ok(rows)
    }

    /// The row of a case that one move ends.
    async fn only_row(&self, pool: &Pool, case: Case) -> Result<Option<Row>, InputError> {
        let (task, round) = (&self.task, first_round(&case)?);
        let mut episode = OpenEpisode::new(task.prompted_setup(&pool.game), case, round).await?;
        let Some(Need::Reply(question)) = episode.need()? else {
            return Ok(None);
        };
        let (case, state) = (episode.referee().case(), episode.referee().state());
        if !task.admits(pool, state).await? {
            return Ok(None);
        }
        let seed = task.seed.with(&case.id);
        let (played, reply) = if pool.game.admits(ENGINE) {
            let right = pool.game.right_move(case, state, seed).await?;
            let reply = completion::write(&right, &question, state, self.form.as_deref())?;
            (Some(right), Some(reply))
        } else {
            (state.random_move(&mut seed.rng()), None)
        };
        let row = self.row(case, &question, self.decision(&episode, &question), reply);
        if let Some(played) = played {
            play_known_move(&mut episode, &played).await?;
            if episode.referee().turn().is_some() {
                return Err(task.takes_several_moves());
            }
        }
        Ok(Some(row))
    }

    fn decision(&self, episode: &OpenEpisode, question: &Question) -> Decision {
        let (referee, case) = (episode.referee(), episode.referee().case());
        let since_opening = referee.turns().iter().skip(case.opening.len());
        Decision {
            task: self.task.record.id.clone(),
            rules: self.task.rules_hash,
            id: case.id.clone(),
            start: case.start.clone(),
            opening: case.opening.clone(),
            details: case.details.clone(),
            color: referee.round().color,
            moves: since_opening
                .filter_map(|turn| turn.played.clone())
                .collect(),
            pattern: self.task.options().pattern.clone(),
            prefill: question.request().prefill.map(str::to_owned),
        }
    }

    fn row(
        &self,
        case: &Case,
        question: &Question,
        decision: Decision,
        reply: Option<String>,
    ) -> Row {
        let is_asked = |name: &&String| {
            let mut asked = self.categories.iter();
            asked.any(|asked| asked.eq_ignore_ascii_case(name))
        };
        let category = case.categories.iter().find(is_asked);
        Row {
            prompt: messages(question),
            completion: reply.map(|text| json!([{"role": "assistant", "content": text}])),
            case: decision.write(),
            prefill: decision.prefill,
            task: decision.task,
            category: category.or(case.categories.first()).cloned(),
        }
    }
}

/// The conversation as a chat API takes it, without the prefill.
pub fn messages(question: &Question) -> Value {
    let request = Request {
        prefill: None,
        ..question.request()
    };
    model::chat_form(&request)["messages"].take()
}
