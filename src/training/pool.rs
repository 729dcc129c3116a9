//! The cases to train on: the task is opened again, on its `dev` half and with a seed of its own.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::environment::{TrainingTask, first_round, play_known_move};
use crate::base::{Digest, Fault, InputError, names, to_map};
use crate::episode::OpenEpisode;
use crate::play::{Case, Context, Game, Limits, MAX_EPISODES, Referee, Split, State};
use crate::results::By;

/// The fewest positions that are taken from a file. No set with answer keys has as many, so the
/// judge knows the key of every row.
const LISTED_POSITIONS: usize = 100_000;
/// After so many unfit cases in a row, a task is taken to have no more.
pub const MAX_MISSES: usize = 10_000;

/// Cases of a task's `dev` half. Some may still be unfit, which [`TrainingTask::admits`] tells.
#[derive(Clone)]
pub struct Pool {
    pub game: Arc<dyn Game>,
    /// Whether all cases start alike, those of the suite too.
    pub holds_nothing_out: bool,
}

impl TrainingTask {
    /// Draws `size` cases, or more where more cost little. Each `batch` has other ones, unless
    /// they come from a file.
    pub async fn draw(
        &self,
        batch: u64,
        size: usize,
        categories: &[String],
    ) -> Result<Pool, InputError> {
        let keys = self.keys_for(size, categories)?;
        let plugin = self.document.games.plugin(&self.record.game)?;
        let rounds_per_case = if self.rules.is_match() { 2 } else { 1 };
        let mut context = Context {
            seed: self.seed.numbered(batch),
            workspace: &self.document.workspace,
            rounds: Some(rounds_per_case * size.min(LISTED_POSITIONS) as u32),
            limit: None,
            split: Some(Split::Dev),
        };
        let mut opened = plugin.open(&keys, context).await;
        // The usual start of a match may lie in the other half, and there is no other to play.
        if opened.is_err() && self.record.selection.get("openings") == Some(&json!("empty")) {
            context.split = None;
            opened = plugin.open(&keys, context).await;
        }
        let game = opened.map_err(|error| self.locate(error))?;
        Ok(Pool {
            holds_nothing_out: context.split.is_none() || game.cases().holds_nothing_out(),
            game,
        })
    }

    /// The task's keys, without those that narrow it to the suite's own cases.
    fn keys_for(&self, size: usize, categories: &[String]) -> Result<Value, InputError> {
        let mut keys = to_map(&self.keys);
        keys.retain(|key, _| !["split", "repeats"].contains(&key.as_str()));
        let Some(selected) = self.record.selection.get("positions") else {
            return Ok(keys.into());
        };
        let mut positions = to_map(selected);
        positions.retain(|key, _| !["ids", "split", "adaptive"].contains(&key.as_str()));
        let mut sample = size;
        if self.record.generated {
            sample = MAX_EPISODES as usize;
        } else if self.game.has_listed_positions() {
            sample = size.clamp(LISTED_POSITIONS, MAX_EPISODES as usize);
            check_among(categories, &selected["categories"])?;
        }
        positions.insert("sample".to_owned(), sample.into());
        if !categories.is_empty() {
            positions.insert("categories".to_owned(), categories.into());
        }
        keys.insert("positions".to_owned(), positions.into());
        Ok(keys.into())
    }

    fn locate(&self, mut error: InputError) -> InputError {
        if error.message == Split::Dev.too_few().message {
            return self.has_no_case();
        }
        if error.keys.iter().any(|key| key == "categories") {
            error.keys.clear();
            return error.in_file("--category");
        }
        error.in_file(format!("the task {}", self.record.id))
    }

    /// The game that can judge any of the task's rows.
    pub async fn judging_game(&self) -> Result<&Arc<dyn Game>, InputError> {
        if !self.game.has_listed_positions() {
            return Ok(&self.game);
        }
        let draw = || self.draw(0, LISTED_POSITIONS, &[]);
        Ok(&self.judging_pool.get_or_try_init(draw).await?.game)
    }

