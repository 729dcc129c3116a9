//! From the bytes of a response to a reply. The bytes tell whether they are one JSON document or a
//! stream of events: servers do not always do as asked, nor label what they send.

use serde_json::Value;

use crate::model::backend::Backend;
use crate::model::billing::Reported;
use crate::model::error::{ErrorKind, ProviderError};
use crate::model::json;
use crate::model::reply::{MAX_REPLY_BYTES, Reply};

/// A stream wraps each token in some hundred bytes, so it may be longer than the reply in it.
const MAX_STREAM_BYTES: usize = 128 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Form {
    Unknown,
    Document,
    Stream,
}

/// How much of a stream is still to come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Open,
    /// The reply is whole. Its usage may follow.
    Finished,
    Ended,
}

pub struct Decoder {
    backend: &'static dyn Backend,
    form: Form,
    /// The document, or the stream's unfinished line.
    pending: Vec<u8>,
    /// The data of an event that spans several lines.
    event: Vec<u8>,
    after_return: bool,
    received: usize,
    done: bool,
    /// Whether an event could not be read, so that the reply may have a hole.
    damaged: bool,
    reply: Reply,
}

impl Decoder {
    pub fn new(backend: &'static dyn Backend) -> Self {
        Self {
            backend,
            form: Form::Unknown,
            pending: Vec::new(),
            event: Vec::new(),
            after_return: false,
            received: 0,
            done: false,
            damaged: false,
            reply: Reply::default(),
        }
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> Result<Progress, ProviderError> {
        self.received += bytes.len();
        if self.form == Form::Unknown {
            let is_padding =
                |byte: &u8| byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(byte);
            bytes = &bytes[bytes.iter().take_while(|byte| is_padding(byte)).count()..];
            self.form = match bytes.first() {
                None => Form::Unknown,
                Some(b':' | b'd' | b'e' | b'i' | b'r') => Form::Stream,
                Some(_) => Form::Document,
            };
        }
        let within_limits = if self.form == Form::Stream {
            self.push_lines(bytes);
            let held = self.reply.size() + self.pending.len() + self.event.len();
            held <= MAX_REPLY_BYTES && self.received <= MAX_STREAM_BYTES
        } else {
            self.pending.extend_from_slice(bytes);
            self.received <= MAX_REPLY_BYTES
        };
        if !within_limits {
            let cause = format!(
                "the reply is larger than the size limit of {} MB ({} MB for a stream with its framing)",
                MAX_REPLY_BYTES >> 20,
                MAX_STREAM_BYTES >> 20
            );
            return Err(ProviderError::new(ErrorKind::ReplyTooLarge, cause, ""));
        }
        Ok(if self.done || self.reply.error.is_some() {
            Progress::Ended
        } else if self.reply.finish_reason.is_some() {
            Progress::Finished
        } else {
            Progress::Open
        })
    }

    /// The reply, if all of it arrived. It may hold an error in place of an answer.
    pub fn finish(&mut self) -> Result<Reply, ProviderError> {
        match self.form {
            Form::Unknown => return transient("the provider sent a blank body", ""),
            Form::Document => return self.finish_document(),
            Form::Stream => self.push_lines(b"\n\n\n"),
        }
        if self.reply.error.is_some() {
            Ok(std::mem::take(&mut self.reply))
        } else if !self.done && self.reply.finish_reason.is_none() {
            transient("the stream ended before the reply did", "")
        } else if self.damaged {
            transient("a part of the stream is not valid JSON", "")
        } else {
            Ok(std::mem::take(&mut self.reply))
        }
    }

    /// What was reported of a reply that did not arrive whole. Output that was still going on is unknown.
    pub fn reported(&self) -> Reported {
        let mut reported = self.reply.reported;
        if self.form == Form::Stream && self.reply.finish_reason.is_none() {
            reported.output = None;
        }
        reported
    }

    fn finish_document(&mut self) -> Result<Reply, ProviderError> {
        let Some(document) = json::parse(&self.pending) else {
            // Half a reply is not quoted: it could be taken for the model's answer.
            if self.pending.starts_with(b"{") {
                return transient("the response is cut off or is not valid JSON", "");
            }
            let text = String::from_utf8_lossy(&self.pending);
            return transient("the response is not JSON", &text);
        };
        // Gemini wraps its errors in a list.
        self.add(document.get(0).unwrap_or(&document));
        let reply = &mut self.reply;
        if reply.other_output
            || reply.finish_reason.is_some()
            || reply.size() > 0
            || reply.error.is_some()
        {
            return Ok(std::mem::take(reply));
        }
        transient(
            "the provider's response holds no reply",
            &document.to_string(),
        )
    }

    fn push_lines(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let ends_a_pair = self.after_return && piece == b"\n";
            self.after_return = piece.ends_with(b"\r");
            match piece.split_last() {
                _ if ends_a_pair => {}
                Some((b'\n' | b'\r', rest)) => {
                    let mut line = std::mem::take(&mut self.pending);
                    line.extend_from_slice(rest);
                    self.read_line(&line);
                    line.clear();
                    self.pending = line;
                }
                _ => self.pending.extend_from_slice(piece),
            }
        }
    }

    fn read_line(&mut self, line: &[u8]) {
        if self.done || self.reply.error.is_some() {
            return;
        }
        if line.is_empty() {
            self.end_event();
        } else if let Some(data) = line.strip_prefix(b"data:").map(<[u8]>::trim_ascii) {
            if data == b"[DONE]" {
                self.end_event();
                self.done = true;
            } else if !self.event.is_empty() {
                self.event.push(b'\n');
                self.event.extend_from_slice(data);
            } else if let Some(event) = json::parse(data) {
                // Read it now, since some servers put no blank line between events.
                self.add(&event);
            } else if data.starts_with(b"{") {
                self.event.extend_from_slice(data);
            }
        } else if let Some(error) = line.strip_prefix(b"error:").and_then(json::parse) {
            self.reply.note_error(&serde_json::json!({"error": error}));
        } else if line.starts_with(b"{")
            && let Some(bare) = json::parse(line)
        {
            self.add(&bare);
        }
    }

    fn end_event(&mut self) {
        if !self.event.is_empty() {
            match json::parse(&std::mem::take(&mut self.event)) {
                Some(event) => self.add(&event),
                None => self.damaged |= self.reply.finish_reason.is_none(),
            }
        }
    }

    fn add(&mut self, piece: &Value) {
        // vLLM has sent errors that are not wrapped in an `error` key.
        if piece["object"] == "error" {
            self.reply.note_error(&serde_json::json!({"error": piece}));
        }
        self.done |= self.backend.decode(piece, &mut self.reply);
    }
}

fn transient(cause: &str, quote: &str) -> Result<Reply, ProviderError> {
    Err(ProviderError::new(ErrorKind::Transient, cause, quote))
}

#[cfg(test)]
mod tests;
