//! A scripted model endpoint on loopback.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// The usage that every ordinary reply reports.
pub const INPUT_TOKENS: u64 = 1000;
pub const OUTPUT_TOKENS: u64 = 20;

/// One request, as the endpoint got it.
#[derive(Debug, Clone)]
pub struct Received {
    /// Its place among the requests, from 0.
    pub index: usize,
    /// The place of its connection among the connections, from 0.
    pub connection: usize,
    pub at: Instant,
    pub method: String,
    /// With the query.
    pub path: String,
    /// By name in lower case.
    pub headers: BTreeMap<String, String>,
    /// A body that is not JSON is a string.
    pub body: Value,
}

impl Received {
    /// The texts of all its messages, joined by line breaks.
    pub fn prompt(&self) -> String {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        let texts = [&self.body["system"]]
            .into_iter()
            .chain(messages.map(|message| &message["content"]));
        texts
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

#[derive(Debug, Clone)]
enum Body {
    Whole(Vec<u8>),
    Cut(Vec<u8>),
    Endless {
        start: Vec<u8>,
        piece: Vec<u8>,
        every: Duration,
    },
    Raw(Vec<u8>),
    Reset,
}

#[derive(Debug, Clone)]
pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    delay: Duration,
    body: Body,
}

impl Response {
    fn new(status: u16, body: Body) -> Self {
        Self {
            status,
            headers: Vec::new(),
            delay: Duration::ZERO,
            body,
        }
    }

    pub fn bytes(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::new(status, Body::Whole(body.into()))
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, body.to_string()).header("content-type", "application/json")
    }

    /// An ordinary chat reply, with usage.
    pub fn reply(text: &str) -> Self {
        Self::finished(text, "stop")
    }

    /// A chat reply with a finish reason such as `length`.
    pub fn finished(text: &str, reason: &str) -> Self {
        let message = json!({"role": "assistant", "content": text});
        let choice = json!({"index": 0, "message": message, "finish_reason": reason});
        Self::json(200, json!({"choices": [choice], "usage": usage()}))
    }

    /// A chat reply that reports so many output tokens.
    pub fn with_tokens(text: &str, reason: &str, output_tokens: u64) -> Self {
        let choice = json!({"message": {"content": text}, "finish_reason": reason});
        let usage = json!({"prompt_tokens": INPUT_TOKENS, "completion_tokens": output_tokens});
        Self::json(200, json!({"choices": [choice], "usage": usage}))
    }

    /// An error in OpenAI's form.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}}))
    }

    /// A stream of exactly these events, which then ends cleanly.
    pub fn events(events: impl IntoIterator<Item = impl ToString>) -> Self {
        let events = events
            .into_iter()
            .map(|event| format!("data: {}\n\n", event.to_string()));
        Self::bytes(200, events.collect::<String>()).header("content-type", "text/event-stream")
    }

    /// An ordinary streamed chat reply, a character to an event, with usage and `[DONE]`.
    pub fn streamed(text: &str) -> Self {
        let deltas = text
            .chars()
            .map(|c| json!({"choices": [{"delta": {"content": c}}]}));
        let ending = [
            json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
            json!({"choices": [], "usage": usage()}),
        ];
        Self::events(
            deltas
                .chain(ending)
                .map(|event| event.to_string())
                .chain(["[DONE]".to_owned()]),
        )
    }

    /// These bytes, status line and all, and then the connection is closed.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(0, Body::Raw(bytes.into()))
    }

    /// No response: the connection is reset.
    pub fn reset() -> Self {
        Self::new(0, Body::Reset)
    }

    /// The status 200 and `start`, then `piece` again and again until the client leaves.
    pub fn endless(start: impl Into<Vec<u8>>, piece: impl Into<Vec<u8>>, every: Duration) -> Self {
        Self::new(
            200,
            Body::Endless {
                start: start.into(),
                piece: piece.into(),
                every,
            },
        )
    }

    /// Closes the connection half-way through the body.
    pub fn cut(mut self) -> Self {
        if let Body::Whole(bytes) = self.body {
            self.body = Body::Cut(bytes);
        }
        self
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    /// Waits before it answers.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.delay = delay;
        self
    }

    /// Tells whether the connection stays open.
    fn send(&self, mut stream: &TcpStream) -> io::Result<bool> {
        thread::sleep(self.delay);
        let head = |last_header: &str| {
            let headers: String = self
                .headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}\r\n"))
                .collect();
            format!(
                "HTTP/1.1 {} Scripted\r\n{headers}{last_header}\r\n\r\n",
                self.status
            )
            .into_bytes()
        };
        let sized = |body: &[u8], sent: usize| {
            [
                &head(&format!("content-length: {}", body.len())),
                &body[..sent],
            ]
            .concat()
        };
        match &self.body {
            Body::Whole(body) => stream.write_all(&sized(body, body.len()))?,
            Body::Cut(body) => stream.write_all(&sized(body, body.len() / 2))?,
            Body::Raw(bytes) => stream.write_all(bytes)?,
            Body::Reset => reset_on_close(stream),
            Body::Endless {
                start,
                piece,
                every,
            } => {
                stream.write_all(&[&head("connection: close")[..], start].concat())?;
                loop {
                    stream.write_all(piece)?;
                    thread::sleep(*every);
                }
            }
        }
        Ok(matches!(self.body, Body::Whole(_)))
    }
}

