//! waza's suites, tasks and trigger files.

use skilltrial_core::{Format, Gate, Metric, Rule, SuiteKind, User};

use crate::support::*;

const SUITE: &str = "name: e\nskill: pdf\nconfig: {trials_per_task: 2}\ntasks: [tasks/*.yaml]\n";
const TASK: &str = "id: a\ninputs: {prompt: Fill it}\nexpected: {output_contains: [done]}\n";

fn repo_with(task: &str) -> Repo {
    let repo = Repo::with_skill();
    repo.write("evals/pdf/eval.yaml", SUITE)
        .write("evals/pdf/tasks/a.yaml", task);
    repo
}

fn faults_of_grader(grader: &str) -> Vec<String> {
    faults(
        &repo_with(&format!(
            "id: a\ninputs: {{prompt: Fill it}}\ngraders:\n- {grader}\n"
        ))
        .read(&[]),
    )
}

#[test]
fn a_suite_is_read_once_however_it_is_reached() {
    let repo = repo_with(TASK);
    for path in [
        ".",
        "skills/pdf",
        "evals/pdf/eval.yaml",
        "evals/pdf/tasks/a.yaml",
        "evals/pdf/tasks",
    ] {
        let project = repo.read(&[path]);
        assert_eq!(faults(&project), [""; 0], "{path}");
        let suite = sound(project);
        assert_eq!(
            (suite.format, suite.repeats, suite.forces_skill),
            (Format::Waza, Some(2), true)
        );
        assert_eq!(labelled(&suite), [("Fill it", None)]);
        assert_eq!(offered(&suite.installs), ["pdf"]);
        assert!(
            suite
                .answer_key
                .contains(&repo.path("evals/pdf/tasks/a.yaml"))
        );
    }
}

#[test]
fn a_task_that_sorts_before_its_suite_does_not_hide_it() {
    let repo = Repo::with_skill();
    repo.write(
        "skills/pdf/evals/eval.yaml",
        SUITE.replace("tasks/*.yaml", "'*.yaml'"),
    )
    .write("skills/pdf/evals/a.yaml", TASK)
    .write("skills/pdf/evals/b.yaml", TASK.replace("id: a", "id: b"));
    assert_eq!(sound(repo.read(&[])).cases.len(), 2);
}

#[test]
fn a_task_that_no_suite_lists_is_named() {
    let repo = repo_with(TASK);
    repo.write("evals/pdf/old/b.yaml", TASK);
    assert_eq!(faults(&repo.read(&[])), ["unread-tests:1"]);
    assert_eq!(sound(repo.read(&["evals/pdf/old/b.yaml"])).cases.len(), 1);
}

#[test]
fn tasks_with_settings_of_their_own_make_suites_of_their_own() {
    let repo = repo_with(TASK);
    let task = |id: &str, more: &str| {
        repo.write(
            &format!("evals/pdf/tasks/{id}.yaml"),
            format!("id: {id}\ninputs: {{prompt: Do {id}}}\n{more}"),
        );
    };
    task("b", "expected: {should_trigger: false}");
    task(
        "c",
        "expected: {should_trigger: true, output_contains: [x]}\ntimeout_seconds: 9",
    );
    task("d", "expected: {output_contains: [x]}\nenabled: false");
    let project = repo.read(&[]);
    assert_eq!(
        ids(&project),
        ["pdf/eval", "pdf/eval-triggers", "pdf/eval-2", "pdf/eval-3"]
    );
    let settings = project
        .suites
        .iter()
        .map(|it| (it.kind, it.forces_skill, it.limits.timeout_seconds, it.skip));
    assert_eq!(
        Vec::from_iter(settings),
        [
            (SuiteKind::Task, true, Some(300), false),
            (SuiteKind::Trigger, false, Some(300), false),
            (SuiteKind::Task, false, Some(9), false),
            (SuiteKind::Task, true, Some(300), true),
        ]
    );
}

