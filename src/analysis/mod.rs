//! Gates runs, compares them and ranks them. `docs/reference/statistics.md` gives the method.
//!
//! ```no_run
//! use evalrun::analysis::{compare, gate, leaderboard};
//! use evalrun::results::Run;
//!
//! let (base, new) = (Run::read("results/monday")?, Run::read("results/tuesday")?);
//! println!("{:?}", gate(&new)?.outcome);
//! for row in compare(&base, &new, false).rows {
//!     println!("{} {}: {}", row.task, row.player, row.finding.verdict);
//! }
//! for table in leaderboard([&base, &new]).tables {
//!     println!("{} leads in {}", table.rows[0].player, table.conditions.game);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bradley_terry;
mod case_changes;
mod changes;
mod choice;
mod comparison;
mod expect;
mod experiment;
mod faults;
#[cfg(test)]
pub(crate) mod fixtures;
mod gap;
mod gate;
pub(crate) mod grouping;
mod head_to_head;
mod interval;
mod ladder;
mod latest;
mod leaderboard;
pub(crate) mod levels;
mod mistakes;
mod model_names;
mod outcome;
mod overall;
mod paired;
mod pairing;
mod permutation;
mod plays;
mod pool;
mod power;
mod ratings;
mod row;
mod sensitivity;
mod sequential;
mod setup_change;
mod side_effects;
mod sign_flip;
#[cfg(test)]
mod simulation;
mod task_pairs;
#[cfg(test)]
mod tests;
mod verdict;
pub(crate) mod waves;

pub use comparison::compare;
pub use gate::gate;
pub use leaderboard::{Leaderboard, Ranking, Standing, leaderboard};
pub use overall::{OverallGroup, OverallStanding};
pub use ratings::{Rating, Ratings};

pub use crate::results::{
    Change, Comparison, Conclusion, Evidence, Expectation, Finding, GateOutcome, MistakeChange,
    RowVerdict, SetupChange, SideEffect, Unchecked, Verdict, WorstCase,
};

pub(crate) use bradley_terry::ELO;
pub(crate) use case_changes::{CaseChange, case_changes};
pub(crate) use changes::Changes;
pub(crate) use choice::{Choice, find_named, keep_chosen_pairs};
pub(crate) use comparison::shortfall;
pub(crate) use experiment::{experiment, last_line};
pub(crate) use faults::left_out;
pub(crate) use gate::{baseline_of, has_gate, judge, read_whole};
pub(crate) use interval::Z;
pub(crate) use latest::{PastScore, drop_copies};
pub(crate) use overall::{OverallScores, overall, overall_of_first_prompts};
pub(crate) use pairing::{Pairing, not_judged};
pub(crate) use pool::pool;
pub(crate) use power::{check_pairing, too_small};
pub(crate) use row::{label, row, short_label, warnings};
pub(crate) use sensitivity::{Sensitivity, sensitivities};
pub(crate) use sequential::{
    Admission, BaseValues, Monitor, RowProgress, episode_values, order_of_pass, play_values,
};
pub(crate) use setup_change::other_servers;
pub(crate) use sign_flip::fewest_cases;
pub(crate) use task_pairs::{TaskPairs, compared_metrics};
