//! `merge` and `rescore` leave a whole run, or nothing.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;

use crate::support::scripts::{start, wait_until};
use crate::support::{Project, Ran};

const SUITE: &str = "controls: [random]\ntasks: [{game: chess, positions: {set: core, sample: 4}}]";

/// Sends `signal` to a command once it has made `file`.
fn stop_at(project: &Project, command: &str, file: &str, signal: i32) -> Ran {
    let child = start(&mut project.command(command));
    wait_until(|| project.path(file).exists());
    // SAFETY: the process is our child, and has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
    child.wait_with_output().unwrap().into()
}

fn hidden_files(project: &Project, folder: &str) -> usize {
    let entries = project.path(folder).read_dir().unwrap().flatten();
    entries
        .filter(|entry| entry.file_name().as_bytes().starts_with(b"."))
        .count()
}

#[test]
fn a_command_that_is_stopped_while_it_copies_can_be_repeated() {
    let project = Project::new();
    project.write("s.yaml", SUITE);
    for flags in ["--shard 1/2 --out 1", "--shard 2/2 --out 2", "--out whole"] {
        project.run(&format!("s.yaml {flags}")).exits(0);
    }
    for (command, source, file, signal) in [
        ("merge 1 2 --out new", "2", "episodes", libc::SIGTERM),
        ("rescore whole --out new", "whole", "journal", libc::SIGKILL),
    ] {
        // A pipe that nobody writes to holds the command in the middle of its work.
        let episodes = project.path(&format!("{source}/episodes.jsonl"));
        std::fs::rename(&episodes, project.path("aside")).unwrap();
        let pipe = CString::new(episodes.as_os_str().as_bytes()).unwrap();
        // SAFETY: `pipe` is a string that ends with a zero.
        assert_eq!(unsafe { libc::mkfifo(pipe.as_ptr(), 0o600) }, 0);
        let begun = format!(".new.draft/run/{file}.jsonl");
        stop_at(&project, command, &begun, signal);
        assert!(!project.path("new").exists());

        std::fs::rename(project.path("aside"), &episodes).unwrap();
        project.run(command).exits(0).says("Results: new");
        assert_eq!(project.episodes("new"), project.episodes("whole"));
        assert_eq!(hidden_files(&project, ""), 0);
        std::fs::remove_dir_all(project.path("new")).unwrap();
    }
}

#[test]
fn a_rescore_that_is_interrupted_while_it_judges_leaves_nothing() {
    let project = Project::new();
    project.write("s.yaml", SUITE);
    project.write(
        "long.yaml",
        "controls: [engine]\ntasks: [{game: life, rounds: 20000}]",
    );
    project.run("s.yaml --out run").exits(0);
    let command = "rescore run --suite long.yaml --out new";
    stop_at(
        &project,
        command,
        ".new.draft/run/heartbeat.jsonl",
        libc::SIGINT,
    )
    .exits(130)
    .says("nothing was written");
    assert!(!project.path("new").exists());
    assert_eq!(hidden_files(&project, ""), 0);
}

#[test]
fn a_folder_that_exists_keeps_its_other_files() {
    let project = Project::new();
    project
        .write("s.yaml", SUITE)
        .write("new/job.log", "queued");
    project.run("s.yaml --out run").exits(0);
    project.run("rescore run --out new").exits(0);
    project.run("verify new").exits(0);
    assert_eq!(project.read("new/job.log"), "queued");
    assert_eq!(hidden_files(&project, "new"), 0);
}
