//! Splitting a skill, and writing it without some parts.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use skilltrial_ablation::{MOST_PARTS, PartSet, SkillFile, SplitSkill};

const FRONTMATTER: &str = "---\nname: notes\n---\n";

fn file(path: &str, text: &str) -> SkillFile {
    SkillFile {
        path: path.to_owned(),
        text: text.to_owned(),
    }
}

fn split(body: &str, others: Vec<SkillFile>) -> SplitSkill {
    let own = file("SKILL.md", &format!("{FRONTMATTER}{body}"));
    SplitSkill::new(own, FRONTMATTER.len(), others)
}

fn titles(skill: &SplitSkill) -> Vec<String> {
    skill.parts.iter().map(|part| part.full_title()).collect()
}

fn named(skill: &SplitSkill, wanted: &[&str]) -> PartSet {
    let all = titles(skill);
    let position = |title: &&str| all.iter().position(|it| it == title).unwrap();
    wanted.iter().map(position).collect()
}

fn body_without(skill: &SplitSkill, wanted: &[&str]) -> String {
    let text = skill.without(named(skill, wanted)).remove("SKILL.md");
    let text = text.unwrap().unwrap();
    text.strip_prefix(FRONTMATTER).unwrap().to_owned()
}

#[test]
fn code_tables_and_other_scripts_survive_byte_for_byte() {
    let sections = [
        "## Сводка\n\n```sh\n# not a heading\n\n\n## nor this\n```\n\n",
        "## 表\n\n| a |  b |\n|---|---|\n| # | ب |\n\n",
        "Underlined\n----------\n\n    # indented code  \n\n> # quoted\n\n",
        "## Last\n\nNo line break at the end",
    ];
    for newline in ["\n", "\r\n"] {
        let sections = sections.map(|section| section.replace('\n', newline));
        let skill = split(&sections.concat(), Vec::new());
        assert_eq!(titles(&skill), ["Сводка", "表", "Underlined", "Last"]);
        assert_eq!(skill.lines_of(1), (13, 17));
        assert!(skill.without(PartSet::EMPTY).is_empty());
        for (position, title) in titles(&skill).iter().enumerate().take(3) {
            let mut others = sections.to_vec();
            others.remove(position);
            assert_eq!(body_without(&skill, &[title]), others.concat());
        }
    }
}

#[test]
fn a_heading_stays_while_anything_under_it_does_and_its_links_go_with_it() {
    let body = "# Notes\n\n## Contents\n\n- [Dates](#dates)\n- [Old style](#old-style)\n\n## Style\n\nBe brief.\n\n\
                ### Dates\n\nUse ISO.\n\n### Old style\n\nAvoid it.\n";
    let skill = split(body, Vec::new());
    assert_eq!(titles(&skill), ["Contents", "Style", "Dates", "Old style"]);
    assert_eq!(
        body_without(&skill, &["Style", "Old style"]),
        "# Notes\n\n## Contents\n\n- [Dates](#dates)\n\n## Style\n\n### Dates\n\nUse ISO.\n"
    );
    assert_eq!(body_without(&skill, &["Style", "Dates", "Old style"]), "");
}

#[test]
fn a_body_with_few_headings_is_split_by_paragraphs_and_items_and_renumbered() {
    let body =
        "Start here.\n\n1. Read\n   - closely\n2. Write\n3. Send\n\nRun this:\n\n```\nmake\n```\n";
    let skill = split(body, Vec::new());
    assert_eq!(
        titles(&skill),
        ["Start here.", "Read closely", "Write", "Send", "Run this:"]
    );
    assert_eq!(
        body_without(&skill, &["Read closely", "Run this:"]),
        "Start here.\n\n1. Write\n2. Send\n"
    );
    assert!(body_without(&skill, &["Send"]).contains("2. Write\n\nRun this:"));
}

#[test]
fn steps_are_renumbered_unless_the_text_refers_to_one() {
    let steps = "## Step 1: A\n\na\n\n## Step 2: B\n\nb\n\n## Step 3: C\n\nc\n\n## Python 2\n\nd\n\n## Python 3\n\n";
    let plain = body_without(
        &split(&format!("{steps}e\n"), Vec::new()),
        &["Step 1: A", "Python 2"],
    );
    assert_eq!(
        plain,
        "## Step 1: B\n\nb\n\n## Step 2: C\n\nc\n\n## Python 3\n\ne\n"
    );
    let referring = split(&format!("{steps}Repeat step 3.\n"), Vec::new());
    assert!(body_without(&referring, &["Step 1: A"]).starts_with("## Step 2: B"));
}

