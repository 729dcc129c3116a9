//! What follows the last generation: the winner's template, and the final test.

use std::path::Path;
use std::sync::Arc;

use super::{Optimizer, Stopped};
use crate::base::text::{counted, one_line};
use crate::base::{InputError, files};
use crate::report;
use crate::results::{Budget, Status, Verdict};
use crate::run::{Amount, Event, Listeners, Options, Runner};
use crate::search::final_test::{self, Finalist};
use crate::search::folder::{PROMPT_FILE, TEST_FOLDER, relative_path};
use crate::search::rule;

impl Optimizer {
    /// Writes the winner's template, and tests it unless it is the task's first prompt.
    pub(super) async fn conclude(&mut self, listeners: Listeners) -> Result<(), Stopped> {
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
        let source = origin.source(&origin_from(&self.folder), text);
        files::write_bytes(&path, source.as_bytes())?;
        let suite_file = self.search.suite.path.as_deref();
        let suite = Path::new(suite_file.unwrap_or("suites/built-in"));
        let name = match text {
            Some(_) => relative_path(files::folder_of(suite), &path),
            None => origin_from(files::folder_of(suite)),
        };
        self.search.suite_line = Some(report::search::suite_line(&name));
        Ok(())
    }
}

fn budget_left(mut budget: Budget, spent: Amount) -> Budget {
    let less = |limit: u64, spent: f64| limit.saturating_sub(spent.ceil() as u64);
    budget.requests = budget.requests.map(|it| less(it, spent.requests));
    budget.tokens = budget.tokens.map(|it| less(it, spent.tokens));
    budget.usd = budget.usd.map(|it| (it - spent.usd).max(0.0));
    budget
}
