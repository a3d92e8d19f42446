//! `report --format html` and `--open`.

use super::browser::eventually;
use crate::support::{AgentSetup, TestProject, bash, load, say, write_reminder};

#[test]
fn the_report_is_one_file_with_the_verdict_the_trials_and_their_files() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![vec![say("No.")]]);
    let files =
        bash(r"printf '\211PNG' > chart.png; printf '%%PDF-1.4 /Type /Catalog' > letter.pdf");
    project.evals(
        vec![vec![load(), write_reminder(), files]],
        &["It says \"Привет\""],
    );
    let run = project.json("run", 1).json["run"].take();
    project.write(
        &format!(".skilltrial/runs/{}/explanation.md", run.as_str().unwrap()),
        "It **never** greets.",
    );

    let html = project.text("report --format html", 1).stdout;
    for part in [
        "Failed",
        "Привет",
        "Please pay. Accounts Receivable",
        "data:image/png;base64,",
        "data:application/pdf;base64,",
        ">never</strong>",
    ] {
        assert!(html.contains(part), "no {part}");
    }
    assert!(!html.contains("<script"));
    for address in html
        .split(" href=\"")
        .skip(1)
        .chain(html.split(" src=\"").skip(1))
    {
        let address = address.split('"').next().unwrap();
        let is_inside = address
            .strip_prefix('#')
            .is_some_and(|id| html.contains(&format!(" id=\"{id}\"")));
        assert!(is_inside || address.starts_with("data:"), "{address}");
    }
}

#[test]
fn open_writes_the_report_beside_the_run_and_starts_the_browser() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    project.text("run", 0);
    project.write(
        "../browser",
        "#!/bin/sh\ncp \"$1\" partial && mv partial opened.html\n",
    );
    std::fs::set_permissions(
        project.path("../browser"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    project.env.insert(
        "BROWSER".into(),
        project.path("../browser").display().to_string(),
    );
    assert_eq!(project.text("report --open", 0).stdout, "");
    let opened = eventually(|| {
        std::fs::read_to_string(project.path("opened.html")).map_err(|error| error.to_string())
    });
    assert_eq!(opened, project.read(".skilltrial/runs/latest/report.html"));
    project.text("report --open --format csv", 2);
}
