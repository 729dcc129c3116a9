//! Playing and scoring, from a task's recorded settings alone.

use serde_json::{Map, Value, json};

use super::engine::MASTER_NODES;
use super::goal::Goal;
use super::judge::{self, Answer, Judgement, Mark};
use super::settings::Settings;
use super::state::{GomokuState, Variant};
use super::{mistakes, openings, picture, replay, tactics, turning_point, wins};
use crate::base::{Digest, Fault, to_map};
use crate::play::picture::Picture;
use crate::play::{
    self, Case, Forfeit, MATCH_SCORE, MistakeKind, PUZZLE_SCORE, Replay, Rules, State, Tally,
    TaskKeys,
};
use crate::results::{By, Episode, Feedback, Metric, Metrics, Outcome, Turn};

/// The metrics that count the player's moves with one mark, and what they mean.
const BLUNDERS: [(&str, Mark, &str); 4] = [
    (
        "missed_fives",
        Mark::MissedFive,
        "how often in an episode it could have made five and did not",
    ),
    (
        "missed_wins",
        Mark::MissedWin,
        "how often in an episode it let a forced win of several moves go",
    ),
    (
        "missed_blocks",
        Mark::MissedBlock,
        "how often in an episode it did not block the other side's five",
    ),
    (
        "allowed_wins",
        Mark::AllowedWin,
        "how often in an episode it gave the other side a forced win",
    ),
];

#[derive(Debug)]
pub struct GomokuRules {
    pub variant: Variant,
    /// The opponent as it is recorded; `None` in a task of positions.
    opponent: Option<Value>,
    /// Whether the puzzles are those of the set `wins`.
    pub is_wins: bool,
    max_moves: Option<u32>,
    move_seconds: Option<f64>,
    pub master_nodes: u64,
}

impl GomokuRules {
    pub fn new(keys: &TaskKeys, settings: &Settings, opponent: Option<Value>) -> Self {
        Self {
            variant: settings.variant(),
            opponent,
            is_wins: keys.positions.as_ref().is_some_and(wins::is_named_by),
            max_moves: keys.max_moves,
            move_seconds: keys.move_seconds,
            master_nodes: settings.master_nodes.unwrap_or(MASTER_NODES),
        }
    }

    /// A puzzle's goal; a match has none.
    fn goal(&self, details: &Map<String, Value>) -> Result<Option<Goal>, Fault> {
        (!self.is_match()).then(|| Goal::read(details)).transpose()
    }

    /// One for each turn.
    fn judgements(&self, episode: &Episode, goal: Option<&Goal>) -> Result<Vec<Judgement>, Fault> {
        let mut state = GomokuState::new(self.variant, None);
        for text in episode.turns.iter().map_while(|turn| turn.played.as_ref()) {
            (state.play(text))
                .map_err(|why| Fault(format!("a recorded move is illegal: {why}")))?;
        }
        let opening = episode.turns_by(By::Opening).count();
        let (variant, moves, turns) = (self.variant, state.moves(), episode.turns.len());
        let mut judgements = judge::judge(variant, moves, opening);
        judgements.resize(turns, Judgement::forfeit());
        if episode.judge_version == 0 {
            return Ok(judgements);
        }
        // The other side gave up while this one was still looking for a move.
        let was_spared = |turn: &Turn| {
            let winner = if episode.outcome == Outcome::Win {
                By::Player
            } else {
                By::Opponent
            };
            self.is_match() && turn.played.is_none() && turn.by == winner
        };
        if episode.judge_version >= 2 && episode.turns.last().is_some_and(was_spared) {
            judgements[turns - 1] = Judgement::default();
        }
        let stone_limit = goal.map(|goal| goal.stone_limit(opening));
        let is_solved = goal.is_some_and(|goal| goal.unsolved(episode).is_none());
        match stone_limit.filter(|_| self.is_wins) {
            Some(limit) if is_solved => wins::check_defence(variant, moves, opening, limit)?,
            Some(limit) => wins::mark_missed_win(variant, moves, opening, limit, &mut judgements),
            None => judge::mark_missed_wins(variant, moves, opening, stone_limit, &mut judgements),
        }
        if let Some(goal) = goal {
            if let Some(last) = episode.turns.iter().rposition(|turn| turn.by == By::Player) {
                judgements[last].unsolved = goal.unsolved(episode);
            }
        } else {
            turning_point::mark(episode, variant, moves, &mut judgements);
        }
        Ok(judgements)
    }
}

impl Rules for GomokuRules {
    fn settings(&self) -> Map<String, Value> {
        let (kind, value) = match &self.opponent {
            Some(opponent) => ("opponent", opponent.clone()),
            None if self.is_wins => ("positions", wins::SET.into()),
            None => ("positions", tactics::SET.into()),
        };
        to_map(json!({
            kind: value,
            "rules": self.variant.rules,
            "size": self.variant.size,
            "notation": self.variant.notation,
            "max_moves": self.max_moves,
            "move_seconds": self.move_seconds,
            "master_nodes": self.master_nodes,
        }))
    }

    fn is_match(&self) -> bool {
        self.opponent.is_some()
    }

    fn max_moves(&self) -> Option<u32> {
        self.max_moves
    }

    fn move_seconds(&self) -> Option<f64> {
        self.move_seconds
    }

    /// A case may leave its `start` blank.
    fn start(&self, case: &Case) -> Result<Box<dyn State>, Fault> {
        if !case.start.is_empty() && case.start != self.variant.empty_position() {
            return Err(Fault::new("a gomoku case must start on the empty board"));
        }
        let goal = self.goal(&case.details)?;
        let stone_limit = goal.map(|goal| goal.stone_limit(case.opening.len()));
        let mut state = GomokuState::new(self.variant, stone_limit);
        if self.is_wins {
            state.end_when_refuted(case.opening.len());
        }
        Ok(Box::new(state))
    }

