//! Shortens long texts, so that a file has room for more episodes.

use std::collections::HashSet;

use crate::base::Digest;
use crate::base::text::counted;
use crate::results::{Attempt, Role};

/// The bytes that a text keeps however little room there is. A reply's end holds its answer, and a
/// prompt of usual length stays whole.
const LEAST_REASONING: usize = 600;
const LEAST_REPLY: usize = 1000;
const LEAST_PROMPT: usize = 8000;
/// The most that the line which marks a cut takes.
const MARK_BYTES: usize = 64;

/// The most bytes that one text may take in the page. Prompts share the limit of replies.
#[derive(Clone, Copy)]
pub struct Limits {
    reply: usize,
    reasoning: usize,
}

impl Limits {
    pub const NONE: Self = Self::both(usize::MAX);
    pub const LEAST: Self = Self::both(0);

    const fn both(bytes: usize) -> Self {
        Self {
            reply: bytes,
            reasoning: bytes,
        }
    }
}

/// The characters that were left out of one attempt.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct LeftOut {
    prompt: usize,
    reasoning: usize,
    reply: usize,
}

/// Trims attempts, and notes how long the trimmed texts were.
pub struct Trimmer {
    limits: Limits,
    /// The bytes that a trimmed text was allowed, and those that it had.
    replies: Vec<[usize; 2]>,
    reasonings: Vec<[usize; 2]>,
    /// A file holds a message once, however often it was sent.
    messages: HashSet<Digest>,
}

impl Default for Trimmer {
    fn default() -> Self {
        Self::new(Limits::NONE)
    }
}

impl Trimmer {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            replies: Vec::new(),
            reasonings: Vec::new(),
            messages: HashSet::new(),
        }
    }

    pub fn trim(&mut self, attempt: &mut Attempt) -> LeftOut {
        let mut left_out = LeftOut::default();
        let limit = self.limits.reply.max(LEAST_REPLY);
        // An image stands at an offset in its message's text.
        for message in (attempt.messages.iter_mut()).filter(|it| it.images.is_empty()) {
            let limit = match message.role {
                Role::Assistant => limit,
                Role::System | Role::User => limit.max(LEAST_PROMPT),
            };
            let is_new = size_in_page(&message.content) > limit
                && self.messages.insert(Digest::of([&message.content]));
            let mut repeated = Vec::new();
            let cuts = if is_new {
                &mut self.replies
            } else {
                &mut repeated
            };
            left_out.prompt += shorten(&mut message.content, limit, cuts);
            for call in &mut message.tool_calls {
                left_out.prompt += shorten(&mut call.arguments, limit, &mut self.replies);
            }
        }
        let calls = attempt.tool_calls.iter_mut().map(|it| &mut it.arguments);
        for text in calls
            .chain([&mut attempt.reply])
            .chain(&mut attempt.refusal)
        {
            left_out.reply += shorten(text, limit, &mut self.replies);
        }
        if let Some(text) = &mut attempt.reasoning {
            let limit = self.limits.reasoning.max(LEAST_REASONING);
            left_out.reasoning = shorten(text, limit, &mut self.reasonings);
        }
        left_out
    }

    /// After trimming to [`Limits::LEAST`]: the widest limits at which the same texts take at most
    /// `room` bytes more. Reasoning gets only what the replies leave.
    pub fn widened(&self, room: usize) -> Limits {
        let reply = widest(&self.replies, room);
        let left = room - growth(&self.replies, reply);
        Limits {
            reply,
            reasoning: widest(&self.reasonings, left),
        }
    }

    pub fn has_trimmed(&self) -> bool {
        !(self.replies.is_empty() && self.reasonings.is_empty())
    }
}

fn growth(cuts: &[[usize; 2]], limit: usize) -> usize {
    let more = |&[kept, whole]: &[usize; 2]| whole.min(limit).saturating_sub(kept);
    cuts.iter().map(more).sum()
}

fn widest(cuts: &[[usize; 2]], room: usize) -> usize {
    if growth(cuts, usize::MAX) <= room {
        return usize::MAX;
    }
    let (mut fits, mut too_wide) = (0usize, cuts.iter().map(|cut| cut[1]).max().unwrap_or(0));
    while too_wide - fits > 1 {
        let middle = fits.midpoint(too_wide);
        if growth(cuts, middle) <= room {
            fits = middle;
        } else {
            too_wide = middle;
        }
    }
    fits
}

/// What a byte of text takes in the page's JSON, where `<` is escaped too.
fn byte_size(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        b'<' | ..b' ' => 6,
        _ => 1,
    }
}

pub fn size_in_page(text: &str) -> usize {
    text.bytes().map(byte_size).sum()
}

/// How many of `bytes` fit into `room`.
fn fitting(bytes: impl Iterator<Item = u8>, room: usize) -> usize {
    let left = |room: &mut usize, byte| room.checked_sub(byte_size(byte)).map(|left| *room = left);
    bytes.scan(room, left).count()
}

/// Cuts out the middle of a text that is over `limit`, and returns the characters that went.
fn shorten(text: &mut String, limit: usize, cuts: &mut Vec<[usize; 2]>) -> usize {
    if text.len().saturating_mul(6) <= limit {
        return 0;
    }
    let whole = size_in_page(text);
    if whole <= limit {
        return 0;
    }
    cuts.push([limit, whole]);
    let room = limit - MARK_BYTES;
    let from = text.floor_char_boundary(fitting(text.bytes(), room / 3));
    let to = text.ceil_char_boundary(text.len() - fitting(text.bytes().rev(), room - room / 3));
    let characters = text[from..to].chars().count();
    let mark = format!(
        "\n[… {} left out of this file …]\n",
        counted(characters, "character")
    );
    text.replace_range(from..to, &mark);
    characters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shortened_text_keeps_its_ends_and_its_limit() {
        for filler in ["x", "<", "é\n", "\u{1}", "😀\""] {
            let whole = format!("First {} Move: e2e4", filler.repeat(5000));
            let mut text = whole.clone();
            let gone = shorten(&mut text, 1000, &mut Vec::new());
            assert!(text.starts_with("First ") && text.ends_with(" Move: e2e4"));
            assert!((900..=1000).contains(&size_in_page(&text)), "{filler}");
            let mark = format!("\n[… {gone} characters left out of this file …]\n");
            let kept = text.replace(&mark, "").chars().count();
            assert_eq!(kept + gone, whole.chars().count());
        }
    }

    #[test]
    fn reasoning_is_trimmed_before_any_reply() {
        let mut trimmer = Trimmer::new(Limits::LEAST);
        let mut attempt = Attempt::unmetered(&"a".repeat(5000), 0);
        attempt.reasoning = Some("b".repeat(5000));
        trimmer.trim(&mut attempt);
        let limits = |room| {
            let Limits { reply, reasoning } = trimmer.widened(room);
            [reply, reasoning]
        };
        assert_eq!(limits(3000), [4000, LEAST_REASONING]);
        assert_eq!(limits(5000), [usize::MAX, LEAST_REASONING + 1000]);
        assert_eq!(limits(9000), [usize::MAX; 2]);
    }
}
