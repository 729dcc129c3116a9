//! Where keys and addresses come from: the process's environment, `.env.local`, then `.env`.

use std::collections::{HashMap, HashSet};

use crate::base::text::with_unix_line_ends;
use crate::base::{InputError, Workspace, files};

/// The variables that models may use. It has no `Debug`, since it holds keys.
#[derive(Clone, Default)]
pub struct Environment {
    /// A line that cannot be read may belong to another tool, so it is an error only when its
    /// variable is wanted.
    variables: HashMap<String, Result<String, InputError>>,
}

impl Environment {
    pub fn load(workspace: &Workspace) -> Result<Self, InputError> {
        let mut environment = Self::default();
        // From the weakest source to the strongest, as each overwrites those before it.
        for name in [".env", ".env.local"] {
            for root in workspace.roots().iter().rev() {
                let path = root.join(name);
                // A folder called `.env` is a Python environment.
                if path.is_file() {
                    let text = files::read_text(&path, files::SMALL_FILE)?;
                    environment.read(&text, &path.display().to_string());
                }
            }
        }
        for (name, value) in std::env::vars_os() {
            if let Some(name) = name.to_str() {
                environment.set(name, &value.to_string_lossy());
            }
        }
        Ok(environment)
    }

    /// A variable's value. A blank one counts as not set.
    pub(super) fn get(&self, name: &str) -> Result<Option<String>, InputError> {
        self.variables.get(name).cloned().transpose()
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        if !value.trim().is_empty() {
            (self.variables).insert(name.to_owned(), Ok(value.trim().to_owned()));
        }
    }

    pub(super) fn read(&mut self, text: &str, file: &str) {
        let text = with_unix_line_ends(text);
        let mut understood = HashSet::new();
        for (name, value) in dotenvy::from_read_iter(text.as_bytes()).flatten() {
            self.set(&name, &value);
            understood.insert(name);
        }
        // An assignment that the parser skipped is parsed again by itself, so that one
        // unclosed quote does not hide the lines below it.
        for (index, line) in text.lines().enumerate() {
            let Some(name) = assigned(line).filter(|name| !understood.contains(*name)) else {
                continue;
            };
            if let Some(Ok((name, value))) = dotenvy::from_read_iter(line.as_bytes()).next() {
                self.set(&name, &value);
            } else {
                // The line itself is never shown: it may hold a key.
                let error = InputError::new(format!("the value of {name} cannot be read"))
                    .help(format!(
                        "write {name}=VALUE, with quotes around a value that has spaces"
                    ))
                    .in_file(file)
                    .at_line(index + 1);
                self.variables.insert(name.to_owned(), Err(error));
            }
        }
    }
}

/// The variable that a line is meant to set.
fn assigned(line: &str) -> Option<&str> {
    let (before, _) = line.split_once(['=', ':'])?;
    (before.split_whitespace().next_back()).filter(|_| !before.contains('#'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn value(text: &str) -> Result<Option<String>, InputError> {
        let mut environment = Environment::default();
        environment.read(text, ".env");
        environment.get("KEY")
    }

    #[test]
    fn a_key_is_read_however_it_is_written() {
        for text in [
            "KEY=sk-1",
            "A=1\r\nKEY=sk-1\r\n",
            "A=1\rKEY=sk-1\r",
            "export KEY=\"sk-1\"\n",
            "  KEY = 'sk-1'  # mine\n",
            "KEY=old\nKEY=sk-1\n",
            "# KEY=old\nPART=sk\nKEY=${PART}-1\n",
            "My keys\n\nTITLE=two words\nKEY=sk-1\n",
            "OWNER=it's mine\nKEY=sk-1\n",
        ] {
            assert_eq!(value(text), Ok(Some("sk-1".to_owned())), "{text:?}");
        }
        assert_eq!(value("KEY=\n# KEY=old\n"), Ok(None));
    }

    #[test]
    fn a_broken_line_is_named_and_not_shown() {
        for text in ["A=1\nKEY=\"sk-1\n", "A=1\nKEY: sk-1\n", "\nset KEY=sk-1\n"] {
            let error = value(text).unwrap_err().to_string();
            assert!(
                error.starts_with(".env, line 2: the value of KEY"),
                "{error}"
            );
            assert!(!error.contains("sk-1"));
        }
    }

    #[test]
    fn the_local_file_wins() {
        let folder = tempfile::tempdir().unwrap();
        let suites = folder.path().join("suites");
        std::fs::create_dir_all(suites.join(".env")).unwrap();
        std::fs::write(folder.path().join(".env"), "\u{feff}ONE=a\nTWO=a\nPATH=a").unwrap();
        std::fs::write(folder.path().join(".env.local"), "ONE=\nTWO=b").unwrap();
        let environment = Environment::load(&Workspace::around(&suites)).unwrap();
        let get = |name| environment.get(name).unwrap().unwrap();
        assert_eq!([get("ONE"), get("TWO")], ["a", "b"]);
        assert_eq!(get("PATH"), std::env::var("PATH").unwrap());
    }

    proptest! {
        #![proptest_config(crate::base::seeded(256))]
        #[test]
        fn no_text_panics(text in "(KEY|export|[=:#'\"$\\\\{} \r\né]){0,30}") {
            if let Ok(Some(found)) = value(&text) {
                prop_assert!(!found.is_empty() && found == found.trim());
            }
        }
    }
}