#[test]
fn inputs_give_the_prompt_the_files_and_the_later_turns() {
    let repo = repo_with(
        "id: a\nexpected: {output_contains: [x]}\ninputs:\n  prompt_file: a.md\n  follow_up_prompts: [Go on]\n  \
         context: {fixture: app, topic: forms}\n  files: [{path: in/a.txt}, {path: b.txt, content: B}]\n",
    );
    repo.write(
        "evals/pdf/eval.yaml",
        format!("{SUITE}inputs: {{form: W-9}}"),
    )
    .write("evals/pdf/tasks/a.md", "Fill {{ .Vars.form }} as {{name}}")
    .write("evals/pdf/app/c.txt", "")
    .write("evals/pdf/fixtures/in/a.txt", "");
    let suite = sound(repo.read(&[]));
    let case = &suite.cases[0];
    assert_eq!(case.prompt, "Fill W-9 as {{name}}");
    assert_eq!(destinations(case), [".", "in/a.txt", "b.txt"]);
    assert_eq!(
        case.user.as_deref(),
        Some(&User::Scripted {
            replies: vec!["Go on".into()]
        })
    );
    assert!(
        suite
            .answer_key
            .contains(&repo.path("evals/pdf/tasks/a.md"))
    );
}

#[test]
fn a_table_gives_a_task_for_each_row_in_the_range() {
    let repo = Repo::with_skill();
    repo.write(
        "skills/pdf/evals/rows.csv",
        "id,prompt,form\na,One,x\nb,Fill {{.Vars.form}},W-9\n",
    );
    let suite = "skill: pdf\nconfig: {executor: copilot-sdk}\ntasks_from: rows.csv\nrange: [2, 5]\n\
                 graders: [{type: text, config: {contains: [done]}}]";
    let suite = sound(repo.file("skills/pdf/evals/eval.yaml", suite));
    assert_eq!(labelled(&suite), [("Fill W-9", None)]);
}

#[test]
fn a_graders_parts_share_its_weight_and_what_waza_never_grades_has_none() {
    let task = "id: a\ninputs: {prompt: Fill it}\nexpected: {behavior: {max_tool_calls: 5}}\ngraders:\n\
                - {type: file, weight: 3, config: {must_exist: [a, b]}}\n\
                - {type: behavior, weight: 0, config: {max_tokens: 0, forbidden_tools: [bash]}}";
    let suite = sound(repo_with(task).read(&[]));
    let case = &suite.cases[0];
    assert_eq!(
        Vec::from_iter(case.checks.iter().map(|it| it.weight)),
        [1.5, 1.5, 1.0, 0.0]
    );
    assert_eq!(rules(case)[2]["tool_calls"]["calls"]["tool"], "Bash");
}

