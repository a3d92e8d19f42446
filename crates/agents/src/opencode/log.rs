//! Reads the log that OpenCode prints on standard error, which says what its events do not.

#[derive(Default)]
pub(super) struct Log<'a> {
    /// The main agent's model, as `provider/model`.
    pub model: Option<String>,
    /// The errors of requests that were tried again.
    pub stream_errors: Vec<&'a str>,
    /// The error that ended the run.
    pub failure: Option<&'a str>,
    /// The log ends while a tool is running.
    pub ends_in_tool: bool,
}

impl<'a> Log<'a> {
    pub fn read(stderr: &'a str) -> Self {
        let mut log = Self::default();
        for line in stderr.lines() {
            let message = field(line, "message");
            if message == Some("stream") && is_main_request(line) {
                log.model = model_in(line);
            } else if line.contains("message=\"stream error\"") {
                let error = line.rsplit("error.error=").next();
                log.stream_errors.push(error.unwrap_or(line));
            } else if message == Some("failed")
                && let Some((_, error)) = line.split_once(" error=\"")
            {
                log.failure = error.split("\" cause=").next();
            }
            // Each request is logged, and so is the check of each call's permission.
            if field(line, "permission").is_some() {
                log.ends_in_tool = true;
            } else if message == Some("stream") {
                log.ends_in_tool = false;
            }
        }
        log
    }
}

/// The lines that are more than routine.
pub(super) fn without_info(stderr: &str) -> String {
    let lines = stderr.split_inclusive('\n');
    lines
        .filter(|line| field(line, "level") != Some("INFO"))
        .collect()
}

fn is_main_request(line: &str) -> bool {
    field(line, "mode") == Some("primary") && field(line, "small") == Some("false")
}

fn model_in(line: &str) -> Option<String> {
    let provider = field(line, "providerID")?;
    Some(format!("{provider}/{}", field(line, "modelID")?))
}

/// The value of `name=value`, up to the next space.
fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split(' ')
        .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}