    fn judge(&self, episode: &mut Episode) -> Result<(), Fault> {
        let mut own = Vec::new();
        let goal = self.goal(&episode.details)?;
        let judgements = self.judgements(episode, goal.as_ref())?;
        for (turn, judgement) in episode.turns.iter_mut().zip(judgements) {
            turn.judgement = judgement.recorded(self.variant);
            own.extend((turn.by == By::Player).then_some(judgement));
        }
        for (name, mark, _) in BLUNDERS {
            let marked = own.iter().filter(|turn| turn.marks.contains_key(&mark));
            if mark != Mark::MissedWin || episode.judge_version >= 1 {
                episode.metrics.set(name, marked.count() as f64);
            }
        }
        let answers: Vec<Answer> = own.iter().filter_map(|turn| turn.critical).collect();
        if !answers.is_empty() {
            let right = answers.iter().filter(|&&answer| answer == Answer::Right);
            let accuracy = 100.0 * right.count() as f64 / answers.len() as f64;
            episode.metrics.set("accuracy", accuracy);
        }
        episode.score = match goal {
            None => play::match_score(episode.outcome),
            Some(goal) => 100.0 * f64::from(goal.unsolved(episode).is_none()),
        };
        Ok(())
    }

    fn is_puzzle(&self, details: &Map<String, Value>) -> bool {
        matches!(self.goal(details), Ok(Some(_)))
    }

    fn keeps_win(&self, case: &Case, state: &dyn State) -> Result<Option<bool>, Fault> {
        let Some(Goal::Five { .. }) = self.goal(&case.details)? else {
            return Ok(None);
        };
        let state: &GomokuState = state.downcast()?;
        Ok(Some(match state.end() {
            Some(end) => end.winner.is_some(),
            None => wins::defence::is_lost(state.board(), state.mover(), state.moves_left()),
        }))
    }

    fn explain_lost_win(&self, state: &dyn State) -> Option<Feedback> {
        mistakes::lost_win(self.variant, state.downcast().ok()?)
    }

    fn mistakes(&self) -> &'static [MistakeKind] {
        &mistakes::KINDS
    }

    fn mistake(&self, episode: &Episode) -> Option<Feedback> {
        mistakes::find(episode, self.goal(&episode.details).ok()?.as_ref())
    }

    fn explain_forfeit(&self, episode: &Episode, forfeit: &mut Forfeit) {
        let goal = self.goal(&episode.details).ok().flatten();
        mistakes::explain_forfeit(episode, goal.as_ref(), forfeit);
    }

    fn replay(&self, case: &Case, turns: &[Turn]) -> Result<Replay, Fault> {
        replay::replay(self.variant, case, turns)
    }

    fn backdrop(&self) -> Value {
        replay::backdrop(self.variant)
    }

    fn picture(&self, position: &str) -> Option<Picture> {
        Some(picture::of_position(self.variant, position))
    }

    fn metrics(&self) -> Vec<Metric> {
        let score = if self.is_match() {
            MATCH_SCORE
        } else {
            PUZZLE_SCORE
        };
        let mut metrics = vec![
            Metric::bounded("score", 100.0).means(score),
            Metric::bounded("accuracy", 100.0)
                .means("the percentage of critical moves that were right"),
        ];
        metrics.extend(BLUNDERS.map(|(name, _, meaning)| Metric::of_mistakes(name).means(meaning)));
        let index =
            "GomokuBench's index: the percentage of wins, adjusted for the length of the games";
        metrics.extend((self.is_match()).then(|| Metric::of_row("gomokubench_score").means(index)));
        metrics
    }

    fn minor_metrics(&self) -> &[&str] {
        &[
            "missed_fives",
            "missed_wins",
            "missed_blocks",
            "allowed_wins",
            "gomokubench_score",
        ]
    }

    fn summarize(&self, episodes: &[Tally]) -> Metrics {
        let score = (self.is_match()).then(|| ("gomokubench_score", gomokubench_score(episodes)));
        score.into_iter().collect()
    }

    /// A game that is another one shifted or mirrored is the same game.
    fn play_hash(&self, episode: &Episode) -> Option<Digest> {
        let moves: Vec<_> = (episode.turns.iter())
            .map(|turn| self.variant.read(turn.played.as_ref()?).ok())
            .collect::<Option<_>>()?;
        let image = openings::images(&moves).min()?;
        let bytes = (image.iter()).flat_map(|point| [point.x() as u8, point.y() as u8]);
        Some(Digest::of([bytes.collect::<Vec<u8>>()]))
    }
}

/// GomokuBench's score: the percentage of wins, less for slow wins and more for slow losses.
fn gomokubench_score(episodes: &[Tally]) -> f64 {
    let count_and_mean_moves = |outcomes: &[Outcome]| {
        let games = (episodes.iter()).filter(|game| outcomes.contains(&game.outcome));
        let moves: f64 = games.clone().map(|game| f64::from(game.own_moves)).sum();
        let count = games.count() as f64;
        (count, moves / count.max(1.0))
    };
    let (wins, moves_in_wins) = count_and_mean_moves(&[Outcome::Win]);
    let (_, moves_in_losses) = count_and_mean_moves(&[Outcome::Loss, Outcome::Forfeit]);
    100.0 * wins / episodes.len() as f64 - 0.5 * moves_in_wins + 0.2 * moves_in_losses
}
