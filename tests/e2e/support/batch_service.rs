//! A scripted provider on loopback, with OpenAI's and Anthropic's batch APIs beside the direct ones.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::{Endpoint, INPUT_TOKENS, OUTPUT_TOKENS, Received, Response};

/// A list's pages are short, so that a search must turn them.
const PAGE_SIZE: usize = 2;

/// What becomes of one request.
#[derive(Clone)]
pub enum Fate {
    Reply(String),
    Filtered,
    Error(u16, &'static str),
    Expired,
    Cancelled,
    /// It is not counted, and has no line among the results.
    Missing,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Call {
    Direct,
    Upload,
    Create,
    List,
    Poll,
    Download,
}

/// Stands between a call and the service, which its last argument asks.
type Interceptor = Arc<dyn Fn(Call, &Received, &dyn Fn() -> Response) -> Response + Send + Sync>;

pub struct Batch {
    id: String,
    created: DateTime<Utc>,
    /// The body that created it, if it is OpenAI's.
    creation: Option<Value>,
    pub requests: Vec<(String, Received, Fate)>,
    /// The code with which it failed as a whole.
    pub failure: Option<&'static str>,
    /// It ends when it is looked at for the second time.
    looks: usize,
    has_ended: bool,
}

pub struct State {
    script: Box<dyn Fn(&Received) -> Fate + Send>,
    interceptor: Option<Interceptor>,
    files: HashMap<String, String>,
    pub batches: Vec<Batch>,
    /// While it is set, no batch ends.
    pub is_held: bool,
    /// From a new batch's place and size, the code with which OpenAI fails it.
    pub failure: fn(usize, usize) -> Option<&'static str>,
    pub direct_requests: usize,
}

pub struct BatchService {
    pub endpoint: Endpoint,
    state: Arc<Mutex<State>>,
}

impl BatchService {
    pub fn replying(text: fn(&Received) -> String) -> Self {
        Self::scripted(move |request| Fate::Reply(text(request)))
    }

    /// The `index` of a batched request is its place among the batched requests.
    pub fn scripted(script: impl Fn(&Received) -> Fate + Send + 'static) -> Self {
        let state = Arc::new(Mutex::new(State {
            script: Box::new(script),
            interceptor: None,
            files: HashMap::new(),
            batches: Vec::new(),
            is_held: false,
            failure: |_, _| None,
            direct_requests: 0,
        }));
        let shared = state.clone();
        let endpoint = Endpoint::scripted(move |request| {
            let call = call_of(request);
            let serve = || shared.lock().unwrap().serve(call, request);
            let interceptor = shared.lock().unwrap().interceptor.clone();
            interceptor.map_or_else(&serve, |intercept| intercept(call, request, &serve))
        });
        Self { endpoint, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn intercept(
        &self,
        with: impl Fn(Call, &Received, &dyn Fn() -> Response) -> Response + Send + Sync + 'static,
    ) {
        self.state().interceptor = Some(Arc::new(with));
    }

    /// The number of requests in each batch that was created.
    pub fn sizes(&self) -> Vec<usize> {
        (self.state().batches.iter().map(|it| it.requests.len())).collect()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.endpoint.requests().iter().map(call_of).collect()
    }

    /// Adds a running batch of another user of the account.
    pub fn add_foreign_batch(&self, api: &str, size: usize) {
        let request = Received {
            index: 0,
            connection: 0,
            at: std::time::Instant::now(),
            method: String::new(),
            path: String::new(),
            headers: Default::default(),
            body: json!({}),
        };
        let requests = (0..size).map(|place| (format!("theirs-{place}"), request.clone()));
        let creation = (api != "anthropic").then(|| json!({"metadata": null}));
        self.state().add_batch(creation, requests.collect());
    }
}

fn path_of(request: &Received) -> Vec<&str> {
    let path = request.path.split('?').next().unwrap();
    path.split('/').skip(2).collect()
}

fn call_of(request: &Received) -> Call {
    match (request.method.as_str(), &path_of(request)[..]) {
        ("POST", ["files"]) => Call::Upload,
        ("POST", [.., "batches"]) => Call::Create,
        ("GET", [.., "batches"]) => Call::List,
        ("GET", [.., "batches", _]) => Call::Poll,
        ("GET", _) => Call::Download,
        _ => Call::Direct,
    }
}

impl State {
    fn serve(&mut self, call: Call, request: &Received) -> Response {
        let path = path_of(request);
        let is_anthropic = path[0] == "messages";
        if is_anthropic && !request.headers.contains_key("anthropic-version") {
            return Response::error(400, "anthropic-version: header is required");
        }
        let served = match call {
            Call::Direct => {
                self.direct_requests += 1;
                let (status, body) = response(request, &(self.script)(request)).unwrap();
                return Response::json(status, body);
            }
            Call::Download => return self.download(&path),
            Call::Upload => self.upload(request),
            Call::Create => self.create(request, is_anthropic),
            Call::List => Some(self.list(request, is_anthropic)),
            Call::Poll => match self
                .batches
                .iter()
                .position(|it| it.id == path[path.len() - 1])
            {
                Some(place) => Some(self.look_at(place, request)),
                None => return Response::error(404, "No such batch"),
            },
        };
        match served {
            Some(body) => Response::json(200, body),
            None => Response::error(400, "The call is malformed"),
        }
    }

    fn upload(&mut self, request: &Received) -> Option<Value> {
        let (_, boundary) = request.headers["content-type"].split_once("boundary=")?;
        let (form, boundary) = (request.body.as_str()?, format!("--{boundary}"));
        let field = |name: &str| {
            let mut parts = form
                .split(&boundary)
                .filter_map(|it| it.split_once("\r\n\r\n"));
            let (head, value) =
                parts.find(|(head, _)| head.contains(&format!(" name=\"{name}\"")))?;
            Some((head, value.strip_suffix("\r\n")?))
        };
        let ((_, purpose), (head, content)) = (field("purpose")?, field("file")?);
        let (_, name) = head.split_once("filename=\"")?;
        let (name, id) = (
            name.split('"').next()?,
            format!("file-{}", self.files.len()),
        );
        self.files.insert(id.clone(), content.to_owned());
        (purpose == "batch" && name.ends_with(".jsonl")).then(|| {
            json!({"id": id, "object": "file", "bytes": content.len(), "filename": name,
                "created_at": Utc::now().timestamp(), "purpose": purpose, "status": "processed"})
        })
    }

    fn create(&mut self, request: &Received, is_anthropic: bool) -> Option<Value> {
        let creation = &request.body;
        let entries: Vec<Value> = if is_anthropic {
            creation["requests"].as_array()?.clone()
        } else {
            (self.files.get(creation["input_file_id"].as_str()?)?.lines())
                .map(|line| serde_json::from_str(line).ok())
                .collect::<Option<_>>()?
        };
        let (mut requests, mut ids) = (Vec::new(), HashSet::new());
        for entry in &entries {
            let id = entry["custom_id"].as_str()?;
            let is_in_id = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
            let (path, body) = if is_anthropic {
                ("/v1/messages", &entry["params"])
            } else {
                (entry["url"].as_str()?, &entry["body"])
            };
            let is_sound =
                (1..=64).contains(&id.len()) && id.chars().all(is_in_id) && ids.insert(id);
            let is_addressed = is_anthropic
                || (entry["method"] == "POST"
                    && creation["endpoint"] == path
                    && creation["completion_window"] == "24h");
            let streams = body["stream"] == true || !body["stream_options"].is_null();
            if !is_sound || !is_addressed || streams || !body["model"].is_string() {
                return None;
            }
            let inner = Received {
                path: path.to_owned(),
                body: body.clone(),
                ..request.clone()
            };
            requests.push((id.to_owned(), inner));
        }
        self.add_batch((!is_anthropic).then(|| creation.clone()), requests);
        Some(self.batches.last()?.describe(request))
    }

    fn add_batch(&mut self, creation: Option<Value>, requests: Vec<(String, Received)>) {
        let earlier: usize = self.batches.iter().map(|it| it.requests.len()).sum();
        let decide = |(index, (id, request)): (usize, (String, Received))| {
            let request = Received { index, ..request };
            let fate = (self.script)(&request);
            (id, request, fate)
        };
        let batch = Batch {
            id: format!("batch_{}", self.batches.len()),
            created: Utc::now(),
            creation,
            failure: (self.failure)(self.batches.len(), requests.len()),
            requests: (earlier..).zip(requests).map(decide).collect(),
            looks: 0,
            has_ended: false,
        };
        self.batches.push(batch);
    }

    fn look_at(&mut self, place: usize, request: &Received) -> Value {
        let batch = &mut self.batches[place];
        batch.looks += 1;
        batch.has_ended |= batch.looks >= 2 && !self.is_held;
        batch.describe(request)
    }

    fn list(&mut self, request: &Received, is_anthropic: bool) -> Value {
        let cursor = if is_anthropic { "after_id=" } else { "after=" };
        let after = (request.path.split(['?', '&'])).find_map(|pair| pair.strip_prefix(cursor));
        let end = self
            .batches
            .iter()
            .position(|it| Some(it.id.as_str()) == after);
        let places: Vec<usize> = (0..end.unwrap_or(self.batches.len()))
            .rev()
            .filter(|place| self.batches[*place].creation.is_none() == is_anthropic)
            .collect();
        let page = places.iter().take(PAGE_SIZE);
        let data: Vec<Value> = page.map(|place| self.look_at(*place, request)).collect();
        let [first, last] = [data.first(), data.last()].map(|it| it.map(|it| &it["id"]));
        json!({"object": "list", "data": data, "first_id": first, "last_id": last,
            "has_more": places.len() > PAGE_SIZE})
    }

    /// The results come in another order than the requests.
    fn download(&self, path: &[&str]) -> Response {
        let name = path[path.len() - 2];
        let (id, file) = name.split_once('-').unwrap_or((name, ""));
        match self.batches.iter().find(|it| it.id == id && it.has_ended) {
            Some(batch) => {
                let lines = batch.results(file).into_iter().rev();
                Response::bytes(200, lines.map(|it| format!("{it}\n")).collect::<String>())
            }
            None => Response::error(404, "No such results"),
        }
    }
}

impl Batch {
    fn count(&self, is_it: fn(&Fate) -> bool) -> usize {
        let fates = self.requests.iter().map(|(_, _, fate)| fate);
        let has_run = self.has_ended && self.failure.is_none();
        fates.filter(|fate| has_run && is_it(fate)).count()
    }

    fn describe(&self, request: &Received) -> Value {
        let total = self.requests.len();
        let done = self.count(|it| matches!(it, Fate::Reply(_) | Fate::Filtered));
        let errored = self.count(|it| matches!(it, Fate::Error(..)));
        let expired = self.count(|it| matches!(it, Fate::Expired));
        let cancelled = self.count(|it| matches!(it, Fate::Cancelled));
        let failed = errored + expired + cancelled;
        let Some(creation) = &self.creation else {
            let (time, host) = (self.created.to_rfc3339(), &request.headers["host"]);
            let results = format!("http://{host}/v1/messages/batches/{}/results", self.id);
            return json!({
                "id": self.id, "type": "message_batch", "created_at": time, "expires_at": time,
                "processing_status": if self.has_ended { "ended" } else { "in_progress" },
                "results_url": self.has_ended.then_some(results),
                "request_counts": {"processing": total - done - failed, "succeeded": done,
                    "errored": errored, "canceled": cancelled, "expired": expired},
            });
        };
        let status = match self.failure {
            _ if self.looks == 0 => "validating",
            _ if !self.has_ended => "in_progress",
            Some(_) => "failed",
            None if cancelled > 0 => "cancelled",
            None if expired > 0 => "expired",
            None => "completed",
        };
        let errors = (self.failure.filter(|_| self.has_ended))
            .map(|code| json!({"object": "list", "data": [{"code": code, "message": "Refused"}]}));
        json!({
            "id": self.id, "object": "batch", "created_at": self.created.timestamp(),
            "endpoint": creation["endpoint"], "input_file_id": creation["input_file_id"],
            "completion_window": "24h", "metadata": creation["metadata"],
            "status": status, "errors": errors,
            "output_file_id": (done > 0).then(|| format!("{}-output", self.id)),
            "error_file_id": (failed > 0).then(|| format!("{}-errors", self.id)),
            "request_counts": {"total": total * self.looks.min(1), "completed": done, "failed": failed},
        })
    }

    /// OpenAI's `file` is `output` or `errors`.
    fn results(&self, file: &str) -> Vec<Value> {
        let line = |(id, request, fate): &(String, Received, Fate)| {
            let response = response(request, fate);
            if self.creation.is_none() {
                let result = match (response, fate) {
                    (Some((200, body)), _) => json!({"type": "succeeded", "message": body}),
                    (Some((_, body)), _) => json!({"type": "errored", "error": body}),
                    (None, Fate::Expired) => json!({"type": "expired"}),
                    (None, Fate::Cancelled) => json!({"type": "canceled"}),
                    (None, _) => return None,
                };
                return Some(json!({"custom_id": id, "result": result}));
            }
            let error = match fate {
                Fate::Missing => return None,
                Fate::Expired => json!({"code": "batch_expired", "message": "Not executed"}),
                Fate::Cancelled => json!({"code": "batch_cancelled", "message": "Not executed"}),
                _ => Value::Null,
            };
            let is_output = matches!(response, Some((200, _)));
            let response =
                response.map(|(status, body)| json!({"status_code": status, "body": body}));
            (is_output == (file == "output")).then(
                || json!({"id": "result", "custom_id": id, "response": response, "error": error}),
            )
        };
        self.requests.iter().filter_map(line).collect()
    }
}

/// The status and the body, in the form of the request's API.
fn response(request: &Received, fate: &Fate) -> Option<(u16, Value)> {
    let (text, is_filtered) = match fate {
        Fate::Reply(text) => (text.as_str(), false),
        Fate::Filtered => ("", true),
        Fate::Error(status, message) => {
            let kind = if *status < 500 {
                "invalid_request_error"
            } else {
                "api_error"
            };
            let error = json!({"type": "error", "error": {"type": kind, "message": message}});
            return Some((*status, error));
        }
        _ => return None,
    };
    let model = &request.body["model"];
    let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS});
    let arguments = json!({"move": text.trim_start_matches("Move: ")});
    let has_tool = request.body["tools"].is_array();
    let body = match path_of(request)[..] {
        ["messages"] if has_tool => json!({
            "type": "message", "usage": usage, "stop_reason": "tool_use",
            "content": [{"type": "thinking", "thinking": "Hm.", "signature": "signed"},
                {"type": "tool_use", "id": "call", "name": "play", "input": arguments}],
        }),
        ["messages"] => json!({
            "id": "msg", "type": "message", "role": "assistant", "model": model, "usage": usage,
            "content": [{"type": "text", "text": text}],
            "stop_reason": if is_filtered { "refusal" } else { "end_turn" },
        }),
        ["responses"] => json!({
            "id": "resp", "object": "response", "status": "completed", "model": model, "usage": usage,
            "output": [{"type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": text}]}],
        }),
        _ => json!({
            "id": "chat", "object": "chat.completion", "created": 0, "model": model,
            "choices": [{"index": 0, "message": {"role": "assistant", "content": text},
                "finish_reason": if is_filtered { "content_filter" } else { "stop" }}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS},
        }),
    };
    Some((200, body))
}
