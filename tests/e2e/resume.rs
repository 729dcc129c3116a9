//! Runs that are killed, interrupted or starved of disk, and resumed.

use std::collections::{HashMap, HashSet};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::support::scripts::{
    board, gomoku_suite, life_suite, point, scrambled, start, wait_until,
};
use crate::support::{Endpoint, Project, Ran, Response};

const RUN: &str = "suite.yaml --out out --resume";

/// A run that nothing disturbed.
struct Unbroken {
    project: Project,
    requests: usize,
}

impl Unbroken {
    fn run(suite: &str) -> Self {
        let endpoint = Endpoint::replying(point);
        let project = Project::playing(suite, &endpoint, "");
        project.run(RUN).exits(0);
        let requests = endpoint.requests().len();
        Self { project, requests }
    }

    /// Asserts that the run in the folder `out` of `other` equals this one.
    #[track_caller]
    fn assert_equals(&self, other: &Project) {
        assert_eq!(other.transcripts("out"), self.project.transcripts("out"));
        for field in ["score", "usage", "cases"] {
            assert_eq!(
                other.rows("out")[0][field],
                self.project.rows("out")[0][field]
            );
        }
    }
}

/// Asserts that the run in `out` equals one that nothing disturbed, and gives that one's requests.
#[track_caller]
fn assert_as_if_unbroken(project: &Project, suite: &str) -> usize {
    let unbroken = Unbroken::run(suite);
    unbroken.assert_equals(project);
    unbroken.requests
}

/// An endpoint whose replies, from the request `first` on, wait until the cell is set.
fn holding_from(first: usize) -> (Endpoint, Arc<OnceLock<()>>) {
    let released = Arc::new(OnceLock::new());
    let release = released.clone();
    let endpoint = Endpoint::replying(move |request| {
        if request.index >= first {
            release.wait();
        }
        point(request)
    });
    (endpoint, released)
}

fn send(child: &Child, signal: libc::c_int) {
    // SAFETY: the child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as libc::pid_t, signal) }, 0);
}

fn survives_kills(kills: u64) {
    const AT_ONCE: usize = 3;
    let suite = gomoku_suite(kills as usize, 40, &format!("concurrency: {AT_ONCE}"));
    let endpoint = Endpoint::scripted(|request| {
        Response::reply(&point(request))
            .delay(Duration::from_micros(scrambled(request.index) % 4000))
    });
    // The key tells the endpoint which process a request comes from.
    let project = Project::playing(&suite, &endpoint, "api_key_env = \"PROCESS\"");
    let process = |number: u64| {
        let mut command = project.command(RUN);
        command.env("PROCESS", format!("process-{number}"));
        start(&mut command)
    };
    for kill in 0..kills {
        // With no further request to wait for, the kill comes while the run starts up.
        let due = endpoint.requests().len() + scrambled(kill) as usize % 12;
        let mut child = process(kill);
        wait_until(|| endpoint.requests().len() >= due);
        std::thread::sleep(Duration::from_micros(scrambled((kill, 1)) % 8000));
        child.kill().unwrap();
        assert_eq!(
            child.wait().unwrap().code(),
            None,
            "the run ended before the kill"
        );
    }
    Ran::from(process(kills).wait_with_output().unwrap()).exits(0);
    let needed = assert_as_if_unbroken(&project, &suite);

    let mut later = HashSet::new();
    let mut lost = HashMap::<String, usize>::new();
    for request in endpoint.requests().iter().rev() {
        if !later.insert(request.prompt()) {
            *lost
                .entry(request.headers["authorization"].clone())
                .or_default() += 1;
        }
    }
    assert_eq!(later.len(), needed);
    assert!(lost.values().all(|count| *count <= AT_ONCE), "{lost:?}");
    println!(
        "{kills} kills: {needed} replies, {} requests sent again",
        lost.values().sum::<usize>()
    );
}

