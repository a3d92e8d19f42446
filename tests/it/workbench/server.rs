//! A running `skilltrial serve`, and plain HTTP requests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::support::{SKILL, TestProject};

pub struct Server {
    pub port: u16,
    pub token: String,
    child: Child,
}

pub struct HttpResponse {
    pub status: u16,
    /// The status line and the headers, in lower case.
    pub head: String,
    pub body: String,
}

impl Server {
    pub fn start(project: &TestProject) -> Self {
        Self::start_on(project, "")
    }

    /// Serves only the skills under `path`.
    pub fn start_on(project: &TestProject, path: &str) -> Self {
        let mut child = project
            .command(&format!("serve --port 0 {path}"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let (port, token) = url
            .strip_prefix("http://127.0.0.1:")
            .unwrap()
            .split_once("/?token=")
            .unwrap();
        Self {
            port: port.parse().unwrap(),
            token: token.to_owned(),
            child,
        }
    }

    /// The URL of a page, with the token.
    pub fn url(&self, path: &str) -> String {
        format!(
            "http://127.0.0.1:{}{path}{}token={}",
            self.port,
            if path.contains('?') { '&' } else { '?' },
            self.token
        )
    }

    pub fn skill_url(&self) -> String {
        self.url(&format!("/skill?path={SKILL}"))
    }

    /// `line` is like `GET /runs`. The body is a form.
    pub fn ask(&self, line: &str, body: &str) -> HttpResponse {
        http(
            self.port,
            line,
            &[&format!("Authorization: Bearer {}", self.token)],
            body,
        )
    }

    /// Stops the server as Ctrl-C does, and returns its exit code.
    pub fn stop(&mut self) -> Option<i32> {
        if self.child.try_wait().unwrap().is_none() {
            let pid = rustix::process::Pid::from_child(&self.child);
            _ = rustix::process::kill_process(pid, rustix::process::Signal::INT);
        }
        self.child.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

/// One request to a port on loopback.
pub fn http(port: u16, line: &str, headers: &[&str], body: &str) -> HttpResponse {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let has_host = headers.iter().any(|header| header.starts_with("Host:"));
    let mut headers: String = headers
        .iter()
        .map(|header| format!("{header}\r\n"))
        .collect();
    if !has_host {
        headers += &format!("Host: 127.0.0.1:{port}\r\n");
    }
    stream
        .write_all(
            format!(
                "{line} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}",
                body.len()
            )
            .as_bytes(),
        )
        .unwrap();
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader
        .by_ref()
        .lines()
        .map(|line| line.unwrap().to_lowercase())
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let status = head[0].split(' ').nth(1).unwrap().parse().unwrap();
    HttpResponse {
        status,
        head: head.join("\n"),
        body: String::from_utf8_lossy(&body).into_owned(),
    }
}
