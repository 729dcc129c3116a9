//! `evalrun cache`

use super::{Exit, output};
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::model::Cache;

/// Find or empty the reply cache
#[derive(clap::Subcommand)]
#[command(after_help = "\
The cache is in your cache folder, or in EVALRUN_CACHE_DIR.

Examples:
  du -sh \"$(evalrun cache path)\"
  evalrun cache clear")]
pub enum Action {
    /// Print the cache's folder
    Path,
    /// Remove every cached reply
    Clear,
}

pub fn run(action: Action) -> Result<Exit, InputError> {
    let root = Cache::root()?;
    match action {
        Action::Path => output::say(root.display()),
        Action::Clear => {
            let removed =
                Cache::clear(&root).map_err(|error| files::cannot_write(&root, &error))?;
            let replies = counted(removed, "reply");
            output::say(format!("Removed {replies} from {}.", root.display()));
        }
    }
    Ok(Exit::Passed)
}
