//! Finds and starts programs that live as long as their owner, such as engines, which talk in lines.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::clock::{Instant, timeout_at};
use super::{Fault, InputError, Workspace};

/// The rest of a longer line is dropped, so that an engine cannot fill the memory.
const MAX_LINE_BYTES: usize = 1 << 16;
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

/// A program that was found, with its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<String>,
}

impl Program {
    /// Finds the program of a command line: by its path, or by its name on `PATH`.
    /// The words are split as a shell would split them, but no shell runs.
    pub fn find(command: &str, workspace: &Workspace) -> Result<Self, InputError> {
        if !workspace.allows_programs() {
            return Err(InputError::new(format!(
                "it would start the program {command:?}"
            )));
        }
        let locate = |word: &str| {
            if Path::new(word).components().count() > 1 {
                return which::which(std::path::absolute(workspace.path(word)).ok()?).ok();
            }
            // Debian installs engines in /usr/games, which root's PATH lacks.
            let beside_suite = std::path::absolute(workspace.path(word)).ok()?;
            [
                PathBuf::from(word),
                Path::new("/usr/games").join(word),
                beside_suite,
            ]
            .into_iter()
            .find_map(|candidate| which::which(candidate).ok())
        };
        if let Some(path) = locate(command) {
            let arguments = Vec::new();
            return Ok(Self { path, arguments });
        }
        let mut words = shlex::split(command).unwrap_or_default().into_iter();
        let path = words.next().and_then(|word| locate(&word)).ok_or_else(|| {
            InputError::new(format!("the engine `{command}` was not found"))
                .help("install it, or give the path of a file that can be run")
        })?;
        // An argument that names a file beside the suite, such as a script, is a path in the suite.
        let arguments = words
            .map(|word| match workspace.path(&word) {
                path if path.is_file() => path.display().to_string(),
                _ => word,
            })
            .collect();
        Ok(Self { path, arguments })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments);
        command
    }
}

/// A child process. Dropping it kills the process and all that the process started.
#[derive(Debug)]
pub struct OwnedChild(Child);

impl OwnedChild {
    /// Call it from async code: on Linux the child dies with the thread that started it.
    pub fn spawn(command: &mut Command) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(target_os = "linux")]
        // SAFETY: prctl is a bare system call, which is allowed between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((Self(child), input, output))
    }

    pub fn take_errors(&mut self) -> Option<ChildStderr> {
        self.0.stderr.take()
    }

    pub fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.0.id().and_then(|id| i32::try_from(id).ok()) {
            // SAFETY: the child is not reaped yet, so the group's id is still its own.
            unsafe { libc::killpg(group, libc::SIGKILL) };
        }
        // It fails only for a child that has ended.
        let _ = self.0.start_kill();
    }

    /// Kills what is left, and tells how the child ended.
    pub async fn end(&mut self) -> Option<ExitStatus> {
        self.kill();
        self.0.wait().await.ok()
    }
}

impl Drop for OwnedChild {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A running engine.
#[derive(Debug)]
pub struct LineProcess {
    name: String,
    _child: OwnedChild,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    line: Vec<u8>,
}

impl LineProcess {
    pub fn start(program: &Program) -> Result<Self, Fault> {
        let name = program.path.display().to_string();
        let (child, input, output) = OwnedChild::spawn(program.command().stderr(Stdio::null()))
            .map_err(|error| Fault(format!("the engine {name} did not start: {error}")))?;
        Ok(Self {
            name,
            _child: child,
            input,
            output: BufReader::new(output),
            line: Vec::new(),
        })
    }

    /// Sends `text` as it is; the caller adds its protocol's line ends.
    pub async fn send(&mut self, text: &str) -> Result<(), Fault> {
        let deadline = Instant::now() + WRITE_TIMEOUT;
        match timeout_at(deadline, self.input.write_all(text.as_bytes())).await {
            Some(Ok(())) => Ok(()),
            Some(Err(_)) => Err(self.fault("died")),
            None => Err(self.fault("stopped reading")),
        }
    }

    /// The next line that is not blank, trimmed. CR, LF and CRLF all end a line.
    /// Give one deadline to a whole exchange, so that endless chatter cannot extend it.
    pub async fn next_line(&mut self, deadline: Instant) -> Result<String, Fault> {
        if Instant::now() >= deadline {
            return Err(self.fault("did not answer in time"));
        }
        match timeout_at(deadline, self.read_line()).await {
            Some(Some(line)) => Ok(line),
            Some(None) => Err(self.fault("died")),
            None => Err(self.fault("did not answer in time")),
        }
    }

    /// A fault that names this engine: "the engine NAME `what`".
    pub fn fault(&self, what: &str) -> Fault {
        Fault(format!("the engine {} {what}", self.name))
    }

    async fn read_line(&mut self) -> Option<String> {
        loop {
            let bytes = self.output.fill_buf().await.ok()?;
            if bytes.is_empty() {
                return None;
            }
            let end = bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(bytes.len());
            let kept = length.min(MAX_LINE_BYTES - self.line.len());
            self.line.extend_from_slice(&bytes[..kept]);
            self.output.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                let line = String::from_utf8_lossy(&self.line).trim().to_owned();
                self.line.clear();
                if !line.is_empty() {
                    return Some(line);
                }
            }
        }
    }
}
