//! The arena's SQLite database.

mod accounts;
mod games;
mod lists;

use std::fs::File;
use std::path::Path;

use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Result, Row};

pub use self::lists::GameList;
use super::limits::MAX_SESSIONS;
use super::player::{Agent, hash_of};
use crate::base::{InputError, files};

pub const DATABASE_FILE: &str = "arena.sqlite";
const LOCK_FILE: &str = "arena.lock";
/// SQLite's `user_version`.
const FORMAT: u32 = 1;

pub struct Store {
    connection: Connection,
    /// Held by the one arena that serves this folder.
    _lock: Option<File>,
}

impl Store {
    /// Opens the database in `folder` to serve it, and makes it if need be.
    pub fn claim(folder: &Path) -> Result<Self, InputError> {
        let lock = std::fs::create_dir_all(folder)
            .and_then(|()| File::create(folder.join(LOCK_FILE)))
            .map_err(|error| files::cannot_write(folder, &error))?;
        if lock.try_lock().is_err() {
            return Err(InputError::new("another arena is using this folder")
                .help("stop it, or choose another --data")
                .in_file(folder.display()));
        }
        let path = folder.join(DATABASE_FILE);
        let connection = Connection::open(&path).map_err(|error| unusable(&path, &error))?;
        let is_empty = is_empty(&connection, &path)?;
        let mut set_up = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;".to_owned();
        if is_empty {
            let schema = include_str!("schema.sql");
            set_up += &format!("BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;");
        }
        set_up += include_str!("additions.sql");
        connection.set_prepared_statement_cache_capacity(64);
        let store = Self {
            connection,
            _lock: Some(lock),
        };
        let prepare = || {
            store.connection.execute_batch(&set_up)?;
            store.begin()?;
            store.note_new_names()?;
            store.commit()
        };
        prepare().map_err(|error| unusable(&path, &error))?;
        Ok(store)
    }

    /// Opens the database in `folder` as it is at this moment, even while an arena serves it.
    pub fn snapshot(folder: &Path) -> Result<Self, InputError> {
        let path = folder.join(DATABASE_FILE);
        let missing = || {
            InputError::new("no arena has kept its data here")
                .help("name the arena's folder with --data")
                .in_file(folder.display())
        };
        if !path.exists() {
            return Err(missing());
        }
        let connection = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .and_then(|connection| connection.execute_batch("BEGIN").map(|()| connection))
            .map_err(|error| unusable(&path, &error))?;
        if is_empty(&connection, &path)? {
            return Err(missing());
        }
        Ok(Self {
            connection,
            _lock: None,
        })
    }

    pub fn begin(&self) -> Result<()> {
        self.execute("BEGIN", [])
    }

    /// Returns once the changes are on disk.
    pub fn commit(&self) -> Result<()> {
        self.execute("COMMIT", [])
    }

    pub fn session(&self, id: &str) -> Result<Option<String>> {
        let sql = "SELECT state FROM sessions WHERE id_hash = ?";
        self.value(sql, [hash_of(id)])
    }

    /// Only the newest sessions are kept.
    pub fn add_session(&self, id: &str, state: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO sessions (id_hash, state) VALUES (?, ?)";
        self.execute(sql, (hash_of(id), state))?;
        let too_old = self.connection.last_insert_rowid() - MAX_SESSIONS as i64;
        self.execute("DELETE FROM sessions WHERE number <= ?", [too_old])
    }

    pub fn remove_session(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM sessions WHERE id_hash = ?", [hash_of(id)])
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        statement.execute(values).map(drop)
    }

    /// The first row. Without one, the error is that which `optional` turns into `None`.
    fn one<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row<'_>) -> Result<T>,
    ) -> Result<T> {
        self.connection.prepare_cached(sql)?.query_row(values, read)
    }

    /// The first column of the first row, if there is one.
    fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        self.one(sql, values, |row| row.get(0)).optional()
    }

    fn all<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        statement.query_map(values, read)?.collect()
    }
}

/// Whether the database is new. One that is neither new nor of this format is an error.
fn is_empty(connection: &Connection, path: &Path) -> Result<bool, InputError> {
    let sql = "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version";
    let found: (u32, u32) = (connection.query_row(sql, [], |row| row.try_into()))
        .map_err(|error| unusable(path, &error))?;
    let error = match found {
        (0, 0) => return Ok(true),
        (FORMAT, _) => return Ok(false),
        (0, _) => InputError::new("is not an arena's database").help("choose another --data"),
        (newer, _) => InputError::new(format!(
            "has format {newer}, and this evalrun reads formats up to {FORMAT}"
        ))
        .help("use a newer evalrun"),
    };
    Err(error.in_file(path.display()))
}

fn unusable(path: &Path, error: &rusqlite::Error) -> InputError {
    InputError::new(format!("cannot be used: {error}")).in_file(path.display())
}

fn agent(row: &Row<'_>) -> Result<Agent> {
    Ok(Agent {
        client: row.get("client")?,
        model: row.get("model")?,
        effort: row.get("effort")?,
    })
}
