//! Measures what things have cost, for the rule and for the size of the final test.

use super::{Optimizer, Stopped};
use crate::report;
use crate::results::{Generation, Stage};
use crate::run::{Amount, Event};
use crate::search::forecast::detectable;
use crate::search::rule::{self, Funds};
use crate::search::sizing;
use crate::suite::RowIndex;

impl Optimizer {
    pub(super) fn funds(&self) -> Funds {
        self.funds_after(&self.search.generations)
    }

    /// The further cases that can be bought for the open stage, once it has `played` so many.
    pub(super) fn affordable_cases(&self, stage: &Stage, played: usize) -> usize {
        let mut generations = self.search.generations.clone();
        if let Some(open) = rule::last_stage(&mut generations) {
            // Only a stage with scores counts as played.
            open.scores = vec![None; stage.candidates.len()];
            open.cases = played;
        }
        self.funds_after(&generations).plays(0) / stage.candidates.len()
    }

    fn funds_after(&self, generations: &[Generation]) -> Funds {
        let spent = self.session.spent();
        let stages = generations.iter().flat_map(|it| &it.stages);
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
        let pair = self.test_pair(generations);
        let reserve = sizing::reserve(self.search.test.planned_cases, self.limit, pair);
        Funds {
            spare: self.limit - spent - reserve,
            play: prices.play,
            reply: prices.reply,
        }
    }

    /// What the first prompt and the last winner together may take on one case.
    fn test_pair(&self, generations: &[Generation]) -> Amount {
        let of_one = |id: usize| match rule::cases_played(generations, id) {
            0 => sizing::cautious(self.prices.play, rule::USUAL_CASES),
            cases => {
                let mean = self.session.spent_on(RowIndex(id)) * (cases as f64).recip();
                sizing::cautious(mean, cases)
            }
        };
        let of_winner = match generations {
            // The dearest of the task's own prompts may be the one that wins.
            [opening] if opening.winner.is_none() => {
                let of_each = opening.entrants.iter().map(|&id| of_one(id));
                of_each.fold(Amount::default(), Amount::max)
            }
            _ => of_one(rule::parent(generations)),
        };
        of_one(0) + of_winner
    }

    /// The task's own prompts have shown what a case costs. If that is much less than expected, the
    /// final test gets the cases that its share now buys.
    pub(super) fn grow_test(&mut self) {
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

    /// The size of the final test is settled before its first episode, and never changes after it.
    pub(super) fn fix_test_cases(&mut self) -> Result<usize, Stopped> {
        let (task, planned) = (&self.search.suite.tasks[0], self.search.test.planned_cases);
        let left = self.limit - self.session.spent();
        let cases = match self.search.test.cases {
            Some(cases) => cases.max(1),
            None => sizing::fitting_cases(planned, left, self.test_pair(&self.search.generations)),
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
}
