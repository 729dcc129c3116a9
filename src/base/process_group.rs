//! Processes that end with their owner, however it ends, together with all that they started.

use std::io;
use std::process::Stdio;

use tokio::process::{Child, Command};

/// Its leader is a shell that waits for the end of a pipe, and then kills the group. The pipe ends
/// when this value is dropped, and also when evalrun is killed.
#[derive(Debug)]
pub struct ProcessGroup {
    leader: Child,
}

impl ProcessGroup {
    pub fn new() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        #[cfg(unix)]
        shell.process_group(0);
        let leader = shell
            .args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { leader })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let id = self.leader.id().and_then(|id| i32::try_from(id).ok());
        let id = id.ok_or(io::ErrorKind::BrokenPipe)?;
        #[cfg(unix)]
        command.process_group(id);
        command.kill_on_drop(true).spawn()
    }
}
