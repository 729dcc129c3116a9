//! Checks a saved run against itself: every reply is read, every move played, and every episode
//! and row scored again, with no model and no engine. An outside game's moves need its program.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::picks::wrong_case;
use super::rereading::follow_record;
use super::stops::sequence_problems;
use crate::base::json::differences;
use crate::base::text::excerpt;
use crate::base::{Digest, InputError, files};
use crate::games::Registry;
use crate::games::outside::{Outside, Playable};
use crate::play::{
    self, CONCESSIONS, Case, Limits, PuzzleList, RESIGNED, Referee, Rules, reply, with_case,
};
use crate::results::{
    By, CaseResult, Color, EPISODES_FILE, Episode, FIRST_READER, FORMAT, Lines, Outcome, RUN_FILE,
    Row, Run, Status, TaskRecord, Turn, UNLIMITED_ATTEMPTS, run_file, run_folder, schema,
};
use crate::run::journal::EpisodeId;
use crate::run::{Totals, final_status, key_of, key_of_episode, row_label};

/// Figures may differ in their last bits between machines, whose `powf` and `exp` differ.
const TOLERANCE: f64 = 1e-9;
const MAX_LISTED: usize = 100;

#[derive(Debug, Default, Serialize)]
pub struct Verified {
    pub episodes: u64,
    pub rows: usize,
    /// How many problems were found; only the first are listed.
    pub problem_count: u64,
    pub problems: Vec<String>,
    /// How many replies today's reader would read otherwise; only the first are listed.
    pub note_count: u64,
    pub notes: Vec<String>,
    /// For each task whose moves could not be played again, the reason.
    pub unchecked: Vec<String>,
}

impl Verified {
    fn add(&mut self, problem: String) {
        self.problem_count += 1;
        if self.problems.len() < MAX_LISTED {
            self.problems.push(problem);
        }
    }

    fn note(&mut self, note: String) {
        self.note_count += 1;
        if self.notes.len() < MAX_LISTED {
            self.notes.push(note);
        }
    }
}

/// An error means that the run could not be checked at all.
pub async fn verify(path: &Path, games: &Registry) -> Result<Verified, InputError> {
    let mut verified = Verified::default();
    let run = match Run::read(path) {
        Ok(run) => run,
        Err(error) => {
            let problem = schema_problem(path).ok_or(error)?;
            verified.add(format!("{RUN_FILE}: {problem}"));
            return Ok(verified);
        }
    };
    check_revisions(&run, games).map_err(|error| error.in_file(path.display()))?;
    let mut totals = match Totals::new(&run, games) {
        Ok(totals) => totals,
        Err(error) => {
            verified.add(format!("{RUN_FILE}: {error}"));
            return Ok(verified);
        }
    };
    let mut playable = HashMap::new();
    for task in &run.suite.tasks {
        let found = (games.playable(task).await).map_err(|error| error.in_file(path.display()))?;
        if let Playable::No(reason) = &found {
            let id = &task.id;
            let unchecked = format!("the moves of the task {id} were not played again: {reason}");
            verified.unchecked.push(unchecked);
        }
        playable.insert(task.id.as_str(), found);
    }
    let mut seen = HashSet::new();
    let mut lines = Lines::<Value>::open(&run_folder(path).join(EPISODES_FILE))?;
    while let Some(line) = lines.next() {
        verified.episodes += 1;
        let checked = match line {
            Ok(line) => check_line(line, &run, &playable, &mut totals, &mut seen).await,
            Err(error) => Err(error.message),
        };
        let placed = |text| format!("{EPISODES_FILE}, line {}: {text}", lines.line_number());
        match checked {
            Ok(notes) => (notes.into_iter()).for_each(|note| verified.note(placed(note))),
            Err(problem) => verified.add(placed(problem)),
        }
    }
    // A run that is going, or was killed, has not summed its episodes up yet.
    if run.status != Status::Running {
        verified.rows = run.rows.len();
        check_totals(run, totals, &mut verified);
    }
    Ok(verified)
}

