//! Running a suite from Rust.

use std::future::pending;
use std::path::Path;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use crate::base::{InputError, locked};
use crate::results::SuiteRecord;
use crate::run::{Event, Finished, Listener, Listeners, Options, Progress, Runner};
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
    /// The run's `gate` has its verdict, whose `outcome` is `unchecked` if no model could be compared.
    pub async fn run(&self) -> Result<Finished, InputError> {
        self.run_with(None, |_| {}, pending()).await
    }

    /// Like [`Self::run`], in `folder`. It starts, continues or leaves the run there as needed.
    pub async fn run_in(&self, folder: impl AsRef<Path>) -> Result<Finished, InputError> {
        self.run_with(Some(folder.as_ref()), |_| {}, pending())
            .await
    }

    /// Like [`Self::run_in`], or with no folder like [`Self::run`]. `on_progress` is called at the
    /// start and after each reply, episode and fault, and must not block. Once `cancel` is ready no
    /// request starts; those in flight are waited for and kept, and the run can be resumed.
    pub async fn run_with(
        &self,
        folder: Option<&Path>,
        on_progress: impl FnMut(Progress) + Send + 'static,
        cancel: impl Future<Output = ()>,
    ) -> Result<Finished, InputError> {
        let reporter = Reporter(Mutex::new((Progress::default(), on_progress)));
        let options = Options {
            out: folder.map(Path::to_owned),
            resume: folder.is_some(),
            listeners: Listeners(vec![Arc::new(reporter)]),
            ..Options::default()
        };
        let interrupt = options.interrupt.clone();
        let mut running = pin!(Runner::open(Arc::clone(&self.0), options).await?.run());
        tokio::select! {
            biased;
            () = cancel => interrupt.cancel(),
            finished = &mut running => return Ok(finished),
        }
        Ok(running.await)
    }
}

struct Reporter<F>(Mutex<(Progress, F)>);

impl<F: FnMut(Progress) + Send> Listener for Reporter<F> {
    fn on_event(&self, event: &Event<'_>) {
        let (progress, report) = &mut *locked(&self.0);
        if progress.update(event) {
            report(*progress);
        }
    }
}
