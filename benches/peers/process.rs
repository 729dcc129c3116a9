//! What a real process takes, by the kernel's account.

use std::io;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// The cost of a command, with every process that it started.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cost {
    /// Seconds from its start to its exit.
    pub wall: f64,
    /// Seconds of user and system time.
    pub cpu: f64,
    /// The most resident memory of any one process, in MiB. The kernel starts that count from this
    /// program's own peak, which therefore has to stay small.
    pub memory: f64,
}

impl Cost {
    /// The median of each figure over an odd number of tries.
    pub fn median_of(tries: usize, once: impl FnMut(usize) -> Result<Self>) -> Result<Self> {
        let costs = (0..tries).map(once).collect::<Result<Vec<_>>>()?;
        let median = |figure: fn(&Self) -> f64| {
            let mut values: Vec<f64> = costs.iter().map(figure).collect();
            values.sort_by(f64::total_cmp);
            values[tries / 2]
        };
        Ok(Self {
            wall: median(|cost| cost.wall),
            cpu: median(|cost| cost.cpu),
            memory: median(|cost| cost.memory),
        })
    }
}

/// Runs a command that is not measured.
pub fn succeed(command: &mut Command) -> Result<()> {
    let status = (command.status()).with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// Makes an engine that outlives its owner our child, so that its time is counted all the same.
pub fn adopt_orphans() -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    match unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Runs the command until all its processes have ended. The exit code is `None` after a signal.
pub fn measure(command: &mut Command) -> io::Result<(Cost, Option<i32>)> {
    let started = Instant::now();
    let child = command.spawn()?.id();
    let (mut cost, mut code) = (Cost::default(), None);
    while let Some((process, status, usage)) = reap() {
        cost.cpu += cpu_seconds(&usage);
        cost.memory = cost.memory.max(usage.ru_maxrss as f64 / 1024.0);
        if process == child {
            cost.wall = started.elapsed().as_secs_f64();
            code = libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status));
        }
    }
    Ok((cost, code))
}

/// The result of `work`, and the CPU seconds that it took in this process.
pub fn cpu_of<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let so_far = || {
        // SAFETY: `rusage` is plain numbers, and the call only fills it in.
        cpu_seconds(&unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage
        })
    };
    let before = so_far();
    (work(), so_far() - before)
}

/// Waits for any child; `None` when there is none left.
fn reap() -> Option<(u32, i32, libc::rusage)> {
    // SAFETY: `rusage` is plain numbers, and both pointers outlive the call.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed() });
    let process = unsafe { libc::wait4(-1, &mut status, 0, &mut usage) };
    Some((process.try_into().ok()?, status, usage))
}

fn cpu_seconds(usage: &libc::rusage) -> f64 {
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}
