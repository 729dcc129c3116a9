//! Adapts the process to the limits that a shell sets.

#[cfg(unix)]
pub fn adapt() {
    // macOS refuses more than 10,240, whatever its hard limit says.
    const OPEN_FILES: libc::rlim_t = if cfg!(target_os = "macos") {
        10_240
    } else {
        65_536
    };
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: ignoring a signal installs no handler, and `limit` outlives both calls.
    unsafe {
        // A write past `ulimit -f` is then an error, as on a full disk, and does not kill the run.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        // Each request in flight is an open socket, and the usual limit is 256 or 1,024.
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < OPEN_FILES {
            limit.rlim_cur = limit.rlim_max.min(OPEN_FILES);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

#[cfg(not(unix))]
pub fn adapt() {}
