//! Starting, resting and ending.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::client::{Client, folder, uri};
use crate::support::{BAD, Project};

fn exit_status(mut client: Client) -> Option<i32> {
    client.wait_for_end();
    client.process.wait().unwrap().code()
}

#[test]
fn it_ends_on_exit_while_its_input_is_open() {
    let project = Project::guarded();
    let mut client = Client::start(&project);
    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(exit_status(client), Some(0));

    let mut client = Client::start(&project);
    client.notify("exit", Value::Null);
    assert_eq!(exit_status(client), Some(1));
}

#[test]
fn it_publishes_nothing_after_exit() {
    let project = Project::guarded();
    let mut client = Client::start(&project);
    (0..60).for_each(|number| client.open_with(&format!("open{number}.py"), "x = 1\n"));
    client.reviews();
    client.request("shutdown", Value::Null);
    let published = |client: &Client| client.all("textDocument/publishDiagnostics").len();
    let before = published(&client);
    client.notify("exit", Value::Null);
    client.wait_for_end();
    assert!(before >= 60);
    assert_eq!(published(&client), before);
}

#[test]
fn it_finishes_a_message_before_it_ends() {
    const PIPE_SIZE: usize = 1 << 16;
    let project = Project::guarded();
    let mut server = project.uphold_command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let mut send = |mut message: Value| {
        message["jsonrpc"] = json!("2.0");
        write!(input, "Content-Length: {}\r\n\r\n{message}", message.to_string().len()).unwrap();
    };
    let mut next_body = |before_reading: &mut dyn FnMut(usize)| {
        let header = output.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).last().unwrap();
        let mut body = vec![0; header.strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        before_reading(body.len());
        output.read_exact(&mut body).unwrap();
        body
    };
    let params = json!({ "capabilities": {}, "workspaceFolders": [folder(project.root())] });
    send(json!({ "id": 1, "method": "initialize", "params": params }));
    next_body(&mut |_| ());
    send(json!({ "method": "initialized", "params": {} }));
    let text = "eval(x)\n".repeat(600);
    let document = json!({ "uri": uri(&project.path("a.py")), "languageId": "python", "version": 1, "text": text });
    send(json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }));
    let mut exit_amid_a_long_message = |length: usize| {
        if length > 2 * PIPE_SIZE {
            send(json!({ "method": "exit" }));
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
    };
    let mut bodies = std::iter::repeat_with(|| next_body(&mut exit_amid_a_long_message));
    let message: Value = serde_json::from_slice(&bodies.find(|body| body.len() > 2 * PIPE_SIZE).unwrap()).unwrap();
    assert_eq!(message["params"]["diagnostics"].as_array().unwrap().len(), 600);
    assert_eq!(server.wait_with_output().unwrap().status.code(), Some(1));
}

#[test]
fn it_ends_with_its_input_though_a_request_to_the_client_is_unanswered() {
    let project = Project::guarded();
    let mut client =
        Client::start_with(&project, json!({ "capabilities": { "window": { "workDoneProgress": true } } }));
    client.input = None;
    assert_eq!(exit_status(client), Some(0));
}

#[test]
fn it_ends_without_a_panic_when_nobody_reads_its_output() {
    let project = Project::guarded();
    let mut command = project.uphold_command("lsp");
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, _) = (server.stdin.take().unwrap(), server.stdout.take());
    for id in 0..20 {
        let body = json!({ "jsonrpc": "2.0", "id": id, "method": "shutdown" }).to_string();
        _ = write!(input, "Content-Length: {}\r\n\r\n{body}", body.len());
    }
    let ended = server.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), &*String::from_utf8_lossy(&ended.stderr)), (Some(1), ""));
}

#[cfg(unix)]
#[test]
fn it_ends_when_the_editor_dies() {
    let project = Project::guarded();
    let mut editor = project.command("cat").stdin(Stdio::piped()).spawn().unwrap();
    let client = Client::start_with(&project, json!({ "processId": editor.id() }));
    editor.kill().unwrap();
    editor.wait().unwrap();
    assert_eq!(exit_status(client), Some(1));
}

#[test]
fn it_reports_progress_on_its_first_check() {
    let project = Project::guarded();
    let mut client =
        Client::start_with(&project, json!({ "capabilities": { "window": { "workDoneProgress": true } } }));
    client.wait("progress", |client| client.all("$/progress").len() == 2);
    let token = &client.all("window/workDoneProgress/create")[0]["token"];
    let steps: Vec<_> = client.all("$/progress").iter().map(|it| json!([it["token"], it["value"]["kind"]])).collect();
    assert_eq!(steps, [json!([token, "begin"]), json!([token, "end"])]);
}

#[test]
fn it_survives_bad_messages() {
    let project = Project::guarded();
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "diagnostics": 7 } }));
    client.wait("a warning", |client| !client.all("window/showMessage").is_empty());
    client.send_raw("{ not JSON");
    assert_eq!(client.call("uphold/nothing", json!({}))["error"]["code"], -32601);
    assert_eq!(client.execute("uphold.nothing", json!({}))["error"]["code"], -32602);
    assert_eq!(client.execute("uphold.setBaseline", json!(7))["error"]["code"], -32602);
    let scratch = json!({ "uri": "untitled:1", "languageId": "python", "version": 1, "text": BAD });
    client.notify("textDocument/didOpen", json!({ "textDocument": scratch }));
    client.change("never-opened.py", BAD, json!([{ "text": BAD }]));
    client.close("never-opened.py");
    client.open_with("a.py", "x = 1");
    let backwards = json!({ "start": { "line": 99, "character": 9 }, "end": { "line": 0, "character": 0 } });
    client.change("a.py", BAD, json!([{ "range": backwards, "text": BAD }]));
    client.expect(&["no-eval a.py:2"]);
}

#[test]
fn half_an_emoji_is_text_like_any_other() {
    let project = Project::guarded();
    let mut client = Client::start(&project);
    let document = json!({ "uri": client.uri("a.py"), "languageId": "", "version": 1, "text": "'TEXT', eval(x)" });
    let open = json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } });
    client.send_raw(&open.to_string().replace("TEXT", r"\ud83d\ud83d\ude42\\ud83d"));
    client.expect(&["no-eval a.py:1"]);
    assert_eq!(client.diagnostics("a.py")[0]["range"]["start"]["character"], 13);
}

/// A server that woke itself, as by watching its own reads, would never have every thread asleep.
#[cfg(target_os = "linux")]
#[test]
fn it_comes_to_rest() {
    let project = Project::guarded();
    let mut client = Client::start(&project);
    project.write("a.py", BAD);
    client.expect(&["no-eval a.py:2"]);
    let activity = || -> Vec<String> {
        let threads = std::fs::read_dir(format!("/proc/{}/task", client.process.id())).unwrap().flatten();
        let status: String = threads.filter_map(|it| std::fs::read_to_string(it.path().join("status")).ok()).collect();
        status
            .lines()
            .filter(|line| line.starts_with("State") || line.contains("ctxt_switches"))
            .map(String::from)
            .collect()
    };
    let is_at_rest = |_| {
        let before = activity();
        std::thread::sleep(std::time::Duration::from_millis(200));
        before == activity() && !before.iter().any(|line| line.contains("running"))
    };
    assert!((0..150).any(is_at_rest));
}
