use std::io::{Cursor, Write};
use std::sync::Arc;

use skilltrial_core::{Input, Sampling};
use skilltrial_formats::ReadResult;

use crate::support::*;

const CHECK: &str = "success_criteria: [{type: skill_triggered, skill_name: pdf, expected_skill: '${row.expected_skill}'}]";
const FIRST: &str = "Résumé; des \"notes\", s'il vous plaît";
const CSV: &str =
    "id,prompt,expected_skill\na,\"Résumé; des \"\"notes\"\", s'il vous plaît\",pdf\n2,Où,\n";
const JSONL: &str = r#"{"id": "a", "prompt": "Résumé; des \"notes\", s'il vous plaît", "expected_skill": "pdf"}
{"id": 2, "prompt": "Où", "expected_skill": null}
"#;

pub fn read(name: &str, content: impl AsRef<[u8]>) -> ReadResult {
    let repo = Repo::with_skill();
    repo.write(name, content).task(&format!(
        "initial_prompt: ${{row.prompt}}\ndataset: {{paths: [{name}]}}\n{CHECK}"
    ))
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

/// A workbook from the XML of each sheet's rows.
pub fn workbook(sheets: &[&str]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: &str| {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut listed, mut links) = (String::new(), String::new());
    for (n, rows) in (1..).zip(sheets) {
        listed += &format!(r#"<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>"#);
        links += &format!(
            r#"<Relationship Id="r{n}" Type="{kinds}/worksheet" Target="worksheets/{n}.xml"/>"#
        );
        add(
            &format!("xl/worksheets/{n}.xml"),
            &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
    }
    let book =
        format!(r#"<Relationship Id="r" Type="{kinds}/officeDocument" Target="xl/workbook.xml"/>"#);
    add(
        "_rels/.rels",
        &format!("<Relationships>{book}</Relationships>"),
    );
    add(
        "xl/workbook.xml",
        &format!(r#"<workbook xmlns:r="{kinds}"><sheets>{listed}</sheets></workbook>"#),
    );
    add(
        "xl/_rels/workbook.xml.rels",
        &format!("<Relationships>{links}</Relationships>"),
    );
    archive.finish().unwrap().into_inner()
}

/// A cell that starts with `<` is taken as its XML.
pub fn sheet(rows: &[&[&str]]) -> String {
    let cell = |text: &&str| match text.starts_with('<') {
        true => (*text).to_owned(),
        false => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    rows.iter()
        .map(|row| format!("<row>{}</row>", row.iter().map(cell).collect::<String>()))
        .collect()
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    let semicolons = "Requests, May\n\nID; Prompt ;Expected Skill;\na; \"Résumé; des \"\"notes\"\", s'il vous plaît\";PDF \n;;\n2;Où";
    let tabs = format!("id\tprompt\texpected_skill\na\t{FIRST}\tyes\n2\tOù\tFALSE\n");
    let cells = sheet(&[
        &["Requests"],
        &["Id", "Prompt", "Expected skill"],
        &["a", FIRST, r#"<c t="b"><v>1</v></c>"#],
        &[],
        &["<c><v>2</v></c>", "Où"],
    ]);
    let forms: [(&str, Vec<u8>); 14] = [
        ("r.jsonl", JSONL.into()),
        (
            "r.jsonl",
            format!("\u{feff}{}", JSONL.replace('\n', "\r\n\r\n")).into(),
        ),
        (
            "r.jsonl",
            utf16(&format!("\u{feff}{JSONL}"), u16::to_le_bytes),
        ),
        ("r.jsonl", utf16(JSONL, u16::to_be_bytes)),
        ("r.json", JSONL.into()),
        (
            "r.json",
            format!("[\n{}]", JSONL.replacen('\n', ",\n", 1)).into(),
        ),
        (
            "r.json",
            format!("{{\"rows\": [{}]}}", JSONL.replacen('\n', ",\n", 1)).into(),
        ),
        ("r.csv", CSV.into()),
        (
            "r.csv",
            format!("sep=,\r{}", CSV.replace('\n', "\r")).into(),
        ),
        ("r.csv", CSV.chars().map(|c| c as u8).collect()),
        ("r.csv", semicolons.into()),
        ("r.tsv", tabs.clone().into()),
        ("r.txt", utf16(&format!("\u{feff}{tabs}"), u16::to_le_bytes)),
        ("r.xlsx", workbook(&[&sheet(&[&["Read me"]]), &cells])),
    ];
    for (number, (name, content)) in forms.into_iter().enumerate() {
        let suite = sound(read(name, content));
        assert_eq!(
            labelled(&suite),
            [(FIRST, Some(true)), ("Où", Some(false))],
            "form {number}"
        );
        assert_eq!((&*suite.cases[0].id, &*suite.cases[1].id), ("a", "2"));
    }
}

#[test]
fn a_guessed_code_page_is_shown() {
    let prompt = "Заполни эту форму и сохрани её";
    let project = read(
        "r.csv",
        encoding_rs::WINDOWS_1251
            .encode(&format!("id,prompt,expected_skill\na,{prompt},\n"))
            .0,
    );
    assert_eq!(
        (faults(&project), &*project.suites[0].cases[0].prompt),
        (vec!["guessed-encoding:2".to_owned()], prompt)
    );
}

#[test]
fn what_is_ambiguous_is_refused_at_its_line() {
    let header: &[&str] = &["id", "prompt", "expected_skill"];
    let rows = sheet(&[header, &["a", "p", "pdf"]]);
    let cases: [(&str, Vec<u8>, &str); 13] = [
        (
            "r.csv",
            format!("{CSV}c,one, two,pdf\n").into(),
            "bad-table:4",
        ),
        (
            "r.csv",
            format!("{CSV}c,\"open,pdf\nd,\"next\",pdf\n").into(),
            "bad-table:4",
        ),
        (
            "r.csv",
            format!("{CSV}c,\"two\nlines\",\na,again,\n").into(),
            "duplicate-id:6",
        ),
        ("r.csv", format!("{CSV}Total\n").into(), "bad-value:4"),
        ("r.csv", format!("{CSV}../c,p,\n").into(), "bad-value:4"),
        (
            "r.csv",
            [CSV.as_bytes(), b"c,caf\xe9,\n"].concat(),
            "bad-encoding:4",
        ),
        (
            "r.csv",
            "id,prompt,Prompt,prompt,expected_skill\na,b,c,d,\n".into(),
            "duplicate-key:1",
        ),
        (
            "r.csv",
            "id,promt,expected_skill\na,b,\n".into(),
            "missing-row-field:3",
        ),
        (
            "r.jsonl",
            format!("{JSONL}{{\"id\": \"c\", \"prompt\": \"p\"}}").into(),
            "missing-row-field:3",
        ),
        (
            "r.jsonl",
            format!("{JSONL}{{'id': 1}}").into(),
            "bad-syntax:3",
        ),
        ("r.jsonl", "\n".into(), "no-cases:4"),
        ("r.xlsx", workbook(&[&rows, &rows]), "bad-table:1"),
        (
            "r.xlsx",
            workbook(&[&sheet(&[header, &["a", "p", "<c><f>A1</f></c>"]])]),
            "bad-table:2",
        ),
    ];
    for (name, content, fault) in cases {
        assert_eq!(
            faults(&read(name, &content)),
            [fault],
            "{}",
            String::from_utf8_lossy(&content)
        );
    }
}

#[test]
fn rows_fill_prompts_criteria_and_starter_files_once() {
    let suite = sound(Repo::with_skill().task(
        r#"initial_prompt: "${row.a} ${row.b} ${row.c} $HOME"
dataset:
  id_field: key
  stratify_field: b
  sample_per_stratum: 2
  sample_seed: 7
  rows: [{key: x, a: "${row.b}", b: true, c: [1]}]
sandbox:
  template_sources: [{type: starter_files, files: [{path: "${row.key}.js", content: "${row.key} ${row.own}"}]}]
success_criteria: [{type: file_contains, path: "${row.key}.txt", includes: ["${row.key}"]}]"#,
    ));
    let case = &suite.cases[0];
    assert_eq!(
        (&*case.prompt, &*case.stratum),
        ("${row.b} True [1] $HOME", "True")
    );
    assert_eq!(
        suite.sampling,
        Some(Sampling {
            per_stratum: Some(2),
            seed: Some(7)
        })
    );
    assert_eq!(rules(case)[0]["text"]["target"]["file"], "x.txt");
    assert_eq!(destinations(case), ["x.js"]);
    assert!(
        matches!(&case.workspace.inputs[0], Input::Inline { content, .. } if content == "x ${row.own}")
    );
}

#[test]
fn a_row_cannot_lead_a_path_out() {
    let project = Repo::with_skill().task(
        "initial_prompt: Go\ndataset:\n  rows: [{id: a, file: ../x}]\n\
         sandbox: {template_sources: [{type: starter_files, files: [{path: '${row.file}', content: ''}]}]}\n\
         success_criteria: [{type: file_exists, path: '${row.file}'}]",
    );
    assert_eq!(faults(&project), ["path-escapes:5", "path-escapes:5"]);
}

#[test]
fn a_placeholder_needs_a_dataset() {
    let project = Repo::with_skill().task(&format!("initial_prompt: ${{row.prompt}}\n{CHECK}"));
    assert_eq!(faults(&project), ["missing-dataset:3", "missing-dataset:4"]);
}

#[test]
fn rows_share_a_workspace_that_they_do_not_fill() {
    let suite = sound(read("r.csv", CSV));
    assert!(Arc::ptr_eq(
        &suite.cases[0].workspace,
        &suite.cases[1].workspace
    ));
}
