//! One process of a game's program, which answers a line with a line.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use super::definition::Definition;
use crate::base::clock::{Instant, timeout_at};
use crate::base::locked;
use crate::base::process::OwnedChild;

pub const MAX_LINE_BYTES: usize = 4 << 20;
/// So much of the end of standard error is kept.
const KEPT_ERROR_BYTES: usize = 2000;
/// The time that a program which has closed its output gets to finish its last words.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// Why a request got no answer.
#[derive(Debug)]
pub enum Silence {
    Ended,
    TimedOut,
    TooLong,
    /// It wrote this beside its one line, so its answers cannot be matched to requests.
    Surplus(String),
}

pub struct Process {
    child: OwnedChild,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    errors: Arc<Mutex<Vec<u8>>>,
    error_reader: JoinHandle<()>,
}

impl Process {
    pub fn start(game: &Definition) -> std::io::Result<Self> {
        let mut command = game.program.command();
        command.current_dir(&game.folder).stderr(Stdio::piped());
        // A missing flush must not pass on one machine and hang on another.
        command.env_remove("PYTHONUNBUFFERED");
        let (mut child, input, output) = OwnedChild::spawn(&mut command)?;
        let errors = Arc::default();
        Ok(Self {
            error_reader: tokio::spawn(keep_end(child.take_errors(), Arc::clone(&errors))),
            child,
            input,
            output: BufReader::new(output),
            errors,
        })
    }

    /// Sends a line with its end, and returns the next line that is not blank.
    pub async fn exchange(&mut self, request: &str, timeout: Duration) -> Result<String, Silence> {
        let exchange = async {
            if self.input.write_all(request.as_bytes()).await.is_err() {
                return Err(Silence::Ended);
            }
            loop {
                let mut line = Vec::new();
                let mut limited = (&mut self.output).take(MAX_LINE_BYTES as u64 + 1);
                match limited.read_until(b'\n', &mut line).await {
                    Ok(0) | Err(_) => return Err(Silence::Ended),
                    Ok(length) if length > MAX_LINE_BYTES => return Err(Silence::TooLong),
                    Ok(_) if line.trim_ascii().is_empty() => {}
                    Ok(_) => return Ok(String::from_utf8_lossy(line.trim_ascii()).into_owned()),
                }
            }
        };
        let answer = timeout_at(Instant::now() + timeout, exchange).await;
        answer.unwrap_or(Err(Silence::TimedOut))
    }

    /// Checks that nothing has been written that no request asked for.
    pub fn check_quiet(&mut self) -> Result<(), Silence> {
        match self.output.fill_buf().now_or_never() {
            Some(Ok(bytes)) if !bytes.trim_ascii().is_empty() => Err(Silence::Surplus(
                String::from_utf8_lossy(bytes.trim_ascii()).into_owned(),
            )),
            _ => Ok(()),
        }
    }

    /// Ends the process. Returns how it ended, if `has_ended` says that it did so itself, and the
    /// end of its standard error.
    pub async fn end(mut self, has_ended: bool) -> (Option<String>, String) {
        if !has_ended {
            self.child.kill();
        }
        let _ = timeout_at(Instant::now() + EXIT_TIMEOUT, &mut self.error_reader).await;
        let status = self.child.end().await.filter(|_| has_ended);
        let errors = String::from_utf8_lossy(&locked(&self.errors)).into_owned();
        (status.map(|status| status.to_string()), errors)
    }
}

/// Reads all of standard error, so that the program never waits to write there.
async fn keep_end(errors: Option<ChildStderr>, kept: Arc<Mutex<Vec<u8>>>) {
    let Some(mut errors) = errors else { return };
    let mut buffer = vec![0; 8192];
    while let Ok(length @ 1..) = errors.read(&mut buffer).await {
        let mut kept = locked(&kept);
        kept.extend(&buffer[..length]);
        let surplus = kept.len().saturating_sub(KEPT_ERROR_BYTES);
        kept.drain(..surplus);
    }
}
