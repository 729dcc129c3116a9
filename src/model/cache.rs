//! The reply cache: one file for each reply, named by the hash of what was asked.
//!
//! A file appears under its name whole or not at all, so processes share the folder with no lock.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::ending::Ending;
use super::{ModelSpec, Request};
use crate::base::{InputError, files, locked, sha256};
use crate::results::{Attempt, Usage};

const REPLIES: &str = "replies";
const DRAFT: &str = ".draft-";

/// A SHA-256, in hexadecimal.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct CacheKey(String);

/// A key becomes a path, and one that a run's folder holds is not trusted.
impl TryFrom<String> for CacheKey {
    type Error = hex::FromHexError;

    fn try_from(key: String) -> Result<Self, Self::Error> {
        hex::decode_to_slice(&key, &mut [0; 32]).map(|()| Self(key))
    }
}

impl ModelSpec {
    /// The key of a request in the cache. `scope` names the case, the round and the attempt.
    pub fn cache_key(&self, request: &Request<'_>, scope: &str) -> CacheKey {
        let (address, body) = (self.cache_address(), self.public_body(request));
        let parts = [&*address, &self.record.api, &body, scope].map(str::as_bytes);
        CacheKey(hex::encode(sha256(parts)))
    }
}

#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    /// Each token is cancelled when its key's claim ends.
    claimed: Mutex<HashMap<CacheKey, CancellationToken>>,
}

/// A lock on one key: while it is held, equal requests in this process wait.
pub struct Claim<'a> {
    cache: &'a Cache,
    key: CacheKey,
}

impl Claim<'_> {
    pub fn key(&self) -> &CacheKey {
        &self.key
    }

    /// A stored reply, at no cost to this run. A damaged file is a miss, and is replaced by the next `put`.
    pub fn get(&self) -> Option<Attempt> {
        let mut attempt: Attempt = serde_json::from_slice(&fs::read(self.path()).ok()?).ok()?;
        attempt.usage = Usage {
            requests: 0,
            cached: 1,
            failed: 0,
            usd: Some(0.0),
            cached_usd: attempt.usage.usd,
            ..attempt.usage
        };
        // The entry may come from a release that knew fewer finish reasons.
        match Ending::of(attempt.finish_reason.as_deref()) {
            Ending::Normal => {}
            Ending::Truncated => attempt.truncated = true,
            Ending::Malformed => attempt.malformed = true,
            Ending::Aborted | Ending::Filtered => return None,
        }
        Some(attempt)
    }

    pub fn put(&self, attempt: &Attempt) -> io::Result<()> {
        // A refusal often comes from a filter that decides otherwise the next time.
        if attempt.refusal.is_some() {
            return Ok(());
        }
        let stored = Attempt {
            messages: Vec::new(),
            rejection: None,
            ..attempt.clone()
        };
        let path = self.path();
        let folder = files::folder_of(&path);
        fs::create_dir_all(folder)?;
        // Not synced: the journal is what keeps a paid reply through a crash.
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT)
            .make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(&serde_json::to_vec(&stored)?)?;
        draft.persist(&path)?;
        Ok(())
    }

    fn path(&self) -> PathBuf {
        let CacheKey(key) = &self.key;
        self.cache
            .folder
            .join(&key[..2])
            .join(format!("{key}.json"))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if let Some(ended) = locked(&self.cache.claimed).remove(&self.key) {
            ended.cancel();
        }
    }
}

impl Cache {
    /// evalrun's cache folder, which need not exist. Replies have a folder inside it.
    pub fn root() -> Result<PathBuf, InputError> {
        files::cache_folder().ok_or_else(|| {
            InputError::new("this user has no cache folder").help("set EVALRUN_CACHE_DIR")
        })
    }

    pub fn open() -> Result<Self, InputError> {
        let folder = Self::root()?.join(REPLIES);
        fs::create_dir_all(&folder).map_err(|error| {
            files::cannot_write(&folder, &error)
                .help("set EVALRUN_CACHE_DIR to another folder, or use --no-cache")
        })?;
        let claimed = Mutex::default();
        Ok(Self { folder, claimed })
    }

    /// Waits for an equal request that is in flight, so that its reply is not bought twice.
    pub async fn claim(&self, key: CacheKey) -> Claim<'_> {
        loop {
            let ended = match locked(&self.claimed).entry(key.clone()) {
                Entry::Occupied(other) => other.get().clone(),
                Entry::Vacant(free) => {
                    free.insert(CancellationToken::new());
                    return Claim { cache: self, key };
                }
            };
            ended.cancelled().await;
        }
    }

    /// Removes every stored reply under `root`, and nothing else. Gives their number.
    pub fn clear(root: &Path) -> io::Result<u64> {
        let mut removed = 0;
        for part in (0..=u8::MAX)
            .map(|byte| root.join(REPLIES).join(hex::encode([byte])))
            .filter(|part| part.is_dir())
        {
            for entry in part.read_dir()? {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let is_reply = name
                    .strip_suffix(".json")
                    .is_some_and(|key| CacheKey::try_from(key.to_owned()).is_ok());
                if is_reply || name.starts_with(DRAFT) {
                    match fs::remove_file(entry.path()) {
                        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                        _ => removed += u64::from(is_reply),
                    }
                }
            }
        }
        Ok(removed)
    }
}
