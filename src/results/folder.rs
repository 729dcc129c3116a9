//! Reading and writing a run's folder.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Episode, FORMAT, Heartbeat, Run, Status, schema};
use crate::base::{InputError, files};

pub const RUN_FILE: &str = "run.json";
pub const EPISODES_FILE: &str = "episodes.jsonl";
pub const JOURNAL_FILE: &str = "journal.jsonl";

/// The folder of a run that is given as its folder or its `run.json`.
pub fn run_folder(path: &Path) -> &Path {
    if path.is_file() {
        files::folder_of(path)
    } else {
        path
    }
}

/// The `run.json` of a run that is given as its folder or as that file.
pub fn run_file(path: &Path) -> PathBuf {
    if path.is_file() {
        path.to_owned()
    } else {
        path.join(RUN_FILE)
    }
}

pub(super) fn write_json(record: &impl Serialize, writer: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *writer, record)?;
    writer.write_all(b"\n")
}

impl Run {
    /// Reads a run, given as its folder or its `run.json`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, InputError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = path.as_ref();
        let file = run_file(path);
        if !file.exists() {
            return Err(InputError::new("no run is there")
                .help("give a run's folder, or its run.json")
                .in_file(path.display()));
        }
        let text = files::read_text(&file, u64::from(u32::MAX))?;
        let run = serde_json::from_str::<Self>(&text);
        let format = match &run {
            Ok(run) => Some(run.format),
            Err(_) => (serde_json::from_str::<Versioned>(&text).ok()).map(|found| found.format),
        };
        if let Some(format) = format.filter(|format| *format > FORMAT) {
            return Err(InputError::new(format!(
                "has format {format}, and this evalrun reads formats up to {FORMAT}"
            ))
            .help("use a newer evalrun")
            .in_file(file.display()));
        }
        let mut run = run.map_err(|error| {
            InputError::new(format!("is not a run of evalrun, or is damaged: {error}"))
                .help("if it was cut short, running its suite with --out and --resume rebuilds it")
                .in_file(file.display())
        })?;
        run.was_killed = run.status == Status::Running && Heartbeat::has_ceased(run_folder(&file));
        Ok(run)
    }

    /// Checks the run against its schema, and replaces the `run.json` in `folder` in one step.
    pub(crate) fn write(&mut self, folder: &Path) -> io::Result<()> {
        self.check_schema().map_err(io::Error::other)?;
        files::write_whole(&folder.join(RUN_FILE), |file| self.write_json(file))
    }

    pub(crate) fn write_json(&self, writer: &mut dyn Write) -> io::Result<()> {
        write_json(self, writer)
    }

    /// The cases are checked one by one: as one JSON value they would take many times the memory.
    fn check_schema(&mut self) -> Result<(), String> {
        let cases: Vec<_> = (self.rows.iter_mut())
            .map(|row| std::mem::take(&mut row.cases))
            .collect();
        let checked = schema::RUN.check_written(self).and_then(|()| {
            (cases.iter().flatten()).try_for_each(|case| schema::CASE.check_written(case))
        });
        for (row, cases) in self.rows.iter_mut().zip(cases) {
            row.cases = cases;
        }
        checked
    }
}

/// Streams the finished episodes of a run, given as its folder or its `run.json`.
/// A last line that a crash cut short is no episode, and is passed over.
pub fn read_episodes(
    run: impl AsRef<Path>,
) -> Result<impl Iterator<Item = Result<Episode, InputError>>, InputError> {
    Lines::open(&run_folder(run.as_ref()).join(EPISODES_FILE))
}

/// The records of a file that has one on each line, and that may be growing or torn. An error
/// with a line is that of a damaged record. One without is the file's, and ends the records.
pub struct Lines<T> {
    path: PathBuf,
    reader: BufReader<File>,
    line: Vec<u8>,
    number: usize,
    length: u64,
    ends_line: bool,
    has_failed: bool,
    record: PhantomData<T>,
}

impl<T> Lines<T> {
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let file = File::open(path).map_err(|error| files::cannot_read(path, &error))?;
        Ok(Self {
            path: path.to_owned(),
            reader: BufReader::with_capacity(1 << 16, file),
            line: Vec::new(),
            number: 0,
            length: 0,
            ends_line: true,
            has_failed: false,
            record: PhantomData,
        })
    }

    /// The number of the last record's line, from 1.
    pub fn line_number(&self) -> usize {
        self.number
    }

    /// Gives an error the file and the line of the last record.
    pub fn locate(&self, error: InputError) -> InputError {
        error.in_file(self.path.display()).at_line(self.number)
    }

    /// The last record's line, with its line end if it has one.
    pub fn line(&self) -> &[u8] {
        &self.line
    }

    /// The bytes from the start of the file to the end of the last record.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// Whether those bytes end with a line end, if there are any.
    pub fn ends_line(&self) -> bool {
        self.ends_line
    }
}

impl<T: DeserializeOwned> Iterator for Lines<T> {
    type Item = Result<T, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let mut blank = 0;
        loop {
            self.line.clear();
            match self.reader.read_until(b'\n', &mut self.line) {
                Ok(0) => return None,
                Ok(_) => self.number += 1,
                Err(error) => {
                    self.has_failed = true;
                    return Some(Err(files::cannot_read(&self.path, &error)));
                }
            }
            if !self.line.trim_ascii().is_empty() {
                break;
            }
            blank += self.line.len();
        }
        let record = serde_json::from_slice(&self.line);
        if record.is_err() && !self.line.ends_with(b"\n") {
            return None;
        }
        self.ends_line = self.line.ends_with(b"\n");
        self.length += (blank + self.line.len()) as u64;
        let damaged = |error| InputError::new(format!("the line is damaged: {error}"));
        Some(record.map_err(|error| self.locate(damaged(error))))
    }
}

/// Follows a file of records that another process may be writing, or may not have made yet.
pub struct Tail<T> {
    path: PathBuf,
    /// The bytes that have been read.
    length: u64,
    record: PhantomData<T>,
}

impl<T: DeserializeOwned> Tail<T> {
    pub fn of(path: PathBuf) -> Self {
        Self {
            path,
            length: 0,
            record: PhantomData,
        }
    }

    /// Gives `take` the sound records that are new since the last call. Tells whether the file grew.
    pub fn read(&mut self, take: impl FnMut(T)) -> bool {
        // A saved run may hold a pipe, which would never end, or a link that leads anywhere.
        let is_plain = self.path.symlink_metadata().is_ok_and(|it| it.is_file());
        let Some(Ok(mut lines)) = is_plain.then(|| Lines::<T>::open(&self.path)) else {
            return false;
        };
        if lines.reader.seek(SeekFrom::Start(self.length)).is_err() {
            return false;
        }
        lines.by_ref().flatten().for_each(take);
        self.length += lines.length();
        lines.length() > 0
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_read_gives_one_error() {
        let folder = tempfile::tempdir().unwrap();
        let lines = Lines::<u32>::open(folder.path()).unwrap();
        assert_eq!(Vec::from_iter(lines.take(2).map(|it| it.is_err())), [true]);
    }
}
