//! `usage` on logs with the traps that real ones have. `agents/logs.rs` has the real agents' own.

use serde_json::{Value, json};

use crate::support::*;

const MISSED: &str = "Acme is three weeks late, nudge them";
const SIMILAR: &str = "Write reminders about the overdue invoices";
const TRIGGERS: &str = "invoice-chaser/evals/triggers.json";

/// A conversation as Claude Code logs it.
#[derive(Clone)]
struct Log {
    id: &'static str,
    cwd: String,
    day: &'static str,
    records: Vec<Value>,
}

impl Log {
    fn new(project: &TestProject, id: &'static str) -> Self {
        Self {
            id,
            cwd: project.path("").display().to_string(),
            day: "2026-03-10",
            records: Vec::new(),
        }
    }

    fn record(mut self, record: Value) -> Self {
        let number = self.records.len();
        let place = json!({
            "uuid": format!("{}-{number}", self.id),
            "sessionId": self.id,
            "cwd": self.cwd,
            "timestamp": format!("{}T10:00:{number:02}.000Z", self.day),
        });
        self.records.push(with_keys(place, record));
        self
    }

    fn user(self, content: impl Into<Value>, more: Value) -> Self {
        let record = json!({"type": "user", "message": {"content": content.into()}});
        self.record(with_keys(record, more))
    }

    fn reply(self) -> Self {
        self.record(json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "Done."}]}}))
    }

    fn ask(self, prompt: &str) -> Self {
        self.user(prompt, json!({})).reply()
    }

    fn call(self, name: &str) -> Self {
        self.user(format!("<command-name>/{name}</command-name>"), json!({}))
    }

    fn lists(self, bullets: &str) -> Self {
        self.record(json!({"type": "attachment", "attachment": {"type": "skill_listing", "content": bullets}}))
    }

    fn loads(self, skill: &str, is_error: bool) -> Self {
        let call =
            json!({"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": skill}});
        let result = json!({"type": "tool_result", "tool_use_id": "t", "is_error": is_error, "content": SIMILAR});
        self.record(json!({"type": "assistant", "message": {"content": [call]}}))
            .user(json!([result]), json!({}))
    }

    fn text(&self) -> String {
        String::from_iter(self.records.iter().map(|record| format!("{record}\n")))
    }

    fn save(&self, project: &TestProject) {
        project.write(
            &format!("../home/.claude/projects/p/{}.jsonl", self.id),
            self.text(),
        );
    }
}

fn project() -> TestProject {
    TestProject::new(AgentSetup::Builtin)
}

/// These keys of each request that was found.
fn requests(project: &TestProject, arguments: &str, keys: &[&str]) -> Value {
    let found = project.json(&format!("usage {arguments}"), 0).json;
    let requests = found["requests"].as_array().unwrap().iter();
    Value::from_iter(requests.map(|it| Value::from_iter(keys.iter().map(|key| it[key].clone()))))
}

fn corrected(project: &TestProject, id: &'static str, prompt: &str) -> Log {
    Log::new(project, id).ask(prompt).call(SKILL).reply()
}

pub fn save_a_miss(project: &TestProject, prompt: &str) {
    corrected(project, "a", prompt).save(project);
}

#[test]
fn notices_and_tool_results_are_not_the_users_words() {
    let project = project();
    let in_editor = json!([
        {"type": "text", "text": "<ide_opened_file>overdue invoices</ide_opened_file>"},
        {"type": "image", "source": {"data": "AAAA"}},
        {"type": "text", "text": MISSED},
    ]);
    let log = Log::new(&project, "a")
        .user(in_editor, json!({}))
        .loads(SKILL, true)
        .user(SIMILAR, json!({"isMeta": true}))
        .user(SIMILAR, json!({"isCompactSummary": true}))
        .user(SIMILAR, json!({"isSidechain": true}))
        .user(SIMILAR, json!({"origin": {"kind": "task-notification"}}))
        .user(format!("<bash-stdout>{SIMILAR}</bash-stdout>"), json!({}))
        .reply()
        .user("[Request interrupted by user]", json!({}))
        .call("model")
        .call(&format!("accounts:{SKILL}"));
    log.reply().save(&project);
    assert_eq!(
        requests(&project, "", &["prompt", "signal"]),
        json!([[MISSED, "corrected"]])
    );
}

#[test]
fn a_call_after_an_unanswered_message_corrects_no_earlier_request() {
    let project = project();
    let own_reply =
        json!({"type": "assistant", "message": {"model": "<synthetic>", "content": []}});
    Log::new(&project, "a")
        .ask("<my-widget> is broken")
        .user(SIMILAR, json!({}))
        .record(own_reply)
        .call(SKILL)
        .reply()
        .save(&project);
    let found = project.json("usage", 0).json;
    assert_eq!(found["requests"], json!([]));
    assert_eq!(found["requests_read"]["claude-code"], 2);
}

