//! Command lines that a message offers to the user, who should be able to paste them into a shell.

use std::path::Path;

/// The words of this process's own command line.
pub fn typed() -> Vec<String> {
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    words.collect()
}

/// The words without `switches`, and without `options` and their values.
pub fn without(words: Vec<String>, switches: &[&str], options: &[&str]) -> Vec<String> {
    let (mut words, mut kept) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((flag, _)) if options.contains(&flag) => {}
            None if options.contains(&word.as_str()) => drop(words.next()),
            None if switches.contains(&word.as_str()) => {}
            _ => kept.push(word),
        }
    }
    kept
}

pub fn joined(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}

pub fn quoted(path: &Path) -> String {
    joined(&[path.display().to_string()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_goes_with_its_value_in_either_form() {
        let words = shlex::split("evalrun 'a b.yaml' --out x --resume --out=y --set k=v").unwrap();
        let kept = without(words, &["--resume"], &["--out"]);
        assert_eq!(joined(&kept), "evalrun 'a b.yaml' --set 'k=v'");
    }
}
