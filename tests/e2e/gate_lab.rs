//! Sixty chess positions, and an endpoint that solves as many of them as a test asks.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::{Endpoint, Project, Ran, Response};

const POSITIONS: usize = 60;

/// A model's name that would act in a spreadsheet, Markdown, XML and a terminal.
pub const HOSTILE: &str = "=cmd()|<b>\n\x1b[2J";
/// The skill at which the endpoint refuses every request.
pub const DOWN: usize = 99;
/// The skill at which it solves nine positions in ten, and fails to answer the tenth.
pub const PATCHY: usize = 98;

pub struct Lab {
    pub project: Project,
    pub endpoint: Endpoint,
    /// How many positions in ten are solved, and which ones.
    skill: Arc<[AtomicUsize; 2]>,
}

/// A knight stands somewhere else in each, and a2a4 is the answer to all.
fn positions() -> Vec<String> {
    let position = |index: usize| {
        let mut ranks = [*b"11111111"; 8];
        ranks[0][7 * (index / 30)] = b'k';
        (ranks[6][0], ranks[7][7]) = (b'P', b'K');
        ranks[3 + index % 5][1 + index / 5 % 6] = b'N';
        let board = String::from_utf8(ranks.join(&b'/')).unwrap();
        let runs = (2..=8).rev();
        runs.fold(board, |board, run| {
            board.replace(&"1".repeat(run), &run.to_string())
        })
    };
    (0..POSITIONS).map(position).collect()
}

impl Lab {
    /// A suite of the task `tactics`, with more keys for the suite and for the task.
    pub fn new(suite: &str, task: &str) -> Self {
        Self::with_positions(POSITIONS, suite, task)
    }

    /// The same with only the first `count` positions.
    pub fn with_positions(count: usize, suite: &str, task: &str) -> Self {
        let skill = Arc::new([AtomicUsize::new(9), AtomicUsize::new(0)]);
        let (shared, boards) = (skill.clone(), positions());
        let endpoint = Endpoint::scripted(move |request| {
            let (prompt, [tenths, luck]) = (
                request.prompt(),
                shared.each_ref().map(|value| value.load(SeqCst)),
            );
            let index = boards
                .iter()
                .position(|board| prompt.contains(board))
                .unwrap();
            let tenths = if prompt.contains("careless") {
                3
            } else {
                tenths
            };
            match tenths {
                DOWN => Response::error(400, "down"),
                PATCHY if (index + luck) % 10 == 9 => Response::error(504, "timed out"),
                _ if (index + luck) % 10 < tenths => Response::reply("Move: a2a4"),
                _ => Response::reply("Move: a2a3"),
            }
        });
        let project = Project::new();
        let line = |(index, board)| format!("{board} w - - bm a4; id \"p{index}\";\n");
        project
            .write(
                "set.epd",
                positions()
                    .iter()
                    .take(count)
                    .enumerate()
                    .map(line)
                    .collect::<String>(),
            )
            .write("prompts/chess/plain.j2", "{{ fen }}")
            .write("prompts/chess/careless.j2", "careless {{ fen }}");
        for model in ["m", "n", "o"] {
            project.model(
                model,
                &endpoint.url(),
                "retries = 0\nprice = { input = 1, output = 10 }",
            );
        }
        let lab = Self {
            project,
            endpoint,
            skill,
        };
        lab.suite(suite, task);
        lab
    }

    pub fn suite(&self, suite: &str, task: &str) {
        let unless = |text: &str, key: &str, value: &str| {
            if text.contains(key) {
                String::new()
            } else {
                format!("{key} {value}")
            }
        };
        let models = unless(suite, "models:", "[m]");
        let controls = unless(suite, "controls:", "[]");
        let prompts = unless(task, "prompts:", "[chess/plain]");
        let yaml = format!(
            "{models}\n{controls}\n{suite}\ntasks:\n  - id: tactics\n    game: chess\n    \
             positions: {{ file: set.epd }}\n    {prompts}\n    {task}\n"
        );
        self.project.write("lab.yaml", yaml);
    }

    pub fn skill(&self, tenths: usize, luck: usize) {
        self.skill[0].store(tenths, SeqCst);
        self.skill[1].store(luck, SeqCst);
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.project.run(arguments)
    }

    /// A lab whose suite has a baseline, accepted from the run in `base`.
    pub fn accepted(suite: &str, task: &str) -> Self {
        Self::accepted_with_positions(POSITIONS, suite, task)
    }

    pub fn accepted_with_positions(count: usize, suite: &str, task: &str) -> Self {
        let lab = Self::with_positions(count, &format!("baseline: base.json\n{suite}"), task);
        lab.run("lab.yaml --no-baseline --out base").exits(0);
        lab.run("accept base").exits(0);
        lab
    }

    /// Changes the `run.json` of a saved run.
    pub fn edit(&self, run: &str, change: impl FnOnce(&mut serde_json::Value)) {
        let file = format!("{run}/run.json");
        let mut json = self.project.json(&file);
        change(&mut json);
        self.project.write(&file, json.to_string());
    }
}

/// The JSON inside a page.
pub fn page_data(page: &str) -> serde_json::Value {
    let (_, rest) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// The text with every run of spaces and line breaks as one space.
pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
