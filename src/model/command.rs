//! A program as a model. Each try starts it, writes the conversation to it, and reads the reply.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use regex::Regex;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use super::error::{ErrorKind, ProviderError};
use super::reply::{MAX_REPLY_BYTES, Reply};
use super::secrets::{Secrets, names_a_secret};
use super::{ModelSpec, Reading, Request, billing};
use crate::base::clock::{Instant, timeout_at};
use crate::base::process::Program;
use crate::base::process_group::ProcessGroup;
use crate::base::text::printable;
use crate::base::{Digest, InputError, Workspace, files};
use crate::results::Attempt;

/// How much of the end of standard error is kept, and how much of that a message quotes.
const KEPT_ERROR_BYTES: usize = 1 << 14;
const QUOTED_ERROR_CHARACTERS: usize = 300;
/// How long the pipes are read after the program's exit. By then they hold all that it wrote.
const DRAIN_TIME: Duration = Duration::from_millis(250);
/// A larger file on the command line may be a model's weights, and is not read.
const MAX_READ_BYTES: u64 = 1 << 20;
const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&&", ";", "<", ">", "2>&1", "2>/dev/null"];

#[derive(Clone)]
pub struct Command {
    program: Program,
    /// Where it runs.
    pub folder: PathBuf,
    /// Changes with the program, and with any file that the command line names.
    pub version: String,
}

impl Command {
    /// Finds the program. Any keys among its arguments are added to `secrets`.
    pub fn find(line: &str, folder: &Path, secrets: &mut Secrets) -> Result<Self, InputError> {
        let words = shlex::split(line).ok_or_else(|| InputError::new("a quote is not closed"))?;
        let is_operator = |word: &&String| {
            SHELL_OPERATORS.contains(&word.as_str()) && line.contains(&format!(" {word}"))
        };
        if let Some(operator) = words.iter().find(is_operator) {
            return Err(InputError::new(format!(
                "`{operator}` needs a shell, and none is started"
            ))
            .help("write sh -c '...' around the command, or put it in a script"));
        }
        let flags = (words.iter().zip(words.iter().skip(1)))
            .filter(|(flag, _)| flag.starts_with('-'))
            .map(|(flag, value)| (flag.as_str(), value.as_str()));
        let assignments = words.iter().filter_map(|word| word.split_once('='));
        for (_, key) in flags
            .chain(assignments)
            .filter(|(name, _)| names_a_secret(name))
        {
            secrets.add(key);
        }

        let folder = files::absolute(&folder.join("."));
        let mut program = Program::find(line, &Workspace::around(&folder)).map_err(|_| {
            let name = secrets.quote(words.first().map_or("", String::as_str));
            InputError::new(format!(
                "the program `{name}` was not found, or cannot be run"
            ))
            .help(format!(
                "give a name on PATH, or the path of an executable file from {}",
                folder.display()
            ))
        })?;
        // It runs in the folder, so its arguments need no rewriting as an engine's do.
        if !program.arguments.is_empty() {
            program.arguments = words[1..].to_vec();
        }
        let version = version_of(&program, &folder);
        Ok(Self {
            program,
            folder,
            version,
        })
    }

    /// `log` gets what `--debug-http` shows.
    pub async fn send(
        &self,
        spec: &ModelSpec,
        request: &Request<'_>,
        log: Option<impl Fn(String)>,
    ) -> Result<Attempt, ProviderError> {
        let line = |body| match body {
            Value::String(text) => text + "\n",
            body => format!("{body}\n"),
        };
        let (input, began) = (line(spec.body(request)), Instant::now());
        let output = timeout_at(began + spec.timeout, self.run(spec, &input)).await;
        let output = output.unwrap_or_else(|| Err(ProviderError::timed_out(spec.timeout)));
        let ms = began.elapsed().as_millis() as u64;
        if let Some(log) = log {
            let said = output
                .as_ref()
                .map_or_else(|it| it.summary(spec), String::clone);
            let exchange = format!(
                "> {}\n> {input}< after {ms} ms\n< {said}",
                spec.whereabouts()
            );
            log(printable(&spec.secrets.clean_message(exchange)).into_owned());
        }
        let text = output.map_err(|mut error| {
            // A command that started may have called a paid model before it failed.
            let has_started = error.kind != ErrorKind::Unreachable;
            error.billed = has_started.then(|| billing::unreported_failure().into());
            error
        })?;
        let mut reply = Reply::default();
        spec.backend.decode(&text.into(), &mut reply);
        if is_unfinished_thinking(spec.whereabouts(), &reply.text) {
            reply.reasoning = std::mem::take(&mut reply.text);
        }
        Ok(spec.attempt(&Reading::of(request), reply, ms))
    }