#[test]
fn a_fork_repeats_no_request_and_a_loaded_skill_is_not_missed() {
    let project = project();
    let parent = Log::new(&project, "a")
        .lists(&format!("- {SKILL}: Drafts."))
        .user(MISSED, json!({}))
        .loads(SKILL, false);
    parent.save(&project);
    Log { id: "b", ..parent }.ask(SIMILAR).save(&project);
    let found = project.json("usage", 0).json;
    assert_eq!(found["requests_read"]["claude-code"], 2);
    assert_eq!(
        found["skills"][0],
        json!({"name": SKILL, "offered": 1, "fired": 1, "explicit": 0, "corrected": 0, "similar": 0})
    );
}

#[test]
fn a_miss_says_why_where_the_log_can_tell() {
    let listed = format!("- {SKILL}: Drafts.\n- mailer: Sends.");
    for (listing, rival, why_not) in [
        (Some("- mailer: Sends."), None, json!("not_offered")),
        (Some("- invoice-chaser"), None, json!("name_only")),
        (Some(&*listed), Some("mailer"), json!("lost_to_neighbour")),
        (Some(&*listed), None, json!("passed_over")),
        (None, None, Value::Null),
    ] {
        let project = project();
        let mut log = Log::new(&project, "a").user(SIMILAR, json!({}));
        if let Some(listing) = listing {
            log = log.lists(listing);
        }
        if let Some(rival) = rival {
            log = log.loads(rival, false);
        }
        log.reply().save(&project);
        assert_eq!(
            requests(&project, "", &["signal", "why_not", "lost_to"]),
            json!([["similar", why_not, Vec::from_iter(rival)]])
        );
    }
}

#[test]
fn a_skill_that_is_asked_for_in_words_did_not_fire_by_itself() {
    let project = project();
    Log::new(&project, "a")
        .ask("Sort the ledger by date and currency")
        .ask("and the rest too")
        .user(format!("No, use the {SKILL} skill"), json!({}))
        .loads(SKILL, false)
        .save(&project);
    assert_eq!(
        requests(&project, "", &["prompt", "signal", "follow_up"]),
        json!([["and the rest too", "corrected", true]])
    );
    assert_eq!(project.json("usage", 0).json["skills"][0]["explicit"], 1);
}

#[test]
fn what_cannot_be_read_costs_only_itself_and_is_counted_in_one_note() {
    let project = project();
    let log = corrected(&project, "a", MISSED).text();
    let huge = format!(
        "{{\"type\": \"user\", \"x\": \"{}\"}}\n",
        "x".repeat(33 << 20)
    );
    let damaged =
        format!("\u{feff}{{\"type\": \"new-kind\"}}\r\n\0\0\n\n{huge}{log}{{\"type\": \"us");
    project.write("../logs/a.jsonl", damaged);
    project.write("../logs/b.jsonl.zst", "not compressed");
    project.write("../logs/opencode.db", "not a database");
    let found = project.json("usage --logs ../logs --logs ../gone", 0);
    assert_eq!(found.json["requests"][0]["prompt"], MISSED);
    assert_eq!(found.json["problems"].as_array().unwrap().len(), 1);
    let note = found.message("logs-passed-over");
    let expected = "passed over 1 damaged record, 1 unfinished last line, 1 record of an unknown kind, \
                    1 oversized record, 2 files that cannot be read; ";
    assert!(
        note.starts_with(expected) && note.ends_with("gone does not exist"),
        "{note}"
    );
}

#[test]
fn other_projects_our_own_trials_and_old_requests_are_left_out() {
    let project = project();
    let held = |id, cwd: &str, day| Log {
        cwd: cwd.into(),
        day,
        ..Log::new(&project, id)
    };
    let inside = project.path("docs").display().to_string();
    for log in [
        held("here", &inside, "2026-03-10"),
        held("old", &inside, "2026-01-01"),
        held("elsewhere", "/elsewhere", "2026-03-11"),
        held("trial", "/sandbox/workspace", "2026-03-10"),
        held(
            "unconfined",
            "/tmp/skt-0123456789ab/workspace",
            "2026-03-10",
        ),
    ] {
        let id = log.id;
        log.ask(id).call(SKILL).save(&project);
    }
    let prompts = |arguments| requests(&project, arguments, &["prompt"]);
    assert_eq!(prompts(""), json!([["here"], ["old"]]));
    assert_eq!(prompts("--since 2026-02-01"), json!([["here"]]));
    assert_eq!(
        prompts("--all-projects"),
        json!([["elsewhere"], ["here"], ["old"]])
    );
    let none = project.json("usage --since 1s", 0);
    assert!(none.has_problem("no-requests"));
    project.text("usage --since soon", 2);
}

