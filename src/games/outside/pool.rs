//! The processes of one game. The program keeps no state, so any of them can take any request.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::sync::Semaphore;

use super::definition::Definition;
use super::process::{MAX_LINE_BYTES, Process, Silence};
use crate::base::text::excerpt;
use crate::base::{Fault, cores, locked};

/// After this many hangs in a row the program is given up, or a run would wait for hours.
const MAX_HANGS: u32 = 4;
const MAX_QUOTED_CHARACTERS: usize = 1500;

pub struct Pool {
    idle: Mutex<Vec<Process>>,
    slots: Semaphore,
    hangs: AtomicU32,
    pub definition: Definition,
}

impl Pool {
    pub fn new(definition: Definition) -> Self {
        Self {
            idle: Mutex::default(),
            slots: Semaphore::new(cores()),
            hangs: AtomicU32::new(0),
            definition,
        }
    }

    /// Sends one line, and has `read` take the answer or say what the game did wrong.
    ///
    /// A process goes back to the pool only after a sound answer. On a fault, or when the caller
    /// goes away, it is dropped and so killed, and its output can reach no other request.
    pub async fn ask<T>(
        &self,
        request: &str,
        quotes_request: bool,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, Fault> {
        let _slot = self.slots.acquire().await;
        let mut process = self.take_process()?;
        let exchanged = match process.check_quiet() {
            Ok(()) => process.exchange(request, self.definition.timeout).await,
            Err(surplus) => Err(surplus),
        };
        match exchanged {
            Err(Silence::TimedOut) => drop(self.hangs.fetch_add(1, Ordering::Relaxed)),
            _ => self.hangs.store(0, Ordering::Relaxed),
        }
        let has_ended = matches!(exchanged, Err(Silence::Ended));
        let (answer, checked) = match exchanged {
            Ok(answer) => {
                let quiet = process.check_quiet().map_err(|it| self.explain(it));
                let checked = read(&answer).and_then(|read| quiet.map(|()| read));
                (Some(answer), checked)
            }
            Err(silence) => (None, Err(self.explain(silence))),
        };
        let wrong = match checked {
            Ok(read) => {
                locked(&self.idle).push(process);
                return Ok(read);
            }
            Err(wrong) => wrong,
        };
        let (status, errors) = process.end(has_ended).await;
        let mut message = format!("the game {} {wrong}", self.definition.name);
        message.extend(status.map(|status| format!(" ({status})")));
        message.extend(quotes_request.then(|| quoted("request", request)));
        message.extend(answer.map(|answer| quoted("answer", &answer)));
        if !errors.trim().is_empty() {
            message += "\n  its standard error ends with:";
            for line in errors.trim_end().lines() {
                message += &format!("\n    {line}");
            }
        }
        Err(Fault(message))
    }

    fn take_process(&self) -> Result<Process, Fault> {
        let name = &self.definition.name;
        if self.hangs.load(Ordering::Relaxed) >= MAX_HANGS {
            let timed_out = self.explain(Silence::TimedOut);
            return Err(Fault(format!(
                "the game {name} was given up, since {MAX_HANGS} times in a row it {timed_out}"
            )));
        }
        let idle = locked(&self.idle).pop();
        (idle.map_or_else(|| Process::start(&self.definition), Ok))
            .map_err(|error| Fault(format!("the game {name} did not start: {error}")))
    }

    fn explain(&self, silence: Silence) -> String {
        match silence {
            Silence::Ended => "ended without an answer".to_owned(),
            Silence::TimedOut => format!(
                "did not answer in time ({} s); flush its output after each line or, if it is only \
                 slow, raise `timeout_seconds` in {}.toml",
                self.definition.timeout.as_secs_f64(),
                self.definition.name,
            ),
            Silence::TooLong => format!(
                "wrote a line longer than the limit of {} MB",
                MAX_LINE_BYTES >> 20
            ),
            Silence::Surplus(text) => format!(
                "wrote more than one line for a request: {}",
                excerpt(&text, 200)
            ),
        }
    }
}

/// One side of an exchange, as a further line of a message.
pub fn quoted(label: &str, line: &str) -> String {
    let line = excerpt(line.trim_end(), MAX_QUOTED_CHARACTERS);
    format!("\n  {label}: {line}")
}
