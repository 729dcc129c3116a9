//! Keeps a file that a flag names from replacing saved results.

use std::path::Path;

use crate::base::InputError;
use crate::import::Saved;
use crate::run::is_file_of_a_run;

/// Refuses to have `flag` write a file of any run, or the file of one of `inputs`.
pub fn check(flag: &str, path: &Path, inputs: &[Saved]) -> Result<(), InputError> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let is_read = |saved: &Saved| saved.path.canonicalize().is_ok_and(|it| it == real);
    if is_file_of_a_run(&real) || inputs.iter().any(is_read) {
        return Err(InputError::new("holds results, and is never overwritten")
            .help(format!("give {flag} another name"))
            .in_file(path.display()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_records_in_the_folder_of_a_run_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let is_free = |name: &str| check("--out", &folder.path().join(name), &[]).is_ok();
        assert!(is_free("episodes.jsonl"));
        std::fs::write(folder.path().join("run.json"), "{").unwrap();
        let names = ["run.json", "episodes.jsonl", "journal.jsonl", "board.csv"];
        assert_eq!(names.map(is_free), [false, false, false, true]);
    }

    #[test]
    fn the_records_of_a_search_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let is_free = |name: &str| check("--out", &folder.path().join(name), &[]).is_ok();
        std::fs::write(folder.path().join("search.json"), "{").unwrap();
        std::fs::create_dir(folder.path().join("dev")).unwrap();
        let names = ["search.json", "dev/journal.jsonl", "dev/board.csv"];
        assert_eq!(names.map(is_free), [false, false, true]);
    }
}
