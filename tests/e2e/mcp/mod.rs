//! `uphold mcp`, over standard input and output.

mod evidence;
#[cfg(unix)]
mod migrations;
mod protocol;
mod tools;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, each};

struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

fn initialize() -> Value {
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

impl Client {
    fn start(project: &Project, options: &str) -> Client {
        let mut command = project.uphold_command(&format!("mcp {options}"));
        let mut server =
            command.env("UPHOLD_APPROVE", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Client { output: BufReader::new(server.stdout.take().unwrap()), server, last_id: 0 };
        assert_eq!(client.request("initialize", initialize())["result"]["serverInfo"]["name"], "uphold");
        client.send(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        client
    }

    fn send(&mut self, line: &str) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        let response = self.receive();
        assert_eq!(response["id"], self.last_id);
        response
    }

    /// The structured result, or else the text.
    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let result = &response["result"];
        assert_eq!(result["isError"], false, "{response}");
        result.get("structuredContent").unwrap_or(&result["content"][0]["text"]).clone()
    }

    #[track_caller]
    fn expect_failure(&mut self, tool: &str, arguments: Value, cause: &str) {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(response["result"]["isError"], true, "{response}");
        assert!(response["result"]["content"][0]["text"].as_str().unwrap().contains(cause), "{response}");
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
