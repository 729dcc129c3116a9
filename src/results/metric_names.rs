//! The names of the metrics that every game, or every match, has. A game may add any others.

pub const SCORE: &str = "score";
pub const LEGAL_RATE: &str = "legal_rate";
pub const FORFEIT_RATE: &str = "forfeit_rate";
pub const TRUNCATED_RATE: &str = "truncated_rate";
/// A case takes it from the usage of its episodes. An episode does not repeat it.
pub const OUTPUT_TOKENS: &str = "output_tokens";
pub const DISTINCT: &str = "distinct";

pub const WINS: &str = "wins";
pub const DRAWS: &str = "draws";
pub const LOSSES: &str = "losses";
pub const SURVIVAL: &str = "survival";
pub const MOVES_TO_WIN: &str = "moves_to_win";

/// With a category's name after it, the score in that category.
pub const CATEGORY_PREFIX: &str = "category.";
