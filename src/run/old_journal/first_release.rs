//! How the first release asked again after a rejected reply. Its saved replies answered that.

use crate::episode::{Question, assistant};
use crate::play::Referee;
use crate::results::{AnswerForm, Conversation};

/// The retry with every rejected reply in it, whole.
pub fn uncut_question(referee: &Referee, question: &Question) -> Option<Question> {
    let options = &question.options;
    let kind = (options.conversation, options.answer, options.votes);
    if kind != (Conversation::Move, AnswerForm::Text, 1) {
        return None;
    }
    let (rejected, retry) = (referee.rejected().last()?, question.messages.last()?);
    let reply = assistant(outside_think(&rejected.reply).trim());
    let mut uncut = question.clone();
    uncut.messages.clone_from(&rejected.messages);
    uncut.messages.extend([reply, retry.clone()]);
    Some(uncut)
}

/// All that the first release took for a reply's text.
pub fn outside_think(reply: &str) -> &str {
    let after_thinking = reply.rsplit("</think>").next().unwrap_or_default();
    after_thinking.split("<think>").next().unwrap_or_default()
}