    /// Whether the player may be shown this position: it starts no `test` case, and no case that
    /// the suite plays. A generated set sees to both by itself.
    pub async fn admits(&self, pool: &Pool, state: &dyn State) -> Result<bool, Fault> {
        if pool.holds_nothing_out || self.record.generated {
            return Ok(true);
        }
        let content = state.split_content();
        let played = self.played.get_or_try_init(|| self.find_played()).await?;
        Ok(Split::Dev.holds(&content) && !played.contains(&Digest::of([content])))
    }

    async fn find_played(&self) -> Result<HashSet<Digest>, Fault> {
        let mut played = HashSet::new();
        for (record, task) in self.plan.record.tasks.iter().zip(&self.plan.tasks) {
            if record.game != self.record.game || record.generated {
                continue;
            }
            let cases = task.game.cases();
            for index in 0..cases.within_reach(task.case_count) {
                let case = cases.get(index);
                let round = first_round(&case)?;
                let referee = Referee::open(&*task.rules, case, round, Limits::default()).await?;
                played.insert(Digest::of([referee.state().split_content()]));
            }
        }
        Ok(played)
    }

    /// Whether an episode may be played on this case.
    pub async fn admits_case(&self, pool: &Pool, case: &Case) -> Result<bool, Fault> {
        if self.record.generated {
            return Ok(true);
        }
        if self.rules.is_puzzle(&case.details) {
            return Ok(self.solution(pool, case).await?.is_some());
        }
        let round = first_round(case)?;
        let referee = Referee::open(&*self.rules, case.clone(), round, Limits::default()).await?;
        self.admits(pool, referee.state()).await
    }

    /// The moves of both sides that solve a puzzle. `None` if the player would see a position on
    /// the way that is not admitted.
    pub async fn solution(&self, pool: &Pool, case: &Case) -> Result<Option<Vec<String>>, Fault> {
        let setup = self.setup(&pool.game);
        let mut episode = OpenEpisode::new(setup, case.clone(), first_round(case)?).await?;
        let mut moves = Vec::new();
        while let Some(by) = episode.referee().turn() {
            if by == By::Player && !self.admits(pool, episode.referee().state()).await? {
                return Ok(None);
            }
            moves.push(self.play_right_move(&pool.game, &mut episode).await?);
        }
        Ok(Some(moves))
    }

    /// Plays the best known move for the side whose turn it is, and returns it.
    pub async fn play_right_move(
        &self,
        game: &Arc<dyn Game>,
        episode: &mut OpenEpisode,
    ) -> Result<String, Fault> {
        if episode.referee().turn() != Some(By::Player) {
            return episode.play_built_in_move().await;
        }
        let (case, state) = (episode.referee().case(), episode.referee().state());
        let right = game
            .right_move(case, state, self.seed.with(&case.id))
            .await?;
        play_known_move(episode, &right).await?;
        Ok(right)
    }

    /// What the user should know of a pool, though it is no error.
    pub fn note_on(&self, pool: &Pool) -> Option<String> {
        let id = &self.record.id;
        pool.holds_nothing_out.then(|| {
            format!("the cases of the task {id} all start alike, so nothing is held out there")
        })
    }

    pub fn has_no_case(&self) -> InputError {
        InputError::new(format!(
            "the task {} leaves no case to train on: it needs one in the `dev` half that the suite does not play",
            self.record.id
        ))
        .help("give the suite's tasks `split: test`, or more cases to choose from")
    }
}

/// The judge reads only the positions of a file that are in the task's own categories.
fn check_among(asked: &[String], own: &Value) -> Result<(), InputError> {
    let Some(own) = own.as_array() else {
        return Ok(());
    };
    let own: Vec<&str> = own.iter().filter_map(Value::as_str).collect();
    let is_own = |name: &&String| own.iter().any(|it| it.eq_ignore_ascii_case(name));
    match asked.iter().find(|name| !is_own(name)) {
        Some(other) => Err(names::unknown("category", other, own).in_file("--category")),
        None => Ok(()),
    }
}
