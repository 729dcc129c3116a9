//! An outside engine as the opponent.

use std::sync::LazyLock;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::{RULE_CODES, command, numbers, write_point};
use crate::base::clock::Instant;
use crate::base::process::{LineProcess, Program};
use crate::base::{Fault, InputError, Workspace, cores, settings, text};
use crate::games::gomoku::point::Point;
use crate::games::gomoku::state::{GomokuState, Variant, mover_of};

const DEFAULT_MOVETIME: u64 = 1000;
/// Under a node limit, the time that the engine is told is meant never to run out.
const MS_BESIDE_NODES: u64 = 20_000;
const SLOWEST_NODES_PER_MS: u64 = 20;
const START_TIMEOUT: Duration = Duration::from_secs(20);
/// An engine need not answer `ABOUT`.
const ABOUT_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a move may be overdue.
const GRACE: Duration = Duration::from_secs(5);

/// More engines than cores would take each other's time.
static RUNNING: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(cores()));

/// An engine that speaks the Piskvork (Gomocup) protocol.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PiskvorkOpponent")]
pub struct EngineSettings {
    /// The engine's command line.
    pub piskvork: String,
    /// The nodes for one move, for an engine that knows `INFO max_node`.
    #[serde(default)]
    #[schemars(range(min = 1))]
    nodes: Option<u64>,
    /// The milliseconds for one move; 1000 unless `nodes` is given.
    #[serde(default)]
    #[schemars(range(min = 1))]
    movetime: Option<u64>,
}

/// A process is started for each move, so that no move depends on what the engine has kept.
#[derive(Debug)]
pub struct Engine {
    pub settings: EngineSettings,
    program: Program,
    name: String,
    variant: Variant,
}

impl Engine {
    /// Checks that the engine starts and accepts the board, and asks its name.
    pub async fn open(
        value: &Value,
        variant: Variant,
        workspace: &Workspace,
    ) -> Result<Self, InputError> {
        let mut read: EngineSettings = settings::read(value)?;
        settings::if_given("nodes", read.nodes, 1..=10_000_000_000)?;
        settings::if_given("movetime", read.movetime, 1..=86_400_000)?;
        if read.nodes.is_none() {
            read.movetime.get_or_insert(DEFAULT_MOVETIME);
        }
        let program = Program::find(&read.piskvork, workspace).map_err(|e| e.under("piskvork"))?;
        let mut process = start(&program, variant.size)
            .await
            .map_err(|Fault(cause)| {
                let size = variant.size;
                InputError::new(cause)
                    .help(format!(
                        "check that it is a Gomocup engine that plays on {size}x{size}"
                    ))
                    .under("piskvork")
            })?;
        let file = program.path.file_stem().unwrap_or_default();
        let name = (about(&mut process).await).unwrap_or_else(|| file.to_string_lossy().into());
        Ok(Self {
            settings: read,
            program,
            name,
            variant,
        })
    }

    pub fn recorded(&self) -> Value {
        let EngineSettings {
            nodes, movetime, ..
        } = self.settings;
        json!({"piskvork": self.name, "nodes": nodes, "movetime": movetime})
    }

    pub fn is_timed(&self) -> bool {
        self.settings.movetime.is_some()
    }

    pub async fn choose(&self, state: &GomokuState) -> Result<Point, Fault> {
        let _running = RUNNING.acquire().await;
        let mut process = start(&self.program, self.variant.size).await?;
        let for_nodes = MS_BESIDE_NODES + self.settings.nodes.unwrap_or(0) / SLOWEST_NODES_PER_MS;
        let ms = self.settings.movetime.unwrap_or(for_nodes);
        process.send(&self.request(state, ms)).await?;
        let deadline = Instant::now() + Duration::from_millis(ms) + GRACE;
        let (line, [x, y]) = expect(&mut process, deadline, |line| {
            let (word, rest) = command(line);
            let point = numbers(if word == "SUGGEST" { rest } else { line })?;
            Some((text::excerpt(line, 40), point))
        })
        .await?;
        let board = state.board();
        let point = Point::within(x, y, board.size())
            .filter(|&point| board.is_empty_at(point) && board.foul(point, state.mover()).is_none())
            .ok_or_else(|| process.fault(&format!("played the illegal move `{line}`")))?;
        // The move is in hand, and the process is ended whether or not it hears this.
        let _ = process.send("END\r\n").await;
        Ok(point)
    }

    fn request(&self, state: &GomokuState, ms: u64) -> String {
        let rule = (RULE_CODES.iter()).filter(|(rules, _)| *rules == self.variant.rules);
        let mut lines: Vec<String> = rule.map(|(_, code)| format!("INFO rule {code}")).collect();
        lines.push(format!("INFO timeout_turn {ms}"));
        lines.push("INFO timeout_match 0".to_owned());
        lines.push(format!("INFO time_left {}", i32::MAX));
        lines.extend((self.settings.nodes).map(|nodes| format!("INFO max_node {nodes}")));
        if state.moves().is_empty() {
            lines.push("BEGIN".to_owned());
        } else {
            lines.push("BOARD".to_owned());
            lines.extend(state.moves().iter().enumerate().map(|(ply, &point)| {
                let owner = if mover_of(ply) == state.mover() { 1 } else { 2 };
                format!("{},{owner}", write_point(point))
            }));
            lines.push("DONE".to_owned());
        }
        lines.join("\r\n") + "\r\n"
    }
}

async fn start(program: &Program, size: usize) -> Result<LineProcess, Fault> {
    let mut process = LineProcess::start(program)?;
    process.send(&format!("START {size}\r\n")).await?;
    let is_ok = |line: &str| (command(line).0 == "OK").then_some(());
    expect(&mut process, Instant::now() + START_TIMEOUT, is_ok).await?;
    Ok(process)
}

/// The engine's name and version, if it tells them.
async fn about(process: &mut LineProcess) -> Option<String> {
    process.send("ABOUT\r\n").await.ok()?;
    let about = expect(process, Instant::now() + ABOUT_TIMEOUT, |line| {
        Some(line.to_owned())
    });
    let about = about.await.ok()?;
    let field = |key: &str| {
        let (_, after) = about.split_once(&format!("{key}=\""))?;
        Some(text::excerpt(after.split_once('"')?.0, 80))
    };
    let name = field("name")?;
    Some(field("version").map_or(name.clone(), |version| format!("{name} {version}")))
}

/// Waits for the line that `read` understands. Chatter is skipped, and a refusal is a fault.
async fn expect<T>(
    process: &mut LineProcess,
    deadline: Instant,
    read: impl Fn(&str) -> Option<T>,
) -> Result<T, Fault> {
    loop {
        let line = process.next_line(deadline).await?;
        match command(&line).0.as_str() {
            "MESSAGE" | "DEBUG" => {}
            "ERROR" | "UNKNOWN" => {
                return Err(process.fault(&format!("answered `{}`", text::excerpt(&line, 200))));
            }
            _ => {
                if let Some(found) = read(&line) {
                    return Ok(found);
                }
            }
        }
    }
}
