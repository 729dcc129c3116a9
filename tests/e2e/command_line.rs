//! The command line itself: help, completions, pipes.

use crate::support::{Project, Ran};

/// The commands that a help text lists.
fn commands(help: &str) -> Vec<String> {
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    (listed.take_while(|line| !line.is_empty()))
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_command_has_examples_in_its_help_and_completions() {
    let project = Project::new();
    let script = project.run("completions bash").exits(0).stdout;
    let help = project.run("--help").exits(0).says("Examples:").stdout;
    let (_, groups) = help.split_once("Score a model:").unwrap();
    let (groups, _) = groups.split_once("Options:").unwrap();
    let listed = groups.lines().filter(|line| line.starts_with("  "));
    let top = commands(&format!("Commands:\n{}", Vec::from_iter(listed).join("\n")));
    assert!(top.len() > 10, "{top:?}");
    for command in top {
        assert!(script.contains(&command), "{command}");
        let help = project.run(&format!("{command} --help")).exits(0).stdout;
        let shows_example = |help: &str| help.contains("Example");
        let inner = commands(&help);
        let inner_helps = inner
            .iter()
            .map(|inner| project.run(&format!("{command} {inner} --help")));
        let inner_helps: Vec<_> = inner_helps.map(|ran| ran.exits(0).stdout).collect();
        let all_inner =
            !inner_helps.is_empty() && inner_helps.iter().all(|help| shows_example(help));
        assert!(
            shows_example(&help) || all_inner,
            "{command} has no example"
        );
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_run_nor_its_exit_code() {
    let project = Project::new();
    project.write("s.yaml", "tasks: [{game: life, rounds: 2}]");
    for line in [
        "s.yaml -v --out run",
        "s.yaml --json",
        "prompt s.yaml",
        "report run",
        "completions zsh",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(line);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        Ran::from(command.output().unwrap()).exits(0);
    }
    assert_eq!(project.json("run/run.json")["status"], "complete");
}
