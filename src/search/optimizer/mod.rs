//! Carries a search out: asks the writer, plays the stages, and ends with the final test.
//!
//! Each decision is in `search.json` before any request follows from it, and each reply is in a
//! journal before it is used. So a resumed search goes on where it stood.

mod conclusion;
mod funds;
mod generations;

use std::path::PathBuf;
use std::sync::Arc;

use super::dev_episodes::DevEpisodes;
use super::final_test::{model_row, player_row};
use super::folder::{DEV_FOLDER, Destination};
use super::rule::{self, MAX_WRITTEN, Rule};
use super::setup::Setup;
use super::sizing::Prices;
use super::variant::Origin;
use super::writer::Writer;
use crate::base::{InputError, Workspace};
use crate::prompt::Prompt;
use crate::report;
use crate::results::{Candidate, FaultRecord, FinalTest, Row, Run, Search, Status, read_episodes};
use crate::run::{Amount, Event, Listeners, Options, Session, folder};
use crate::suite::{ModelIndex, Plan, PlannedRow, RowIndex};

/// The search cannot go on for now. It may have a cause that the session does not know.
struct Stopped(Option<String>);

impl From<InputError> for Stopped {
    fn from(error: InputError) -> Self {
        Self(Some(error.to_string()))
    }
}

/// A search whose folder is open. A candidate's `id` is also the place of its row in the session.
pub struct Optimizer {
    search: Search,
    folder: PathBuf,
    session: Session,
    episodes: Arc<DevEpisodes>,
    /// Taken when the final test begins.
    test: Option<Plan>,
    origins: Vec<Origin>,
    writer: Option<Writer>,
    rule: Rule,
    prices: Prices,
    limit: Amount,
    expected_episodes: u64,
    prompts_workspace: Workspace,
    options: Options,
}

impl Optimizer {
    /// Nothing is sent yet. Of the options, the listeners, the signals and `debug_http` are used.
    pub async fn open(
        setup: Setup,
        destination: Destination,
        options: Options,
    ) -> Result<Self, InputError> {
        let planned = planned_search(&setup);
        destination.check_unchanged(&planned)?;
        let Destination { folder, earlier } = destination;
        let mut dev = setup.dev;
        let (writer, writer_model) = setup.writer.unzip();
        if let Some(model) = writer_model {
            dev.record.models.push(model.spec.record.clone());
            dev.models.push(model);
        }
        dev.rows = session_rows(&dev, &setup.origins, writer.as_ref());

        let score = dev.record.tasks[0].metric("score");
        let episodes = Arc::new(DevEpisodes::new(score.and_then(|score| score.max)));
        let mut session_options = options.clone();
        session_options.resume = earlier.is_some();
        session_options.listeners.0.push(episodes.clone());
        let session = Session::open(dev, &folder.join(DEV_FOLDER), &session_options).await?;
        // Another process may have gone on with it until the folder was claimed just now.
        if Search::read(&folder)? != earlier {
            return Err(folder::in_use(&folder));
        }
        let mut optimizer = Self {
            search: earlier.unwrap_or_else(|| planned.clone()),
            folder,
            session,
            episodes,
            test: Some(setup.test),
            origins: setup.origins,
            writer,
            rule: setup.rule,
            prices: setup.prices,
            limit: setup.limit,
            expected_episodes: setup.forecast.dev_episodes,
            prompts_workspace: setup.prompts_workspace,
            options,
        };
        if optimizer.search.status != Status::Complete {
            optimizer.search.suite = planned.suite;
            optimizer.search.writer = planned.writer;
            optimizer.take_up()?;
        }
        Ok(optimizer)
    }

    /// Reads what the folder holds of the candidates that are still ahead.
    fn take_up(&mut self) -> Result<(), InputError> {
        if self.search.candidates.len() > self.session.plan().rows.len() {
            let error = InputError::new("has more candidates than a search can have");
            return Err(error.in_file(self.folder.display()));
        }
        let mut ahead = self.search.candidates.clone();
        ahead.retain(|it| it.refused.is_none() && it.dropped.is_none());
        for episode in read_episodes(self.folder.join(DEV_FOLDER))? {
            let episode = episode?;
            let played_it = |it: &Candidate| episode.prompt.as_ref() == Some(&it.name);
            if ahead.iter().any(played_it) {
                self.episodes.add(&episode);
            }
        }
        for candidate in &ahead {
            self.seat(candidate.id)?;
        }
        self.search.status = Status::Running;
        self.search.faults.clear();
        self.search.warnings.clear();
        self.search.write(&self.folder)
    }

    /// Goes on until the search is complete or has to stop. `test_listeners` hear of the final test.
    pub async fn run(mut self, test_listeners: Listeners) -> Search {
        if self.search.status != Status::Complete {
            self.go_on(test_listeners).await;
        }
        if let Err(error) = report::search::write_page(&self.search, &self.folder) {
            self.search.warnings.push(error.to_string());
        }
        self.search
    }

