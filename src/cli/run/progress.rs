//! Shows a run on standard error while it goes: a bar on a terminal, and a line now and then in a log.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use crate::base::locked;
use crate::base::text::{counted, excerpt, one_line};
use crate::cli::output;
use crate::model::Notice;
use crate::results::{By, Run, Usage};
use crate::run::{Event, Listener, Playing, key_of_episode, row_label};

const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// Without `-v`, waits and faults of one model are told this often at most.
const NOTICE_INTERVAL: Duration = Duration::from_secs(10);
const SHOWN_REPLY: usize = 300;

#[derive(Default)]
struct Counts {
    usage: Usage,
    faults: u64,
}

impl Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { usage, faults } = self;
        if usage.requests + usage.cached > 0 {
            write!(f, ", {}", counted(usage.requests, "request"))?;
            if let Some(tokens) = usage.tokens() {
                write!(f, ", {}", counted(tokens, "token"))?;
            }
            if let Some(usd) = usage.usd {
                write!(f, ", ${usd:.4}")?;
            }
        }
        match faults {
            0 => Ok(()),
            _ => write!(f, ", {}", counted(*faults, "fault")),
        }
    }
}

pub struct Progress {
    bar: ProgressBar,
    verbose: bool,
    counts: Arc<Mutex<Counts>>,
    last_logged: Mutex<Instant>,
    /// Who has been heard since when.
    noticed: Mutex<(Instant, HashSet<String>)>,
}

impl Progress {
    pub fn new(verbose: bool) -> Self {
        let counts = Arc::<Mutex<Counts>>::default();
        let shown = Arc::clone(&counts);
        let template = "{spinner} {bar:24.cyan/dim} {pos}/{len} episodes{counts}  {elapsed:.dim}";
        let style = ProgressStyle::with_template(template).expect("a valid template");
        let write_counts = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = write!(out, "{}", locked(&shown));
        };
        Self {
            bar: ProgressBar::new(0).with_style(style.with_key("counts", write_counts)),
            verbose,
            counts,
            last_logged: Mutex::new(Instant::now()),
            noticed: Mutex::new((Instant::now(), HashSet::new())),
        }
    }

    fn begin(&self, run: &Run) {
        locked(&self.counts).usage = run.usage;
        self.bar
            .set_length(run.rows.iter().map(|row| row.planned).sum());
        self.bar
            .set_position(run.rows.iter().map(|row| row.episodes).sum());
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(120));
        }
    }

    fn note(&self, message: impl Display) {
        self.bar.suspend(|| output::note(message));
    }

    fn note_sparingly(&self, source: String, message: impl Display) {
        let mut noticed = locked(&self.noticed);
        if noticed.0.elapsed() > NOTICE_INTERVAL {
            *noticed = (Instant::now(), HashSet::new());
        }
        if noticed.1.insert(source) || self.verbose {
            self.note(message);
        }
    }

    fn log_now_and_then(&self) {
        let mut last = locked(&self.last_logged);
        if last.elapsed() >= LOG_INTERVAL && self.bar.is_hidden() {
            *last = Instant::now();
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
            output::note(format!("{done}/{all} episodes{}", locked(&self.counts)));
        }
    }
}

impl Listener for Progress {
    fn hear(&self, event: &Event<'_>) {
        match event {
            Event::Began { run, .. } => self.begin(run),
            Event::Advanced(playing) if self.verbose => self.note(narrate(playing)),
            Event::Advanced(_) => {}
            Event::Replied(attempt) => {
                locked(&self.counts).usage += attempt.usage;
                self.log_now_and_then();
            }
            Event::Finished(episode) => {
                self.bar.inc(1);
                self.log_now_and_then();
                if self.verbose {
                    let place = place(
                        &row_label(&key_of_episode(episode)),
                        &episode.case,
                        episode.round,
                    );
                    let (outcome, ending, score) =
                        (episode.outcome, &episode.ending, episode.score);
                    self.note(format!("{place}: {outcome} ({ending}), score {score:.1}\n"));
                }
            }
            Event::Faulted {
                row,
                case,
                round,
                message,
            } => {
                locked(&self.counts).faults += 1;
                let place = place(&row_label(row), case, *round);
                self.note_sparingly(
                    format!("fault {}", row.player),
                    format!("{place}: fault: {message}"),
                );
            }
            Event::Noticed { model, notice } => match notice {
                Notice::Retry(wait) => {
                    self.note_sparingly(
                        format!("wait {model}"),
                        format!("{}: {wait}", one_line(model)),
                    );
                }
                Notice::Http(exchange) => self.note(exchange),
            },
            Event::Ended => self.bar.finish_and_clear(),
        }
    }
}

fn place(row: &str, case: &str, round: u32) -> String {
    one_line(&format!("{row}, {case}, round {round}")).into_owned()
}

/// What has just happened in a round, with the board if it changed.
fn narrate(playing: &Playing<'_>) -> String {
    let referee = playing.referee;
    let place = place(
        &row_label(playing.row),
        &referee.case().id,
        referee.round().number,
    );
    let board = referee.state().diagram();
    let board = board.trim_end();
    let turn = referee.turns().last().filter(|turn| turn.by != By::Opening);
    let last_attempt = referee
        .rejected()
        .last()
        .or(turn.and_then(|turn| turn.attempts.last()));
    let said = last_attempt.map_or(String::new(), |attempt| {
        format!("\n  reply: {}", excerpt(&attempt.reply, SHOWN_REPLY))
    });
    let rejection = last_attempt.and_then(|attempt| attempt.rejection.as_ref());
    match (rejection, turn) {
        (Some(rejection), _) => {
            format!(
                "{place}: rejected as {}: {}{said}\n",
                rejection.kind,
                one_line(&rejection.message)
            )
        }
        (None, Some(turn)) => {
            let who = if turn.by == By::Player {
                "the player"
            } else {
                "the opponent"
            };
            match &turn.played {
                Some(played) => format!("{place}: {who} plays {played}{said}\n{board}\n"),
                None => format!("{place}: {who} is out of time{said}\n"),
            }
        }
        (None, None) => format!("{place}: begins\n{board}\n"),
    }
}
