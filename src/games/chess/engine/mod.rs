//! UCI engines: as judges, as opponents and as miners of positions.

mod cache;
mod pool;
mod settings;
mod uci;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};
use shakmaty::{Move, Position};
use tokio::sync::{Mutex, Semaphore};

pub use self::settings::{EngineSettings, Limits};
#[cfg(any(test, fuzzing))]
pub use self::uci::fuzz_uci;
use self::{cache::Cache, pool::Pool, uci::Report};
use super::analysis::{Analysis, Line, SHOWN_LINES};
use super::board::History;
use super::scoring::MATE;
use crate::base::process::Program;
use crate::base::{Digest, Fault, InputError, Workspace, cores, files, to_map};

/// More lines than a position has moves.
pub const ALL_MOVES: usize = 256;

/// The engines of one suite. Tasks that name the same engine share its processes and analyses.
pub struct Engines {
    pools: Mutex<HashMap<(Program, String), Arc<Pool>>>,
    cores: Arc<Semaphore>,
    cache: Arc<Cache>,
}

impl Default for Engines {
    fn default() -> Self {
        Self::caching_in(files::cache_folder().map(|folder| folder.join("chess")))
    }
}

impl Engines {
    pub fn caching_in(folder: Option<PathBuf>) -> Self {
        Self {
            pools: Mutex::default(),
            cores: Arc::new(Semaphore::new(cores())),
            cache: Arc::new(Cache::new(folder)),
        }
    }

    /// Finds and starts the engine, and checks its settings.
    pub async fn open(
        &self,
        settings: &EngineSettings,
        workspace: &Workspace,
    ) -> Result<Engine, InputError> {
        settings.check_ranges()?;
        let program = Program::find(settings.command(), workspace).map_err(|e| e.under("path"))?;
        let recorded = settings.for_record();
        let options = json!([recorded.threads, recorded.hash, recorded.options]);
        let key = (
            program.clone(),
            format!("{options} {:?}", settings.timeout_seconds),
        );
        let mut pools = self.pools.lock().await;
        let pool = match pools.get(&key) {
            Some(pool) => Arc::clone(pool),
            None => Arc::new(Pool::open(program.clone(), settings, Arc::clone(&self.cores)).await?),
        };
        pools.insert(key, Arc::clone(&pool));
        // A rebuilt engine often keeps its name, so its files' sizes and times count too.
        let files =
            std::iter::once(program.path.as_path()).chain(program.arguments.iter().map(Path::new));
        let stamps = files.map(|path| {
            let stamp = path
                .metadata()
                .map(|file| (file.len(), file.modified().ok()));
            format!("{} {:?}", path.display(), stamp.ok())
        });
        Ok(Engine {
            identity: Digest::of(stamps.chain([pool.name.clone(), options.to_string()])),
            settings: settings.clone(),
            pool,
            cache: Arc::clone(&self.cache),
        })
    }
}

/// A working engine with its limits.
pub struct Engine {
    settings: EngineSettings,
    identity: Digest,
    pool: Arc<Pool>,
    cache: Arc<Cache>,
}

impl Engine {
    pub fn settings(&self) -> &EngineSettings {
        &self.settings
    }

    /// The engine's name and all settings that could move a score.
    pub fn record(&self) -> Map<String, Value> {
        let mut record = Map::from_iter([("name".to_owned(), json!(self.pool.name))]);
        record.extend(to_map(self.settings.for_record()));
        record
    }

    pub fn gives_several_lines(&self) -> bool {
        self.pool.max_lines.is_some_and(|lines| lines > 1)
    }

    /// How many lines a judgement shows.
    pub fn shown_lines(&self) -> usize {
        (self.settings.multipv).map_or(SHOWN_LINES, |lines| lines as usize)
    }

    /// An opponent's move, from a new search.
    pub async fn play(&self, history: &History, limits: Limits) -> Result<Move, Fault> {
        let read = |report: Report| Some(report.best);
        self.pool.search(history, limits, 1, read).await
    }

    /// A search with other limits, for mining positions. It is not cached or used for scores.
    pub async fn quick_analysis(
        &self,
        history: &History,
        limits: Limits,
        lines: usize,
    ) -> Result<Analysis, Fault> {
        let read = |report: Report| report.rough_analysis(history.position());
        self.pool.search(history, limits, lines, read).await
    }

    /// The one analysis of this position, without the lines that the engine did not search.
    ///
    /// lc0 lists a move that it never visited with the score of the position before it, and only
    /// the missing reply shows that. Stockfish lists no such move, but may cut a variation short.
    pub async fn analyze(&self, history: &History) -> Result<Analysis, Fault> {
        let lines = (self.settings.multipv).map_or(ALL_MOVES, |lines| lines as usize);
        let searches_all = self.pool.name.starts_with("Stockfish");
        let analysis = self.cached(history, lines).await?;
        Ok(analysis.filtered(|line| searches_all || !line.rest.is_empty()))
    }

    /// The line of a legal move. One that the analysis leaves out is scored by the rules if it
    /// ends the game, and else by a search of the position after it.
    pub async fn rate(&self, history: &History, played: Move) -> Result<Line, Fault> {
        if let Some(line) = self.analyze(history).await?.line_of(played) {
            return Ok(line.clone());
        }
        let mut next = history.clone();
        next.push(played);
        if next.ending().is_none() {
            return Ok(self.cached(&next, 1).await?.best().preceded_by(played));
        }
        Ok(Line {
            first: played,
            score: if next.position().is_checkmate() {
                MATE - 1
            } else {
                0
            },
            rest: Vec::new(),
        })
    }

    /// An answer key: a line for every legal move, scored as [`Self::rate`] would.
    pub async fn key(&self, history: &History) -> Result<Analysis, Fault> {
        let analysis = self.analyze(history).await?;
        let mut lines = analysis.lines().to_vec();
        for played in history.position().legal_moves() {
            if analysis.line_of(played).is_none() {
                let mut line = self.rate(history, played).await?;
                line.score = line.score.min(analysis.best().score);
                lines.push(line);
            }
        }
        Analysis::new(lines).ok_or_else(|| Fault::new("the position has no legal move"))
    }

    async fn cached(&self, history: &History, lines: usize) -> Result<Arc<Analysis>, Fault> {
        let limits = self.settings.limits();
        let key = Digest::of([
            format!("{} {} {lines}", super::REVISION, self.identity),
            limits.go(),
            history.uci_command(),
        ]);
        let read = |report: Report| report.analysis(history.position());
        let search = self.pool.search(history, limits, lines, read);
        self.cache.get(key, history.position(), search).await
    }
}
