//! Standard input, without the messages that tower-lsp cannot decode: it would stop reading at the first.

use std::io::{self, BufRead, Cursor, Read};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::thread;

use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::{Request, Response};

use crate::output::frame;

pub struct Input {
    frames: mpsc::UnboundedReceiver<String>,
    current: Cursor<String>,
}

impl Input {
    pub fn start() -> io::Result<Input> {
        let (sender, frames) = mpsc::unbounded_channel();
        thread::Builder::new().name("input".into()).spawn(move || {
            let mut stdin = io::stdin().lock();
            for body in std::iter::from_fn(|| read_body(&mut stdin)).filter_map(decodable) {
                _ = sender.send(frame(&body));
            }
        })?;
        Ok(Input { frames, current: Cursor::default() })
    }
}

impl AsyncRead for Input {
    fn poll_read(mut self: Pin<&mut Self>, task: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.current.fill_buf()?.is_empty() {
            self.current = Cursor::new(ready!(self.frames.poll_recv(task)).unwrap_or_default());
        }
        let rest = self.current.fill_buf()?;
        let length = rest.len().min(buffer.remaining());
        buffer.put_slice(&rest[..length]);
        self.current.consume(length);
        Poll::Ready(Ok(()))
    }
}

/// `None` at the end of the input.
fn read_body(input: &mut impl BufRead) -> Option<String> {
    let mut length = None;
    for header in input.split(b'\n') {
        let header = String::from_utf8_lossy(&header.ok()?).to_ascii_lowercase();
        match header.split_once("content-length:") {
            Some((_, value)) => length = value.trim().parse().ok(),
            None if length.is_some() && header.trim().is_empty() => break,
            None => {}
        }
    }
    let mut body = Vec::new();
    input.take(length?).read_to_end(&mut body).ok()?;
    Some(String::from_utf8_lossy(&body).into_owned())
}

fn decodable(body: String) -> Option<String> {
    let is_message =
        |body: &String| serde_json::from_str::<Request>(body).is_ok() || serde_json::from_str::<Response>(body).is_ok();
    if is_message(&body) {
        return Some(body);
    }
    let mended = Some(without_lone_surrogates(&body)).filter(is_message);
    if mended.is_none() {
        tracing::warn!("passed over a message of {} bytes that is not JSON-RPC", body.len());
    }
    mended
}

/// An editor that holds text as UTF-16 can send half an emoji. Its replacement has the same width there.
fn without_lone_surrogates(mut json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    while let Some(escape) = json.find('\\') {
        mended.push_str(&json[..escape]);
        json = &json[escape..];
        let (length, is_lone) = match (unit(json), json.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (json.ceil_char_boundary(2), false),
        };
        mended.push_str(if is_lone { "\\ufffd" } else { &json[..length] });
        json = &json[length..];
    }
    mended + json
}
