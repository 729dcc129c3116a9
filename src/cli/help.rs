//! The list of commands in `evalrun --help`, grouped by job.

/// clap can list commands only under one heading, so the list is written out. The everyday commands
/// come first.
pub const TEMPLATE: &str = "\
{about-with-newline}
{usage-heading} {usage}

Score a model:
  run          Run a suite. The word `run` can be left out
  check        Check a suite, and forecast its cost. Nothing is sent
  init         Write the built-in suites, prompts and models, to edit

Read the results:
  compare      Give paired verdicts between two runs, or between the rows of one
  report       Rank the players of saved runs
  serve        Show saved runs in a browser
  accept       Make a run its suite's baseline

Improve a model or a prompt:
  prompt       Print a suite's prompts as a model would get them
  optimize     Search for a better prompt, and test it on held-out cases
  env          Give rows, rewards and episodes to train on

Work on saved runs:
  verify       Check a run from its own transcripts
  rescore      Score a run's replies again with today's reader and judge
  merge        Join a suite's shards into one run
  export       Write episodes for analysis or fine-tuning

Games:
  play         Play a match in the terminal
  game         Start a game of your own, or check one
  chess        Position sets, answer keys, PGN, and LLMCheesBench's commands
  gomoku       An engine for other programs, and GomokuBench's commands
  life         Score and search for boards, and game-of-life-bench's commands
  arena        Let agents play Renju against each other over MCP
  calibrate    Measure the ratings of a ladder's rungs

Set-up:
  cache        Find or empty the reply cache
  completions  Print a shell's completion script
  help         Print this message, or a command's own help

Options:
{options}{after-help}";

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_is_listed_once() {
        let mut cli = crate::cli::Cli::command();
        cli.build();
        let mut commands: Vec<&str> = cli.get_subcommands().map(|it| it.get_name()).collect();
        let entries = TEMPLATE.lines().filter(|line| line.starts_with("  "));
        let mut listed: Vec<&str> = entries
            .filter_map(|line| line.split_whitespace().next())
            .collect();
        commands.sort();
        listed.sort();
        assert_eq!(listed, commands);
    }
}
