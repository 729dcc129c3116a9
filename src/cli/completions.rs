//! `evalrun completions`

use clap::CommandFactory;

use super::{Cli, Exit, output};
use crate::base::InputError;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun completions bash > ~/.local/share/bash-completion/completions/evalrun
  evalrun completions zsh > ~/.zfunc/_evalrun")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    // The generator panics when a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "evalrun", &mut script);
    output::raw(|out| out.write_all(&script))?;
    Ok(Exit::Passed)
}