    async fn go_on(&mut self, test_listeners: Listeners) {
        self.announce();
        let searched = self.search_on_dev().await;
        self.session.end();
        let totals = self.count_usage();
        let outcome = match searched {
            Ok(()) => self.conclude(test_listeners).await,
            Err(stopped) => {
                self.search.faults = totals.faults;
                Err(stopped)
            }
        };
        if let Err(Stopped(cause)) = outcome {
            self.leave_incomplete(cause);
        }
        if let Err(error) = self.save() {
            self.leave_incomplete(Some(error.to_string()));
        }
    }

    fn leave_incomplete(&mut self, cause: Option<String>) {
        self.search.status = Status::Incomplete;
        self.search.faults.extend(cause.map(FaultRecord::stop));
    }

    fn announce(&mut self) {
        let totals = self.count_usage();
        let episodes = totals.rows.iter().map(|row| row.episodes).sum();
        let all = Row {
            planned: self.expected_episodes.max(episodes),
            episodes,
            ..Row::default()
        };
        let run = &Run {
            rows: vec![all],
            ..totals
        };
        let folder = self.folder.as_path();
        self.options.listeners.emit(&Event::Began { run, folder });
    }

    fn origin_of(&self, id: usize) -> &Origin {
        let last = self.origins.len() - 1;
        &self.origins[self.search.origin_of(id).min(last)]
    }

    fn prompt_of(&self, id: usize) -> Result<Arc<Prompt>, InputError> {
        let (candidate, origin) = (&self.search.candidates[id], self.origin_of(id));
        match candidate.parent.and(candidate.text.as_deref()) {
            Some(text) => origin.variant(&candidate.name, text),
            None => Ok(Arc::clone(&origin.prompt)),
        }
    }

    /// Lets a candidate play in its row.
    fn seat(&mut self, id: usize) -> Result<(), InputError> {
        let (prompt, options) = (self.prompt_of(id)?, self.origin_of(id).options.clone());
        self.session.set_prompt(RowIndex(id), prompt, options);
        Ok(())
    }

    fn writer_row(&self) -> RowIndex {
        RowIndex(self.origins.len() + MAX_WRITTEN)
    }

    /// Brings the usage of `dev` and of the writer up to date, and gives the totals that it is from.
    fn count_usage(&mut self) -> Run {
        let totals = self.session.totals();
        let first_of_writer = totals.rows.len().min(self.writer_row().0);
        let (played, written) = totals.rows.split_at(first_of_writer);
        let usage = |rows: &[Row]| rows.iter().map(|row| row.usage + row.opponent_usage).sum();
        (self.search.dev_usage, self.search.writer_usage) = (usage(played), usage(written));
        totals
    }

    fn save(&mut self) -> Result<(), InputError> {
        let search = &mut self.search;
        let candidates = search.candidates.iter_mut();
        for candidate in candidates.filter(|it| it.dropped.is_none()) {
            candidate.dropped = rule::dropped(&search.generations, candidate.id);
            if candidate.dropped.is_some() {
                self.episodes.forget(&candidate.name);
            }
        }
        search.usage = search.dev_usage + search.writer_usage + search.test.usage;
        search.write(&self.folder)
    }
}

fn candidate_name(id: usize) -> String {
    format!("candidate-{id}")
}

fn planned_search(setup: &Setup) -> Search {
    let own = |(id, origin): (usize, &Origin)| Candidate {
        id,
        name: origin.prompt.name().to_owned(),
        text: origin.block.as_ref().map(|block| block.text.clone()),
        ..Candidate::default()
    };
    let now = Run::starting_now();
    Search {
        format: now.format,
        version: now.version,
        started: now.started,
        task: setup.forecast.task.clone(),
        player: setup.forecast.player.clone(),
        metric: setup.forecast.record.ranking_metric().to_owned(),
        test: FinalTest {
            planned_cases: setup.forecast.test_cases,
            drawn_cases: setup.forecast.record.cases,
            detectable: setup.forecast.detectable,
            ..FinalTest::default()
        },
        candidates: setup.origins.iter().enumerate().map(own).collect(),
        writer: (setup.writer.as_ref()).map(|(writer, model)| writer.record(&model.spec.record)),
        suite: setup.dev.record.clone(),
        ..Search::default()
    }
}

/// A row for each candidate that the search could have, and then one for the writer, who is the
/// plan's last model. A candidate's row has the first prompt until its own is written.
fn session_rows(dev: &Plan, origins: &[Origin], writer: Option<&Writer>) -> Vec<PlannedRow> {
    let own = |origin: &Origin| player_row(dev, origin.prompt.name(), &origin.prompt);
    let mut rows = Vec::from_iter(origins.iter().map(own));
    if let Some(Writer { prompt, .. }) = writer {
        let written = origins.len()..origins.len() + MAX_WRITTEN;
        rows.extend(written.map(|id| player_row(dev, &candidate_name(id), &origins[0].prompt)));
        let model = ModelIndex(dev.models.len() - 1);
        rows.push(model_row(dev, model, prompt.name(), prompt));
    }
    rows
}
