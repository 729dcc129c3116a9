//! The processes of one engine with one set of options.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Semaphore;

use super::ALL_MOVES;
use super::settings::{EngineSettings, Limits};
use super::uci::{Report, Uci};
use crate::base::clock::Instant;
use crate::base::process::Program;
use crate::base::{Fault, InputError, cores, locked};
use crate::games::chess::board::History;

/// After this many hangs in a row the engine is given up, or a run would wait for hours.
const MAX_HANGS: u32 = 4;

pub struct Pool {
    pub name: String,
    program: Program,
    setup: String,
    /// The most lines that one search can give, if the engine can give several.
    pub max_lines: Option<usize>,
    timeout: Option<Duration>,
    idle: Mutex<Vec<Uci>>,
    /// A permit for each core, shared by all pools.
    cores: Arc<Semaphore>,
    cores_per_search: u32,
    hangs: AtomicU32,
}

impl Pool {
    /// Starts the first process, and checks the settings against it.
    pub async fn open(
        program: Program,
        settings: &EngineSettings,
        shared_cores: Arc<Semaphore>,
    ) -> Result<Self, InputError> {
        let (mut process, handshake) = Uci::start(&program).await.map_err(|fault| {
            InputError::new(format!("{fault} when it was greeted with `uci`"))
                .help("give the command of a chess engine that speaks UCI, such as Stockfish")
                .under("path")
        })?;
        let setup = settings.setup(&handshake)?;
        process.configure(&setup).await.map_err(|fault| {
            InputError::new(format!("{fault} when it was given its options"))
                .help("check `hash`, `threads` and `options`")
        })?;
        let most = |(_, max): (i64, i64)| max.max(1) as usize;
        let multipv = handshake.option("MultiPV");
        let file_name = program.path.file_name().unwrap_or_default();
        Ok(Self {
            max_lines: multipv.map(|option| option.range.map_or(ALL_MOVES, most)),
            name: handshake.name.unwrap_or(file_name.display().to_string()),
            program,
            setup,
            timeout: (settings.timeout_seconds).map(|seconds| Duration::from_secs(seconds.into())),
            idle: Mutex::new(vec![process]),
            cores: shared_cores,
            cores_per_search: settings.threads.unwrap_or(1).min(cores() as u32),
            hangs: AtomicU32::new(0),
        })
    }

    /// Searches for up to `lines` moves, and has `read` take the answer from the report.
    ///
    /// A process goes back to the pool only after a whole, sound answer. On a fault, or when the
    /// caller goes away, it is dropped and so killed, and its output can reach no other job.
    pub async fn search<T>(
        &self,
        history: &History,
        limits: Limits,
        lines: usize,
        read: impl FnOnce(Report) -> Option<T>,
    ) -> Result<T, Fault> {
        let _cores = self.cores.acquire_many(self.cores_per_search).await;
        if self.hangs.load(Ordering::Relaxed) >= MAX_HANGS {
            let path = self.program.path.display();
            return Err(Fault(format!(
                "the engine {path} did not answer in time, {MAX_HANGS} times in a row; \
                 if it is only slow, raise `timeout_seconds`"
            )));
        }
        let mut process = self.take_process().await?;
        let setup = self.max_lines.map_or(String::new(), |most| {
            format!("setoption name MultiPV value {}\n", lines.min(most))
        });
        let go = format!("{}\n{}\n", history.uci_command(), limits.go());
        let deadline = Instant::now() + self.timeout.unwrap_or(limits.timeout());
        let report = (process.search(history.position(), &setup, &go, deadline)).await;
        if report.is_err() && Instant::now() >= deadline {
            self.hangs.fetch_add(1, Ordering::Relaxed);
        } else {
            self.hangs.store(0, Ordering::Relaxed);
        }
        let answer = read(report?).ok_or_else(|| process.fault("gave its move no score"))?;
        locked(&self.idle).push(process);
        Ok(answer)
    }

    async fn take_process(&self) -> Result<Uci, Fault> {
        let idle = locked(&self.idle).pop();
        if let Some(process) = idle {
            return Ok(process);
        }
        let (mut process, _) = Uci::start(&self.program).await?;
        process.configure(&self.setup).await?;
        Ok(process)
    }
}
