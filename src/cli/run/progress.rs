//! Shows a run on standard error while it goes: a bar on a terminal, and a line now and then in a log.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::analysis::RowProgress;
use crate::base::locked;
use crate::base::text::{counted, excerpt, one_line};
use crate::cli::output;
use crate::model::Notice;
use crate::play::{Referee, RowKey};
use crate::results::By;
use crate::run::{Event, Listener, Progress, key_of_episode, row_label};

const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// Without `-v`, waits and faults of one model are told this often at most.
const NOTICE_INTERVAL: Duration = Duration::from_secs(10);
const MAX_REPLY_CHARS: usize = 300;
/// The most rows whose evidence stands under the bar.
const MAX_EVIDENCE_LINES: usize = 12;

/// What follows the count of episodes.
fn counts(Progress { usage, faults, .. }: Progress) -> String {
    let mut parts = Vec::new();
    if usage.replies() > 0 {
        parts.push(counted(usage.requests, "request"));
        parts.extend(usage.tokens().map(|tokens| counted(tokens, "token")));
        parts.extend(usage.usd.map(|usd| format!("${usd:.4}")));
    }
    parts.extend((faults > 0).then(|| counted(faults, "fault")));
    parts.iter().flat_map(|part| [", ", part]).collect()
}

/// How near a row is to each way of stopping.
fn nearness(progress: RowProgress) -> String {
    let gate = (progress.gate.into_iter())
        .flat_map(|[regressed, held]| [(held, "held"), (regressed, "regressed")]);
    let shares: Vec<_> = (gate.chain(progress.race.map(|beaten| (beaten, "beaten"))))
        .map(|(share, stop)| format!("{:.0}% of the way to {stop}", (100.0 * share).floor()))
        .collect();
    format!("{}, {}", counted(progress.plays, "play"), shares.join(", "))
}

pub struct ProgressDisplay {
    bar: ProgressBar,
    verbose: bool,
    progress: Mutex<Progress>,
    /// The rows that may yet stop early, by label.
    undecided: Mutex<BTreeMap<String, RowProgress>>,
    last_logged: Mutex<Instant>,
    /// When the present interval began, and the sources of its notices.
    noticed: Mutex<(Instant, HashSet<String>)>,
}

impl ProgressDisplay {
    pub fn new(verbose: bool) -> Self {
        let template =
            "{spinner} {bar:24.cyan/dim} {pos}/{len} episodes{msg}  {elapsed:.dim}{prefix}";
        let style = ProgressStyle::with_template(template).expect("a valid template");
        Self {
            bar: ProgressBar::new(0).with_style(style),
            verbose,
            progress: Mutex::default(),
            undecided: Mutex::default(),
            last_logged: Mutex::new(Instant::now()),
            noticed: Mutex::new((Instant::now(), HashSet::new())),
        }
    }

    fn show(&self, progress: Progress) {
        let (done, all) = (progress.episodes, progress.planned);
        let mut last = locked(&self.last_logged);
        let evidence = || -> String {
            let undecided = locked(&self.undecided);
            let line = |(row, it): (_, &_)| format!("\n  {row}: {}", nearness(*it));
            undecided
                .iter()
                .take(MAX_EVIDENCE_LINES)
                .map(line)
                .collect()
        };
        if !self.bar.is_hidden() {
            self.bar.set_prefix(evidence());
            self.bar.set_length(all);
            self.bar.set_position(done);
            self.bar.set_message(counts(progress));
        } else if last.elapsed() >= LOG_INTERVAL {
            *last = Instant::now();
            let (counts, evidence) = (counts(progress), evidence());
            output::note(format!("{done}/{all} episodes{counts}{evidence}"));
        }
    }

    fn count(&self, row: String, progress: RowProgress) {
        match progress.stop {
            Some(stop) => {
                locked(&self.undecided).remove(&row);
                let plays = counted(progress.plays, "play");
                self.note(format!("{row}: {stop} after {plays}"));
            }
            None => drop(locked(&self.undecided).insert(row, progress)),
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
}

impl Listener for ProgressDisplay {
    fn on_event(&self, event: &Event<'_>) {
        if let Event::Counted { row, progress, .. } = event {
            self.count(row_label(row), *progress);
        }
        let mut progress = locked(&self.progress);
        if progress.update(event) {
            self.show(*progress);
        }
        drop(progress);
        match event {
            Event::Began { .. } if !self.bar.is_hidden() => {
                self.bar.enable_steady_tick(Duration::from_millis(120));
            }
            Event::Advanced { row, referee, .. } if self.verbose => self.note(narrate(row, referee)),
            Event::Finished(episode) if self.verbose => {
                let place = place(&key_of_episode(episode), &episode.case, episode.round);
                let (outcome, ending, score) = (episode.outcome, &episode.ending, episode.score);
                self.note(format!("{place}: {outcome} ({ending}), score {score:.1}\n"));
            }
            Event::Faulted {
                row,
                case,
                round,
                message,
            } => {
                let message = format!("{}: fault: {message}", place(row, case, *round));
                self.note_sparingly(format!("fault {}", row.player), message);
            }
            Event::Noticed { model, notice } => match notice {
                Notice::Retry(wait) => {
                    let message = format!("{}: {wait}", one_line(model));
                    self.note_sparingly(format!("wait {model}"), message);
                }
                Notice::Http(exchange) => self.note(exchange),
            },
            Event::Noted(news) => self.note(news),
            Event::Warned(warning) => self.bar.suspend(|| output::warning(warning)),
            Event::Draining(requests) => self.note(format!(
                "\nThe run is saved. Waiting for {} in flight, already paid for; a second Ctrl-C or signal ends the wait.",
                counted(*requests, "reply")
            )),
            Event::Ended => self.bar.finish_and_clear(),
            _ => {}
        }
    }
}

fn place(row: &RowKey, case: &str, round: u32) -> String {
    one_line(&format!("{}, {case}, round {round}", row_label(row))).into_owned()
}

/// What has just happened in a round, with the board if it changed.
fn narrate(row: &RowKey, referee: &Referee) -> String {
    let place = place(row, &referee.case().id, referee.round().number);
    let board = referee.state().diagram();
    let board = board.trim_end();
    let turn = referee.turns().last().filter(|turn| turn.by != By::Opening);
    let replies = turn.into_iter().flat_map(|turn| &turn.attempts);
    let last_attempt = (replies.chain(referee.rejected())).rfind(|reply| reply.decides());
    let said = last_attempt.map_or(String::new(), |attempt| {
        format!("\n  reply: {}", excerpt(&attempt.reply, MAX_REPLY_CHARS))
    });
    if let Some(rejection) = last_attempt.and_then(|attempt| attempt.rejection.as_ref()) {
        let (kind, message) = (rejection.kind, one_line(&rejection.message));
        return format!("{place}: rejected as {kind}: {message}{said}\n");
    }
    let Some(turn) = turn else {
        return format!("{place}: begins\n{board}\n");
    };
    let who = match turn.by {
        By::Player => "the player",
        _ => "the opponent",
    };
    match &turn.played {
        Some(played) => format!("{place}: {who} plays {played}{said}\n{board}\n"),
        None => format!("{place}: {who} is out of time{said}\n"),
    }
}
