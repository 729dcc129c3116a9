//! Why an episode lost points. It follows from the judged record alone, with no engine.

use std::borrow::Cow;

use super::{ABANDONED, CLOCK, CONTEXT_WINDOW, JUDGE_VERSION, Rules};
use crate::base::text::excerpt;
use crate::results::{By, Episode, Feedback, Outcome, RejectionKind};

/// One kind of mistake, as a game declares it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MistakeKind {
    pub name: &'static str,
    /// A phrase for a legend.
    pub meaning: &'static str,
}

impl MistakeKind {
    pub const fn new(name: &'static str, meaning: &'static str) -> Self {
        Self { name, meaning }
    }

    pub fn told(self, text: String) -> Feedback {
        let kind = self.name.to_owned();
        Feedback { kind, text }
    }
}

const EMPTY: MistakeKind = MistakeKind::new("empty", "the last reply had no text");
const TRUNCATED: MistakeKind =
    MistakeKind::new("truncated", "a token limit cut the last reply off");
const UNREADABLE: MistakeKind =
    MistakeKind::new("unreadable", "the last reply named no single move");
const ILLEGAL: MistakeKind = MistakeKind::new("illegal", "the rules refused the last reply's move");
const OUT_OF_TIME: MistakeKind = MistakeKind::new(CLOCK, "the time for a move ran out");
const OUT_OF_ROOM: MistakeKind = MistakeKind::new(
    CONTEXT_WINDOW,
    "the conversation outgrew the model's context window",
);
const STAYED_AWAY: MistakeKind = MistakeKind::new(ABANDONED, "the player left the game");
const OUTPLAYED: MistakeKind = MistakeKind::new("outplayed", "a loss with no proved mistake");
const DRAW: MistakeKind = MistakeKind::new("draw", "a draw with no proved mistake");
const LOW_SCORE: MistakeKind = MistakeKind::new("low_score", "the game gave no reason");

/// The kinds that every game has.
const SHARED_KINDS: [MistakeKind; 10] = [
    EMPTY,
    TRUNCATED,
    UNREADABLE,
    ILLEGAL,
    OUT_OF_TIME,
    OUT_OF_ROOM,
    STAYED_AWAY,
    OUTPLAYED,
    DRAW,
    LOW_SCORE,
];

/// The characters that a feedback quotes of a rejection's message, and of a move.
const MAX_CAUSE: usize = 300;
const MAX_MOVE: usize = 80;

/// A move for which the player used up its attempts.
pub struct Forfeit {
    pub kind: MistakeKind,
    /// Why the last attempt was rejected.
    pub cause: String,
    /// A move that would have been right.
    pub better: Option<String>,
}

/// The game's own kinds, then those of all games. An outside game may give others too.
pub fn mistake_kinds(rules: &dyn Rules) -> impl Iterator<Item = MistakeKind> + use<> {
    rules.mistakes().iter().copied().chain(SHARED_KINDS)
}

/// The feedback of a judged episode. That of an earlier judge is worked out now.
pub fn feedback_of<'e>(rules: &dyn Rules, episode: &'e Episode) -> Option<Cow<'e, Feedback>> {
    if episode.judge_version >= JUDGE_VERSION {
        return episode.feedback.as_ref().map(Cow::Borrowed);
    }
    let full_score = rules.metrics().first()?.max?;
    work_out(rules, episode, full_score).map(Cow::Owned)
}

/// `None` for an episode that has the `full_score`.
pub(super) fn work_out(rules: &dyn Rules, episode: &Episode, full_score: f64) -> Option<Feedback> {
    if episode.score >= full_score {
        return None;
    }
    let found = of_ending(episode)
        .or_else(|| of_forfeit(rules, episode))
        .or_else(|| rules.mistake(episode));
    Some(found.unwrap_or_else(|| unexplained(episode, full_score)))
}

fn of_ending(episode: &Episode) -> Option<Feedback> {
    let kinds = [OUT_OF_TIME, OUT_OF_ROOM, STAYED_AWAY];
    let kind = kinds.into_iter().find(|kind| kind.name == episode.ending)?;
    Some(kind.told(format!("No move was played, since {}.", kind.meaning)))
}

fn of_forfeit(rules: &dyn Rules, episode: &Episode) -> Option<Feedback> {
    if episode.outcome != Outcome::Forfeit {
        return None;
    }
    let attempts = episode.turns_by(By::Player).last()?.attempts.iter();
    let rejections: Vec<_> = attempts.filter_map(|it| it.rejection.as_ref()).collect();
    let last = rejections.last()?;
    let mut forfeit = Forfeit {
        kind: match last.kind {
            RejectionKind::Empty => EMPTY,
            RejectionKind::Truncated => TRUNCATED,
            RejectionKind::Unreadable => UNREADABLE,
            RejectionKind::Illegal => ILLEGAL,
        },
        cause: excerpt(last.message.trim_end_matches(['.', ' ']), MAX_CAUSE),
        better: None,
    };
    rules.explain_forfeit(episode, &mut forfeit);
    let mut text = match rejections.len() {
        1 => format!("The reply was rejected: {}.", forfeit.cause),
        count => format!(
            "The last of {count} replies was rejected too: {}.",
            forfeit.cause
        ),
    };
    if let Some(better) = forfeit.better {
        text += &format!(" The move to play was {better}.");
    }
    Some(forfeit.kind.told(text))
}

fn unexplained(episode: &Episode, full_score: f64) -> Feedback {
    let ending = episode.ending.replace('_', " ");
    let unproved = |result: &str| {
        format!("The game was {result} ({ending}), and no single move is proved to be the cause.")
    };
    match episode.outcome {
        Outcome::Loss => OUTPLAYED.told(unproved("lost")),
        Outcome::Draw => DRAW.told(unproved("drawn")),
        _ => {
            let score = (episode.score * 10.0).round() / 10.0;
            let last = episode.turns_by(By::Player).last();
            let played = last.and_then(|turn| turn.played.as_deref());
            let after = played.map_or(String::new(), |it| {
                format!(" after the move `{}`", excerpt(it, MAX_MOVE))
            });
            LOW_SCORE.told(format!("The score was {score} of {full_score}{after}."))
        }
    }
}
