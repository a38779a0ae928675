//! Messages on standard input and output. `lsp_server`'s own reader stops for good at one that it cannot read.

use std::io::{self, BufRead, Read, Write};
use std::thread::{self, JoinHandle};

use lsp_server::{Connection, ErrorCode, Message};
use serde_json::json;

/// The thread ends when the connection is dropped, and all has been written.
pub fn connect() -> (Connection, JoinHandle<io::Result<()>>) {
    let (ours, Connection { sender, receiver }) = Connection::memory();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(mut body) = next_body(&mut input) {
            replace_lone_surrogates(&mut body);
            match serde_json::from_slice::<Message>(&body) {
                Ok(message) => sender.send(message).ok()?,
                Err(error) => refuse(&error).ok()?,
            }
        }
        Some(())
    });
    (ours, thread::spawn(move || receiver.iter().try_for_each(|message| message.write(&mut io::stdout().lock()))))
}

/// `None` at the end, and where the header does not say how long the body is.
fn next_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let headers: Vec<_> = input.lines().map_while(|line| line.ok().filter(|line| !line.is_empty())).collect();
    let mut fields = headers.iter().filter_map(|header| header.split_once(':'));
    let length = fields.find(|(name, _)| name.eq_ignore_ascii_case("Content-Length"))?.1.trim().parse().ok()?;
    let mut body = Vec::new();
    (input.take(length).read_to_end(&mut body).ok()? as u64 == length).then_some(body)
}

/// An editor's text may hold half of a pair, which no Rust string can. U+FFFD is as wide, so positions stay true.
fn replace_lone_surrogates(json: &mut [u8]) {
    let unit_at = |json: &[u8], at: usize| {
        u16::from_str_radix(str::from_utf8(json.get(at..at + 6)?.strip_prefix(b"\\u")?).ok()?, 16).ok()
    };
    let mut next = 0;
    while let Some(at) = json.get(next..).and_then(|rest| memchr::memchr(b'\\', rest)).map(|found| next + found) {
        next = at + 2;
        match (unit_at(json, at), unit_at(json, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => next = at + 12,
            (Some(0xD800..0xE000), _) => json[next..next + 4].copy_from_slice(b"fffd"),
            _ => {}
        }
    }
}

/// The answer has no id, which `lsp_server` cannot say.
fn refuse(error: &serde_json::Error) -> io::Result<()> {
    let code = if error.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
    let answer = json!({"jsonrpc": "2.0", "id": null, "error": {"code": code as i32, "message": error.to_string()}});
    let (body, mut out) = (answer.to_string(), io::stdout().lock());
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    out.flush()
}
