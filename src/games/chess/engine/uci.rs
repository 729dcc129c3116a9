//! One engine process, and the UCI conversation with it.

use std::collections::BTreeMap;
use std::time::Duration;

use shakmaty::{Chess, Move};

use crate::base::clock::Instant;
use crate::base::process::{LineProcess, Program};
use crate::base::{Fault, text};
use crate::games::chess::analysis::{Analysis, Line};
use crate::games::chess::board;
use crate::games::chess::scoring::{MATE, MAX_CENTIPAWNS};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Time to load a network or tablebases.
const SETUP_TIMEOUT: Duration = Duration::from_secs(60);
/// More options, lines or moves than any engine has, so that chatter cannot fill the memory.
const MAX_ITEMS: usize = 1000;

/// What an engine says of itself.
#[derive(Default)]
pub struct Handshake {
    pub name: Option<String>,
    pub options: Vec<DeclaredOption>,
}

pub struct DeclaredOption {
    pub name: String,
    pub kind: String,
    pub range: Option<(i64, i64)>,
    pub choices: Vec<String>,
}

impl Handshake {
    pub fn option(&self, name: &str) -> Option<&DeclaredOption> {
        (self.options.iter()).find(|option| option.name.eq_ignore_ascii_case(name))
    }
}

impl DeclaredOption {
    fn read(line: &str) -> Option<Self> {
        let (name, rest) = line.strip_prefix("option name ")?.split_once(" type ")?;
        let number = |key| words_after(rest, key).next()?.parse().ok();
        Some(Self {
            name: name.trim().to_owned(),
            kind: rest.split_whitespace().next()?.to_owned(),
            range: number("min").zip(number("max")),
            choices: rest.split(" var ").skip(1).map(str::to_owned).collect(),
        })
    }
}

pub struct Uci(LineProcess);

impl Uci {
    pub async fn start(program: &Program) -> Result<(Self, Handshake), Fault> {
        let mut process = LineProcess::start(program)?;
        process.send("uci\n").await?;
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        let mut handshake = Handshake::default();
        loop {
            let line = process.next_line(deadline).await?;
            if line == "uciok" {
                return Ok((Self(process), handshake));
            } else if let Some(name) = line.strip_prefix("id name ") {
                handshake.name = Some(text::excerpt(name.trim(), 100));
            } else if handshake.options.len() < MAX_ITEMS {
                handshake.options.extend(DeclaredOption::read(&line));
            }
        }
    }

    /// Sends `setoption` lines, and waits until the engine has taken them in.
    pub async fn configure(&mut self, commands: &str) -> Result<(), Fault> {
        (self.send_and_wait(commands, Instant::now() + SETUP_TIMEOUT)).await
    }

    /// Clears the hash, sends `setup`, then `go`, and listens until `bestmove`.
    pub async fn search(
        &mut self,
        position: &Chess,
        setup: &str,
        go: &str,
        deadline: Instant,
    ) -> Result<Report, Fault> {
        (self.send_and_wait(&format!("{setup}ucinewgame\n"), deadline)).await?;
        self.0.send(go).await?;
        let mut info = Info::default();
        loop {
            let line = self.0.next_line(deadline).await?;
            let mut words = line.split_ascii_whitespace();
            match words.next() {
                Some("info") if words.next() != Some("string") => info.note(line),
                Some("bestmove") => {
                    let best = words.next().and_then(|uci| board::legal(position, uci));
                    return best.map(|best| Report { best, info }).ok_or_else(|| {
                        let line = text::excerpt(&line, 60);
                        self.fault(&format!("gave no legal move, but `{line}`"))
                    });
                }
                _ => {}
            }
        }
    }

    pub fn fault(&self, what: &str) -> Fault {
        self.0.fault(what)
    }

    async fn send_and_wait(&mut self, commands: &str, deadline: Instant) -> Result<(), Fault> {
        self.0.send(&format!("{commands}isready\n")).await?;
        while self.0.next_line(deadline).await? != "readyok" {}
        Ok(())
    }
}

/// What one search said.
pub struct Report {
    pub best: Move,
    info: Info,
}

impl Report {
    /// The engine's last lines, with its `bestmove` first and no line scored above it: a search
    /// that stops midway leaves some lines from the depth before. `None` if that move has no score.
    pub fn rough_analysis(&self, position: &Chess) -> Option<Analysis> {
        self.lines(position, None)
    }

    /// The same, fit for scoring. When the search stopped just as its move overtook the leader,
    /// that move's last exact score is far too low, and every move above it would tie with it.
    pub fn analysis(&self, position: &Chess) -> Option<Analysis> {
        let challenger = self.info.challenger.as_ref();
        let challenger = challenger.and_then(|info| read_line(position, info));
        self.lines(position, challenger.filter(|line| line.first == self.best))
    }

    fn lines(&self, position: &Chess, best: Option<Line>) -> Option<Analysis> {
        let read = |info: &String| read_line(position, info);
        let mut latest = self.info.latest.values().filter_map(read);
        let best = best
            .or_else(|| latest.find(|line| line.first == self.best))
            .or_else(|| {
                let score = score(self.info.without_moves.as_ref()?)?;
                Line::read(position, score, [board::uci(self.best).as_str()])
            })?;
        let top_score = best.score;
        let mut lines = vec![best];
        for uci in self.info.ranked.values() {
            if let Some(mut line) = self.info.latest.get(uci).and_then(read)
                && lines.iter().all(|other| other.first != line.first)
            {
                line.score = line.score.min(top_score);
                lines.push(line);
            }
        }
        Analysis::new(lines)
    }
}

