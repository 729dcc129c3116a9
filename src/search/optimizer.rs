//! Carries a search out: asks the writer, plays the stages, and ends with the final test.
//!
//! Each decision is in `search.json` before any request follows from it, and each reply is in a
//! journal before it is used. So a resumed search goes on where it stood.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::stream::{self, StreamExt};

use super::dev_episodes::{DevEpisodes, shortened};
use super::final_test::{self, Finalist, model_row, player_row};
use super::folder::{DEV_FOLDER, Destination, PROMPT_FILE, TEST_FOLDER, relative_path};
use super::reply::Refusal;
use super::rule::{self, Funds, MAX_WRITTEN, Rule, Step};
use super::setup::{Setup, detectable};
use super::sizing::{self, Prices};
use super::variant::Origin;
use super::writer::{Parent, Writer};
use crate::base::text::{counted, one_line};
use crate::base::{InputError, Workspace, files};
use crate::prompt::Prompt;
use crate::report;
use crate::results::{
    Attempt, Budget, Candidate, FaultRecord, FinalTest, Row, Run, Search, Stage, Status, Verdict,
    read_episodes,
};
use crate::run::{Amount, EpisodeError, Event, Listeners, Options, Runner, Session, folder};
use crate::suite::{Job, ModelIndex, Plan, PlannedRow, RowIndex};