#[test]
fn kills_lose_only_the_requests_in_flight() {
    survives_kills(6);
}

#[test]
#[ignore = "too slow unoptimised"]
fn fifty_kills_lose_only_the_requests_in_flight() {
    survives_kills(50);
}

fn wait_for_saved_status(project: &Project) {
    wait_until(|| project.json("out/run.json")["status"] == "incomplete");
}

#[test]
fn a_signal_saves_the_status_and_then_waits_for_the_replies_in_flight() {
    let suite = gomoku_suite(2, 16, "");
    let unbroken = Unbroken::run(&suite);
    let interrupt = |signal| {
        let (endpoint, released) = holding_from(3);
        let project = Project::playing(&suite, &endpoint, "");
        let child = start(with_hangup(&mut project.command(RUN), libc::SIG_DFL));
        wait_until(|| endpoint.requests().len() == 5);
        send(&child, signal);
        wait_for_saved_status(&project);
        // The replies are slower than any short grace period would be.
        std::thread::sleep(Duration::from_millis(3500));
        released.set(()).unwrap();
        Ran::from(child.wait_with_output().unwrap())
            .exits(130)
            .says("every reply is kept")
            .says("--resume");
        assert_eq!(project.json("out/run.json")["usage"]["requests"], 5);

        project.run(RUN).exits(0);
        unbroken.assert_equals(&project);
        assert_eq!(endpoint.requests().len(), unbroken.requests);
    };
    std::thread::scope(|scope| {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            scope.spawn(move || interrupt(signal));
        }
    });
}

#[test]
fn a_second_signal_drops_the_replies_in_flight_and_says_so() {
    let (endpoint, released) = holding_from(3);
    let project = Project::playing(&gomoku_suite(2, 16, ""), &endpoint, "");
    let mut child = start(&mut project.command(RUN));
    wait_until(|| endpoint.requests().len() == 5);
    wait_until(|| {
        send(&child, libc::SIGTERM);
        child.try_wait().unwrap().is_some()
    });
    released.set(()).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(130);
    assert!(
        !ran.says("2 replies in flight will have to be bought again")
            .all()
            .contains("is kept")
    );
}

/// Sets what SIGHUP does when the command starts, whatever the tests themselves inherited.
fn with_hangup(command: &mut Command, action: libc::sighandler_t) -> &mut Command {
    // SAFETY: the call is safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGHUP, action);
            Ok(())
        })
    }
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let (endpoint, released) = holding_from(0);
    let project = Project::playing(&gomoku_suite(1, 16, ""), &endpoint, "");
    let child = start(with_hangup(&mut project.command(RUN), libc::SIG_IGN));
    wait_until(|| !endpoint.requests().is_empty());
    send(&child, libc::SIGHUP);
    released.set(()).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(0);
}

#[test]
fn a_deleted_or_renamed_folder_stops_the_run() {
    for is_renamed in [false, true] {
        let suite = gomoku_suite(3, 12, "concurrency: 2");
        let (endpoint, released) = holding_from(3);
        let project = Project::playing(&suite, &endpoint, "");
        let child = start(&mut project.command("suite.yaml --out first"));
        wait_until(|| endpoint.requests().len() == 5);
        if is_renamed {
            std::fs::rename(project.path("first"), project.path("out")).unwrap();
        } else {
            std::fs::remove_dir_all(project.path("first")).unwrap();
        }
        released.set(()).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap()).exits(3);
        assert!(!ran.says("deleted or renamed").all().contains("is kept"));
        assert_eq!(
            (endpoint.requests().len(), project.path("first").exists()),
            (5, false)
        );
        if is_renamed {
            project.run(RUN).exits(0);
            assert_eq!(
                assert_as_if_unbroken(&project, &suite),
                endpoint.requests().len()
            );
        }
    }
}

