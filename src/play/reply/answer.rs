//! Follows what a reply says of its moves, in order, to the one that it ends up standing by.

use super::cues::{self, FAULT, RETRACTION, Stance};
use super::outline::Outline;
use super::pattern::Pattern;
use crate::play::State;

const END_BYTES: usize = 500;

/// "I choose draft 2", "option B is best", "I'll keep the first one".
static PICKED_DRAFT: Pattern = Pattern::new(concat!(
    r"(?:choose|pick|keep|prefer|submit|with) (?:({draft})|the (?:first|second)(?: one)?)[¶,\n]|",
    r"(?:({draft})|the (?:first|second)(?: one)?) (?:wins|is (?:the )?best|is better|lasts longe)",
));

/// Why a reply gives no move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unclear {
    NoMove,
    Choice,
}

/// The move that leads so far.
struct Answer {
    meant: String,
    /// The firmest stance that the reply took on it.
    stance: Stance,
    /// Why it does not stand, unless the reply comes back to it.
    doubt: Option<Unclear>,
}

/// A move of the outline.
struct Mention {
    /// Its place among the outline's moves.
    index: usize,
    /// The offset of its `@`.
    at: usize,
    stance: Stance,
    is_alternative: bool,
}

/// The move that plain text gives.
pub fn find(plain: &str, state: &dyn State) -> Result<String, Unclear> {
    // A long reply usually ends in its declaration, and then the rest need not be outlined.
    if plain.len() > 2 * END_BYTES {
        let end = Outline::of(
            &plain[plain.floor_char_boundary(plain.len() - END_BYTES)..],
            state,
        );
        let mentions = from_last_declaration(&end);
        let is_enough = |first: &Mention| first.is_declaration() && first.at > cues::NEARBY_BYTES;
        if mentions.first().is_some_and(is_enough)
            && !PICKED_DRAFT.is_match(&end.text)
            && let Ok(meant) = follow(&end, &mentions, state)
        {
            return Ok(meant);
        }
    }
    let outline = Outline::of(plain, state);
    let mentions = from_last_declaration(&outline);
    let mentions = &mentions[conclusion(&outline, &mentions, state).unwrap_or(0)..];
    let meant = follow(&outline, mentions, state)?;
    let is_other = |index: usize| !state.same_move(&outline.moves[index], &meant);
    if picked_drafts(&outline, mentions[0].at)
        .into_iter()
        .any(is_other)
    {
        return Err(Unclear::Choice);
    }
    Ok(meant)
}

impl Mention {
    fn is_declaration(&self) -> bool {
        self.stance == Stance::Declares && !self.is_alternative
    }
}

/// Nothing before the last declaration matters.
fn from_last_declaration(outline: &Outline) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for (index, &at) in outline.places.iter().enumerate().rev() {
        mentions.push(Mention {
            index,
            at,
            stance: cues::stance(&outline.text, at),
            is_alternative: index > 0 && cues::is_alternative(&outline.text, at),
        });
        if mentions.last().is_some_and(Mention::is_declaration) {
            break;
        }
    }
    mentions.reverse();
    mentions
}

/// A reply may label several candidates, and then announce one of the earlier ones. This is the
/// place of that announcement.
fn conclusion(outline: &Outline, mentions: &[Mention], state: &dyn State) -> Option<usize> {
    let announces = |it: &Mention| it.stance == Stance::Announces && !it.is_alternative;
    let place = mentions.iter().rposition(announces)?;
    let meant = &outline.moves[mentions[place].index];
    let declares_it = |index: usize| {
        state.same_move(&outline.moves[index], meant)
            && cues::stance(&outline.text, outline.places[index]) == Stance::Declares
    };
    let is_last_declared = state.same_move(&outline.moves[mentions[0].index], meant);
    (!is_last_declared && (0..mentions[0].index).any(declares_it)).then_some(place)
}

fn follow(outline: &Outline, mentions: &[Mention], state: &dyn State) -> Result<String, Unclear> {
    let last_line = outline.text.trim_end_matches(['\n', '⊣']).rfind('\n');
    let mut answer: Option<Answer> = None;
    let mut stance = Stance::Names;
    for mention in mentions {
        let meant = &outline.moves[mention.index];
        // An alternative disputes the move before it, if the reply stood behind that one.
        stance = if mention.is_alternative && stance > Stance::Names {
            stance.min(Stance::Prefers)
        } else {
            mention.stance
        };
        answer = weigh(answer, meant, stance, Some(mention.at) > last_line, state);
        let Some(answer) = &mut answer else { continue };
        let remark = outline.text[mention.at + 1..].split('@').next();
        let remark = remark.unwrap_or_default();
        let is_faulted = FAULT.is_match(remark) && state.same_move(&answer.meant, meant);
        if is_faulted || RETRACTION.is_match(remark) {
            answer.doubt = Some(Unclear::NoMove);
        }
    }
    let answer = answer.ok_or(Unclear::NoMove)?;
    answer.doubt.map_or(Ok(answer.meant), Err)
}

/// The answer after one more move.
fn weigh(
    answer: Option<Answer>,
    meant: &str,
    stance: Stance,
    is_on_last_line: bool,
    state: &dyn State,
) -> Option<Answer> {
    let new_answer = |doubt| Answer {
        meant: meant.to_owned(),
        stance,
        doubt,
    };
    let Some(mut answer) = answer.filter(|_| stance != Stance::Declares) else {
        let can_answer = !matches!(stance, Stance::Names | Stance::Prefers);
        return can_answer.then(|| new_answer(None));
    };
    if state.same_move(&answer.meant, meant) {
        if stance == Stance::Announces {
            answer.meant = state.fuller_spelling(&answer.meant, meant).to_owned();
            answer.stance = stance.max(answer.stance);
            answer.doubt = None;
        }
    } else if stance == Stance::Announces && answer.stance != Stance::Declares {
        // Of two announcements that both stand, only the reply's last word is unmistakable.
        let is_contested =
            answer.stance == stance && answer.doubt != Some(Unclear::NoMove) && !is_on_last_line;
        return Some(new_answer(is_contested.then_some(Unclear::Choice)));
    } else if stance >= Stance::Prefers
        || (stance == Stance::Suggests && answer.stance < Stance::Announces)
    {
        answer.doubt = Some(Unclear::Choice);
    }
    Some(answer)
}

/// If the outline picks a draft after `start`: the indexes of the moves that it may mean.
fn picked_drafts(outline: &Outline, start: usize) -> Vec<usize> {
    let Outline { text, places, .. } = outline;
    let Some(pick) = PICKED_DRAFT.captures_iter(&text[start..]).last() else {
        return Vec::new();
    };
    let name = pick.get(1).or(pick.get(2));
    if let Some(heading) = name.and_then(|name| text[..start].find(name.as_str())) {
        return vec![places.partition_point(|at| *at < heading)];
    }
    let is_declared = |index: &usize| cues::stance(text, places[*index]) == Stance::Declares;
    (0..places.len()).filter(is_declared).collect()
}
