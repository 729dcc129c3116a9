//! Whether a gate passed, failed or checked no model, and on how many replies.

use std::collections::HashSet;

use super::pairing::Pairing;
use crate::results::{Comparison, GateOutcome, Row, Run, Unchecked};

impl Comparison {
    /// Says why no model was compared with the baseline, unless only controls were meant to be.
    pub(super) fn require_a_model(&mut self, pairing: &Pairing<'_>, run: &Run) {
        if self.compared > 0 {
            return;
        }
        if pairing.baseline_has_model {
            self.unchecked = Some(Unchecked::NoModelCompared);
        } else if run.has_model() {
            self.unchecked = Some(Unchecked::OnlyControlsInBaseline);
            self.lacks_baseline = true;
        }
    }

    /// Counts the models' rows that were compared, and the replies that a verdict or a bound rests on.
    pub(super) fn count_checked(&mut self, run: &Run) {
        let compared = self.compared_rows(run);
        let players: HashSet<&str> = compared.iter().map(|row| row.player.as_str()).collect();
        let mut checked: HashSet<_> = compared.iter().map(|row| row.key()).collect();
        for bound in &self.expect {
            checked.insert((&bound.task, &bound.player, bound.prompt.as_deref()));
        }
        let rows = run.rows.iter().filter(|row| checked.contains(&row.key()));
        let requests = rows.map(|row| row.usage.requests);
        self.fresh_replies = requests.fold(0, u64::saturating_add);
        self.models = players.len();
        self.compared = compared.len();
    }

    /// The models' rows that share a case with their row of the baseline.
    pub(super) fn compared_rows<'r>(&self, run: &'r Run) -> Vec<&'r Row> {
        let tested = self.rows.iter().filter(|row| row.finding.cases > 0);
        let keys: HashSet<_> = tested.map(|row| row.key()).collect();
        let is_compared = |row: &&Row| keys.contains(&row.key());
        run.model_rows().filter(is_compared).collect()
    }

    /// Takes a pass back, since its replies do not show the model as it is now. A failure stands.
    pub(crate) fn not_fresh(mut self, cause: Unchecked) -> Self {
        if self.outcome != GateOutcome::Unchecked {
            self.unchecked.get_or_insert(cause);
        }
        self.settled()
    }

    /// Works out the outcome from everything else.
    pub(super) fn settled(mut self) -> Self {
        let has_failure = self.rows.iter().any(|row| !row.passed)
            || self.expect.iter().any(|bound| !bound.passed);
        let is_empty = self.rows.is_empty() && self.expect.is_empty();
        self.outcome = if self.incomplete.is_some() {
            self.unchecked = None;
            GateOutcome::Unchecked
        } else if has_failure {
            GateOutcome::Failed
        } else if self.unchecked.is_some() || is_empty {
            GateOutcome::Unchecked
        } else {
            GateOutcome::Passed
        };
        self.passed = self.outcome == GateOutcome::Passed;
        self
    }

    /// Whether the cause in `unchecked` keeps the command from exiting with 0.
    pub(crate) fn fails_as_unchecked(&self) -> bool {
        self.unchecked
            .is_some_and(|cause| self.strict || cause.is_mistake())
    }
}

impl Unchecked {
    /// Whether the command was meant to check a model, and could not have.
    pub(crate) fn is_mistake(self) -> bool {
        matches!(
            self,
            Self::NoBaseline | Self::NoModelCompared | Self::AlreadyComplete
        )
    }
}

impl Run {
    pub(crate) fn has_model(&self) -> bool {
        self.rows.iter().any(|row| !row.control)
    }
}
