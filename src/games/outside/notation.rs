//! Finds a listed move in a text: as it is written, or else without regard to case.

/// The listed move that `text` is.
pub fn listed<'m>(moves: &'m [String], text: &str) -> Option<&'m str> {
    let exact = moves.iter().find(|it| *it == text).map(String::as_str);
    exact.or_else(|| {
        leading(moves, text)
            .filter(|(_, rest)| rest.is_empty())
            .map(|(it, _)| it)
    })
}

/// The longest listed move that `text` begins with, and the rest of the text. A text that fits two
/// moves equally well names neither.
pub fn leading<'m, 't>(moves: &'m [String], text: &'t str) -> Option<(&'m str, &'t str)> {
    let mut best: Option<((usize, bool), Option<&str>)> = None;
    for listed in moves {
        let Some(length) = prefix_length(listed, text) else {
            continue;
        };
        let fit = (length, text[..length] == **listed);
        match &mut best {
            Some((best, _)) if fit < *best => {}
            Some((best, found)) if fit == *best => *found = found.filter(|it| it == listed),
            _ => best = Some((fit, Some(listed))),
        }
    }
    let ((length, _), found) = best?;
    Some((found?, &text[length..]))
}

/// The bytes of `listed` at the start of `text`, in any case, unless a word or a number runs on.
fn prefix_length(listed: &str, text: &str) -> Option<usize> {
    let mut rest = text.chars();
    for wanted in listed.chars() {
        let found = rest.next()?;
        if found != wanted && !found.to_lowercase().eq(wanted.to_lowercase()) {
            return None;
        }
    }
    let rest = rest.as_str();
    let is_fraction = (rest.strip_prefix('.')).is_some_and(|it| it.starts_with(char::is_numeric));
    let runs_on = rest.starts_with(char::is_alphanumeric) || is_fraction;
    (!listed.is_empty() && !runs_on).then_some(text.len() - rest.len())
}
