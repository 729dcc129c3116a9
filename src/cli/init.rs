//! `evalrun init`

use std::path::PathBuf;

use super::{Exit, command_line, output};
use crate::base::text::counted;
use crate::base::{InputError, built_in_files, files};

/// Write the built-in suites, baseline, prompts, models, games, schemas and examples, to edit. No file is overwritten
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun init
  evalrun init evals && evalrun evals/suites/nightly.yaml")]
pub struct Args {
    /// The folder to write into [default: the current one]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let folder = args.folder.unwrap_or_default();
    let mut written = 0;
    for (name, content) in built_in_files() {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() {
            files::write_bytes(&path, content)?;
            written += 1;
        } else if std::fs::read(&path).ok().as_deref() != Some(content) {
            output::note(format!(
                "Kept {}, which differs from the built-in one.",
                path.display()
            ));
        }
    }
    let suite = command_line::quoted(&folder.join("suites/nightly.yaml"));
    output::say(format!(
        "Wrote {}. Try: evalrun {suite}",
        counted(written, "file")
    ));
    Ok(Exit::Passed)
}
