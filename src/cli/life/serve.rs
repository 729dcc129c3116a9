//! `evalrun life serve`

use super::SettingFlags;
use crate::base::InputError;
use crate::cli::{Exit, serve};
use crate::games::life::Settings;

/// Serve the lab, to draw a board or ask a model for one; /benchmark is the leaderboard
#[derive(clap::Args)]
#[command(
    about = "Serve the lab, to draw a board or ask a model for one; /benchmark is the leaderboard",
    after_help = "Example:\n  evalrun life serve --rows 12 --cols 12"
)]
pub struct Args {
    #[command(flatten)]
    server: serve::Args,
    #[command(flatten)]
    settings: SettingFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    serve::serve(args.server, args.settings.over(Settings::default())?, "lab").await
}