/// Why a file that is meant to be a run of this format does not fit the schema.
fn schema_problem(path: &Path) -> Option<String> {
    let text = files::read_text(&run_file(path), u64::from(u32::MAX)).ok()?;
    let run: Value = serde_json::from_str(&text).ok()?;
    (run["format"] == FORMAT).then(|| schema::RUN.check(&run).err())?
}

fn check_revisions(run: &Run, games: &Registry) -> Result<(), InputError> {
    let help = format!("verify it with evalrun {}", run.version);
    if !(FIRST_READER..=reply::VERSION).contains(&run.reader) {
        let message = format!("its replies were read by the unknown reader {}", run.reader);
        return Err(InputError::new(message).help(help));
    }
    for task in &run.suite.tasks {
        let revision = games.revision(task)?;
        if revision != task.revision {
            return Err(InputError::new(format!(
                "the task {} was played by revision {} of {}, and this evalrun has revision {revision}",
                task.id, task.revision, task.game
            ))
            .help(help));
        }
    }
    Ok(())
}

/// Returns the notes on a sound episode.
async fn check_line(
    line: Value,
    run: &Run,
    playable: &HashMap<&str, Playable>,
    totals: &mut Totals,
    seen: &mut HashSet<EpisodeId>,
) -> Result<Vec<String>, String> {
    schema::EPISODE.check(&line)?;
    let episode: Episode = serde_json::from_value(line).map_err(|error| error.to_string())?;
    let row = key_of_episode(&episode);
    let named = |problem: String| {
        let (case, round) = (&episode.case, episode.round);
        format!("{}, case {case}, round {round}: {problem}", row_label(&row))
    };
    if !seen.insert(EpisodeId::of(&episode)) {
        return Err(named("the episode stands in the file twice".to_owned()));
    }
    totals.add(&episode).map_err(|error| error.message)?;
    let (task, rules) = (run.suite.task(&episode.task).zip(totals.rules(&row)))
        .ok_or_else(|| named("the run has no such task".to_owned()))?;
    check_opponent(task, &episode).map_err(named)?;
    let Some(Playable::With(rules)) = playable.get(task.id.as_str()) else {
        return (check_record(rules.as_ref(), &episode).map(|()| Vec::new())).map_err(named);
    };
    let is_of_earlier_reader = run.reader < reply::VERSION;
    let mut notes = check_episode(task, rules.as_ref(), &episode, is_of_earlier_reader).await;
    if let (Err(problem), true) = (&mut notes, Outside::played(task)) {
        problem.push_str(" (the game may have been edited since, with no new `revision`)");
    }
    Ok(notes.map_err(named)?.into_iter().map(named).collect())
}

/// Only ladders and round robins name an episode's opponent, and a round tells its pair.
fn check_opponent(task: &TaskRecord, episode: &Episode) -> Result<(), String> {
    let (pair, _) = task.pair_and_round(episode.round);
    let fits = match task.pairs().nth(pair as usize) {
        Some([first, second]) => episode.player == first && episode.rival() == Some(second),
        None => episode.opponent.is_some() == task.is_ladder() && episode.opponent_result.is_none(),
    };
    fits.then_some(())
        .ok_or_else(|| "its opponent is not the one that its task gives it".to_owned())
}

/// What can be checked with no move played: that the score follows from the recorded turns.
fn check_record(rules: &dyn Rules, episode: &Episode) -> Result<(), String> {
    let mut judged = episode.clone();
    judged.case_hash = Case::of(episode).hash();
    play::judge(rules, &mut judged).map_err(|fault| fault.0)?;
    first_difference(episode, &judged).map_or(Ok(()), Err)
}

