//! The journal of batches. A batch is on disk before it is created, and stays open there until all
//! its replies are in the run's journal. So a crash at any point neither loses nor repeats it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::base::{Digest, InputError, locked};
use crate::model::{CacheKey, MAX_BATCH_REQUESTS, Reading, RequestError};
use crate::results::{By, Lines};
use crate::run::budget::Purchase;
use crate::run::error::EpisodeError;
use crate::run::journal::EpisodeId;
use crate::run::log::Log;
use crate::run::recorder::Recorder;

pub const BATCHES_FILE: &str = "batches.jsonl";

/// Names a request within its run: its episode, and the key of its step.
pub type RequestId = (EpisodeId, Digest);

/// All that is needed to record a request's reply while its episode is not being played.
#[derive(Serialize, Deserialize)]
pub struct BatchedRequest {
    pub id: RequestId,
    pub by: By,
    pub prompt_bytes: u64,
    pub cache_key: Option<CacheKey>,
    pub reading: Reading,
}

impl BatchedRequest {
    pub fn purchase(&self) -> Purchase {
        Purchase {
            episode: self.id.0,
            by: self.by,
            prompt_bytes: self.prompt_bytes,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct PlannedBatch {
    /// Our name for it.
    pub tag: String,
    pub player: String,
    /// In seconds since 1970.
    pub time: i64,
    pub requests: Vec<BatchedRequest>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Planned(Arc<PlannedBatch>),
    Created {
        tag: String,
        id: String,
    },
    /// It was collected, or it was never created.
    Closed {
        tag: String,
        failures: Vec<(RequestId, RequestError)>,
        was_too_large: bool,
    },
}

#[derive(Clone)]
pub struct OpenBatch {
    pub planned: Arc<PlannedBatch>,
    /// The provider's name for it. Without one it may or may not exist.
    pub id: Option<String>,
}

/// What the entries add up to.
#[derive(Default)]
struct BatchStates {
    open: Vec<OpenBatch>,
    /// In how many batches a request has failed, and its last error.
    failures: HashMap<RequestId, (u32, RequestError)>,
    /// For each model that had a batch refused as too large: half of that batch's requests.
    max_requests: HashMap<String, usize>,
}

impl BatchStates {
    fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Planned(planned) => self.open.push(OpenBatch { planned, id: None }),
            Entry::Created { tag, id } => {
                if let Some(batch) = self.open.iter_mut().find(|it| it.planned.tag == tag) {
                    batch.id = Some(id);
                }
            }
            Entry::Closed {
                tag,
                failures,
                was_too_large,
            } => {
                for OpenBatch { planned, .. } in
                    self.open.extract_if(.., |it| it.planned.tag == tag)
                {
                    if was_too_large {
                        let half = planned.requests.len().div_ceil(2).max(1);
                        self.max_requests.insert(planned.player.clone(), half);
                    }
                }
                for (request, error) in failures {
                    let earlier = self.failures.get(&request).map_or(0, |(count, _)| *count);
                    self.failures.insert(request, (earlier + 1, error));
                }
            }
        }
    }
}

/// The requests of the batches that the run in `folder` has not collected. It changes nothing there.
pub fn open_requests(folder: &Path) -> Result<Vec<RequestId>, InputError> {
    let path = folder.join(BATCHES_FILE);
    let mut state = BatchStates::default();
    if path.exists() {
        for entry in Lines::<Entry>::open(&path)? {
            state.add(entry?);
        }
    }
    let requests = state.open.iter().flat_map(|it| &it.planned.requests);
    Ok(requests.map(|request| request.id).collect())
}

pub struct BatchJournal {
    log: Log,
    state: Mutex<BatchStates>,
}

impl BatchJournal {
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let (log, mut state) = (Log::open(path)?, BatchStates::default());
        let mut lines = Lines::<Entry>::open(path)?;
        for entry in &mut lines {
            let help = "delete that line; a batch that it leaves unrecorded is bought again";
            state.add(entry.map_err(|error| error.help(help))?);
        }
        log.keep(&lines)?;
        let state = Mutex::new(state);
        Ok(Self { log, state })
    }

    pub fn path(&self) -> &Path {
        self.log.path()
    }

    /// Returns once the entry is on disk.
    pub async fn write(&self, entry: Entry, recorder: &Recorder) -> Result<(), EpisodeError> {
        let length = recorder.write(&self.log, || self.log.append(&entry))?;
        recorder.sync(&self.log, length).await?;
        locked(&self.state).add(entry);
        Ok(())
    }

    pub fn open_batches(&self) -> Vec<OpenBatch> {
        locked(&self.state).open.clone()
    }

    /// In how many batches the request has failed, and its last error.
    pub fn failure(&self, request: &RequestId) -> Option<(u32, RequestError)> {
        locked(&self.state).failures.get(request).cloned()
    }

    pub fn max_requests(&self, player: &str) -> usize {
        let lowered = locked(&self.state).max_requests.get(player).copied();
        lowered.unwrap_or(MAX_BATCH_REQUESTS)
    }
}