/// The `info` lines that no later one has replaced.
#[derive(Default)]
struct Info {
    /// By first move: its last line, where an exact score goes before a later bound.
    latest: BTreeMap<String, String>,
    /// The first move of each `multipv` place.
    ranked: BTreeMap<u8, String>,
    /// The last move that led with an exact score.
    leader: Option<String>,
    /// The lower bound with which another move has led since.
    challenger: Option<String>,
    /// The last score of an engine that prints no variation.
    without_moves: Option<String>,
}

impl Info {
    fn note(&mut self, line: String) {
        if score(&line).is_none() || self.latest.len() >= MAX_ITEMS {
            return;
        }
        let Some(first) = words_after(&line, "pv").next().map(str::to_owned) else {
            self.without_moves = Some(line);
            return;
        };
        let place = words_after(&line, "multipv").next();
        let place = place.and_then(|place| place.parse().ok()).unwrap_or(1);
        self.ranked.insert(place, first.clone());
        let is_bound = |line: &String| line.contains("bound");
        if place == 1 && !is_bound(&line) {
            (self.leader, self.challenger) = (Some(first.clone()), None);
        } else if place == 1 && line.contains("lowerbound") && self.leader.as_ref() != Some(&first)
        {
            self.challenger = Some(line.clone());
        }
        if !is_bound(&line) || self.latest.get(&first).is_none_or(is_bound) {
            self.latest.insert(first, line);
        }
    }
}

fn read_line(position: &Chess, info: &str) -> Option<Line> {
    Line::read(position, score(info)?, words_after(info, "pv"))
}

fn score(info: &str) -> Option<i32> {
    let mut words = words_after(info, "score");
    match (words.next()?, words.next()?.parse::<i32>().ok()?) {
        ("cp", centipawns) => Some(centipawns.clamp(-MAX_CENTIPAWNS, MAX_CENTIPAWNS)),
        ("mate", moves @ (-999..=-1 | 1..=999)) => Some(moves.signum() * MATE - moves),
        _ => None,
    }
}

fn words_after<'t>(line: &'t str, key: &'t str) -> impl Iterator<Item = &'t str> {
    (line.split_ascii_whitespace())
        .skip_while(move |word| *word != key)
        .skip(1)
}

/// Whether an engine's lines give the first move `e2e4` a score.
#[cfg(any(test, fuzzing))]
pub fn fuzz_uci(text: &str) -> bool {
    let (position, mut info) = (Chess::default(), Info::default());
    for line in text.lines() {
        DeclaredOption::read(line);
        info.note(line.to_owned());
    }
    let best = board::legal(&position, "e2e4").expect("the move is legal");
    let report = Report { best, info };
    report.rough_analysis(&position).is_some() & report.analysis(&position).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The moves and scores that a search from the start gives.
    fn analysis(infos: &[&str], best: &str) -> Option<Vec<(String, i32)>> {
        let start = Chess::default();
        let mut info = Info::default();
        infos
            .iter()
            .for_each(|line| info.note(format!("info {line}")));
        let best = board::legal(&start, best)?;
        let analysis = Report { best, info }.analysis(&start)?;
        Some(
            analysis
                .lines()
                .iter()
                .map(|line| (board::uci(line.first), line.score))
                .collect(),
        )
    }

    #[test]
    fn a_search_that_stops_midway_is_read_fairly() {
        let finished = [
            "multipv 1 score cp 80 pv e2e4",
            "multipv 2 score cp 20 pv d2d4",
            "multipv 3 score cp -300 pv g2g4",
        ];
        let second = "multipv 2 score cp 80 pv e2e4";
        let third = "multipv 3 score cp 20 pv d2d4";
        for (last, expected) in [
            (
                &["multipv 1 score cp 95 lowerbound pv e2e4"][..],
                [("e2e4", 80), ("d2d4", 20), ("g2g4", -300)],
            ),
            (
                &["multipv 1 score cp 10 pv e2e4"],
                [("e2e4", 10), ("d2d4", 10), ("g2g4", -300)],
            ),
            (
                &["multipv 1 score cp 150 lowerbound pv g2g4", second, third],
                [("g2g4", 150), ("e2e4", 80), ("d2d4", 20)],
            ),
            (
                &["multipv 3 score mate -2 pv g2g4"],
                [("e2e4", 80), ("d2d4", 20), ("g2g4", 2 - MATE)],
            ),
        ] {
            let read = analysis(&[&finished, last].concat(), expected[0].0).unwrap();
            assert_eq!(read, expected.map(|(uci, score)| (uci.to_owned(), score)));
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded(256))]

        #[test]
        fn whatever_an_engine_says_its_own_move_comes_first(
            infos in prop::collection::vec(
                "(multipv [0-3] )?score (cp|mate|x) -?[0-9]{0,11} (lowerbound |upperbound )?(pv (e2e4|d2d4|e2e5|é) ?){0,2}",
                0..6,
            )
        ) {
            let infos: Vec<&str> = infos.iter().map(String::as_str).collect();
            if let Some(lines) = analysis(&infos, "e2e4") {
                prop_assert_eq!(lines[0].0.as_str(), "e2e4");
                prop_assert!(lines.iter().all(|(_, score)| score.abs() < MATE));
            }
        }
    }
}