#[test]
fn concurrency_is_fitted_to_the_limit_on_open_files() {
    let endpoint = Endpoint::scripted(|request| {
        Response::reply(&board(request.index)).delay(Duration::from_millis(300))
    });
    let suite = life_suite(140, "concurrency: 140\ncache: true") + "    prompts: [p.j2]";
    let project = Project::playing(&suite, &endpoint, "retries = 0");
    project.write("p.j2", "Play.");
    let mut command = project.command(RUN);
    // SAFETY: the call is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            let limit = libc::rlimit {
                rlim_cur: 128,
                rlim_max: 128,
            };
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
            Ok(())
        });
    }
    let ran = Ran::from(command.output().unwrap()).exits(0);
    let ran = ran.says("128 open files lowers the concurrency from 140 to 64");
    assert!(!ran.all().contains("again"), "{}", ran.all());
    let cached = project.run("suite.yaml --out again --json").exits(0).json();
    assert_eq!(
        (&cached["usage"]["cached"], endpoint.requests().len()),
        (&140.into(), 140)
    );
}

/// A project whose run the budget stopped in the middle of its games, and the suite to finish it.
fn stopped_half_way(endpoint: &Endpoint) -> (Project, String) {
    let stopped = gomoku_suite(3, 16, "concurrency: 2\nbudget: {requests: 21}");
    let (project, suite) = (
        Project::playing(&stopped, endpoint, ""),
        gomoku_suite(3, 16, ""),
    );
    project.run(RUN).exits(3);
    project.write("suite.yaml", &suite);
    (project, suite)
}

