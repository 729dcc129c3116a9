//! The command line itself: help, completions, pipes.

use crate::support::Project;

#[test]
fn completions_name_the_commands() {
    let ran = Project::new().run("completions bash").exits(0);
    assert!(ran.stdout.contains("completions"));
}
