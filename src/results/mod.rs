//! The records of a run, as plain data. `docs/reference/results.md` describes them.

mod baseline;
mod comparison;
mod count;
mod episode;
mod finding;
mod folder;
mod heartbeat;
mod levels;
mod metric_names;
mod metrics;
mod mistakes;
mod opponents;
mod overall;
mod prompt_options;
mod run;
pub(crate) mod schema;
mod search;
mod sequence;
mod served;
mod setup;
mod split;
mod suite;
mod usage;
mod variation;

pub use baseline::Conditions;
pub(crate) use baseline::{Baseline, BaselineRow};
pub use comparison::{
    Comparison, Conclusion, Expectation, GateOutcome, RowVerdict, SetupChange, Unchecked,
};
pub(crate) use count::MAX_EPISODES;
pub(crate) use episode::Piece;
pub use episode::{
    Attempt, By, Color, Episode, Image, Message, Outcome, Rejection, RejectionKind, Role, ToolCall,
    Turn, Vote,
};
pub use finding::{Change, Evidence, Finding, SideEffect, Verdict, WorstCase};
pub use folder::read_episodes;
pub(crate) use folder::{EPISODES_FILE, JOURNAL_FILE, Lines, RUN_FILE, Tail, run_file, run_folder};
pub(crate) use heartbeat::Heartbeat;
pub use levels::{Difficulty, Estimate, Level, LevelResult};
pub(crate) use levels::{Figure, HORIZON_SLOPE};
pub(crate) use metric_names::*;
pub use metrics::{IntervalMethod, Metric, Metrics};
pub use mistakes::{CategoryScore, Feedback, Mistake, MistakeChange};
pub use opponents::{HeadToHead, OpponentResult, Rung};
pub use overall::Overall;
pub use prompt_options::{AnswerForm, Conversation, PromptOptions};
pub(crate) use run::RowName;
pub use run::{
    CaseResult, FORMAT, FaultRecord, FaultedRound, GateOverrides, Rejections, Row, Run, Shard,
    Status,
};
pub(crate) use search::{
    Candidate, Dropped, Ending, FinalTest, Generation, SEARCH_FILE, Search, Stage, TestedPrompt,
    WriterRecord,
};
pub use sequence::{Play, Sequence, Stop};
pub use served::{Served, ServedNames};
pub(crate) use setup::Setup;
pub(crate) use split::split_in_title;
pub(crate) use suite::UNLIMITED_ATTEMPTS;
pub use suite::{
    Bound, Budget, Gate, ModelOpponent, ModelRecord, Narrowing, Price, PromptRecord, SuiteRecord,
    TaskRecord,
};

pub use usage::Usage;
pub use variation::Variation;

pub use crate::base::Digest;

/// The version of reply reading in the first release, whose records do not name one.
pub(crate) const FIRST_READER: u32 = 1;

fn first_reader() -> u32 {
    FIRST_READER
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
