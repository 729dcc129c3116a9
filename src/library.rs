//! Running a suite from Rust.

use std::path::Path;
use std::sync::Arc;

use crate::base::InputError;
use crate::results::SuiteRecord;
use crate::run::{Finished, Options, Runner};
use crate::suite::{self, Document, Overrides, Plan, Purpose};

/// A suite that has been checked whole, with its prompts, models, keys and engines.
///
/// ```
/// use evalrun::results::Status;
/// use evalrun::{Overrides, Suite};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// let mut overrides = Overrides::default();
/// overrides.tasks = vec!["life".into()];
/// overrides.limit = Some(2);
/// let suite = Suite::load("suites/nightly.yaml", &overrides).await?;
/// let finished = suite.run_in(&folder).await?;
/// assert_eq!(finished.run.status, Status::Complete);
/// for row in &finished.run.rows {
///     println!("{}: {:?}", row.player, row.score);
/// }
/// # Ok(())
/// # }
/// ```
pub struct Suite(Arc<Plan>);

impl Suite {
    /// Reads and checks a suite file. It sends nothing, and needs a Tokio runtime.
    pub async fn load(path: impl AsRef<Path>, overrides: &Overrides) -> Result<Self, InputError> {
        let document = Document::read(path.as_ref())?;
        let plan = suite::load(&document, overrides, Purpose::Running).await?;
        Ok(Self(Arc::new(plan)))
    }

    /// The suite as it was resolved.
    pub fn record(&self) -> &SuiteRecord {
        &self.0.record
    }

    /// Plays the suite into a new folder in `results/`. An error means that nothing was sent.
    /// No gate is applied: [`crate::analysis`] compares runs.
    pub async fn run(&self) -> Result<Finished, InputError> {
        self.run_with(Options::default()).await
    }

    /// Like [`Self::run`], in `folder`. It starts, continues or leaves the run there as needed.
    pub async fn run_in(&self, folder: impl AsRef<Path>) -> Result<Finished, InputError> {
        let options = Options {
            out: Some(folder.as_ref().to_owned()),
            resume: true,
            ..Options::default()
        };
        self.run_with(options).await
    }

    async fn run_with(&self, options: Options) -> Result<Finished, InputError> {
        Ok(Runner::open(Arc::clone(&self.0), options)?.run().await)
    }
}