#[test]
fn a_file_goes_with_every_mention_of_it() {
    let body = "## A\n\nBe brief. For forms, e.g. tax ones, see [this](ref/forms.md). Sign it.\n\n\
                ## B\n\n- forms.md has more\n- my-forms.md is yours\n\n\
                ## C\n\n| File | Use |\n|---|---|\n| `forms.md` | forms |\n| x | y |\n\n\
                ## D\n\n```sh\nls\ncat \\\n  ref/forms.md\n```\n\n## E\n\n```\ncat ref/forms.md\n```\n\n## F\n\n短く。詳細はforms.mdを参照。署名する。\n";
    let others = vec![
        file("ref/forms.md", "Forms."),
        file("more.md", "See forms.md first. Then go on.\n"),
    ];
    let skill = split(body, others);
    assert_eq!(
        body_without(&skill, &["ref/forms.md"]),
        "## A\n\nBe brief. Sign it.\n\n## B\n\n- my-forms.md is yours\n\n\
         ## C\n\n| File | Use |\n|---|---|\n| x | y |\n\n## D\n\n```sh\nls\n```\n\n## F\n\n短く。署名する。\n"
    );
    let changes = skill.without(named(&skill, &["ref/forms.md"]));
    assert_eq!(changes["ref/forms.md"], None);
    assert_eq!(changes["more.md"].as_deref(), Some("Then go on.\n"));
}

#[test]
fn a_file_that_a_remaining_script_uses_is_not_cut() {
    let others = vec![
        file("fill.py", "import util"),
        file("util.py", "open('table.csv')"),
        file("table.csv", "a,b"),
    ];
    let skill = split("Run fill.py.\n", others);
    let helpers = named(&skill, &["util.py", "table.csv"]);
    assert_eq!(skill.without_files_in_use(helpers), PartSet::EMPTY);
    let all = named(&skill, &["fill.py", "util.py", "table.csv"]);
    assert_eq!(skill.without_files_in_use(all), all);
}

#[test]
fn markup_stays_whole_and_no_empty_table_or_dead_anchor_is_left() {
    let body = "## A\n\n**Check twice. See a.md for more.** Then go on.\n\n\
                ## Files\n\n| File |\n|---|\n| a.md |\n\n\
                ## [Forms](a.md)\n\nFill in every field, and sign at the bottom of each page.\n\n\
                ## Style\n\nBe brief.\n\n\
                ## B\n\nNever send a draft that breaks [the style][s] of our house.\n\n[s]: #style\n";
    let others = vec![
        file("a.md", "A."),
        file("b.md", "B. See [style](../SKILL.md#style).\n"),
    ];
    let skill = split(body, others);
    assert_eq!(
        body_without(&skill, &["a.md", "Style"]),
        "## A\n\nThen go on.\n\n## Forms\n\nFill in every field, and sign at the bottom of each page.\n\n\
         ## B\n\nNever send a draft that breaks the style of our house.\n"
    );
    let changes = skill.without(named(&skill, &["Style"]));
    assert_eq!(changes["b.md"].as_deref(), Some("B.\n"));
}

#[test]
fn a_file_is_not_cut_out_of_an_instruction_that_stays() {
    let body = "Never delete the production database, as described in [the notes](a.md).\n\nSee b.md for more.\n";
    let skill = split(body, vec![file("a.md", "A."), file("b.md", "B.")]);
    let files = named(&skill, &["a.md", "b.md"]);
    assert_eq!(skill.safe_to_cut(files), named(&skill, &["b.md"]));
    assert_eq!(skill.safe_to_cut(files.with(0)), files.with(0));
}

#[test]
fn two_hundred_sections_are_joined_and_none_is_lost() {
    let body: String = (0..200)
        .map(|it| format!("## T{it}\n\nRule {it}x.\n\n"))
        .collect();
    let skill = split(&body, vec![file("a.md", "A.")]);
    assert_eq!((skill.natural_parts, skill.parts.len()), (201, MOST_PARTS));
    assert!(titles(&skill)[0].starts_with("T0 to T"));
    let texts: String = (0..MOST_PARTS).map(|part| skill.text_of(part)).collect();
    assert_eq!(texts.matches("Rule").count(), 200);
    let rest = body_without(&skill, &[&titles(&skill)[0]]);
    assert!(rest.starts_with("## T") && !rest.contains("## T1\n"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(3000) })]

    #[test]
    fn any_markdown_can_lose_any_parts(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "# ", "## Step ", "\n", "\n\n", "\r\n", "\r", "- ", "1. ", "2", "```", "    ", "\t", "> ", "| a |", "|---|", "===",
            "a.md", "[x](#step-2)", "[é](a.md)", "**", "`", "[s]", "[s]: #step-2", "<a.md>", "<http://a.md>", "é。", "Go. ", "\\", "<div>", "[r]: a.md", "\u{a0}", "99999999999999999999",
        ]), 0..40),
        mask: u32,
    ) {
        let skill = split(&pieces.concat(), vec![file("a.md", "A.")]);
        let all = 0..skill.parts.len();
        prop_assert!(skill.without(PartSet::EMPTY).is_empty());
        for part in all.clone() {
            let (first, last) = skill.lines_of(part);
            prop_assert!(first <= last && skill.mentions_of(part).iter().all(|it| it.contains("a.md")));
        }
        let left_out = PartSet::from_iter(all.filter(|part| mask >> part & 1 == 1));
        prop_assert!(skill.safe_to_cut(left_out).iter().all(|part| left_out.contains(part)));
        if let Some(Some(text)) = skill.without(left_out).get("SKILL.md") {
            prop_assert!(text.starts_with(FRONTMATTER));
        }
    }
}
