//! Messages on standard input and output. `lsp_server`'s own reader stops for good at one that it cannot read.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use lsp_server::{Connection, ErrorCode, Message};
use serde_json::json;

pub struct Transport {
    /// It ends when the connection is dropped, and all has been written.
    writer: JoinHandle<io::Result<()>>,
    /// Why the input could not be read to its end.
    faults: Receiver<io::Error>,
}

impl Transport {
    pub fn start() -> (Connection, Self) {
        let ((ours, Connection { sender, receiver }), (complain, faults)) = (Connection::memory(), mpsc::channel());
        thread::spawn(move || read_all(|message| drop(sender.send(message))).map_err(|fault| complain.send(fault)));
        let writer = thread::spawn(move || receiver.iter().try_for_each(|it| it.write(&mut io::stdout().lock())));
        (ours, Self { writer, faults })
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.join().unwrap_or(Ok(()))?;
        self.faults.try_recv().map_or(Ok(()), Err)
    }
}

fn read_all(hand_on: impl Fn(Message)) -> io::Result<()> {
    let mut input = io::stdin().lock();
    while let Some(mut body) = next_body(&mut input)? {
        replace_lone_surrogates(&mut body);
        serde_json::from_slice(&body).map(&hand_on).or_else(|error| refuse(&error))?;
    }
    Ok(())
}

/// `None` at the end.
fn next_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let is_blank = |line: &io::Result<String>| line.as_ref().is_ok_and(String::is_empty);
    let headers =
        input.lines().skip_while(is_blank).take_while(|line| !is_blank(line)).collect::<io::Result<Vec<_>>>()?;
    let mut fields = headers.iter().filter_map(|header| header.split_once(':'));
    let given = fields.find(|(name, _)| name.eq_ignore_ascii_case("Content-Length"));
    let Some(length) = given.and_then(|(_, length)| length.trim().parse().ok()) else {
        return if headers.is_empty() { Ok(None) } else { Err(io::Error::other("no Content-Length")) };
    };
    let mut body = Vec::new();
    Ok((input.take(length).read_to_end(&mut body)? as u64 == length).then_some(body))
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
