//! What the judge is shown of documents, and what it is told that it lacks.

use std::net::TcpListener;

use serde_json::json;

use crate::support::*;

/// Runs one task whose agent runs this command, and gives the judge's request about it.
fn judged(project: &TestProject, command: &str) -> String {
    project.evals(vec![vec![bash(command)]], &["It is laid out well"]);
    project.command("run --against none").output().unwrap();
    let request = project.provider.judge_requests().pop().unwrap();
    request.body.to_string().replace("\\\"", "\"")
}

fn write_office_files() -> String {
    format!(
        "{} - <<'END'\n{}END",
        program_on_path("python3"),
        include_str!("documents.py")
    )
}

/// A trial has a Python of its own, without this machine's packages.
fn program_on_path(name: &str) -> String {
    let path = std::env::var("PATH").unwrap();
    let mut files = std::env::split_paths(&path).map(|folder| folder.join(name));
    files
        .find(|file| file.is_file())
        .unwrap()
        .display()
        .to_string()
}

fn assert_has(request: &str, parts: &[&str]) {
    let missing = Vec::from_iter(parts.iter().filter(|part| !request.contains(*part)));
    let text = skilltrial_core::text::shorten(request, 20_000);
    assert!(missing.is_empty(), "{missing:#?} are missing from {text}");
}

fn pictures(request: &str) -> usize {
    request.matches("\"image/png\"").count()
}

#[test]
#[ignore = "needs openpyxl, python-docx and python-pptx"]
fn without_libreoffice_the_judge_has_the_formatting_and_is_told_what_it_lacks() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.remove_programs(&["soffice", "libreoffice"]);
    let request = judged(&project, &write_office_files());
    assert_has(
        &request,
        &[
            "A1:B1: text; format General; font bold, color FFFFFF; fill patternType solid, color 1F4E78",
            "B2:B3: number; format $#,##0.00",
            "A2:A4, A5:B5: text",
            "comment on B2: From the lease",
            "topLeftCell A2",
            "chart: title \"Costs\"",
            "values 'Sheet'!$B$2:$B$3",
            "paragraph \"Reminder\": style Heading1",
            "\"Friday\" is bold",
            "table 1: 2 rows and 3 columns",
            "layout: Title and Content",
            "text \"Overdue\": size 40 pt",
            "its formulas were not recalculated",
            "LibreOffice is not installed",
        ],
    );
    assert_eq!(pictures(&request), 0);
    let doctor = project.command("doctor").output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&doctor).contains("the judge lacks pictures of xlsx"));
}

#[test]
#[ignore = "needs LibreOffice, Poppler, bubblewrap, openpyxl, python-docx and python-pptx"]
fn with_libreoffice_the_judge_and_the_report_have_results_and_pictures() {
    let project = TestProject::new(AgentSetup::Builtin);
    let request = judged(&project, &write_office_files());
    assert_has(
        &request,
        &["B4: 1234.5 (=SUM(B2:B3))", "page 1 of file \"deck.pptx\""],
    );
    assert!(!request.contains(" gaps>>>"));
    assert_eq!(pictures(&request), 3);

    // A reused trial keeps its pictures.
    project.command("run --against none").output().unwrap();
    let report = project
        .command("report --format html")
        .output()
        .unwrap()
        .stdout;
    assert_eq!(
        String::from_utf8_lossy(&report)
            .matches("alt=\"Page 1 of ")
            .count(),
        3
    );
}

#[test]
#[ignore = "needs Chromium and bubblewrap"]
fn a_page_is_rendered_without_the_network_or_the_users_files() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let picture_with = |style: &str| {
        let project = TestProject::new(AgentSetup::Builtin);
        project.write("../home/style.css", style);
        let file = project.path("../home/style.css");
        let page = format!(
            "<link rel=stylesheet href=file://{}><h1>Due</h1><img src=http://{address}/a.png>",
            file.display()
        );
        assert_eq!(
            pictures(&judged(&project, &format!("echo '{page}' > 'a b.html'"))),
            1
        );
        let files = files_under(&project.path(".skilltrial"));
        std::fs::read(
            files
                .iter()
                .find(|file| file.ends_with("page-1.png"))
                .unwrap(),
        )
        .unwrap()
    };
    assert!(picture_with("") == picture_with("body { background: red }"));
    assert!(listener.accept().is_err());
}

#[test]
fn a_judge_that_takes_no_pictures_is_asked_without_them() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.provider.set_judge(step(|seen| {
        if pictures(&seen.body.to_string()) > 0 {
            fail(400)(seen)
        } else {
            Provider::fair_judge(seen)
        }
    }));
    let request = judged(&project, "printf '\\211PNG' > chart.png");
    assert!(request.contains("none of the images could be attached"));
    assert_eq!(
        project.trials()[0]["result"]["grades"][0]["outcome"]["type"],
        json!("scored")
    );
}
