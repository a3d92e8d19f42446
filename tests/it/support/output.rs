//! What a command printed.

use std::process::Output;

use serde_json::{Value, json};

pub struct CommandOutput {
    pub stdout: String,
    pub stderr: String,
    /// This is null unless stdout is one JSON document.
    pub json: Value,
}

impl CommandOutput {
    /// Asserts the exit code. `what` names the command in the failure.
    #[track_caller]
    pub fn checked(output: Output, exit_code: i32, what: &str) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let json: Value = serde_json::from_str(&stdout).unwrap_or_default();
        let essentials = [
            "verdict",
            "trials",
            "unmeasured",
            "stopped",
            "problems",
            "next",
        ]
        .map(|key| json[key].to_string());
        let shown = if json.is_null() {
            stdout.clone()
        } else {
            essentials.join("\n")
        };
        assert_eq!(
            output.status.code(),
            Some(exit_code),
            "{what}\n{shown}\n{stderr}"
        );
        Self {
            stdout,
            stderr,
            json,
        }
    }

    /// A metric of the first suite and arm.
    pub fn metric(&self, name: &str) -> Option<f64> {
        self.json["suites"][0]["metrics"][name]["value"].as_f64()
    }

    #[track_caller]
    pub fn metric_of(&self, arm: &str, name: &str) -> Option<f64> {
        let suite = self.json["suites"]
            .as_array()
            .unwrap()
            .iter()
            .find(|suite| suite["arm"] == arm)
            .unwrap();
        suite["metrics"][name]["value"].as_f64()
    }

    /// How many trials were measured, unmeasured and skipped.
    pub fn counts(&self) -> [u64; 3] {
        ["measured", "unmeasured", "skipped"].map(|key| self.json["trials"][key].as_u64().unwrap())
    }

    #[track_caller]
    pub fn problem(&self, code: &str) -> &Value {
        let found = self.json["problems"]
            .as_array()
            .unwrap()
            .iter()
            .find(|problem| problem["code"] == code);
        found.unwrap_or_else(|| panic!("no {code} among {}", self.json["problems"]))
    }

    pub fn has_problem(&self, code: &str) -> bool {
        let mut problems = self.json["problems"].as_array().unwrap().iter();
        problems.any(|problem| problem["code"] == code)
    }

    /// The message of the first problem with this code.
    #[track_caller]
    pub fn message(&self, code: &str) -> &str {
        self.problem(code)["message"].as_str().unwrap()
    }

    /// The remedy of the first problem with this code.
    #[track_caller]
    pub fn remedy(&self, code: &str) -> &str {
        self.problem(code)["remedy"].as_str().unwrap()
    }

    /// Asserts that stdout holds the text. Line breaks in the output count as spaces.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            flat(&self.stdout).contains(&flat(text)),
            "no {text:?} in\n{}",
            self.stdout
        );
        self
    }

    pub fn run_id(&self) -> &str {
        self.json["run"].as_str().unwrap()
    }

    /// Why trials have no result, commonest first.
    pub fn causes(&self) -> Vec<&str> {
        self.json["unmeasured"]
            .as_array()
            .unwrap()
            .iter()
            .map(|gap| gap["cause"].as_str().unwrap())
            .collect()
    }

    /// All that is said about the skill, without what depends on the clock or on retries.
    pub fn figures(&self) -> Value {
        let suites = self.json["suites"].as_array().unwrap().iter();
        let suites = Vec::from_iter(suites.map(|suite| {
            [
                &suite["id"],
                &suite["arm"],
                &suite["metrics"],
                &suite["gates"],
            ]
        }));
        json!([self.json["verdict"], self.counts(), suites])
    }

    #[track_caller]
    pub fn assert_no_rate(&self) {
        for name in [
            "pass_rate",
            "score",
            "accuracy",
            "recall.yes",
            "recall.no",
            "precision.yes",
        ] {
            assert_eq!(self.metric(name), None, "{name}");
        }
    }
}
