//! `evalrun cache`

use super::{Exit, output};
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::model::Cache;

/// Find or empty the reply cache
#[derive(clap::Args)]
#[command(after_help = "\
The cache is in your cache folder, or in EVALRUN_CACHE_DIR.

Examples:
  du -sh \"$(evalrun cache path)\"
  evalrun cache clear")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the cache's folder
    Path,
    /// Remove every cached reply
    Clear,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let root = Cache::root()?;
    match args.action {
        Action::Path => output::say(root.display()),
        Action::Clear => {
            let removed =
                Cache::clear(&root).map_err(|error| files::cannot_write(&root, &error))?;
            output::say(format!(
                "Removed {} from {}.",
                counted(removed, "reply"),
                root.display()
            ));
        }
    }
    Ok(Exit::Passed)
}