#[test]
fn older_and_compressed_logs_of_the_other_agents_are_read() {
    let project = project();
    let cwd = project.path("");
    let meta = |id, parent: Value| json!({"type": "session_meta", "payload": {"id": id, "cwd": cwd, "forked_from_id": parent}});
    let read = json!({"command": ["bash", "-lc", format!("cat \"skills/{SKILL}/SKILL.md\"")]});
    let history = [
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "# Open files\n## My request for Codex:\nOn Codex"}}),
        json!({"type": "response_item", "payload": {"type": "function_call", "call_id": "c", "arguments": read.to_string()}}),
        json!({"type": "response_item", "payload": {"type": "function_call_output", "call_id": "c", "output": "name: a\ndescription: b"}}),
    ];
    let history = String::from_iter(history.iter().map(|record| format!("{record}\n")));
    let fork = format!(
        "{}\n{}\n{history}",
        meta("b", json!("a")),
        meta("a", Value::Null)
    );
    project.write("../home/.codex/sessions/rollout-b.jsonl", fork);
    let parent = format!("{}\n{history}", meta("a", Value::Null));
    project.write("../home/.codex/archived_sessions/.keep", "");
    let archived = project.path("../home/.codex/archived_sessions/rollout-a.jsonl.zst");
    std::fs::write(archived, zstd_frame(&parent)).unwrap();

    let activation =
        json!({"id": "c", "name": "activate_skill", "args": {"name": SKILL}, "status": "success"});
    let messages = json!([
        {"id": "1", "type": "user", "content": "On Gemini"},
        {"id": "2", "type": "gemini", "content": "", "toolCalls": [activation]},
    ]);
    project.write("../home/.gemini/tmp/p/.project_root", cwd.display());
    project.write(
        "../home/.gemini/tmp/p/chats/session-1.json",
        json!({"sessionId": "s", "messages": messages}),
    );

    let store = |path: &str, record: Value| {
        project.write(
            &format!("../home/.local/share/opencode/storage/{path}.json"),
            record,
        );
    };
    store("session/p/s", json!({"id": "s", "directory": cwd}));
    store(
        "message/s/m1",
        json!({"id": "m1", "role": "user", "time": {"created": 1}}),
    );
    store(
        "message/s/m2",
        json!({"id": "m2", "role": "assistant", "time": {"created": 2}}),
    );
    store("part/m1/1", json!({"type": "text", "text": "On OpenCode"}));
    store(
        "part/m1/2",
        json!({"type": "text", "text": SIMILAR, "synthetic": true}),
    );
    store(
        "part/m2/1",
        json!({"type": "tool", "tool": "skill", "state": {"status": "completed", "input": {"name": SKILL}}}),
    );

    let event = |id: &str, kind: &str, data: Value| json!({"type": kind, "id": id, "data": data});
    let start = json!({"copilotVersion": "1.0.102", "sessionId": "c", "context": {"cwd": cwd}});
    let events = [
        event("1", "session.start", start),
        event("2", "user.message", json!({"content": "On Copilot"})),
        event(
            "3",
            "user.message",
            json!({"content": SIMILAR, "source": "system"}),
        ),
        event(
            "4",
            "skill.invoked",
            json!({"name": SKILL, "trigger": "agent-invoked"}),
        ),
    ];
    project.write(
        "../home/.copilot/session-state/c/events.jsonl",
        String::from_iter(events.iter().map(|event| format!("{event}\n"))),
    );

    for arguments in ["", "--logs ../home"] {
        let mut found = requests(&project, arguments, &["agent", "prompt", "signal"]);
        found.as_array_mut().unwrap().sort_by_key(Value::to_string);
        assert_eq!(
            found,
            json!([
                ["codex", "On Codex", "fired"],
                ["copilot", "On Copilot", "fired"],
                ["gemini", "On Gemini", "fired"],
                ["opencode", "On OpenCode", "fired"]
            ])
        );
    }
    std::fs::remove_file(project.path("../home/.codex/sessions/rollout-b.jsonl")).unwrap();
    assert_eq!(project.json("usage", 0).json["requests_read"]["codex"], 1);
}

/// A Zstandard frame with the text as its one raw block.
fn zstd_frame(text: &str) -> Vec<u8> {
    let header = [0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x58];
    let last_raw_block = (u32::try_from(text.len()).unwrap() << 3 | 1).to_le_bytes();
    [&header, &last_raw_block[..3], text.as_bytes()].concat()
}

