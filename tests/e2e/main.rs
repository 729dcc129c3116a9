//! Tests that use the binary as a person would. They are one target, so that they link once.

mod command_line;
mod support;
