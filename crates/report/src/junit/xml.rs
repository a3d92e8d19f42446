//! The elements of a JUnit file, and their XML.

use quick_xml::escape::escape;
use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_summary::Summary;

use crate::words::neutralise;

const MOST_DETAIL_BYTES: usize = 4000;

pub(super) struct TestSuite {
    pub name: String,
    pub properties: Vec<(&'static str, String)>,
    pub cases: Vec<TestCase>,
}

pub(super) struct TestCase {
    pub class: String,
    pub name: String,
    pub milliseconds: u64,
    pub result: TestOutcome,
    pub message: String,
    pub details: String,
}

/// All but `Passed` carry the `type` that is shown beside the message.
#[derive(Clone, Copy)]
pub(super) enum TestOutcome {
    Passed,
    Failure(&'static str),
    Error(&'static str),
    Skipped(&'static str),
}

impl TestCase {
    pub fn new(class: &str, name: String, result: TestOutcome, message: String) -> Self {
        Self {
            class: class.to_owned(),
            name,
            milliseconds: 0,
            result,
            message,
            details: String::new(),
        }
    }

    fn xml(&self) -> String {
        let class = line(&self.class);
        let name = line(&self.name);
        let time = seconds(self.milliseconds);
        let start = format!(r#"    <testcase classname="{class}" name="{name}" time="{time}""#);
        let (element, kind) = match self.result {
            TestOutcome::Passed if self.message.is_empty() => return format!("{start}/>\n"),
            TestOutcome::Passed => {
                return format!(
                    "{start}><system-out>{}</system-out></testcase>\n",
                    line(&self.message)
                );
            }
            TestOutcome::Failure(kind) => ("failure", kind),
            TestOutcome::Error(kind) => ("error", kind),
            TestOutcome::Skipped(kind) => ("skipped", kind),
        };
        let message = line(&shorten(&one_line(&self.message), 500));
        let details = Vec::from_iter(
            cut_middle(&self.details, MOST_DETAIL_BYTES)
                .lines()
                .map(line),
        )
        .join("\n");
        format!(
            "{start}>\n      <{element} type=\"{kind}\" message=\"{message}\">{details}</{element}>\n    </testcase>\n"
        )
    }
}

pub(super) fn document(summary: &Summary, suites: Vec<TestSuite>) -> String {
    let duration = summary
        .setting
        .as_ref()
        .and_then(|setting| setting.duration_ms)
        .unwrap_or(0);
    let all = counts(suites.iter().flat_map(|suite| &suite.cases));
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!(
        "<testsuites name=\"skilltrial\" {all} time=\"{}\">\n",
        seconds(duration)
    );
    for TestSuite {
        name,
        properties,
        cases,
    } in suites.iter().filter(|suite| !suite.cases.is_empty())
    {
        let skipped = cases
            .iter()
            .filter(|case| matches!(case.result, TestOutcome::Skipped(_)))
            .count();
        let time = seconds(
            cases
                .iter()
                .fold(0, |sum, case| case.milliseconds.saturating_add(sum)),
        );
        let name = line(name);
        let counts = counts(cases.iter());
        xml += &format!(
            "  <testsuite name=\"{name}\" {counts} skipped=\"{skipped}\" time=\"{time}\">\n"
        );
        if !properties.is_empty() {
            let property = |(name, value): &(_, String)| {
                format!(
                    "      <property name=\"{name}\" value=\"{}\"/>\n",
                    line(value)
                )
            };
            xml += &format!(
                "    <properties>\n{}    </properties>\n",
                String::from_iter(properties.iter().map(property))
            );
        }
        xml.extend(cases.iter().map(TestCase::xml));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn counts<'a>(cases: impl Iterator<Item = &'a TestCase> + Clone) -> String {
    let failures = cases
        .clone()
        .filter(|case| matches!(case.result, TestOutcome::Failure(_)))
        .count();
    let errors = cases
        .clone()
        .filter(|case| matches!(case.result, TestOutcome::Error(_)))
        .count();
    format!(
        r#"tests="{}" failures="{failures}" errors="{errors}""#,
        cases.count()
    )
}

fn seconds(milliseconds: u64) -> String {
    format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000)
}

/// XML cannot hold control characters or the two non-characters, even escaped.
fn line(text: &str) -> String {
    escape(neutralise(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned()
}
