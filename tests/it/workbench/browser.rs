//! Chromium, driven over WebDriver. Every step waits for its element, so no test depends on speed.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::server::http;

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const RIGHT: &str = "\u{e014}";
pub const SAVE: &str = "\u{e009}s\u{e000}";
const SELECT_ALL: &str = "\u{e009}a\u{e000}";
const TIMEOUT: Duration = Duration::from_secs(90);
const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,1000",
];

pub struct Browser {
    driver: Child,
    port: u16,
    session: String,
    _profile: TempDir,
}

/// Asks again until there is an answer.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Ok(found) => return found,
            Err(why) if started.elapsed() > TIMEOUT => panic!("gave up waiting: {why}"),
            Err(_) => std::thread::sleep(Duration::from_millis(100)),
        }
    }
}

/// This can fail by chance: chromedriver may pick a port that is free for only one of IPv4 and
/// IPv6.
fn start_driver(home: &Path) -> Result<(Child, u16), String> {
    let mut command = Command::new("chromedriver");
    command
        .arg("--port=0")
        .env("HOME", home)
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut driver = command.spawn().unwrap();
    let mut lines = BufReader::new(driver.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let port = lines.find_map(|line| {
        line.split_once("successfully on port ")?
            .1
            .trim_end_matches('.')
            .parse()
            .ok()
    });
    std::thread::spawn(move || lines.for_each(drop));
    match port {
        Some(port) => Ok((driver, port)),
        None => Err(format!("chromedriver ended with {:?}", driver.wait())),
    }
}

impl Browser {
    pub fn open(url: &str) -> Self {
        let profile = TempDir::new().unwrap();
        let (driver, port) = eventually(|| start_driver(profile.path()));
        let mut flags = FLAGS.map(String::from).to_vec();
        flags.push(format!(
            "--user-data-dir={}",
            profile.path().join("profile").display()
        ));
        // Chromium refuses to start as root with its sandbox on.
        if rustix::process::geteuid().is_root() {
            flags.push("--no-sandbox".to_owned());
        }
        let mut browser = Self {
            driver,
            port,
            session: String::new(),
            _profile: profile,
        };
        let wanted =
            json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}});
        browser.session = format!(
            "/{}",
            browser.send("", wanted).unwrap()["sessionId"]
                .as_str()
                .unwrap()
        );
        browser.go(url);
        browser
    }

    fn send(&self, command: &str, body: Value) -> Result<Value, String> {
        let reply = http(
            self.port,
            &format!("POST /session{}{command}", self.session),
            &[],
            &body.to_string(),
        );
        let value = serde_json::from_str::<Value>(&reply.body).unwrap()["value"].take();
        if reply.status == 200 {
            Ok(value)
        } else {
            Err(format!("{command} {body}: {}", value["message"]))
        }
    }

    #[track_caller]
    fn on_element(&self, selector: &str, command: &str, body: Value) {
        eventually(|| {
            let found = self.send(
                "/element",
                json!({"using": "css selector", "value": selector}),
            )?;
            let id = found
                .as_object()
                .unwrap()
                .values()
                .next()
                .unwrap()
                .as_str()
                .unwrap();
            self.send(&format!("/element/{id}/{command}"), body.clone())
        });
    }

    pub fn go(&self, url: &str) {
        self.send("/url", json!({ "url": url })).unwrap();
    }

    pub fn back(&self) {
        self.send("/back", json!({})).unwrap();
    }

    /// Opens the menu that holds this link, and follows the link.
    #[track_caller]
    pub fn choose(&self, link: &str) {
        self.click(&format!(".menu:has({link}) summary"));
        self.click(link);
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.on_element(selector, "click", json!({}));
    }

    /// Types over what the field holds.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.on_element(
            selector,
            "value",
            json!({"text": format!("{SELECT_ALL}{text}")}),
        );
    }

    /// Chooses a file or folder in a file field.
    #[track_caller]
    pub fn attach(&self, selector: &str, path: &Path) {
        self.on_element(selector, "value", json!({ "text": path }));
    }

    /// Sends keys to whatever has the focus.
    pub fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard =
            json!({"type": "key", "id": "keyboard", "actions": Value::from_iter(strokes)});
        self.send("/actions", json!({ "actions": [keyboard] }))
            .unwrap();
    }

    #[track_caller]
    pub fn confirm(&self) {
        eventually(|| self.send("/alert/accept", json!({})));
    }

    /// The value of a JavaScript expression.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        self.send(
            "/execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
        .unwrap()
    }

    /// Waits until an element that is in sight, on a page that has loaded, shows this text.
    #[track_caller]
    pub fn sees(&self, selector: &str, text: &str) {
        let script = "return [...document.querySelectorAll(arguments[0])]
            .filter(it => document.readyState == 'complete' && it.checkVisibility()).map(it => String(it.value || it.innerText))";
        eventually(|| {
            let shown = self.send(
                "/execute/sync",
                json!({"script": script, "args": [selector]}),
            )?;
            let is_there = shown
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it.as_str().unwrap().contains(text));
            is_there
                .then_some(())
                .ok_or_else(|| format!("no {text:?} in {selector}: {shown}"))
        });
    }

    #[track_caller]
    pub fn count(&self, selector: &str) -> u64 {
        self.value(&format!(
            "document.querySelectorAll({}).length",
            json!(selector)
        ))
        .as_u64()
        .unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        http(
            self.port,
            &format!("DELETE /session{}", self.session),
            &[],
            "",
        );
        _ = self.driver.kill();
        _ = self.driver.wait();
    }
}