    async fn run(&self, spec: &ModelSpec, input: &str) -> Result<String, ProviderError> {
        let mut command = self.program.command();
        let key = spec.key.as_ref().ok().and_then(Option::as_ref);
        command
            .current_dir(&self.folder)
            .envs(spec.key_variable.as_ref().zip(key))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let group = ProcessGroup::new().map_err(not_started)?;
        let mut child = group.spawn(&mut command).map_err(not_started)?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(not_started(io::ErrorKind::BrokenPipe.into()));
        };
        let write = async move {
            // A program may answer without reading.
            let _ = stdin.write_all(input.as_bytes()).await;
            Ok(())
        };
        let mut output = Vec::new();
        let mut errors = Vec::new();
        let pipes = async {
            tokio::try_join!(
                write,
                read_reply(stdout, &mut output),
                read_end(stderr, &mut errors)
            )?;
            Ok(())
        };
        let status = wait_for_exit(child, group, pipes).await?;
        let output = String::from_utf8_lossy(&output).trim_end().to_owned();
        let errors = String::from_utf8_lossy(&errors).into_owned();
        if status.success() {
            return Ok(output);
        }
        // Keys are removed first, since one that is cut could not be found.
        let said = spec.secrets.clean_message(if errors.trim().is_empty() {
            output
        } else {
            errors
        });
        let start = said.char_indices().nth_back(QUOTED_ERROR_CHARACTERS);
        let end = &said[start.map_or(0, |(place, _)| place)..];
        let cause = format!("the command failed with {status}");
        Err(ProviderError::new(ErrorKind::Transient, cause, end))
    }
}

/// A line for each file that the command line names, apart from those that the program writes.
fn version_of(program: &Program, folder: &Path) -> String {
    static REDIRECTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r">+\s*[^\s;|&]+").expect("the pattern is valid"));
    let mut paths = vec![program.path.clone()];
    for argument in &program.arguments {
        paths.push(folder.join(argument));
        // A name may also stand inside an argument, as in `--config=FILE` or after `sh -c`.
        let argument = REDIRECTION.replace_all(argument, "");
        let words = argument.split(|c: char| c.is_whitespace() || "=;|&<'\"".contains(c));
        paths.extend(words.map(|word| folder.join(word)));
    }
    // An argument of one word was listed twice.
    paths.dedup();
    paths.retain(|path| path.extension().is_none_or(|extension| extension != "log"));
    paths.iter().filter_map(|path| file_version(path)).collect()
}

/// A small file is known by its content, since a fresh checkout changes its time.
fn file_version(path: &Path) -> Option<String> {
    let file = path.metadata().ok().filter(Metadata::is_file)?;
    if file.len() <= MAX_READ_BYTES {
        return Some(format!("{}\n", Digest::of([std::fs::read(path).ok()?])));
    }
    let changed = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{} {}\n", file.len(), changed.as_nanos()))
}

/// `ollama run` closes its reasoning only when an answer follows. From another program, the same
/// first line may be ordinary text.
fn is_unfinished_thinking(command_line: &str, output: &str) -> bool {
    command_line.contains("ollama")
        && output.trim_start().starts_with("Thinking...\n")
        && !output.contains("...done thinking.")
}

/// Serves the program's pipes until it exits, and then reads what it left in them.
async fn wait_for_exit(
    mut child: Child,
    group: ProcessGroup,
    pipes: impl Future<Output = Result<(), ProviderError>>,
) -> Result<ExitStatus, ProviderError> {
    let mut pipes = pin!(pipes);
    let status = tokio::select! {
        served = &mut pipes => {
            served?;
            return child.wait().await.map_err(broken);
        }
        status = child.wait() => status.map_err(broken)?,
    };
    // Ending the group closes the pipes, unless a process has left the group and holds them.
    drop(group);
    if let Some(served) = timeout_at(Instant::now() + DRAIN_TIME, pipes).await {
        served?;
    }
    Ok(status)
}

async fn read_reply(
    mut pipe: impl AsyncRead + Unpin,
    reply: &mut Vec<u8>,
) -> Result<(), ProviderError> {
    while pipe.read_buf(reply).await.map_err(broken)? > 0 {
        if reply.len() > MAX_REPLY_BYTES {
            let megabytes = MAX_REPLY_BYTES >> 20;
            let cause = format!("the reply is larger than the size limit of {megabytes} MB");
            return Err(ProviderError::new(ErrorKind::ReplyTooLarge, cause, ""));
        }
    }
    Ok(())
}

async fn read_end(
    mut pipe: impl AsyncRead + Unpin,
    end: &mut Vec<u8>,
) -> Result<(), ProviderError> {
    end.reserve(2 * KEPT_ERROR_BYTES);
    while pipe.read_buf(end).await.map_err(broken)? > 0 {
        end.drain(..end.len().saturating_sub(KEPT_ERROR_BYTES));
    }
    Ok(())
}

fn not_started(error: io::Error) -> ProviderError {
    let cause = "the command did not start";
    ProviderError::new(ErrorKind::Unreachable, cause, &error.to_string())
}

fn broken(error: io::Error) -> ProviderError {
    let cause = "the command's output could not be read";
    ProviderError::new(ErrorKind::Transient, cause, &error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_to_a_named_file_gives_a_new_version() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
        for line in ["sh a.sh", "sh -c 'cat|sh a.sh'", "env --file=a.sh"] {
            let find = || Command::find(line, folder.path(), &mut Secrets::default());
            write("a.sh", "echo e4");
            let first = find().unwrap().version;
            write("other.sh", line);
            write("a.sh", "echo e4");
            assert_eq!(find().unwrap().version, first, "{line}");
            write("a.sh", "echo Nf3");
            assert_ne!(find().unwrap().version, first, "{line}");
        }
    }

    #[test]
    fn what_the_program_writes_leaves_its_version_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let line = "sh -c 'agent --trace=a.log 2>> errors >out'";
        let find = || Command::find(line, folder.path(), &mut Secrets::default());
        let first = find().unwrap().version;
        for name in ["a.log", "errors", "out"] {
            std::fs::write(folder.path().join(name), "e4").unwrap();
        }
        assert_eq!(find().unwrap().version, first);
    }
}
