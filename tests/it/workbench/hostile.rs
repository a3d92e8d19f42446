//! Agent output stays text, and only the user's own browser is let in.

use std::net::TcpListener;

use serde_json::json;

use super::browser::Browser;
use super::server::{Server, http};
use crate::support::{AgentSetup, ScriptStep, TestProject, load, say, tool};

fn write(name: &str, content: &str) -> ScriptStep {
    tool("Write", json!({"file_path": name, "content": content}))
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn hostile_output_runs_nothing_and_loads_nothing() {
    // It stands for a remote host, and must never be called.
    let canary = TcpListener::bind("127.0.0.1:0").unwrap();
    canary.set_nonblocking(true).unwrap();
    let far = format!("http://{}/", canary.local_addr().unwrap());
    let attack = format!(
        "</textarea></pre><script>window.hit=1</script><img src={far} onerror='window.hit=1'>\n\n![x]({far}) \
         [y](javascript:window.hit=1) <iframe src={far}></iframe><meta http-equiv=refresh content='0;{far}'> \
         <link rel=stylesheet href={far}> Привет 你好 مرحبا"
    );
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><script>top.hit=1</script><image href='{far}'/></svg>"
    );
    let project = TestProject::new(AgentSetup::Builtin);
    let files = [
        write("a.md", &attack),
        write("b.html", &attack),
        write("c.csv", "name,note\nZoë,\"<b>bold, is it?</b>\""),
        write("d.svg", &svg),
        write("e\"><img src=x>.txt", &attack),
        write(
            "f.pdf",
            "%PDF-1.4\n1 0 obj <</OpenAction <</S /Java#53cript /J#53 (app.alert(1))>>>> endobj",
        ),
    ];
    project.evals(
        vec![
            [load()]
                .into_iter()
                .chain(files)
                .chain([say(&attack)])
                .collect(),
        ],
        &[&attack],
    );
    project.text("run --against none", 0);
    project.text("report --format html -o report.html", 0);

    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());
    let report = format!("file://{}", project.path("report.html").display());
    let trial = server.url("/runs/latest/trial?suite=0&case=0&repeat=0");
    for (url, is_trial) in [
        (server.skill_url(), false),
        (server.url("/runs/latest"), false),
        (trial, true),
        (report.clone(), false),
        (report + "#trial-0-0-0", true),
    ] {
        browser.go(&url);
        browser.sees("main", "<script>window.hit=1</script>");
        assert_eq!(browser.value("window.hit"), json!(null), "{url}");
        assert_eq!(
            browser.count("main :is(script, iframe, meta, link, b, [onerror], [href^=javascript])"),
            0,
            "{url}"
        );
        if is_trial {
            browser.sees(".artifact .markdown", "Привет 你好 مرحبا");
            browser.sees(".artifact td", "<b>bold, is it?</b>");
            // The page and the drawing are rendered for the judge, and those pictures are shown too.
            assert_eq!(
                browser.value("[...document.images].map(image => image.naturalWidth)"),
                json!([1200, 1200, 9]),
                "{url}"
            );
        }
    }
    assert!(canary.accept().is_err(), "a page called out");

    for (file, media_type) in [
        (1, "application/octet-stream"),
        (3, "image/svg+xml"),
        (5, "application/octet-stream"),
    ] {
        let head = server
            .ask(
                &format!("GET /runs/latest/file?suite=0&case=0&repeat=0&arm=0&file={file}"),
                "",
            )
            .head;
        assert!(
            [media_type, "attachment", "sandbox", "nosniff"]
                .iter()
                .all(|part| head.contains(part)),
            "{head}"
        );
    }
}

#[test]
fn only_the_token_from_its_own_origin_is_let_in() {
    let project = TestProject::new(AgentSetup::Builtin);
    let server = Server::start(&project);
    let status = |line: &str, headers: &[&str]| http(server.port, line, headers, "").status;
    let welcome = http(
        server.port,
        &format!("GET /?token={}", server.token),
        &[],
        "",
    );
    assert!(
        ["httponly", "samesite=strict", "default-src 'none'"]
            .iter()
            .all(|part| welcome.head.contains(part))
    );
    let cookie = &*format!("Cookie: skilltrial-{}={}", server.port, server.token);
    let own = &*format!("Origin: http://127.0.0.1:{}", server.port);

    assert_eq!(
        [
            status("GET /", &[]),
            status("GET /?token=0", &[]),
            status("GET /", &[cookie])
        ],
        [401, 401, 200]
    );
    assert_eq!(status("GET /", &[cookie, "Host: rebound.example"]), 403);
    assert_eq!(
        status("GET /plan", &[cookie, "Sec-Fetch-Site: same-site"]),
        403
    );
    let posts = [
        &[cookie][..],
        &[cookie, "Origin: http://127.0.0.1:1"],
        &[cookie, "Origin: null"],
        &[own],
        &[cookie, own],
    ];
    assert_eq!(
        posts.map(|headers| status("POST /jobs/9/cancel", headers)),
        [403, 403, 403, 401, 404]
    );
}

#[test]
fn no_path_leads_out_of_the_project() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(vec![vec![write("a.txt", "Mine.")]], &["It says \"Mine\""]);
    project.text("run --against none", 0);
    project.write(
        "../home/secret.json",
        r#"[{"query": "hunter2", "should_trigger": true}]"#,
    );
    project.write("../home/other/SKILL.md", "---\nname: other\n---\nhunter2");
    let link = |name: &str| {
        std::os::unix::fs::symlink(project.path("../home/secret.json"), project.path(name)).unwrap()
    };
    let artifact = ".skilltrial/runs/latest/with_skill/invoice-chaser-evals/1/00/artifacts/a.txt";
    std::fs::remove_file(project.path(artifact)).unwrap();
    link(artifact);
    link("invoice-chaser/evals/triggers.json");

    let server = Server::start(&project);
    let skill = "path=invoice-chaser";
    for line in [
        "GET /skill?path=../home/other".to_owned(),
        format!("GET /source?{skill}&file=../home/secret.json"),
        format!("GET /source?{skill}&file=invoice-chaser/evals/triggers.json"),
        format!("POST /test?{skill}&file=invoice-chaser/evals/triggers.json&kind=trigger&prompt=x"),
        format!("POST /source?{skill}&file=skilltrial.yaml&text=x"),
        "GET /runs/../../home".to_owned(),
        "GET /runs/latest/file?suite=0&case=0&repeat=0&arm=0&file=0".to_owned(),
        "GET /runs/latest/trial?suite=0&case=99999999999&repeat=0".to_owned(),
    ] {
        let reply = server.ask(&line, "");
        assert!(
            (400..500).contains(&reply.status) && !reply.body.contains("hunter2"),
            "{line}: {}",
            reply.status
        );
    }
    assert!(
        !server
            .ask("GET /runs/latest/trial?suite=0&case=0&repeat=0", "")
            .body
            .contains("hunter2")
    );
}
