//! Finished games as an ordinary run.
//!
//! Each pair of players is a task with one row, and each game is one episode: from the agent's
//! side against a level, and else from the side of the name that sorts first.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, json};

use super::error::{Error, Result};
use super::player::Entrant;
use super::record::{COLORS, GAME, Record};
use super::store::Store;
use crate::base::json::write_line;
use crate::base::{InputError, files};
use crate::games::Registry;
use crate::play::{self, Rules, with_case};
use crate::report::page;
use crate::results::{
    Color, EPISODES_FILE, Episode, ModelOpponent, RUN_FILE, Row, Run, Status, TaskRecord,
    UNLIMITED_ATTEMPTS, Variation, schema,
};
use crate::run::{Totals, key_of};

/// What stands for an agent's prompt, which the arena never sees.
const PROMPT: &str = "arena";

/// The games of one pair under one set of rules.
struct Pairing {
    task: TaskRecord,
    row: Row,
    rules: Arc<dyn Rules>,
    /// The oldest version of reply reading that one of its games needs.
    reader: u32,
}

fn scored_side(game: &Record) -> Color {
    let order = |color: &Color| {
        let Entrant { player, name, .. } = game.entrant(*color);
        (player.level().is_some(), player.account().is_none(), name)
    };
    COLORS.into_iter().min_by_key(order).unwrap_or(Color::Black)
}

/// Equal for the games of one pairing. Names hold no line break, so none can pass for two.
fn pairing_key(game: &Record) -> String {
    let color = scored_side(game);
    let [player, opponent] = [color, color.other()].map(|color| &game.entrant(color).name);
    format!(
        "{player}\n{opponent}\n{:?} {}",
        game.settings, game.move_seconds
    )
}

impl Pairing {
    /// The pairing whose first game this is.
    fn new(game: &Record) -> Result<Self> {
        let color = scored_side(game);
        let (player, other) = (&game.entrant(color).name, game.entrant(color.other()));
        let opponent = other.player.level().is_none().then(|| ModelOpponent {
            model: other.name.clone(),
            prompt: Some(PROMPT.to_owned()),
        });
        let recorded = (opponent.as_ref()).map_or(json!(other.name), |model| json!(model));
        let rules = game.settings.rules_against(recorded)?;
        let task = TaskRecord {
            // The first game's number tells apart the same pair under other rules.
            id: format!("{player} v {} from game {}", other.name, game.id),
            // Not among the settings, where the referee would time the replies by it again.
            selection: Map::from_iter([("move_seconds".to_owned(), json!(game.move_seconds))]),
            attempts: UNLIMITED_ATTEMPTS,
            prompts: vec![PROMPT.to_owned()],
            opponent,
            timed: true,
            varies_by: vec![Variation::Clock],
            ..play::task_record(Registry::built_in().plugin(GAME)?, rules.as_ref(), &[])
        };
        let row = Row {
            task: task.id.clone(),
            player: player.clone(),
            prompt: Some(PROMPT.to_owned()),
            ..Row::default()
        };
        Ok(Self {
            task,
            row,
            rules,
            reader: play::reply::VERSION,
        })
    }

    /// Counts a game among the task's cases, and gives it judged.
    fn add(&mut self, game: &Record) -> Result<Episode> {
        let referee = game.replay_as(self.rules.as_ref(), scored_side(game))?;
        if !game.is_read_as_today(self.rules.as_ref()) {
            self.reader = crate::results::FIRST_READER;
        }
        let mut episode = (referee.finish(key_of(&self.row), self.task.cases as u32))
            .ok_or_else(|| Error::Damaged(format!("game {} has no end", game.id)))?;
        play::judge(self.rules.as_ref(), &mut episode)?;
        self.task.cases += 1;
        self.task.cases_hash = with_case(self.task.cases_hash, &episode.case, episode.case_hash, 1);
        self.row.planned += 1;
        Ok(episode)
    }
}

/// The run of these pairings, before its rows are summed up.
fn run_of<'a>(pairings: impl IntoIterator<Item = &'a Pairing>) -> Run {
    let mut run = Run::starting_now();
    run.status = Status::Complete;
    run.suite.name = "arena".to_owned();
    for pairing in pairings {
        run.suite.tasks.push(pairing.task.clone());
        run.reader = run.reader.min(pairing.reader);
        run.rows.push(pairing.row.clone());
    }
    run
}

/// The viewer's page for one finished game that is not void.
pub fn replay_page(game: &Record) -> Result<Vec<u8>> {
    let mut pairing = Pairing::new(game)?;
    let episode = pairing.add(game)?;
    let mut run = run_of([&pairing]);
    let games = Registry::built_in();
    let mut totals = Totals::new(&run, &games)?;
    totals.add(&episode)?;
    totals.fill(&mut run);
    page::exhibit(&run, episode, games.known_rules(&run))
        .map_err(|error| Error::Damaged(error.to_string()))
}

/// Writes the games of the arena in `data` as a run in `out`, and tells how many there were.
pub fn export(data: &Path, out: &Path) -> std::result::Result<usize, InputError> {
    if out.join(RUN_FILE).exists() || out.join(EPISODES_FILE).exists() {
        return Err(InputError::new("this folder already holds a run")
            .help("choose another --out")
            .in_file(out.display()));
    }
    let in_data = |error: Error| InputError::from(error).in_file(data.display());
    let store = Store::snapshot(data)?;
    let (ids, mut pairings) = pairings(&store).map_err(in_data)?;
    if ids.is_empty() {
        return Err(InputError::new("the arena has no finished game yet").in_file(data.display()));
    }
    let games = Registry::built_in();
    let mut totals = Totals::new(&run_of(pairings.values()), &games)?;
    let mut next_episode = |id| -> Result<Episode> {
        let game = store.game(id)?;
        let pairing = pairings.get_mut(&pairing_key(&game));
        let pairing = pairing.expect("every counted game has a pairing");
        let episode = pairing.add(&game)?;
        totals.add(&episode)?;
        Ok(episode)
    };
    let cannot_write = |error| files::cannot_write(out, &error);
    files::write_whole(&out.join(EPISODES_FILE), |file| {
        for &id in &ids {
            let episode = next_episode(id).map_err(io::Error::other)?;
            (schema::EPISODE.check_written(&episode)).map_err(io::Error::other)?;
            write_line(&episode, &mut *file)?;
        }
        Ok(())
    })
    .map_err(cannot_write)?;
    let mut run = run_of(pairings.values());
    totals.fill(&mut run);
    run.write(out).map_err(cannot_write)?;
    page::write_report(&run, out, games.known_rules(&run))?;
    Ok(ids.len())
}

/// The games that count, and their pairings, still empty.
fn pairings(store: &Store) -> Result<(Vec<i64>, BTreeMap<String, Pairing>)> {
    let ids = store.counted_game_ids()?;
    let mut pairings = BTreeMap::new();
    for &id in &ids {
        let game = store.game_without_moves(id)?;
        if let Entry::Vacant(place) = pairings.entry(pairing_key(&game)) {
            place.insert(Pairing::new(&game)?);
        }
    }
    Ok((ids, pairings))
}
