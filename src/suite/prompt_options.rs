//! Reads the text of a prompt's `options` block.

use serde_json::{Map, Value};

use super::yaml;
use crate::base::text::excerpt;
use crate::base::{InputError, settings};
use crate::play::Reading;
use crate::results::PromptOptions;

const MAX_VOTES: u32 = 100;
const QUOTING_HELP: &str = "write the pattern on one line, in single quotes or in none";

/// Each line is read alone, so that the indentation of a template and of its parent do not matter.
pub fn read(text: &str) -> Result<PromptOptions, InputError> {
    let mut keys = Map::new();
    for line in text.lines().map(str::trim) {
        for (key, value) in read_line(line)? {
            if keys.insert(key.clone(), value).is_some() {
                let error = InputError::new("this option is set twice");
                return Err(error.help("keep one of the two").under(key));
            }
        }
    }
    let options: PromptOptions = settings::read(&keys.into())?;
    settings::within("votes", options.votes, 1..=MAX_VOTES)?;
    if (options.pattern.as_ref()).is_some_and(|pattern| pattern.contains('\u{8}')) {
        let error = InputError::new(r"in double quotes, `\b` is a backspace");
        return Err(error.help(QUOTING_HELP).under("pattern"));
    }
    Reading::new(&options)?;
    Ok(options)
}

fn read_line(line: &str) -> Result<Map<String, Value>, InputError> {
    let pattern = line.strip_prefix("pattern:").map(str::trim_start);
    // YAML would stumble over the colons and brackets of most patterns.
    if let Some(bare) = pattern.filter(|it| !it.starts_with(['\'', '"'])) {
        let bare = bare.split(" #").next().unwrap_or_default().trim_end();
        return Ok(Map::from_iter([("pattern".to_owned(), bare.into())]));
    }
    if line.is_empty() || line.starts_with('#') {
        return Ok(Map::new());
    }
    if let Ok((Value::Object(keys), _)) = yaml::parse(line) {
        return Ok(keys);
    }
    let error = InputError::new(format!("`{}` is no option", excerpt(line, 60)));
    Err(error.help(match pattern {
        Some(_) => QUOTING_HELP,
        None => "write one `key: value` on each line, such as `votes: 5`",
    }))
}
