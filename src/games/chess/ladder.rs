//! The chess ladder, whose rungs are a UCI engine at fixed depths.

use serde_json::{Map, Value};
use shakmaty::Move;

use super::board::History;
use super::engine::{Engine, EngineSettings, Engines, Limits};
use crate::base::{Fault, InputError, Workspace};

/// As `evalrun calibrate chess` measures them with [`MEASURED_ENGINE`].
pub const RUNGS: [(&str, i32); 12] = [
    ("random", 0),
    ("depth1+90%random", 133),
    ("depth1+75%random", 350),
    ("depth1+60%random", 553),
    ("depth1+45%random", 765),
    ("depth1+30%random", 992),
    ("depth1+18%random", 1190),
    ("depth1+9%random", 1374),
    ("depth1+5%random", 1600),
    ("depth1", 1851),
    ("depth4", 1918),
    ("depth6", 2002),
];
const MEASURED_ENGINE: &str = "Stockfish 15.1";
const MAX_DEPTH: u32 = 30;

/// The engine that plays the rungs.
pub struct LadderEngine(pub Engine);

impl LadderEngine {
    /// Starts the program of the task's `judge`, or else `stockfish`, on one thread.
    pub async fn start(
        judge: Option<&Engine>,
        engines: &Engines,
        workspace: &Workspace,
    ) -> Result<Self, InputError> {
        let of_judge = judge.map(|it| it.settings().clone()).unwrap_or_default();
        let settings = EngineSettings {
            path: of_judge.path,
            options: of_judge.options,
            timeout_seconds: of_judge.timeout_seconds,
            ..EngineSettings::default()
        };
        let engine = engines.open(&settings, workspace).await.map_err(|error| {
            InputError::new(format!("the ladder needs a UCI engine: {}", error.message))
                .help("install Stockfish, or give the task `engine: COMMAND`")
                .under("opponent")
        });
        engine.map(Self)
    }

    /// The engine's name and options. Each rung sets its own limit.
    pub fn record(&self) -> Map<String, Value> {
        let mut record = self.0.record();
        record.shift_remove("nodes");
        record
    }

    /// Whether the rungs were rated with this engine.
    pub fn is_measured(&self) -> bool {
        self.record()["name"] == MEASURED_ENGINE && self.0.settings().options.is_empty()
    }

    /// The move of a level such as `depth4`.
    pub async fn play(&self, level: &str, history: &History) -> Result<Move, Fault> {
        let depth = level.strip_prefix("depth").and_then(|it| it.parse().ok());
        let depth = depth.filter(|it| (1..=MAX_DEPTH).contains(it)).ok_or_else(|| {
            Fault(format!(
                "unknown level `{level}`; write `random`, `greedy`, or `depth1` to `depth{MAX_DEPTH}`"
            ))
        })?;
        let limits = Limits {
            depth: Some(depth),
            ..Limits::default()
        };
        self.0.play(history, limits).await
    }
}
