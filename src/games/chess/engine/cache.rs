//! Analyses that were already made: in this run, or on disk by an earlier one.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use shakmaty::Chess;
use tokio::sync::OnceCell;

use crate::base::{Digest, Fault, files, locked};
use crate::games::chess::analysis::{Analysis, Line};

/// An analysis on disk: the score and the moves of each line.
type Stored = Vec<(i32, String)>;

pub struct Cache {
    folder: Option<PathBuf>,
    known: Mutex<HashMap<Digest, Arc<OnceCell<Arc<Analysis>>>>>,
}

impl Cache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        let known = Mutex::default();
        Self { folder, known }
    }

    /// The analysis under `key`. Of those who ask at once, one searches and the others wait.
    pub async fn get(
        &self,
        key: Digest,
        position: &Chess,
        search: impl Future<Output = Result<Analysis, Fault>>,
    ) -> Result<Arc<Analysis>, Fault> {
        let cell = Arc::clone(locked(&self.known).entry(key).or_default());
        let load_or_search = || async {
            if let Some(analysis) = self.load(key, position).await {
                return Ok(Arc::new(analysis));
            }
            let analysis = search.await?;
            self.save(key, &analysis).await;
            Ok(Arc::new(analysis))
        };
        cell.get_or_try_init(load_or_search).await.cloned()
    }

    fn path(&self, key: Digest) -> Option<PathBuf> {
        let name = format!("{key}.json");
        Some(self.folder.as_ref()?.join(&name[..2]).join(name))
    }

    /// A damaged file is a miss.
    async fn load(&self, key: Digest, position: &Chess) -> Option<Analysis> {
        let bytes = tokio::fs::read(self.path(key)?).await.ok()?;
        let mut lines = Vec::new();
        for (score, moves) in serde_json::from_slice::<Stored>(&bytes).ok()? {
            lines.push(Line::read(position, score, moves.split(' '))?);
        }
        Analysis::new(lines)
    }

    async fn save(&self, key: Digest, analysis: &Analysis) {
        let Some(path) = self.path(key) else { return };
        let lines = analysis.lines().iter();
        let stored: Stored = lines.map(|line| (line.score, line.uci())).collect();
        let write =
            move || files::write_whole(&path, |file| Ok(serde_json::to_writer(file, &stored)?));
        // A cache that cannot be written costs only time.
        let _ = tokio::task::spawn_blocking(write).await;
    }
}
