//! evalrun's own CPU time for a move of an outside game, beside that for a built-in one.
//!
//! The outside game is this program, when it is started with `--game`. Its time is not counted.
//! Each side puts a stone on a free square of a chess board, so that the texts are of like size.

#[allow(dead_code)]
#[path = "../tests/e2e/support/endpoint.rs"]
mod endpoint;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use shakmaty::{CastlingMode, Chess, Position, Square, fen::Fen};

use crate::endpoint::{Endpoint, Received};

const MOVES: usize = 40;
const TRIES: usize = 3;
const GAMES: [&str; 2] = ["chess", "stones"];

fn answer(request: &Value) -> Value {
    let Some(moves) = request["moves"].as_array() else {
        return json!({"protocol": 1, "revision": "1", "players": 2, "rules": "Place a stone."});
    };
    let mut marks = ['.'; 64];
    for (number, played) in moves.iter().enumerate() {
        match played.as_str().and_then(|it| it.parse::<Square>().ok()) {
            Some(square) => marks[square as usize] = ['X', 'O'][number % 2],
            None => return json!({"illegal": "no square"}),
        }
    }
    let rows = marks
        .chunks(8)
        .map(|row| String::from_iter(row.iter().flat_map(|it| [*it, ' '])));
    let view = Vec::from_iter(rows).join("\n");
    let free = Square::ALL.iter().filter(|it| marks[**it as usize] == '.');
    let free = Vec::from_iter(free.map(Square::to_string));
    json!({"view": view, "to_move": moves.len() % 2, "legal_moves": free})
}

/// A legal move, from the prompt of either game.
fn reply(request: &Received) -> Option<String> {
    let prompt = request.prompt();
    let after = |label| prompt.lines().find_map(|line| line.strip_prefix(label));
    let Some(fen) = after("FEN: ") else {
        return Some(format!(
            "Move: {}",
            after("The legal moves are: ")?.get(..2)?
        ));
    };
    let position: Chess = (fen
        .parse::<Fen>()
        .ok()?
        .into_position(CastlingMode::Standard))
    .ok()?;
    let moves = position.legal_moves();
    let played = moves.get(request.index % moves.len())?;
    Some(format!("Move: {}", played.to_uci(CastlingMode::Standard)))
}

/// The CPU seconds of the command's own process, without its children's.
fn own_cpu(command: &mut Command) -> Result<f64> {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    // SAFETY: `siginfo_t` is plain numbers, and outlives the call. The child is left to be reaped,
    // so that its account can still be read.
    let ticks_a_second = unsafe {
        let mut info = std::mem::zeroed();
        libc::waitid(
            libc::P_PID,
            child.id(),
            &mut info,
            libc::WEXITED | libc::WNOWAIT,
        );
        libc::sysconf(libc::_SC_CLK_TCK)
    };
    let account = std::fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
    ensure!(child.wait()?.success(), "{command:?} failed");
    let fields = account
        .rsplit_once(") ")
        .context("no account")?
        .1
        .split(' ');
    let user_and_system = fields.skip(11).take(2).map(str::parse::<f64>);
    Ok(user_and_system.sum::<Result<f64, _>>()? / ticks_a_second as f64)
}

/// Microseconds for each move, of either side, in a whole run.
fn measure(folder: &Path, game: &str, players: &str, rounds: usize) -> Result<f64> {
    let task = format!("{{game: {game}, opponent: random, rounds: {rounds}, max_moves: {MOVES}}}");
    std::fs::write(
        folder.join("suite.yaml"),
        format!("{players}\ntasks: [{task}]"),
    )?;
    let out = tempfile::tempdir_in(folder)?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_evalrun"));
    let seconds = own_cpu(
        command
            .current_dir(folder)
            .args(["suite.yaml", "--out"])
            .arg(out.path()),
    )?;
    let mut moves = 0;
    for line in std::fs::read_to_string(out.path().join("episodes.jsonl"))?.lines() {
        let episode: Value = serde_json::from_str(line)?;
        ensure!(episode["outcome"] != "forfeit", "a reply was refused");
        let turns = episode["turns"].as_array().context("no turns")?;
        moves += turns.iter().filter(|turn| turn["by"] != "opening").count();
    }
    Ok(seconds * 1e6 / moves as f64)
}

fn main() -> Result<()> {
    if std::env::args().any(|word| word == "--game") {
        for line in std::io::stdin().lines() {
            println!("{}", answer(&serde_json::from_str(&line?)?));
        }
        return Ok(());
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let endpoint = Endpoint::replying(|request| reply(request).unwrap_or_default());
    let program = std::env::current_exe()?.display().to_string();
    let command = format!("{} --game", shlex::try_quote(&program)?);
    for (kind, name, text) in [
        ("games", "stones", format!("command = {command:?}")),
        (
            "models",
            "m",
            format!("model = 'm'\nbase_url = '{}'", endpoint.url()),
        ),
    ] {
        std::fs::create_dir(folder.path().join(kind))?;
        std::fs::write(folder.path().join(format!("{kind}/{name}.toml")), text)?;
    }
    for (label, players, rounds) in [
        ("a model against random", "models: [m]\ncontrols: []", 200),
        ("random against random", "controls: [random]", 1000),
    ] {
        let mut costs = GAMES.map(|_| Vec::new());
        for _ in 0..TRIES {
            for (game, costs) in GAMES.iter().zip(&mut costs) {
                costs.push(measure(folder.path(), game, players, rounds)?);
            }
        }
        let [built_in, outside] = costs.map(|mut costs| {
            costs.sort_by(f64::total_cmp);
            costs[TRIES / 2]
        });
        println!(
            "{label}: {built_in:.0} µs a move in chess, {outside:.0} µs in the outside game: \
             {:.2} times as much",
            outside / built_in
        );
    }
    Ok(())
}