/// Has the referee and the judge make the episode again from its recorded replies and moves.
/// Returns a note for each reply that today's reader would read otherwise than an earlier one did.
async fn check_episode(
    task: &TaskRecord,
    rules: &dyn Rules,
    episode: &Episode,
    is_of_earlier_reader: bool,
) -> Result<Vec<String>, String> {
    let case = Case::of(episode);
    let (round, opening) = (case.rounds[0], case.opening.len());
    let is_from_arena = task.attempts == UNLIMITED_ATTEMPTS;
    let limits = Limits::of(rules, (!is_from_arena).then_some(task.attempts));
    let referee = (Referee::open(rules, case, round, limits).await).map_err(|fault| fault.0)?;
    let referee = referee.with_options(task.options_of_sides(episode.prompt.as_deref()));
    let mut referee = referee.map_err(|fault| fault.0)?;
    let mut notes = Vec::new();
    for (index, turn) in episode.turns.iter().enumerate().skip(opening) {
        let is_model = match turn.by {
            By::Player => episode.prompt.is_some(),
            _ => task.opponent.is_some() || task.is_round_robin(),
        };
        let in_turn = |text| format!("turn {}: {text}", index + 1);
        let mut turn = turn.clone();
        if is_model && is_of_earlier_reader && referee.turn().is_some() {
            let count = turn.attempts.len();
            for (place, attempt) in turn.attempts.iter_mut().enumerate() {
                let played = turn.played.as_deref().filter(|_| place + 1 == count);
                let note = follow_record(attempt, played, &referee, rules).await;
                notes.extend(note.map_err(|fault| fault.0)?.map(in_turn));
            }
        }
        let replayed = replay_turn(&mut referee, turn, is_model).await;
        replayed.map_err(in_turn)?;
    }
    if is_from_arena {
        replay_concession(&mut referee, episode);
    }
    let replayed = referee.finish(key_of_episode(episode), episode.case_index);
    let mut replayed = replayed.ok_or("the game is not over after its last turn")?;
    // What an engine found cannot be found again here, so the judge starts from the record.
    for (turn, recorded) in replayed.turns.iter_mut().zip(&episode.turns) {
        let found_again = std::mem::replace(&mut turn.judgement, recorded.judgement.clone());
        turn.judgement.extend(found_again);
    }
    replayed.judge_version = episode.judge_version;
    replayed.feedback = episode.feedback.clone();
    replayed.opponent = episode.opponent.clone();
    replayed.opponent_result = episode.opponent_result.clone();
    play::judge(rules, &mut replayed).map_err(|fault| fault.0)?;
    first_difference(episode, &replayed).map_or(Ok(notes), Err)
}

/// No reply shows a resignation or a wall clock, so the record is believed as far as it can be
/// true: the game was still open, and only the side to move can run out of time.
fn replay_concession(referee: &mut Referee, episode: &Episode) {
    let loser = match episode.outcome {
        _ if episode.ending != RESIGNED => referee.state().to_move(),
        Outcome::Win => episode.color.map(Color::other),
        _ => episode.color,
    };
    let ending = CONCESSIONS.iter().find(|known| **known == episode.ending);
    if let Some((loser, ending)) = loser.zip(ending) {
        referee.concede(loser, ending);
    }
}

async fn replay_turn(referee: &mut Referee, turn: Turn, is_model: bool) -> Result<(), String> {
    let number = referee.turns().len();
    if referee.turn().is_none() {
        return Err("it follows the end of the game".to_owned());
    }
    if !is_model {
        let played = turn.played.as_deref().ok_or("it has no move")?;
        let refused = |illegal| format!("the move {} is illegal: {illegal}", excerpt(played, 80));
        let ruling = referee.rule_on_move(played).await;
        return ruling.map_err(|fault| fault.0)?.map_err(refused);
    }
    for attempt in turn.attempts {
        if referee.turns().len() > number {
            return Err("it has more replies than the referee would ask for".to_owned());
        }
        // A rejection is kept with its attempt, and compared there.
        let _ = (referee.rule_on_reply(attempt).await).map_err(|fault| fault.0)?;
    }
    let show = |played: &Option<String>| excerpt(played.as_deref().unwrap_or("no move"), 300);
    match referee.turns().get(number) {
        Some(replayed) if replayed.played == turn.played => Ok(()),
        None if turn.played.is_none() => Ok(()),
        replayed => Err(format!(
            "the move is recorded as {}, but the replies give {}",
            show(&turn.played),
            show(&replayed.and_then(|turn| turn.played.clone())),
        )),
    }
}

