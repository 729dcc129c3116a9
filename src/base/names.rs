//! Errors for mistyped names.

use super::InputError;

const MAX_LISTED: usize = 24;

/// "unknown level `standrd`", with the nearest valid name and the others.
pub fn unknown<S: AsRef<str>>(
    what: &str,
    name: &str,
    valid: impl IntoIterator<Item = S>,
) -> InputError {
    let valid: Vec<String> = valid.into_iter().map(|s| s.as_ref().to_owned()).collect();
    let name = super::text::excerpt(name, 80);
    let error = InputError::new(format!("unknown {what} `{name}`"));
    let choices = match valid.len() {
        0 => return error,
        1..=MAX_LISTED => valid.join(", "),
        count => format!("{}, ... ({count} in all)", valid[..MAX_LISTED].join(", ")),
    };
    error.help(match nearest(&name, &valid) {
        Some(nearest) => format!("did you mean `{nearest}`? The choices are: {choices}"),
        None => format!("the choices are: {choices}"),
    })
}

/// The valid name that `name` most resembles, if it resembles any.
pub fn nearest<'a, S: AsRef<str>>(name: &str, valid: &'a [S]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let likeness = |other: &str| {
        let other = other.to_lowercase();
        strsim::normalized_damerau_levenshtein(&name, &other) + strsim::jaro_winkler(&name, &other)
    };
    valid
        .iter()
        .rev()
        .map(|other| (likeness(other.as_ref()), other.as_ref()))
        .filter(|(likeness, _)| *likeness > 1.0)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, other)| other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_a_name_that_is_near() {
        let levels = ["random", "easy", "standard", "hard"];
        assert_eq!(nearest("standrad", &levels), Some("standard"));
        assert_eq!(nearest("HARD", &levels), Some("hard"));
        assert_eq!(nearest("zzz", &levels), None);
    }
}