fn usage() -> Value {
    json!({
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    })
}

fn reset_on_close(stream: &TcpStream) {
    let linger = libc::linger {
        l_onoff: 1,
        l_linger: 0,
    };
    // SAFETY: the socket is open, and the pointer and length are those of `linger`.
    let status = unsafe {
        libc::setsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_LINGER,
            (&raw const linger).cast(),
            size_of_val(&linger) as libc::socklen_t,
        )
    };
    assert_eq!(status, 0);
}

struct Shared {
    script: Box<dyn Fn(&Received) -> Response + Send + Sync>,
    requests: Mutex<Vec<Received>>,
    closed: AtomicBool,
}

/// It serves each connection on a thread of its own, until it is dropped.
pub struct Endpoint {
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl Endpoint {
    /// Answers each request with an ordinary chat reply, streamed if the request asks for that.
    pub fn replying(text: impl Fn(&Received) -> String + Send + Sync + 'static) -> Self {
        Self::scripted(move |request| {
            if request.body["stream"] == true {
                Response::streamed(&text(request))
            } else {
                Response::reply(&text(request))
            }
        })
    }

    /// Gives these responses in order, and then the last one again and again.
    pub fn in_turn(responses: Vec<Response>) -> Self {
        Self::scripted(move |request| responses[request.index.min(responses.len() - 1)].clone())
    }

    pub fn scripted(script: impl Fn(&Received) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::new(Shared {
            script: Box::new(script),
            requests: Mutex::default(),
            closed: AtomicBool::new(false),
        });
        let endpoint = Self {
            address,
            shared: shared.clone(),
        };
        thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                if shared.closed.load(Ordering::SeqCst) {
                    break;
                }
                let shared = shared.clone();
                // An error here is a client that left, which many tests intend.
                thread::spawn(move || serve(&stream, connection, &shared));
            }
        });
        endpoint
    }

    /// The base address, which ends in `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// The requests so far, in order of arrival.
    pub fn requests(&self) -> Vec<Received> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// How many requests have come. It copies none, so a loop may ask it again and again.
    pub fn count(&self) -> usize {
        self.shared.requests.lock().unwrap().len()
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.shared.closed.store(true, Ordering::SeqCst);
        // Wakes the listening thread.
        drop(TcpStream::connect(self.address));
    }
}

fn serve(stream: &TcpStream, connection: usize, shared: &Shared) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let head = (reader.by_ref().lines())
            .take_while(|line| !line.as_ref().is_ok_and(String::is_empty))
            .collect::<io::Result<Vec<_>>>()?;
        let mut words = head.first().into_iter().flat_map(|line| line.split(' '));
        let (Some(method), Some(path)) = (words.next(), words.next()) else {
            return Ok(());
        };
        let headers: BTreeMap<String, String> = (head[1..].iter())
            .filter_map(|line| line.split_once(':'))
            .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
            .collect();
        let length = headers
            .get("content-length")
            .and_then(|length| length.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let mut request = Received {
            index: 0,
            connection,
            at: Instant::now(),
            method: method.to_owned(),
            path: path.to_owned(),
            headers,
            body: serde_json::from_slice(&body)
                .unwrap_or_else(|_| String::from_utf8_lossy(&body).into()),
        };
        {
            let mut requests = shared.requests.lock().unwrap();
            request.index = requests.len();
            requests.push(request.clone());
        }
        if !(shared.script)(&request).send(stream)? {
            return Ok(());
        }
    }
}