fn check_totals(recorded: Run, mut totals: Totals, verified: &mut Verified) {
    let mut run = recorded.clone();
    totals.fill(&mut run);
    // A row of an earlier release has no mistakes, and so claims nothing about them.
    for (recorded_row, row) in recorded.rows.iter().zip(&mut run.rows) {
        if recorded_row.mistakes.is_none() {
            row.forget_mistakes();
        }
    }
    for (recorded_row, row) in recorded.rows.iter().zip(&run.rows) {
        let (task, tallies) = (run.suite.task(&row.task), totals.tallies(&key_of(row)));
        let problem = task
            .and_then(|task| wrong_case(task, run.suite.seed, tallies))
            .or_else(|| first_difference(recorded_row, row))
            .or_else(|| missing_cases(&run, row))
            .or_else(|| surplus(row));
        if let Some(problem) = problem {
            verified.add(format!("{RUN_FILE}, the row of {}: {problem}", row.label()));
        }
    }
    for problem in sequence_problems(&run, &totals) {
        verified.add(format!("{RUN_FILE}, the row of {problem}"));
    }
    if let Some(problem) = first_difference(&recorded.usage, &run.usage) {
        verified.add(format!("{RUN_FILE}, the run's usage: {problem}"));
    }
    // A run of an earlier release has none, and so claims nothing.
    if !recorded.overall.is_empty() {
        let is_of_earlier_release = recorded.rows.iter().all(|row| row.mistakes.is_none());
        if is_of_earlier_release && recorded.overall.iter().all(|it| it.winners.is_empty()) {
            run.overall = crate::analysis::overall_of_first_prompts(&run).scores;
        }
        let [recorded, worked_out] = [&recorded, &run].map(|it| json!({"overall": it.overall}));
        if let Some(problem) = first_difference(&recorded, &worked_out) {
            verified.add(format!("{RUN_FILE}: {problem}"));
        }
    }
    if run.status == Status::Complete && final_status(&run) != Status::Complete {
        verified.add(format!(
            "{RUN_FILE}: the status is complete, but episodes are unfinished"
        ));
    }
}

/// A whole row has exactly its task's cases, so none can be dropped or swapped unseen.
fn missing_cases(run: &Run, row: &Row) -> Option<String> {
    let task = run.suite.task(&row.task)?;
    // Adaptive puzzles differ from row to row, and `wrong_case` has checked them.
    if !task.levels.is_empty() {
        return None;
    }
    let is_whole = run.shard.is_none() && row.episodes >= row.planned;
    let add = |hash, case: &CaseResult| {
        let rounds = case.rounds / task.opponents_per_case();
        with_case(hash, &case.case, case.hash, rounds)
    };
    let has_its_cases = match PuzzleList::recorded(task, run.suite.seed) {
        Some(list) => list.is_exactly(row.cases.iter().map(|case| &*case.case)),
        None => row.cases.iter().fold(Digest::default(), add) == task.cases_hash,
    };
    (is_whole && !has_its_cases).then(|| "its cases are not those of its task".to_owned())
}

fn surplus(row: &Row) -> Option<String> {
    let (episodes, faults, planned) = (row.episodes, row.faults, row.planned);
    (episodes.saturating_add(faults) > planned).then(|| {
        format!(
            "`episodes` ({episodes}) and `faults` ({faults}) are more than `planned` ({planned})"
        )
    })
}

fn first_difference<T: Serialize + PartialEq>(recorded: &T, worked_out: &T) -> Option<String> {
    if recorded == worked_out {
        return None;
    }
    let (recorded, worked_out) = (json!(recorded), json!(worked_out));
    let is_near = |(a, b): (f64, f64)| (a - b).abs() <= TOLERANCE * a.abs().max(1.0);
    let show = |value: &Value| match value {
        Value::Array(items) => format!("{} items", items.len()),
        other => excerpt(&other.to_string(), 100),
    };
    differences(&recorded, &worked_out).iter().find_map(|it| {
        let [left, right] = [it.left, it.right].map(|side| side.unwrap_or(&Value::Null));
        let is_same = left == right || left.as_f64().zip(right.as_f64()).is_some_and(is_near);
        let (path, left, right) = (&it.path, show(left), show(right));
        (!is_same).then(|| format!("`{path}` is recorded as {left}, but works out as {right}"))
    })
}
