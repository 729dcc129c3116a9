//! Whatever the policy, the batches, the budget, the faults, the concurrency and the interruptions,
//! a run ends, buys no reply twice, and equals the unbroken run.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::batch_service::{BatchService, Fate};
use crate::support::scripts::{scrambled, start, wait_until};
use crate::support::{Project, Ran, Received};

const POSITIONS: usize = 20;
const MAX_RESUMES: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Policy {
    Everything,
    Sequential,
    Race,
    Ladder,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Faults {
    None,
    /// One request in eight fails with this status at its first try.
    Once(u16),
    /// One position is always refused, and `max_fault_rate` allows for that.
    Lasting,
}

#[derive(Debug, Clone, Copy)]
struct Draw {
    seed: u64,
    policy: Policy,
    faults: Faults,
    is_batched: bool,
    /// By how many requests the budget is raised for each resume.
    budget_step: Option<usize>,
    concurrency: usize,
    /// The first two processes get Ctrl-C after so many calls.
    interrupt_after: Option<usize>,
}

impl Draw {
    fn new(seed: u64) -> Self {
        fn pick<T: Copy>(seed: u64, what: &str, choices: &[T]) -> T {
            choices[scrambled((seed, what)) as usize % choices.len()]
        }
        use Policy::*;
        let policy = [Everything, Sequential, Race, Ladder][seed as usize % 4];
        let faults = [
            Faults::None,
            Faults::Once(500),
            Faults::Once(400),
            Faults::Lasting,
        ];
        // A ladder refuses `max_fault_rate`.
        let faults = if policy == Ladder {
            &faults[..3]
        } else {
            &faults
        };
        Self {
            seed,
            policy,
            faults: pick(seed, "faults", faults),
            is_batched: pick(seed, "batch", &[false, true]),
            budget_step: pick(seed, "budget", &[None, Some(11), Some(30)]),
            concurrency: pick(seed, "concurrency", &[1, 3, 64]),
            interrupt_after: pick(seed, "interrupt", &[None, Some(2), Some(9)]),
        }
    }

    fn suite(&self, budget: Option<usize>) -> String {
        let positions = "{game: chess, positions: {file: set.epd}, prompts: [chess/plain]}";
        let ladder = "{game: gomoku, opponent: ladder, size: 7, max_moves: 4, rounds: 8, \
                      prompts: [gomoku/plain]}";
        let (keys, task) = match self.policy {
            Policy::Everything => ("models: [m, weak]", positions),
            Policy::Sequential => (
                "models: [m]\nbaseline: base.json\ngate: {detect: 40}",
                positions,
            ),
            Policy::Race => ("models: [m, weak, twin]\nrace: true", positions),
            Policy::Ladder => ("models: [m]", ladder),
        };
        let mut suite = format!("controls: []\n{keys}\ntasks: [{task}]\n");
        if self.faults == Faults::Lasting {
            suite += "max_fault_rate: 0.1\n";
        }
        if let Some(requests) = budget {
            suite += &format!("budget: {{requests: {requests}}}\n");
        }
        suite
    }
}

#[derive(Default)]
struct Provider {
    is_reliable: bool,
    refuses_a_position: bool,
    has_failed: HashSet<String>,
    /// How often each request was answered.
    answered: HashMap<String, usize>,
}

impl Provider {
    fn serve(&mut self, draw: &Draw, request: &Received) -> Fate {
        let (model, prompt) = (request.body["model"].as_str().unwrap(), request.prompt());
        let name = format!("{model} {prompt}");
        let luck = scrambled((draw.seed, &prompt));
        if self.refuses_a_position && prompt.ends_with(" 7") {
            return Fate::Error(400, "refused");
        }
        if let Faults::Once(status) = draw.faults
            && !self.is_reliable
            && scrambled((draw.seed, &name)).is_multiple_of(8)
            && self.has_failed.insert(name.clone())
        {
            return Fate::Error(status, "failed");
        }
        *self.answered.entry(name).or_default() += 1;
        Fate::Reply(if draw.policy == Policy::Ladder {
            let legal: Vec<&str> = prompt.split_whitespace().skip(1).collect();
            format!("Move: {}", legal[luck as usize % legal.len()])
        } else if model != "weak" && !luck.is_multiple_of(10) {
            "Move: a2a4".to_owned()
        } else {
            "Move: a2a3".to_owned()
        })
    }
}

fn project(draw: &Draw, service: &BatchService) -> Project {
    let line =
        |case| format!("k7/8/8/8/8/8/P7/7K w - - bm a4; hmvc 0; fmvn {case}; id \"p{case}\";\n");
    let project = Project::new();
    project
        .write("suite.yaml", draw.suite(None))
        .write("set.epd", (1..=POSITIONS).map(line).collect::<String>())
        .write("prompts/chess/plain.j2", "{{ fen }}")
        .write(
            "prompts/gomoku/plain.j2",
            "{{ round }} {{ legal_moves | join(' ') }}",
        );
    for model in ["m", "weak", "twin"] {
        project.model(model, &service.endpoint.url(), "retries = 0");
    }
    project
}

/// What must not depend on how the run went.
fn results(project: &Project, run: &str) -> Vec<Value> {
    let fields = [
        "player",
        "score",
        "interval",
        "metrics",
        "cases",
        "opponents",
        "stopped",
        "sequence",
    ];
    let of_row = |row: Value| json!(fields.map(|field| row[field].clone()));
    project.rows(run).into_iter().map(of_row).collect()
}

/// Resumes until the run ends, and gives its exit code.
fn play_broken(draw: &Draw, project: &Project, service: &BatchService) -> Option<i32> {
    let batch = if draw.is_batched { "--batch" } else { "" };
    let command = format!(
        "suite.yaml --order-seed {} --concurrency {} {batch} --out broken --resume",
        draw.seed, draw.concurrency
    );
    for process in 1..=MAX_RESUMES {
        let budget = draw.budget_step.map(|step| step * process);
        project.write("suite.yaml", draw.suite(budget));
        let calls_before = service.endpoint.count();
        let mut child = start(&mut project.command(&command));
        let mut interrupt_after = draw.interrupt_after.filter(|_| process <= 2);
        wait_until(|| {
            let has_ended = child.try_wait().unwrap().is_some();
            let is_due = |calls: &mut usize| service.endpoint.count() >= calls_before + *calls;
            if !has_ended && interrupt_after.take_if(is_due).is_some() {
                // SAFETY: the child has not been waited for, so the id is still its own.
                unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
            }
            has_ended
        });
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_ne!(ran.code, Some(2), "{draw:?}\n{}", ran.all());
        if project.json("broken/run.json")["status"] == "complete" {
            return ran.code;
        }
    }
    panic!("{draw:?} did not end");
}

fn check(seed: u64) {
    let draw = Draw::new(seed);
    let provider = Arc::new(Mutex::new(Provider::default()));
    let shared = Arc::clone(&provider);
    let service = BatchService::scripted(move |it| shared.lock().unwrap().serve(&draw, it));
    let project = project(&draw, &service);
    provider.lock().unwrap().is_reliable = true;
    if draw.policy == Policy::Sequential {
        project.run("suite.yaml --no-baseline --out base").exits(0);
        project.run("accept base").exits(0);
    }
    provider.lock().unwrap().refuses_a_position = draw.faults == Faults::Lasting;
    let unbroken = project.run(&format!("suite.yaml --order-seed {seed} --out whole"));
    assert_eq!(
        project.json("whole/run.json")["status"],
        "complete",
        "{}",
        unbroken.all()
    );
    provider.lock().unwrap().is_reliable = false;
    provider.lock().unwrap().answered.clear();

    assert_eq!(
        play_broken(&draw, &project, &service),
        unbroken.code,
        "{draw:?}"
    );
    let answered = provider.lock().unwrap().answered.clone();
    assert!(
        answered.values().all(|count| *count == 1),
        "{draw:?}: {answered:?}"
    );
    assert_eq!(
        results(&project, "broken"),
        results(&project, "whole"),
        "{draw:?}"
    );
    project.run("verify broken").exits(0);
}

/// Most of the time goes to waiting, so the draws run side by side.
fn check_all(seeds: std::ops::Range<u64>) {
    for seeds in Vec::from_iter(seeds).chunks(8) {
        std::thread::scope(|scope| {
            for &seed in seeds {
                scope.spawn(move || check(seed));
            }
        });
    }
}

#[test]
fn a_broken_run_ends_buys_no_reply_twice_and_equals_the_unbroken_one() {
    check_all(0..8);
}

#[test]
#[ignore = "too slow unoptimised"]
fn so_does_each_of_160_more_draws() {
    check_all(8..168);
}
