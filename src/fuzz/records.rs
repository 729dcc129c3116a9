//! Saved runs, baselines, searches and the predecessors' result files, with what is worked out from them.

use std::path::Path;
use std::sync::LazyLock;

use super::{block_on, folder_with};
use crate::analysis::{self, Comparison};
use crate::games::{Registry, chess};
use crate::import::Saved;
use crate::report::{self, page::Bundle};
use crate::results::{Baseline, EPISODES_FILE, RUN_FILE, Run, SEARCH_FILE, Search};

/// What a baseline is compared with.
static RUN: LazyLock<Run> = LazyLock::new(|| {
    let text = include_str!("../../tests/fixtures/format-1/run/run.json");
    serde_json::from_str(text).expect("the fixture is a run")
});

/// The first line is `run.json`, and the others are its episodes.
pub fn run(text: &str) -> bool {
    let (run, episodes) = text.split_once('\n').unwrap_or((text, ""));
    let folder = folder_with(&[
        (RUN_FILE, run.as_bytes()),
        (EPISODES_FILE, episodes.as_bytes()),
    ]);
    let verified = block_on(crate::saved::verify(folder.path(), &Registry::built_in()));
    show(&folder.path().join(RUN_FILE)) && verified.is_ok_and(|it| it.problem_count == 0)
}

pub fn baseline(bytes: &[u8]) -> bool {
    let folder = folder_with(&[("baseline.json", bytes)]);
    let Ok(Some(baseline)) = Baseline::read(&folder.path().join("baseline.json")) else {
        return false;
    };
    report::gate_text(&Comparison::against(&baseline, &RUN, true), &RUN);
    true
}

pub fn search(bytes: &[u8]) -> bool {
    let folder = folder_with(&[(SEARCH_FILE, bytes)]);
    let Ok(Some(search)) = Search::read(folder.path()) else {
        return false;
    };
    report::search::summary(&search);
    report::search::write_page(&search, folder.path()).is_ok()
}

pub fn import(bytes: &[u8]) -> bool {
    let folder = folder_with(&[("result.json", bytes)]);
    show(&folder.path().join("result.json"))
}

/// Works out the summary, the gate, the leaderboard, the replays and the PGN of a saved file.
fn show(path: &Path) -> bool {
    let Ok(Some(saved)) = Saved::read(path) else {
        return false;
    };
    let run = &saved.run;
    report::summary(run, true);
    report::gate_text(&analysis::compare(run, run, true), run);
    analysis::leaderboard([run]);
    if let Ok(mut archive) = saved.archive(&Registry::built_in()) {
        let mut bundle = Bundle::default();
        for place in 0..archive.finished().count() {
            let _ = bundle.add(&mut archive, place);
        }
    }
    for episode in saved.episodes().into_iter().flatten().map_while(Result::ok) {
        let _ = chess::pgn::game(run, &episode, None);
    }
    true
}