#[test]
fn patterns_mean_what_they_mean_in_go() {
    let cases = [
        ("done$", "done\n", false),
        (r"^\d$", "٣", false),
        (r"^[[:alpha:]-]+$", "a-b", true),
        (r"[\w-.]", ".", true),
        (r"(?<n>\p{Greek})\x{21}", "α!", true),
        ("a(?i)b", "aB", true),
    ];
    for (pattern, text, matches) in cases {
        let task = format!(
            "id: a\ninputs: {{prompt: p}}\ngraders: [{{type: text, config: {{regex_match: ['{pattern}']}}}}]"
        );
        let suite = sound(repo_with(&task).read(&[]));
        let Rule::Text(rule) = &suite.cases[0].checks[0].rule else {
            panic!()
        };
        assert_eq!(
            rule.patterns[0].0.find(text).unwrap().is_some(),
            matches,
            "{pattern}"
        );
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_at_its_line() {
    let graders = [
        ("{type: human}", "unsupported:4"),
        ("{type: txet}", "unknown-criterion:4"),
        (
            "{type: text, config: {contains: [a], contians_cs: [b]}}",
            "unknown-key:4",
        ),
        (
            "{type: prompt, config: {prompt: p, mode: pairwise}}",
            "unsupported:4",
        ),
        (
            "{type: code, config: {assertions: ['len(transcript) > 1']}}",
            "unsupported:4",
        ),
        (
            "{type: skill_invocation, config: {required_skills: [absent]}}",
            "skill-not-installed:4",
        ),
        (
            "{type: json_schema, config: {schema_file: ../../../home/.profile}}",
            "path-escapes:4",
        ),
    ];
    for (grader, fault) in graders {
        assert_eq!(faults_of_grader(grader), [fault], "{grader}");
    }
    for setting in [
        "command_mocks: [{name: az}]",
        "hooks: {before_run: [{command: x}]}",
    ] {
        let repo = repo_with(TASK);
        repo.write("evals/pdf/eval.yaml", format!("{SUITE}{setting}"));
        assert_eq!(faults(&repo.read(&[])), ["unsupported:5"]);
    }
}

#[test]
fn a_trigger_file_takes_its_floor_from_the_suite_beside_it() {
    let repo = repo_with(TASK);
    repo.write(
        "evals/pdf/eval.yaml",
        format!("{SUITE}metrics: [{{name: trigger_accuracy, threshold: 0.6}}]"),
    );
    let file = "skill: pdf\nshould_trigger_prompts:\n- {prompt: Fill it, confidence: medium}\nshouldNotTriggerPrompts: [Sing]";
    let project = repo.file("evals/pdf/trigger_tests.yaml", file);
    assert_eq!(faults(&project), ["not-applied:3"]);
    let suite = sound(project);
    assert_eq!(
        labelled(&suite),
        [("Fill it", Some(true)), ("Sing", Some(false))]
    );
    assert_eq!(suite.gates, [Gate::on_suite(Metric::Accuracy, 0.6)]);
}

#[test]
fn other_tools_files_of_the_same_name_are_not_taken_for_waza_or_vally() {
    let files = [
        "schema_version: v1alpha1\nskills: [{path: .}]\ncases: {files: [cases/a.yaml]}",
        "version: '1'\nskill: pdf\ntasks: [{name: a, instruction: Do it, graders: [{type: deterministic, run: x}]}]",
        "scenarios: [{name: a, prompt: Do it, assertions: [{type: output_contains, value: x}]}]",
        "name: action\ninputs: {prompt: {description: The prompt}}\nid: x",
        "tasks: [hellaswag, arc]\nmetrics: [acc]\nconfig: {batch: 1}",
    ];
    for text in files {
        let project = Repo::with_skill().file("skills/pdf/evals/eval.yaml", text);
        let is_ours = |format| matches!(format, Format::Waza | Format::Vally);
        assert!(
            !project.suites.iter().any(|it| is_ours(it.format)),
            "{text}"
        );
        assert!(
            !project.suites.is_empty() || faults(&project) == ["not-a-test-file:1"],
            "{text}"
        );
    }
}

#[test]
fn a_task_that_watches_the_skill_tool_leaves_the_choice_to_the_model() {
    for (tool, is_forced) in [("skill", false), ("bash", true)] {
        let task =
            format!("{TASK}graders: [{{type: behavior, config: {{forbidden_tools: [{tool}]}}}}]");
        assert_eq!(sound(repo_with(&task).read(&[])).forces_skill, is_forced);
    }
}

#[test]
fn a_label_needs_a_skill_to_be_about() {
    let repo = Repo::with_skill();
    repo.skill("skills/docx")
        .write(
            "evals/eval.yaml",
            "config: {executor: copilot-sdk, skill_directories: [../skills]}\ntasks: [a.yaml]",
        )
        .write(
            "evals/a.yaml",
            "id: a\ninputs: {prompt: Sing}\nexpected: {should_trigger: false}",
        );
    assert_eq!(faults(&repo.read(&["evals/eval.yaml"])), ["no-skill:3"]);
}

#[test]
fn a_misspelt_list_of_graders_is_an_error() {
    let project = repo_with(&format!("{TASK}grader: [{{type: text}}]\n")).read(&[]);
    assert_eq!(faults(&project), ["unknown-key:4"]);
    assert!(project.problems[0].is_error());
}

#[test]
fn a_program_that_reads_the_grading_context_is_refused() {
    let grader = "{type: program, config: {command: sh, args: [-c, 'cat $WAZA_GRADING_CONTEXT']}}";
    assert_eq!(faults_of_grader(grader), ["unsupported:4"]);
}