/// So many characters of a refused reply are kept in `search.json`. The journal has all of it.
const MAX_REFUSED_TEXT: usize = 2000;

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
    pub fn open(
        setup: Setup,
        destination: Destination,
        options: Options,
    ) -> Result<Self, InputError> {
        let planned = planned_search(&setup);
        destination.check_unchanged(&planned)?;
        let Destination { folder, earlier } = destination;
        let mut dev = setup.dev;
        let (writer, writer_model) = setup.writer.unzip();
        dev.record
            .models
            .extend(writer_model.iter().map(|it| it.spec.record.clone()));
        dev.models.extend(writer_model);
        dev.rows = session_rows(&dev, &setup.origins, writer.as_ref());

        let best_score = dev.record.tasks[0]
            .metric("score")
            .and_then(|score| score.max);
        let episodes = Arc::new(DevEpisodes::new(best_score));
        let mut session_options = options.clone();
        session_options.resume = earlier.is_some();
        session_options.listeners.0.push(episodes.clone());
        let session = Session::open(dev, &folder.join(DEV_FOLDER), &session_options)?;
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
        let is_ahead = |it: &&Candidate| it.refused.is_none() && it.dropped.is_none();
        let ahead: Vec<Candidate> = self
            .search
            .candidates
            .iter()
            .filter(is_ahead)
            .cloned()
            .collect();
        for episode in read_episodes(self.folder.join(DEV_FOLDER))? {
            let episode = episode?;
            if ahead
                .iter()
                .any(|it| episode.prompt.as_ref() == Some(&it.name))
            {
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
            self.search.status = Status::Incomplete;
            self.search.faults.extend(cause.map(FaultRecord::stop));
        }
        if let Err(error) = self.save() {
            self.search.status = Status::Incomplete;
            self.search
                .faults
                .push(FaultRecord::stop(error.to_string()));
        }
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

    async fn search_on_dev(&mut self) -> Result<(), Stopped> {
        while self.search.ending.is_none() {
            self.grow_test();
            let funds = self.funds();
            let parent = &self.search.candidates[rule::parent(&self.search.generations)];
            let has_failures = self.episodes.has_failures(&parent.name);
            match (self.rule).next_step(&mut self.search.generations, &funds, has_failures) {
                Step::Write { parent, replies } => {
                    self.count_usage();
                    self.save()?;
                    self.write_children(parent, replies).await?;
                    self.report_winner();
                }
                Step::Play(stage) => {
                    self.save()?;
                    self.play(&stage).await?;
                    self.report_winner();
                }
                Step::End(ending) => self.search.ending = Some(ending),
            }
        }
        Ok(())
    }

    /// The task's own prompts have shown what a case costs. If that is much less than expected, the
    /// final test gets the cases that its share now buys.
    fn grow_test(&mut self) {
        if !matches!(&self.search.generations[..], [opening] if opening.winner.is_some()) {
            return;
        }
        let cases = sizing::test_cases(self.limit, self.funds().play);
        let (task, test) = (&self.search.suite.tasks[0], &mut self.search.test);
        let cases = cases.min(test.drawn_cases);
        if cases > test.planned_cases * 5 / 4 {
            (test.planned_cases, test.detectable) = (cases, detectable(task, cases));
            let gain = report::search::gain_in_words(task, test.detectable);
            self.options.listeners.emit(&Event::Noted(&format!(
                "Cases cost less than expected, so the final test has {cases}, and can show a gain of about {gain}."
            )));
        }
    }

    async fn write_children(&mut self, parent_id: usize, replies: usize) -> Result<(), Stopped> {
        let writer = self.writer.as_ref().ok_or(Stopped(None))?;
        let candidate = &self.search.candidates[parent_id];
        let block = self.origin_of(parent_id).block.as_ref();
        let parent = Parent {
            text: candidate.text.as_deref().unwrap_or_default(),
            is_added: block.is_some_and(|block| block.is_added),
            episodes: &self.episodes.excerpts(&candidate.name),
        };
        let first = self.search.candidates.len();
        let answers = self
            .ask_writer(writer, &parent, first..first + replies)
            .await?;
        let (mut children, mut texts) = (Vec::new(), Vec::new());
        for (id, answer) in (first..).zip(answers) {
            let read = answer.and_then(|reply| writer.text_of(&reply, &parent, id, &texts));
            texts.extend(read.iter().cloned());
            let (text, refused) = match read {
                Ok(text) => (text, None),
                Err(Refusal { cause, text }) => (shortened(&text, MAX_REFUSED_TEXT), Some(cause)),
            };
            children.push(Candidate {
                id,
                name: candidate_name(id),
                parent: Some(parent_id),
                generation: self.search.generations.len() - 1,
                text: Some(text),
                refused,
                dropped: None,
            });
        }
        let accepted = children.iter().filter(|child| child.refused.is_none());
        let accepted: Vec<usize> = accepted.map(|child| child.id).collect();
        self.search.candidates.extend(children);
        rule::enter(&mut self.search.generations, &accepted);
        accepted.into_iter().try_for_each(|id| self.seat(id))?;
        Ok(())
    }

    /// A request that the provider refuses costs one candidate. An outage, or the refusal of every
    /// request, stops the search.
    async fn ask_writer(
        &self,
        writer: &Writer,
        parent: &Parent<'_>,
        ids: std::ops::Range<usize>,
    ) -> Result<Vec<Result<Attempt, Refusal>>, Stopped> {
        let mut questions = Vec::new();
        for id in ids {
            questions.push((id as u32, writer.question(parent, id)?));
        }
        let at_once = self
            .session
            .plan()
            .models
            .last()
            .map_or(1, |it| it.concurrency);
        let mut requests = Vec::new();
        for (id, question) in &questions {
            requests.push(self.session.ask(self.writer_row(), *id, question));
        }
        let answers: Vec<_> = stream::iter(requests).buffered(at_once).collect().await;
        let has_replies = answers.iter().any(Result::is_ok);
        let sort = |answer: Result<Attempt, EpisodeError>| match answer {
            Ok(reply) => Ok(Ok(reply)),
            Err(EpisodeError::Fault(fault)) if has_replies => Ok(Err(Refusal {
                cause: format!("the request failed: {fault}"),
                text: String::new(),
            })),
            Err(EpisodeError::RunStopped) => Err(Stopped(None)),
            Err(error) => Err(Stopped(Some(format!("the writer: {error}")))),
        };
        answers.into_iter().map(sort).collect()
    }

    async fn play(&mut self, stage: &Stage) -> Result<(), Stopped> {
        let cases = stage.first_case..stage.first_case + stage.cases;
        let mut jobs = Vec::new();
        for &id in &stage.candidates {
            jobs.extend(
                cases
                    .clone()
                    .flat_map(|case| self.jobs(id, case, stage.rung)),
            );
        }
        self.session.play(jobs).await;
        let results_of = |&id: &usize| {
            let name = &self.search.candidates[id].name;
            let result = |case| self.episodes.result(name, &self.jobs(id, case, stage.rung));
            Vec::from_iter(cases.clone().map(result))
        };
        let results = Vec::from_iter(stage.candidates.iter().map(results_of));
        if self.session.has_stopped() && results.iter().flatten().any(Option::is_none) {
            return Err(Stopped(None));
        }
        let scores = rule::stage_scores(&results, self.search.suite.max_fault_rate);
        rule::finish_stage(&mut self.search.generations, scores.ok_or(Stopped(None))?);
        Ok(())
    }

    /// A candidate's episodes of the search's `case`-th case. Once the `dev` half is used up it
    /// begins again, with higher rounds, so that each play is an episode of its own.
    fn jobs(&self, id: usize, case: usize, rung: Option<usize>) -> Vec<Job> {
        let (pass, index) = (case / self.rule.dev_cases, case % self.rule.dev_cases);
        let mut jobs = Vec::from_iter(self.session.plan().jobs_of_case(RowIndex(id), index as u32));
        let last_round = jobs.iter().map(|job| job.round.number).max().unwrap_or(0);
        for job in &mut jobs {
            job.round.number += pass as u32 * last_round;
            job.rung = rung;
        }
        jobs
    }

    /// Tells of the newest generation, if it has just ended.
    fn report_winner(&self) {
        if let Some(news) = report::search::generation_line(&self.search) {
            self.options.listeners.emit(&Event::Noted(&news));
        }
    }

    fn funds(&self) -> Funds {
        let spent = self.session.spent();
        let stages = self.search.generations.iter().flat_map(|it| &it.stages);
        let plays: usize = stages.map(|it| it.scores.len() * it.cases).sum();
        let replies = self.search.candidates.len() - self.origins.len();
        let mut prices = self.prices;
        let mut on_plays = spent;
        if replies > 0 {
            let on_writer = self.session.spent_on(self.writer_row());
            prices.reply = on_writer * (replies as f64).recip();
            on_plays = spent - on_writer;
        }
        if plays > 0 {
            prices.play = on_plays * (plays as f64).recip();
        }
        let reserve = sizing::reserve(self.search.test.planned_cases, self.limit, self.test_pair());
        Funds {
            spare: self.limit - spent - reserve,
            play: prices.play,
            reply: prices.reply,
        }
    }

    /// What the first prompt and the last winner together may take on one case.
    fn test_pair(&self) -> Amount {
        let generations = &self.search.generations;
        let of_one = |id: usize| match rule::cases_played(generations, id) {
            0 => sizing::cautious(self.prices.play, rule::USUAL_CASES),
            cases => {
                let mean = self.session.spent_on(RowIndex(id)) * (cases as f64).recip();
                sizing::cautious(mean, cases)
            }
        };
        of_one(0) + of_one(rule::parent(generations))
    }

    /// Writes the winner's template, and tests it unless it is the task's first prompt.
    async fn conclude(&mut self, listeners: Listeners) -> Result<(), Stopped> {
        let winner = rule::parent(&self.search.generations);
        self.search.winner = Some(winner);
        self.write_template(winner)?;
        if winner == 0 {
            self.search.verdict = Some(Verdict::Same);
            self.search.difference = Some(0.0);
            self.search.interval = Some([0.0; 2]);
            self.search.status = Status::Complete;
            return Ok(());
        }
        let mut plan = self.test.take().ok_or(Stopped(None))?;
        let cases = self.fix_test_cases()?;
        plan.limit_cases(cases);
        plan.record.budget = budget_left(plan.record.budget, self.session.spent());
        let prompts = [self.prompt_of(0)?, self.prompt_of(winner)?];
        let finalist = |prompt, id| Finalist {
            prompt,
            origin: self.origin_of(id),
        };
        let finalists = [finalist(&prompts[0], 0), finalist(&prompts[1], winner)];
        final_test::seat(&mut plan, finalists);
        self.search.diff = Some(final_test::diff(self.session.plan(), finalists).await?);
        self.save()?;

        let [first, name] = prompts.each_ref().map(|prompt| one_line(prompt.name()));
        let news = format!(
            "The final test: {name} against {first}, on {}.",
            counted(cases, "case")
        );
        listeners.emit(&Event::Noted(&news));
        let options = Options {
            out: Some(self.folder.join(TEST_FOLDER)),
            resume: true,
            listeners,
            ..self.options.clone()
        };
        let finished = Runner::open(Arc::new(plan), options).await?.run().await;
        final_test::record(&mut self.search, &finished.run);
        Ok(())
    }

    /// The size of the final test is settled before its first episode, and never changes after it.
    fn fix_test_cases(&mut self) -> Result<usize, Stopped> {
        let (task, planned) = (&self.search.suite.tasks[0], self.search.test.planned_cases);
        let left = self.limit - self.session.spent();
        let cases = match self.search.test.cases {
            Some(cases) => cases.max(1),
            None => sizing::fitting_cases(planned, left, self.test_pair()),
        };
        if cases < planned.min(sizing::fewest_test_cases(&task.gate)) {
            let cause = "replies cost more than expected, and what is left of the budget would not \
                         cover a final test; raise --requests or the suite's `budget` to go on";
            return Err(Stopped(Some(cause.to_owned())));
        }
        if cases < planned {
            self.search.warnings.push(format!(
                "replies cost more than expected, so the final test has {cases} cases, not {planned}"
            ));
        }
        self.search.test.detectable = detectable(task, cases);
        self.search.test.cases = Some(cases);
        Ok(cases)
    }

    fn write_template(&mut self, winner: usize) -> Result<(), InputError> {
        let (candidate, origin) = (&self.search.candidates[winner], self.origin_of(winner));
        let origin_from = |folder: &Path| {
            let name = origin.prompt.name();
            if files::has_extension(name, &["j2"]) {
                relative_path(folder, &self.prompts_workspace.path(name))
            } else {
                name.to_owned()
            }
        };
        let text = candidate.parent.and(candidate.text.as_deref());
        let path = self.folder.join(PROMPT_FILE);
        files::write_bytes(
            &path,
            origin.source(&origin_from(&self.folder), text).as_bytes(),
        )?;
        let suite = Path::new(
            self.search
                .suite
                .path
                .as_deref()
                .unwrap_or("suites/built-in"),
        );
        let name = match text {
            Some(_) => relative_path(files::folder_of(suite), &path),
            None => origin_from(files::folder_of(suite)),
        };
        self.search.suite_line = Some(report::search::suite_line(&name));
        Ok(())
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
        let (played, written) = totals
            .rows
            .split_at(totals.rows.len().min(self.writer_row().0));
        let usage = |rows: &[Row]| rows.iter().map(|row| row.usage + row.opponent_usage).sum();
        (self.search.dev_usage, self.search.writer_usage) = (usage(played), usage(written));
        totals
    }

    fn save(&mut self) -> Result<(), InputError> {
        let search = &mut self.search;
        for candidate in search
            .candidates
            .iter_mut()
            .filter(|it| it.dropped.is_none())
        {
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
        rows.push(model_row(
            dev,
            ModelIndex(dev.models.len() - 1),
            prompt.name(),
            prompt,
        ));
    }
    rows
}

fn budget_left(mut budget: Budget, spent: Amount) -> Budget {
    budget.requests = budget
        .requests
        .map(|it| it.saturating_sub(spent.requests.ceil() as u64));
    budget.tokens = budget
        .tokens
        .map(|it| it.saturating_sub(spent.tokens.ceil() as u64));
    budget.usd = budget.usd.map(|it| (it - spent.usd).max(0.0));
    budget
}