#[test]
fn labelled_requests_are_added_masked_in_the_files_dialect_and_only_once() {
    let project = project();
    project.write(
        TRIGGERS,
        json!([{"id": 1, "prompt": "Old", "should_fire": true}]),
    );
    corrected(&project, "a", &format!("Mail a@example.com with {KEY}")).save(&project);
    corrected(&project, "b", &format!("mail a@example.com  with {KEY}.")).save(&project);
    corrected(&project, "c", "Old").save(&project);
    Log::new(&project, "d").ask(SIMILAR).save(&project);
    let shown = project.text("usage", 0);
    shown
        .says("Mail [email] with [secret]")
        .says("skilltrial usage --add");
    assert!(!project.path(".skilltrial").exists());

    project
        .with_input("usage --add", "what?\ny\nn\n", 0)
        .says("Added 2 tests to invoice-chaser/evals/triggers.json")
        .says("skilltrial run invoice-chaser --only triggers");
    let tests: Value = serde_json::from_str(&project.read(TRIGGERS)).unwrap();
    assert_eq!(
        tests.as_array().unwrap()[1..],
        [
            json!({"id": 2, "prompt": "Mail [email] with [secret]", "should_fire": true, "origin": "real-use"}),
            json!({"id": 3, "prompt": SIMILAR, "should_fire": false, "origin": "real-use"}),
        ]
    );
    project
        .with_input("usage --add", "y\n", 0)
        .says("no new request");
    assert_eq!(
        project.json("lint --pedantic", 0).json["problems"]
            .to_string()
            .matches("origin")
            .count(),
        0
    );
}

#[test]
fn a_table_gets_a_row_in_its_own_columns_and_words() {
    for (before, after) in [
        (
            "query,should_trigger\n\"Old,\nlong\",no",
            "query,should_trigger,origin\n\"Old,\nlong\",no,\n\"Nudge \"\"Acme\"\", now\",yes,real-use\n",
        ),
        (
            "\u{feff}id;prompt;should_trigger;origin\r\n7;Old;0;\r\n",
            "\u{feff}id;prompt;should_trigger;origin\r\n7;Old;0;\r\n8;\"Nudge \"\"Acme\"\", now\";1;real-use\r\n",
        ),
        (
            "skill,query,should_trigger,Origin\ninvoice-chaser,Old,Y,\n",
            "skill,query,should_trigger,Origin\ninvoice-chaser,Old,Y,\ninvoice-chaser,\"Nudge \"\"Acme\"\", now\",Y,real-use\n",
        ),
    ] {
        let project = project();
        let file = format!("{SKILL}/evals/triggers.csv");
        project.write(&file, before);
        save_a_miss(&project, "Nudge \"Acme\", now");
        project.with_input("usage --add", "y\n", 0);
        assert_eq!(project.read(&file), after);
        project
            .with_input("usage --add", "y\n", 0)
            .says("no new request");

        save_a_miss(&project, "=1+1 is on the invoice");
        project.with_input("usage --add", "y\n", 0).says(TRIGGERS);
    }
}

#[test]
fn a_file_with_a_test_on_each_line_gets_another_line() {
    let project = project();
    let file = format!("{SKILL}/evals/triggers.jsonl");
    project.write(&file, "{\"query\": \"Old\", \"should_trigger\": false}\n");
    save_a_miss(&project, MISSED);
    project.with_input("usage --add", "y\n", 0).says(&file);
    assert_eq!(project.read(&file).lines().count(), 2);
}

#[test]
fn a_request_can_be_edited_and_nothing_is_added_without_a_label() {
    let mut project = project();
    save_a_miss(&project, MISSED);
    for input in ["", "s\n", "q\n"] {
        project
            .with_input("usage --add", input, 0)
            .says("Nothing was added");
    }
    assert!(!project.path(TRIGGERS).exists());
    project
        .env
        .insert("EDITOR".into(), "sed -i.bak s/Acme/Someone/".into());
    project.with_input("usage --add", "e\ny\n", 0);
    assert!(
        project
            .read(TRIGGERS)
            .contains("Someone is three weeks late")
    );
}

#[test]
#[ignore = "needs script"]
fn at_a_terminal_the_new_tests_are_offered_a_run() {
    let project = project();
    project.provider.script(MISSED, vec![load()]);
    save_a_miss(&project, MISSED);
    let shown = project.at_a_terminal("usage --add", "y\ny\ny");
    assert!(shown.contains("PASSED"), "{shown}");
}

#[test]
fn an_audit_shows_real_use_and_sends_new_misses_to_be_labelled() {
    let project = project();
    save_a_miss(&project, MISSED);
    let audit = project.json("audit --usage --no-rehearsal", 0);
    let row = &audit.json["skills"][0];
    assert_eq!(
        (&row["usage"]["explicit"], &row["usage"]["corrected"]),
        (&json!(1), &json!(1))
    );
    assert_eq!(row["next"], "skilltrial usage invoice-chaser --add");
    assert!(!audit.stdout.contains(MISSED));
}
