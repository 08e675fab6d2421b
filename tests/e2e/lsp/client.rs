//! An editor, as far as the server can tell.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use super::text;
use crate::support::Project;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    pub process: Child,
    pub input: Option<ChildStdin>,
    inbox: Receiver<Value>,
    /// Paths are relative to this.
    root: PathBuf,
    last_id: u64,
    pub capabilities: Value,
    /// Everything that the server has sent.
    pub received: Vec<Value>,
    /// The latest `publishDiagnostics` for each file.
    pub published: BTreeMap<String, Value>,
    /// The version and text of each open file.
    pub buffers: BTreeMap<String, (u64, String)>,
}

pub fn uri(path: &Path) -> String {
    Url::from_file_path(path).unwrap().into()
}

pub fn folder(path: &Path) -> Value {
    json!({ "uri": uri(path), "name": "folder" })
}

impl Client {
    pub fn start(project: &Project) -> Client {
        Client::start_with(project, json!({}))
    }

    pub fn start_with(project: &Project, params: Value) -> Client {
        Client::spawn(project.uphold_command("lsp"), project.root()).initialize(params)
    }

    pub fn spawn(mut command: Command, root: &Path) -> Client {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, inbox)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        thread::spawn(move || while read_message(&mut output).is_some_and(|message| sender.send(message).is_ok()) {});
        Client {
            input: process.stdin.take(),
            process,
            inbox,
            root: root.to_owned(),
            last_id: 0,
            capabilities: Value::Null,
            received: Vec::new(),
            published: BTreeMap::new(),
            buffers: BTreeMap::new(),
        }
    }

    /// Each key of `params` replaces the usual one.
    pub fn initialize(mut self, params: Value) -> Client {
        let mut all = json!({
            "processId": std::process::id(),
            "capabilities": {},
            "workspaceFolders": [folder(&self.root)],
            "initializationOptions": { "statusNotifications": true },
        });
        all.as_object_mut().unwrap().extend(params.as_object().unwrap().clone());
        self.capabilities = self.request("initialize", all)["capabilities"].take();
        self.notify("initialized", json!({}));
        self
    }

    pub fn encoding(&self) -> &str {
        self.capabilities["positionEncoding"].as_str().unwrap()
    }

    pub fn uri(&self, path: &str) -> String {
        uri(&self.root.join(path))
    }

    fn path(&self, uri: &Value) -> String {
        let path = Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap();
        path.strip_prefix(&self.root).unwrap_or(&path).to_str().unwrap().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn send_raw(&mut self, body: &str) {
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.input.as_mut().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_raw(&message.to_string());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// The whole response.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(json!({ "id": id, "method": method, "params": params }));
        self.wait(method, |client| client.received.last().is_some_and(|it| it["id"] == id && it["method"].is_null()));
        self.received.last().unwrap().clone()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.call(method, params);
        assert_eq!(response["error"], Value::Null);
        response["result"].take()
    }

    /// A request about a document.
    #[track_caller]
    pub fn ask(&mut self, method: &str, path: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri(path) });
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The whole response.
    pub fn execute(&mut self, command: &str, argument: Value) -> Value {
        self.call("workspace/executeCommand", json!({ "command": command, "arguments": [argument] }))
    }

    /// Takes messages, and answers the server's requests, until a condition holds.
    #[track_caller]
    pub fn wait(&mut self, what: &str, condition: impl Fn(&Client) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !condition(self) {
            let message = match self.inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(message) => message,
                Err(error) => panic!("{error} while waiting for {what}; shown: {:#?}", self.published),
            };
            if message["method"] == "textDocument/publishDiagnostics" {
                self.published.insert(self.path(&message["params"]["uri"]), message["params"].clone());
            } else if message["method"].is_string() && !message["id"].is_null() {
                self.send(json!({ "id": message["id"], "result": null }));
            }
            self.received.push(message);
        }
    }

    /// Waits until the server has closed its output, as it does when it ends.
    pub fn wait_for_end(&mut self) {
        let mut receive = || self.inbox.recv_timeout(PATIENCE).map(|message| self.received.push(message));
        let end = std::iter::repeat_with(&mut receive).find_map(Result::err);
        assert_eq!(end, Some(RecvTimeoutError::Disconnected), "the server is still running");
    }

    /// The parameters of each message with this method, so far.
    pub fn all(&self, method: &str) -> Vec<&Value> {
        self.received.iter().filter(|message| message["method"] == method).map(|message| &message["params"]).collect()
    }

    pub fn diagnostics(&self, path: &str) -> &[Value] {
        self.published.get(path).map_or(&[], |params| params["diagnostics"].as_array().unwrap())
    }

    /// Every diagnostic as "RULE PATH:LINE", with "old " before one that is not new.
    pub fn shown(&self) -> Vec<String> {
        let describe = |path: &str, it: &Value| {
            let (age, line) = (if it["data"]["new"] == true { "" } else { "old " }, &it["range"]["start"]["line"]);
            format!("{age}{} {path}:{}", it["code"].as_str().unwrap(), line.as_u64().unwrap() + 1)
        };
        self.published.keys().flat_map(|path| self.diagnostics(path).iter().map(|it| describe(path, it))).collect()
    }

    /// Whether the diagnostics of every open file are for its latest version.
    pub fn is_current(&self) -> bool {
        self.buffers
            .iter()
            .all(|(path, (version, _))| self.published.get(path).is_some_and(|it| it["version"] == *version))
    }

    /// Waits until these diagnostics are shown, and the server has no more work that could change them.
    #[track_caller]
    pub fn expect(&mut self, shown: &[&str]) {
        let is_shown = |client: &Client| client.is_current() && client.shown() == shown;
        loop {
            self.wait(&format!("{shown:?}"), is_shown);
            self.request("workspace/diagnostic", json!({ "previousResultIds": [] }));
            if is_shown(self) {
                return;
            }
        }
    }

    #[track_caller]
    pub fn expect_verdict(&mut self, verdict: &str) -> Value {
        self.wait(verdict, |client| client.all("uphold/status").last().is_some_and(|it| it["verdict"] == verdict));
        (*self.all("uphold/status").last().unwrap()).clone()
    }

    /// Each repository's review, once every edit so far has been checked.
    pub fn reviews(&mut self) -> Vec<Value> {
        self.request("uphold/review", json!({}))["repositories"].as_array().unwrap().clone()
    }

    pub fn open(&mut self, path: &str) {
        self.open_with(path, &fs::read_to_string(self.root.join(path)).unwrap());
    }

    pub fn open_with(&mut self, path: &str, text: &str) {
        // Versions never repeat, so that diagnostics from before a close cannot pass for current ones.
        self.last_id += 1;
        self.buffers.insert(path.to_owned(), (self.last_id, text.to_owned()));
        let document = json!({ "uri": self.uri(path), "languageId": "", "version": self.last_id, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn text(&self, path: &str) -> &str {
        &self.buffers[path].1
    }

    /// Replaces the first `old` in an open file.
    #[track_caller]
    pub fn replace(&mut self, path: &str, old: &str, new: &str) {
        self.edit(path, &self.text(path).replacen(old, new, 1));
    }

    /// Gives an open file this text, with the smallest edit of one range.
    pub fn edit(&mut self, path: &str, new: &str) {
        let old = self.text(path);
        let start: usize = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(|(it, _)| it.len_utf8()).sum();
        let ends = old[start..].chars().rev().zip(new[start..].chars().rev());
        let kept: usize = ends.take_while(|(a, b)| a == b).map(|(it, _)| it.len_utf8()).sum();
        let splits_line_end = |offset| usize::from(text::splits_line_end(old, offset));
        let (start, kept) = (start - splits_line_end(start), kept - splits_line_end(old.len() - kept));
        let position = |offset| text::position(old, offset, self.encoding());
        let range = json!({ "start": position(start), "end": position(old.len() - kept) });
        self.change(path, new, json!([{ "range": range, "text": new[start..new.len() - kept] }]));
    }

    /// Sends changes that leave an open file with the text `new`.
    pub fn change(&mut self, path: &str, new: &str, changes: Value) {
        self.last_id += 1;
        self.buffers.insert(path.to_owned(), (self.last_id, new.to_owned()));
        let document = json!({ "uri": self.uri(path), "version": self.last_id });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    pub fn save(&mut self, path: &str) {
        fs::write(self.root.join(path), self.text(path)).unwrap();
        self.notify("textDocument/didSave", json!({ "textDocument": { "uri": self.uri(path) } }));
    }

    pub fn close(&mut self, path: &str) {
        self.buffers.remove(path);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(path) } }));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn read_message(output: &mut BufReader<impl Read>) -> Option<Value> {
    let headers: Vec<String> = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|header| header.strip_prefix("Content-Length: "))?;
    let mut body = vec![0; length.parse().unwrap()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