#[test]
fn a_damaged_journal_line_costs_one_reply() {
    let endpoint = Endpoint::replying(point);
    let (project, suite) = stopped_half_way(&endpoint);
    let journal = project.read("out/journal.jsonl");
    let mut lines: Vec<&str> = journal.lines().collect();
    let of_last_game = |line: &&str| line.contains(r#""round":3"#) && line.contains("reply");
    assert!(lines.iter().copied().filter(of_last_game).count() > 2);
    let place = lines.iter().position(of_last_game).unwrap();
    lines[place] = "\0\0\0 damaged";
    project.write("out/journal.jsonl", lines.join("\n") + "\n");
    project
        .run(RUN)
        .exits(0)
        .says(&format!("line {}: passing over 1 damaged line", place + 1));
    assert_eq!(
        assert_as_if_unbroken(&project, &suite) + 1,
        endpoint.requests().len()
    );
}

#[test]
fn a_cut_or_missing_run_file_is_rebuilt() {
    let endpoint = Endpoint::replying(point);
    let (stopped, suite) = stopped_half_way(&endpoint);
    let paid = endpoint.requests().len();
    let unbroken = Unbroken::run(&suite);
    let whole = stopped.read("out/run.json");
    for kept_share in [None, Some(0.0), Some(0.1), Some(0.99)] {
        let project = Project::playing(&suite, &endpoint, "");
        for file in stopped.path("out").read_dir().unwrap().map(Result::unwrap) {
            let copy = format!("out/{}", file.file_name().display());
            project.write(&copy, std::fs::read(file.path()).unwrap());
        }
        std::fs::remove_file(project.path("out/run.json")).unwrap();
        if let Some(share) = kept_share {
            let length = (whole.len() as f64 * share) as usize;
            project.write("out/run.json", &whole.as_bytes()[..length]);
            project.run("verify out").exits(2).says("--resume");
        }
        let before = endpoint.requests().len();
        project
            .run(&format!("{RUN} --seed 9"))
            .exits(2)
            .says("cannot be resumed");
        project.run(RUN).exits(0).says("rebuilt");
        unbroken.assert_equals(&project);
        assert_eq!(endpoint.requests().len() - before, unbroken.requests - paid);
        project.run("verify out").exits(0);
    }
}

#[test]
fn a_signal_ends_a_wait_for_a_retry() {
    let endpoint = Endpoint::scripted(|_| Response::error(503, "busy").header("retry-after", 250));
    let project = Project::playing(&gomoku_suite(1, 16, ""), &endpoint, "");
    let mut child = start(&mut project.command(RUN));
    wait_until(|| !endpoint.requests().is_empty());
    send(&child, libc::SIGINT);
    wait_until(|| child.try_wait().unwrap().is_some());
    assert_eq!(
        (child.wait().unwrap().code(), endpoint.requests().len()),
        (Some(130), 1)
    );
}

#[test]
fn two_processes_cannot_share_a_folder() {
    let (endpoint, released) = holding_from(0);
    let project = Project::playing(&gomoku_suite(1, 10, ""), &endpoint, "");
    let first = start(&mut project.command(RUN));
    wait_until(|| !endpoint.requests().is_empty());
    project.run(RUN).exits(2).says("another evalrun");
    assert_eq!(endpoint.requests().len(), 1);
    released.set(()).unwrap();
    Ran::from(first.wait_with_output().unwrap()).exits(0);
}

#[test]
fn torn_last_lines_are_fine() {
    let endpoint = Endpoint::replying(point);
    let project = Project::playing(
        &gomoku_suite(3, 16, "concurrency: 1\nbudget: {requests: 9}"),
        &endpoint,
        "",
    );
    project.run(RUN).exits(3);
    for file in ["out/episodes.jsonl", "out/journal.jsonl"] {
        let text = project.read(file);
        project.write(file, &text[..text.len() - 9]);
    }
    let suite = gomoku_suite(3, 16, "");
    project.write("suite.yaml", &suite).run(RUN).exits(0);
    assert!(endpoint.requests().len() <= assert_as_if_unbroken(&project, &suite) + 1);
}

#[test]
fn a_change_that_matters_is_refused_by_name() {
    let endpoint = Endpoint::replying(point);
    let suite = gomoku_suite(2, 16, "budget: {requests: 3}");
    let project = Project::playing(&suite, &endpoint, "");
    project.run(RUN).exits(3);
    let model = project.read("models/m.toml");
    let prompt =
        std::fs::read_to_string(crate::support::repository("prompts/gomoku/default.j2")).unwrap();
    for (file, before, after, named) in [
        ("suite.yaml", &suite, format!("seed: 7\n{suite}"), "seed"),
        (
            "suite.yaml",
            &suite,
            suite.replace("random", "easy"),
            "opponent",
        ),
        (
            "models/m.toml",
            &model,
            format!("{model}[extra_body]\ntemperature = 1"),
            "temperature",
        ),
        (
            "prompts/gomoku/default.j2",
            &prompt,
            prompt.replace("your move", "your turn"),
            "gomoku/default",
        ),
    ] {
        project.write(file, after).run(RUN).exits(2).says(named);
        project.write(file, before);
    }
    assert_eq!(endpoint.requests().len(), 3);

    let suite = gomoku_suite(2, 16, "concurrency: 2\nmax_fault_rate: 0.5");
    project.model(
        "m",
        &endpoint.url(),
        "timeout_seconds = 9\nretries = 1\nrate_limit_rpm = 60000",
    );
    project.write("suite.yaml", &suite).run(RUN).exits(0);
    assert_eq!(
        assert_as_if_unbroken(&project, &suite),
        endpoint.requests().len()
    );
}

#[test]
fn resume_without_a_folder_finds_the_unfinished_run() {
    let endpoint = Endpoint::replying(point);
    let project = Project::playing(&gomoku_suite(2, 16, "budget: {requests: 3}"), &endpoint, "");
    project.run("suite.yaml").exits(3);
    project.write("suite.yaml", gomoku_suite(2, 16, ""));
    let run = project.run("suite.yaml --resume --json").exits(0).json();
    assert_eq!(run["usage"]["requests"], endpoint.requests().len());
    assert_eq!(project.path("results/suite").read_dir().unwrap().count(), 1);
}

#[test]
fn a_full_disk_stops_the_run_and_loses_no_reply() {
    let suite = gomoku_suite(6, 16, "concurrency: 2");
    let endpoint = Endpoint::replying(point);
    let project = Project::playing(&suite, &endpoint, "");
    let mut command = project.command(RUN);
    limit_file_size(&mut command);
    Ran::from(command.output().unwrap())
        .exits(3)
        .says("disk is full")
        .says("--resume");
    project.run(RUN).exits(0);
    assert_eq!(
        assert_as_if_unbroken(&project, &suite),
        endpoint.requests().len()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn replies_that_could_not_be_saved_are_counted() {
    let endpoint = Endpoint::replying(|_| format!("{}\n{}", "Hmm. ".repeat(8000), board(0)));
    let project = Project::playing(&life_suite(4, "concurrency: 4"), &endpoint, "");
    let mut command = project.command(RUN);
    limit_file_size(&mut command);
    let ran = Ran::from(command.output().unwrap()).exits(3);
    let bought = endpoint.requests().len();
    ran.says(&format!("{bought} paid repl"))
        .says("could not be saved");
    assert_eq!(project.json("out/run.json")["usage"]["failed"], bought);
    project.run(RUN).exits(0);
    let usage = &project.json("out/run.json")["usage"];
    assert_eq!([&usage["requests"], &usage["failed"]], [4, bought]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root, to mount a small file system"]
fn a_small_disk_is_refused_or_stops_the_run_with_every_reply_kept() {
    let endpoint = Endpoint::replying(|_| format!("{}\n{}", "Hmm. ".repeat(8000), board(0)));
    let project = Project::playing(&life_suite(400, "concurrency: 64"), &endpoint, "");
    // The mount belongs to a namespace of its own, so it ends with the script.
    let script = "mkdir disk && mount -t tmpfs -o size=900k none disk || exit 1
        $0 suite.yaml --out disk/out; echo \"small: $?\"
        mount -o remount,size=25m disk; $0 suite.yaml --out disk/out; echo \"full: $?\"
        mount -o remount,size=99m disk; $0 suite.yaml --out disk/out --resume";
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", script, &crate::support::binary()]);
    let ran = Ran::from(command.current_dir(project.path("")).output().unwrap());
    ran.exits(0)
        .says("small: 2")
        .says("set aside for the replies")
        .says("full: 3");
    assert_eq!(endpoint.requests().len(), 400);
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_leaves_no_engine_behind() {
    let engine = "while read line; do case $line in\n\
        uci) echo 'id name Stuck'; echo uciok;;\n\
        isready) echo readyok;;\n\
        go*) echo $$ >> \"$1\"; exec sleep 600;;\n\
        esac; done\n";
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let project = Project::new();
        let (script, ids) = (project.path("engine.sh"), project.path("ids"));
        let opponent = format!(
            "{{uci: \"sh {} {}\", nodes: 1}}",
            script.display(),
            ids.display()
        );
        let suite = format!(
            "controls: [random]\ntasks: [{{game: chess, rounds: 1, opponent: {opponent}}}]"
        );
        project
            .write("engine.sh", engine)
            .write("ids", "")
            .write("suite.yaml", suite);
        let child = start(&mut project.command(RUN));
        wait_until(|| project.read("ids").ends_with('\n'));
        send(&child, signal);
        Ran::from(child.wait_with_output().unwrap()).exits(130);
        for id in project.read("ids").lines() {
            // A dead process that nobody has waited for has no command line.
            let is_alive =
                || std::fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|it| !it.is_empty());
            wait_until(|| !is_alive());
        }
    }
}

fn limit_file_size(command: &mut Command) {
    // A limit on the size of a file fails a write half-way, as a full disk does.
    // SAFETY: both calls are safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            let limit = libc::rlimit {
                rlim_cur: 30_000,
                rlim_max: 30_000,
            };
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            Ok(())
        });
    }
}
