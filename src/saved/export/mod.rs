//! A run's episodes in the forms that other tools read: flat lines, and conversations to fine-tune on.

mod chat;
mod flat;

pub use chat::conversations;
pub use flat::FlatColumns;
