//! Warnings about replies that were scored, but that point to a badly set up server.

use crate::base::text::counted;
use crate::play::TOOL_NAME;
use crate::results::{Attempt, Message};

/// No tokenizer packs this many characters of a prompt into a token, white space aside.
const MAX_CHARACTERS_PER_TOKEN: u64 = 7;

/// Counts of one model's suspicious replies.
#[derive(Debug, Default)]
pub struct Anomalies {
    replies: u64,
    cut_prompts: u64,
    at_token_cap: u64,
    only_reasoning: u64,
    unread_calls: u64,
    /// The characters of each message of the latest conversation, which the next may continue.
    sent_characters: Vec<u64>,
}

impl Anomalies {
    pub fn add(&mut self, attempt: &Attempt) {
        let prefill = attempt.prefill.as_deref().unwrap_or_default();
        let has_no_text = attempt.reply.trim() == prefill.trim();
        let calls = &attempt.tool_calls;
        let has_no_answer = has_no_text && calls.is_empty() && !attempt.truncated;
        let calls_other_tools =
            !calls.is_empty() && calls.iter().all(|call| call.bare_name() != TOOL_NAME);
        self.unread_calls += u64::from(has_no_text && calls_other_tools);
        self.replies += 1;
        self.sent_characters.truncate(attempt.earlier_messages);
        (self.sent_characters).extend(attempt.messages.iter().map(characters_in));
        self.cut_prompts += u64::from(prompt_seems_cut(attempt, self.sent_characters.iter().sum()));
        self.at_token_cap += u64::from(attempt.at_token_cap);
        self.only_reasoning += u64::from(has_no_answer && attempt.reasoning.is_some());
    }

    /// One warning for each kind of anomaly that was seen.
    pub fn warnings(&self) -> Vec<String> {
        let replies = counted(self.replies, "reply");
        let mut warnings = Vec::new();
        if self.cut_prompts > 0 {
            warnings.push(format!(
                "the server reported far too few prompt tokens for {}, so it may have cut the \
                 prompt; raise its context window",
                counted(self.cut_prompts, "request"),
            ));
        }
        if self.at_token_cap > 0 {
            warnings.push(format!(
                "{} of {replies} used exactly the token cap and may be cut off, though the server \
                 reported a normal stop; they were read as whole. Raise the cap (`max_tokens` in \
                 `extra_body`)",
                self.at_token_cap,
            ));
        }
        if self.unread_calls > 0 {
            warnings.push(format!(
                "{} of {replies} only called a tool that gives no move, and count as empty. For moves \
                 as tool calls, use the prompt option `answer: tool` and no `tools` in `extra_body`",
                self.unread_calls,
            ));
        }
        // Now and then a model does stop after its reasoning. A server's mistake shows in most replies.
        if self.only_reasoning > 0 && self.only_reasoning * 2 >= self.replies {
            warnings.push(format!(
                "{} of {replies} held reasoning and no answer, and count as empty; the server may \
                 be putting the answer in `reasoning_content`, which is never read for a move. \
                 Check its reasoning parser and chat template",
                self.only_reasoning,
            ));
        }
        warnings
    }
}

fn characters_in(message: &Message) -> u64 {
    let starts_character = |byte: u8| byte.is_ascii_graphic() | (byte >= 0xc0);
    // Sums of bytes let the compiler count many at once.
    let count = |part: &[u8]| {
        part.iter()
            .map(|it| u8::from(starts_character(*it)))
            .sum::<u8>()
    };
    (message.content.as_bytes().chunks(128))
        .map(|part| u64::from(count(part)))
        .sum()
}

fn prompt_seems_cut(attempt: &Attempt, characters: u64) -> bool {
    // A server that does not count reports 0.
    let Some(tokens) = attempt.usage.input_tokens.filter(|tokens| *tokens > 0) else {
        return false;
    };
    tokens.saturating_mul(MAX_CHARACTERS_PER_TOKEN) < characters
}
