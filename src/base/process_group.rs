//! Processes that end with their owner, however it ends, together with all that they started.
//!
//! An `OwnedChild` needs no shell, but can kill its group only until the child is reaped. A model's
//! command is waited for first, and may leave paid work running, so its group has a leader of its own.

use std::io;

use tokio::process::{Child, Command};

/// Its leader is a shell that waits for the end of a pipe, and then kills the group. The pipe ends
/// when this value is dropped, and also when evalrun is killed. Windows has no such groups, so there
/// each process is only killed when its own handle is dropped.
#[derive(Debug)]
pub struct ProcessGroup {
    #[cfg(unix)]
    leader: Child,
}

impl ProcessGroup {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            leader: start_leader()?,
        })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        #[cfg(unix)]
        {
            let id = self.leader.id().and_then(|id| i32::try_from(id).ok());
            command.process_group(id.ok_or(io::ErrorKind::BrokenPipe)?);
        }
        command.kill_on_drop(true).spawn()
    }
}

#[cfg(unix)]
fn start_leader() -> io::Result<Child> {
    use std::process::Stdio;

    Command::new("/bin/sh")
        .args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}
