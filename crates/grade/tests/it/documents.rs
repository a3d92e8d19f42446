use std::io::{Cursor, Write};

use skilltrial_core::Change;
use skilltrial_grade::pdf_text;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::support::*;

fn zipped(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(
            *name,
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn links(targets: &[(&str, &str, &str)]) -> String {
    let link = |(id, kind, target): &(&str, &str, &str)| {
        format!(
            r#"<Relationship Id="{id}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
        )
    };
    format!(
        "<Relationships>{}</Relationships>",
        targets.iter().map(link).collect::<String>()
    )
}

fn pdf(content: &str) -> Vec<u8> {
    pdf_with(content, "null")
}

fn pdf_with(content: &str, object: &str) -> Vec<u8> {
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
        &format!(
            "<< /Length {} >>\nstream\n{content}\nendstream",
            content.len()
        ),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        object,
    ];
    let (mut file, mut index) = (
        "%PDF-1.4\n".to_owned(),
        "xref\n0 7\n0000000000 65535 f \n".to_owned(),
    );
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!(
        "{file}{index}trailer\n<< /Size 7 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
    .into_bytes()
}

fn shown(scene: Scene) -> String {
    scene.request_for(statement("It is complete")).prompt
}

#[test]
fn a_word_document_shows_its_paragraphs_tables_and_headers() {
    let body = r#"<w:document><w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Pro</w:t></w:r><w:r><w:t>fit &amp; loss &#233;</w:t></w:r></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>Q1</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>12</w:t></w:r></w:p></w:tc></w:tr></w:tbl>
        <w:p><w:del><w:r><w:delText>struck</w:delText></w:r></w:del></w:p></w:document>"#;
    let header = "<w:hdr><w:p><w:r><w:t>Draft</w:t></w:r></w:p></w:hdr>";
    let file = zipped(&[
        ("word/document.xml", body),
        ("word/header1.xml", header),
        ("word/media/image1.png", ""),
    ]);
    let parts = [
        "[Heading1] Profit & loss é\nQ1 | 12 |",
        "[header1]\nDraft",
        "pictures: 1",
        "how it looks is not shown",
        "tracked deletion by  of \"struck\"",
    ];
    assert_shows(
        &shown(Scene::new().wrote("a.docx", file)),
        &parts,
        &["\nstruck"],
    );
}

#[test]
fn a_long_link_that_is_used_many_times_is_shortened() {
    let uses = r#"<w:hyperlink r:id="a"/>"#.repeat(3);
    let body = format!("<w:document><w:p>{uses}</w:p></w:document>");
    let target = "x".repeat(5000);
    let file = zipped(&[
        ("word/document.xml", &body),
        (
            "word/_rels/document.xml.rels",
            &links(&[("a", "hyperlink", &target)]),
        ),
    ]);
    let text = shown(Scene::new().wrote("a.docx", file));
    assert_shows(&text, &["links to word/xxx"], &[&target[..300]]);
}

#[test]
fn a_large_part_that_is_linked_many_times_is_not_read_each_time() {
    let comments = format!("<comments>{}</comments>", " ".repeat(1 << 20));
    let ids = Vec::from_iter((0..200).map(|number| format!("c{number}")));
    let to_comments = ids.iter().map(|id| (id.as_str(), "comments", "c.xml"));
    let file = zipped(&[
        (
            "xl/workbook.xml",
            r#"<workbook><sheets><sheet name="A" r:id="s"/></sheets></workbook>"#,
        ),
        (
            "xl/_rels/workbook.xml.rels",
            &links(&[("s", "worksheet", "s.xml")]),
        ),
        ("xl/s.xml", "<worksheet/>"),
        ("xl/_rels/s.xml.rels", &links(&Vec::from_iter(to_comments))),
        ("xl/c.xml", &comments),
    ]);
    let text = shown(Scene::new().wrote("a.xlsx", file));
    assert_shows(
        &text,
        &["its formatting could not be read: it is too large"],
        &[],
    );
}

#[test]
fn a_deck_shows_its_slides_in_order_with_their_notes() {
    let slide = |text| format!("<p:sld><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:sld>");
    let file = zipped(&[
        (
            "ppt/presentation.xml",
            r#"<p:sldIdLst><p:sldId id="1" r:id="b"/><p:sldId id="2" r:id="a"/></p:sldIdLst>"#,
        ),
        (
            "ppt/_rels/presentation.xml.rels",
            &links(&[
                ("a", "slide", "slides/slide1.xml"),
                ("b", "slide", "slides/slide2.xml"),
            ]),
        ),
        ("ppt/slides/slide1.xml", &slide("Closing")),
        ("ppt/slides/slide2.xml", &slide("Opening")),
        (
            "ppt/slides/_rels/slide2.xml.rels",
            &links(&[("n", "notesSlide", "../notesSlides/notesSlide1.xml")]),
        ),
        ("ppt/notesSlides/notesSlide1.xml", &slide("Smile")),
    ]);
    let text = "[slide 1]\nOpening\n[speaker notes]\nSmile\n[slide 2]\nClosing";
    assert_shows(&shown(Scene::new().wrote("a.pptx", file)), &[text], &[]);
}

#[test]
fn a_workbook_shows_values_and_formulas_however_far_apart() {
    let sheet = r#"<worksheet><sheetData>
        <row r="1"><c r="A1" t="inlineStr"><is><t>Total</t></is></c><c r="B1"><f>SUM(C1:D1)</f></c><c r="C1"><f>1+1</f><v>2</v></c></row>
        <row r="1048576"><c r="XFD1048576"><v>7</v></c></row></sheetData></worksheet>"#;
    let file = zipped(&[
        (
            "_rels/.rels",
            &links(&[("w", "officeDocument", "xl/workbook.xml")]),
        ),
        (
            "xl/workbook.xml",
            r#"<workbook><sheets><sheet name="Sales" sheetId="1" r:id="s"/></sheets></workbook>"#,
        ),
        (
            "xl/_rels/workbook.xml.rels",
            &links(&[("s", "worksheet", "worksheets/sheet1.xml")]),
        ),
        ("xl/worksheets/sheet1.xml", sheet),
    ]);
    let text = "[sheet Sales]\nA1: Total | B1: =SUM(C1:D1) | C1: 2 (=1+1)\nXFD1048576: 7";
    assert_shows(&shown(Scene::new().wrote("a.xlsx", file)), &[text], &[]);
}

#[test]
fn a_pdf_gives_its_text_or_an_error() {
    assert_eq!(
        pdf_text(&pdf("BT /F1 12 Tf 20 100 Td (Total 42) Tj ET")).unwrap(),
        "[page 1]\nTotal 42\n"
    );
    assert!(pdf_text(&pdf("")).unwrap_err().contains("scan"));
    assert!(pdf_text(&pdf("BT /Unknown 12 Tf (a) Tj ET")).is_err());
    assert!(pdf_text(b"%PDF-1.4 and no more").is_err());
}

#[test]
fn a_filled_form_does_not_look_blank() {
    for (object, line) in [
        (
            "<< /Subtype /Widget /FT /Tx /T (name) /V (Ada) >>",
            "name: Ada\n",
        ),
        (
            "<< /Subtype /Widget /FT /Btn /T (agreed) /V /Yes >>",
            "agreed: Yes\n",
        ),
        ("<< /Subtype /FreeText /Contents (Signed) >>", "Signed\n"),
    ] {
        assert_shows(&pdf_text(&pdf_with("", object)).unwrap(), &[line], &[]);
    }
}

#[test]
fn a_pdf_is_read_by_a_child_that_may_fail() {
    let read_by = |script: &str| {
        let mut scene = Scene::new().wrote("a.pdf", pdf(""));
        scene.pdf_reader = ["sh", "-c", script].map(Into::into).to_vec();
        shown(scene)
    };
    assert_shows(
        &read_by("head -n 1 | tr A-Z a-z"),
        &["\"a.pdf\" (PDF)>>>\n%pdf-1.4"],
        &["could not be read"],
    );
    assert_shows(
        &read_by("echo partial; exit 1"),
        &["could not be read", "scan"],
        &["partial"],
    );
    assert_shows(&read_by("true"), &["could not be read"], &[]);
}

#[test]
fn images_are_attached_up_to_a_limit() {
    let scene = (1..=11).fold(Scene::new(), |scene, number| {
        scene.wrote(&format!("{number}.png"), b"\x89PNG\r\n")
    });
    let question = scene.request_for(statement("The chart has a title"));
    assert_eq!(
        question
            .images
            .iter()
            .map(|image| image.media_type.as_str())
            .collect::<Vec<_>>(),
        ["image/png"; 10]
    );
    assert_shows(
        &question.prompt,
        &["Attached as image 6.", "(image/png): only 10 images"],
        &[],
    );
}

#[test]
fn a_file_is_shown_as_what_it_is_or_named_as_unread() {
    let outside = Scene::new().given("private.txt", "not for the judge");
    let scene = Scene::new()
        .wrote("fake.pdf", "just words")
        .wrote("wide.txt", b"\xff\xfeh\0i\0!\0")
        .wrote("data.bin", b"\0\x01")
        .wrote("cut.docx", b"PK\x03\x04 and no more")
        .wrote("bundle.zip", zipped(&[("inner.txt", "")]))
        .prepared_by(&format!(
            "mkfifo pipe; ln -s {}/private.txt link",
            outside.workspace.path().display()
        ))
        .changed("pipe", Change::Created)
        .changed("link", Change::Created)
        .changed("old.txt", Change::Deleted);
    let parts = [
        "\"fake.pdf\" (plain text)>>>\njust words",
        "hi!",
        "\"data.bin\" (binary): could not be read",
        "\"cut.docx\" (zip archive): could not be read",
        "inner.txt",
        "pipe is not a regular file",
        "link that leads out",
        "deleted old.txt",
    ];
    assert_shows(&shown(scene), &parts, &["not for the judge"]);
}
