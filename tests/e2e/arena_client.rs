//! An arena on loopback, and a small MCP client for it. The arena's benchmark uses it too.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

const STATELESS: &str = "2026-07-28";

/// It is killed when it is dropped.
pub struct Arena {
    pub process: Child,
    stdout: BufReader<ChildStdout>,
    /// With no `/` at its end.
    pub url: String,
    pub http: Client,
}

impl Arena {
    /// `command` is `evalrun arena` with its flags, but for the port.
    pub fn start(mut command: Command) -> Self {
        let command = command.args(["--host", "127.0.0.1", "--port", "0"]);
        let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = piped.spawn().unwrap();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        let mut line = String::new();
        stdout.read_line(&mut line).unwrap();
        let address = line.trim_end().trim_end_matches('/').rsplit(' ').next();
        // An error means that another test has installed it.
        #[expect(deprecated, reason = "it is the provider that evalrun is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = Client::builder()
            .no_proxy()
            .timeout(Duration::from_secs(60));
        let arena = Self {
            process,
            stdout,
            url: address.unwrap().to_owned(),
            http: http.build().unwrap(),
        };
        assert!(line.contains("http://127.0.0.1:"), "{}", arena.kill());
        arena
    }

    /// Ends it as `kill -9` does, and gives all that it printed after its address.
    pub fn kill(mut self) -> String {
        self.process.kill().unwrap();
        let mut printed = String::new();
        let stderr = self.process.stderr.take().unwrap();
        let mut both = (&mut self.stdout).chain(stderr);
        both.read_to_string(&mut printed).unwrap();
        printed
    }

    pub fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        (self.http.post(format!("{}{path}", self.url)))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .body(body.to_string())
    }

    /// Makes an account.
    pub async fn account(&self, name: &str) -> Agent {
        let (_, body) = send(self.post("/join", &json!({"name": name}))).await;
        let answer: Value = serde_json::from_str(&body).unwrap();
        let url = answer["url"].as_str().expect(&body);
        Agent::at(url.strip_prefix(&self.url).unwrap())
    }

    /// A tool call, ready to send.
    pub fn request(&self, agent: &Agent, tool: &str, mut arguments: Value) -> RequestBuilder {
        if let Some(seat) = &agent.seat {
            arguments["seat"] = json!(seat);
        }
        let mut body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call"});
        body["params"] = json!({"name": tool, "arguments": arguments});
        if let Some(session) = &agent.session {
            return self
                .post(&agent.path, &body)
                .header("mcp-session-id", session);
        }
        body["params"]["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": STATELESS,
            "io.modelcontextprotocol/clientInfo": {"name": "stateless-client", "version": "2.0"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        (self.post(&agent.path, &body))
            .header("mcp-protocol-version", STATELESS)
            .header("mcp-method", "tools/call")
            .header("mcp-name", tool)
    }

    /// A tool's structured output, or `{"error": TEXT}` when it refuses.
    pub async fn call(&self, agent: &Agent, tool: &str, arguments: Value) -> Value {
        let (_, body) = send(self.request(agent, tool, arguments)).await;
        let mut message: Value = serde_json::from_str(&body).expect(&body);
        let result = &mut message["result"];
        if result["isError"].as_bool().expect(&body) {
            json!({"error": result["content"][0]["text"]})
        } else {
            result["structuredContent"].take()
        }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // It may be dead already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Who calls. It outlasts a restart of the arena.
#[derive(Debug, Clone)]
pub struct Agent {
    pub path: String,
    pub seat: Option<String>,
    /// With none, it speaks the stateless revision.
    pub session: Option<String>,
}

impl Agent {
    pub fn at(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            seat: None,
            session: None,
        }
    }
}

/// The status and the body.
pub async fn send(request: RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

/// Fifty moves that are legal in Renju and make no line.
pub fn quiet_moves() -> Vec<String> {
    let point = |ply: u8| {
        let (column, row, shift) = (ply / 2 % 5, ply / 10, ply % 2);
        format!(
            "{}{}",
            char::from(b'A' + 3 * column + shift),
            3 * row + shift + 1
        )
    };
    (0..50).map(point).collect()
}
