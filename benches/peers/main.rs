//! evalrun beside its peers, on the same work in the same run. `docs/reference/performance.md` has the method.
//!
//! `cargo bench --bench peers` measures every row, and `-- NAME...` only those.

mod chess;
mod endpoint;
mod episodes;
mod figures;
mod gomoku;
mod life;
mod peers;
mod process;
mod scaling;
mod scratch;

use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use self::peers::{GOMOKUBENCH, INSPECT, LIFE_BENCH, LLMCHEESBENCH, PROMPTFOO, Peer};
use self::process::succeed;
use self::scratch::Scratch;

/// Tells the copy of this program in the namespace which row to measure.
const ISOLATED: &str = "--isolated";

struct Row(&'static str, &'static [Peer], fn(&Scratch) -> Result<()>);

const ROWS: [Row; 9] = [
    Row("life-episode", &[PROMPTFOO, INSPECT], episodes::life_cpu),
    Row("chess-episode", &[PROMPTFOO, INSPECT], episodes::chess_cpu),
    Row("startup", &[PROMPTFOO], episodes::startup),
    Row("memory", &[PROMPTFOO], episodes::memory),
    Row("scaling", &[], scaling::measure),
    Row("latency", &[], episodes::latency),
    Row("gomoku", &[GOMOKUBENCH], gomoku::measure),
    Row("life", &[LIFE_BENCH], life::measure),
    Row("chess", &[LLMCHEESBENCH], chess::measure),
];

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let done = match &words[..] {
        [flag, name] if flag == ISOLATED => measure_isolated(name),
        // `cargo test --all-targets` runs this program too, without `--bench`.
        _ if !words.iter().any(|word| word == "--bench") => Ok(()),
        _ => measure_rows(words.iter().filter(|word| *word != "--bench")),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn row(name: &str) -> Result<&'static Row> {
    let names = ROWS.map(|Row(name, ..)| name).join(", ");
    (ROWS.iter().find(|row| row.0 == name))
        .with_context(|| format!("there is no row `{name}`; the rows are {names}"))
}

/// Installs the peers, then gives each row a process whose network is loopback alone: the peers'
/// defaults point at public providers, and promptfoo calls home even when told not to.
fn measure_rows<'a>(names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut rows = names.map(|name| row(name)).collect::<Result<Vec<_>>>()?;
    if rows.is_empty() {
        rows.extend(&ROWS);
    }
    for Row(_, peers, _) in &rows {
        peers.iter().try_for_each(Peer::install)?;
    }
    figures::machine()?;
    for Row(name, ..) in rows {
        let mut isolated = Command::new("unshare");
        isolated.args(["--net", "--map-root-user"]);
        succeed(
            isolated
                .arg(std::env::current_exe()?)
                .args([ISOLATED, name]),
        )?;
    }
    figures::machine()
}

fn measure_isolated(name: &str) -> Result<()> {
    let is_up = Command::new("ip")
        .args(["-o", "link", "show", "up"])
        .output();
    ensure!(
        is_up.context("cannot run `ip`")?.stdout.is_empty(),
        "{ISOLATED} needs a new network namespace"
    );
    succeed(Command::new("ip").args(["link", "set", "lo", "up"]))?;
    process::adopt_orphans()?;
    let Row(name, _, measure) = row(name)?;
    println!("\n{name}");
    measure(&Scratch::new()?)
}
