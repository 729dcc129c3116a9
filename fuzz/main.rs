//! Runs `evalrun::fuzz` under libFuzzer. `docs/development/fuzzing.md` explains its use.
//!
//! Time is CPU time, so that a busy machine neither shortens a run nor makes an input look hung.

#![no_main]

mod mutation;

use std::panic::{self, PanicHookInfo};
use std::sync::{LazyLock, Mutex};

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

/// An input that takes longer than this counts as a hang.
const HANG_SECONDS: libc::time_t = 20;

static BUDGET_SECONDS: LazyLock<Option<libc::time_t>> =
    LazyLock::new(|| std::env::var("FUZZ_SECONDS").ok()?.parse().ok());
/// The place and the message of the current input's panic, on whichever thread it happened.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

fuzz_target!(init: set_up(), |input: &[u8]| -> Corpus {
    set_hang_timer(HANG_SECONDS);
    let _ = panic::catch_unwind(|| evalrun::fuzz::feed(input));
    set_hang_timer(0);
    if BUDGET_SECONDS.is_some_and(|budget| cpu_seconds() >= budget) {
        eprintln!("used {} CPU-seconds", cpu_seconds());
        // libFuzzer takes this signal as a request to print its totals and exit.
        unsafe { libc::raise(libc::SIGUSR1) };
    }
    match PANIC.lock().unwrap().take() {
        Some((place, message)) => keep_finding(&place, &message, input),
        None => return Corpus::Keep,
    }
    Corpus::Reject
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutation::mutate(data, size, max_size, seed)
});

fn set_up() {
    panic::set_hook(Box::new(note_panic));
    unsafe { libc::signal(libc::SIGPROF, on_hang as *const () as libc::sighandler_t) };
}

fn note_panic(info: &PanicHookInfo<'_>) {
    let place = info.location().expect("a panic has a place");
    let file: Vec<&str> = place.file().rsplit('/').take(2).collect();
    let place = format!("{}-{}", file.join("-"), place.line());
    *PANIC.lock().unwrap() = Some((place, info.to_string()));
}

/// Keeps the shortest input for each place, and lets the run go on to find others.
fn keep_finding(place: &str, message: &str, input: &[u8]) {
    let path = format!("panic-{place}");
    let kept = std::fs::metadata(&path).map(|file| file.len()).ok();
    if kept.is_none_or(|length| (input.len() as u64) < length) {
        eprintln!("{path}: {message}");
        std::fs::write(path, input).expect("the current folder can be written");
    }
}

/// libFuzzer saves the input of a process that aborts.
extern "C" fn on_hang(_signal: libc::c_int) {
    let message = b"the input hangs\n";
    unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
    std::process::abort();
}

/// 0 stops the timer.
fn set_hang_timer(seconds: libc::time_t) {
    let time = |tv_sec| libc::timeval { tv_sec, tv_usec: 0 };
    let timer = libc::itimerval {
        it_interval: time(0),
        it_value: time(seconds),
    };
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
}

fn cpu_seconds() -> libc::time_t {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec
}
