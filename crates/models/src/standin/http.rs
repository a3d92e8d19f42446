//! As much HTTP/1.1 as the stand-in needs: one request and one response per connection.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;
use skilltrial_core::Cancel;

const MAX_HEAD: u64 = 256 << 10;
const MAX_BODY: u64 = 128 << 20;

pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    /// A malformed request is an error of the kind `InvalidData`.
    pub fn read(mut stream: &TcpStream, stop: &Cancel) -> io::Result<Self> {
        stream.set_read_timeout(Some(Cancel::POLL))?;
        let mut reader = BufReader::new(UntilStopped { stream, stop });
        let head = read_section(&mut reader)?;
        let mut slots = [httparse::EMPTY_HEADER; 256];
        let mut parsed = httparse::Request::new(&mut slots);
        parsed
            .parse(&head)
            .map_err(|error| malformed(&error.to_string()))?;
        let (Some(method), Some(target)) = (parsed.method, parsed.path) else {
            return Err(malformed("no request line"));
        };
        let headers: BTreeMap<String, String> = (parsed.headers.iter())
            .map(|header| {
                (
                    header.name.to_ascii_lowercase(),
                    String::from_utf8_lossy(header.value).into_owned(),
                )
            })
            .collect();
        if headers.contains_key("expect") {
            stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        let mut body = Vec::new();
        if headers.contains_key("transfer-encoding") {
            read_chunks(&mut reader, &mut body)?;
        } else if let Some(length) = headers.get("content-length") {
            let length = length
                .parse()
                .map_err(|_| malformed("bad content-length"))?;
            read_bytes(&mut reader, length, &mut body)?;
        }
        Ok(Self {
            method: method.to_owned(),
            target: target.to_owned(),
            headers,
            body,
        })
    }
}

/// Lines up to and including an empty one.
fn read_section(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut reader = reader.take(MAX_HEAD);
    let mut section = Vec::new();
    loop {
        let start = section.len();
        if reader.read_until(b'\n', &mut section)? == 0 {
            return Err(malformed("the headers do not end"));
        }
        if section[start..].trim_ascii().is_empty() {
            return Ok(section);
        }
    }
}

fn read_chunks(reader: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        reader
            .by_ref()
            .take(MAX_HEAD)
            .read_until(b'\n', &mut line)?;
        let Ok(httparse::Status::Complete((_, size))) = httparse::parse_chunk_size(&line) else {
            return Err(malformed("bad chunk size"));
        };
        read_bytes(reader, size, body)?;
        read_section(reader)?;
        if size == 0 {
            return Ok(());
        }
    }
}

fn read_bytes(reader: &mut impl Read, length: u64, body: &mut Vec<u8>) -> io::Result<()> {
    if length.saturating_add(body.len() as u64) > MAX_BODY {
        return Err(malformed("the body is too large"));
    }
    if reader.take(length).read_to_end(body)? as u64 == length {
        Ok(())
    } else {
        Err(ErrorKind::UnexpectedEof.into())
    }
}

fn malformed(why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("malformed request: {why}"))
}

/// Waits out a slow client, but not past the server's end.
struct UntilStopped<'a> {
    stream: &'a TcpStream,
    stop: &'a Cancel,
}

impl Read for UntilStopped<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.stop.is_cancelled() {
            match self.stream.read(buffer) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                result => return result,
            }
        }
        Err(ErrorKind::ConnectionAborted.into())
    }
}

pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn ok(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            content_type,
            headers: Vec::new(),
            body: body.into(),
        }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self {
            status,
            ..Self::ok("application/json", body.to_string())
        }
    }

    /// Server-sent events, each named by its `type`.
    pub fn named_events(events: &[Value]) -> Self {
        let frame = |event: &Value| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap_or_default()
            )
        };
        Self::ok(
            "text/event-stream",
            events.iter().map(frame).collect::<String>(),
        )
    }

    pub fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let Self {
            status,
            content_type,
            headers,
            body,
        } = self;
        let reason = if *status < 400 { "OK" } else { "Error" };
        let more: String = headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let mut bytes = format!(
            "HTTP/1.1 {status} {reason}\r\ncontent-type: {content_type}\r\ncontent-length: {}\r\n\
             {more}connection: close\r\n\r\n",
            body.len()
        )
        .into_bytes();
        bytes.extend(body);
        stream.set_write_timeout(Some(Duration::from_secs(30)))?;
        stream.write_all(&bytes)
    }
}
