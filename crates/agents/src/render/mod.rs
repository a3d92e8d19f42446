//! Turns an agent's documents into pictures, and recalculates its workbooks, with the programs that
//! this machine has.

mod confinement;

use std::path::{Path, PathBuf};

use skilltrial_core::{Cancel, DocumentKind, Rendering};

use crate::Host;
use confinement::{Confinement, INPUT, OUTPUT};

/// The longer side of a page, in pixels. Small print is still legible at this size.
const PAGE_SIZE: &str = "1200";
/// A web page is shown down to this height.
const WINDOW: &str = "--window-size=1200,1500";
/// Each sheet becomes one page, since printing would cut a wide one into strips.
const SHEETS_AS_PDF: &str =
    r#"pdf:calc_pdf_Export:{"SinglePageSheets":{"type":"boolean","value":"true"}}"#;
/// By default LibreOffice trusts the results that a file has stored, which a script may have made up.
const ALWAYS_RECALCULATE: &str = r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load"><prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
</oor:items>"#;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Program {
    LibreOffice,
    Pdftoppm,
    Browser,
}

impl Program {
    fn find(self, host: &Host) -> Result<PathBuf, String> {
        let (title, names): (&str, &[&str]) = match self {
            Self::LibreOffice => ("LibreOffice", &["soffice", "libreoffice"]),
            Self::Pdftoppm => ("Poppler's pdftoppm", &["pdftoppm"]),
            Self::Browser => (
                "Chromium or Chrome",
                &["chromium", "google-chrome", "chromium-browser"],
            ),
        };
        let found = names.iter().find_map(|name| host.program(name));
        found.ok_or_else(|| format!("{title} is not installed"))
    }
}

/// What this machine can show a judge beyond a file's text and formatting, each with the reason if
/// it cannot.
pub fn abilities(host: &Host) -> [(&'static str, Result<(), String>); 4] {
    let needs = |programs: &[Program]| {
        confinement::bubblewrap(host)?;
        programs
            .iter()
            .try_for_each(|program| program.find(host).map(drop))
    };
    [
        (
            "the results of a workbook's formulas",
            needs(&[Program::LibreOffice]),
        ),
        (
            "pictures of xlsx, docx and pptx files",
            needs(&[Program::LibreOffice, Program::Pdftoppm]),
        ),
        ("pictures of PDF files", needs(&[Program::Pdftoppm])),
        ("pictures of HTML and SVG files", needs(&[Program::Browser])),
    ]
}

/// Renders the file at `path` in `folder`. A web page may use the other files of that folder.
pub fn render(
    folder: &Path,
    path: &str,
    kind: DocumentKind,
    host: &Host,
    cancel: &Cancel,
) -> Rendering {
    let confinement = match Confinement::new(folder, host, cancel) {
        Ok(confinement) => confinement,
        Err(reason) => return Rendering::failed(reason),
    };
    let job = Job {
        confinement,
        host,
        folder,
        path,
    };
    let mut rendering = match job.pages(kind) {
        Ok(pages) if pages.is_empty() => Rendering::failed("it has no page that could be drawn"),
        Ok(pages) => Rendering {
            pages,
            ..Rendering::default()
        },
        Err(reason) => Rendering::failed(reason),
    };
    // A file that ran out of time once would only do so again.
    if kind == (DocumentKind::Workbook { has_formulas: true }) && !job.confinement.has_timed_out() {
        rendering.recalculated = job.recalculated().ok();
    }
    rendering
}

struct Job<'a> {
    confinement: Confinement<'a>,
    host: &'a Host,
    folder: &'a Path,
    path: &'a str,
}

impl Job<'_> {
    fn pages(&self, kind: DocumentKind) -> Result<Vec<Vec<u8>>, String> {
        let (extension, format) = match kind {
            DocumentKind::Html | DocumentKind::Svg => return self.screenshot(),
            DocumentKind::Pdf => return self.pages_of_pdf(&format!("{INPUT}/{}", self.path)),
            DocumentKind::Workbook { .. } => ("xlsx", SHEETS_AS_PDF),
            DocumentKind::Word => ("docx", "pdf"),
            DocumentKind::Slides => ("pptx", "pdf"),
        };
        Program::LibreOffice.find(self.host)?;
        Program::Pdftoppm.find(self.host)?;
        self.convert(extension, format)?;
        self.confinement
            .read("converted/document.pdf")
            .map_err(|_| "LibreOffice could not open it")?;
        self.pages_of_pdf(&format!("{OUTPUT}/converted/document.pdf"))
    }

    fn recalculated(&self) -> Result<Vec<u8>, String> {
        self.convert("xlsx", "xlsx")?;
        self.confinement.read("converted/document.xlsx")
    }

    /// The copy has a name of ours, so that LibreOffice goes by the file's real kind.
    fn convert(&self, extension: &str, format: &str) -> Result<(), String> {
        let name = format!("document.{extension}");
        self.confinement.copy_in(self.folder, self.path, &name)?;
        self.confinement
            .write("profile/user/registrymodifications.xcu", ALWAYS_RECALCULATE)?;
        let profile = format!("-env:UserInstallation=file://{OUTPUT}/profile");
        let arguments = [
            &profile,
            "--headless",
            "--norestore",
            "--convert-to",
            format,
            "--outdir",
            "converted",
            &name,
        ];
        self.confinement
            .run(&Program::LibreOffice.find(self.host)?, &arguments)
    }

    fn pages_of_pdf(&self, file: &str) -> Result<Vec<Vec<u8>>, String> {
        let last_page = (Rendering::MOST_PAGES + 1).to_string();
        let arguments = [
            "-png",
            "-scale-to",
            PAGE_SIZE,
            "-l",
            &last_page,
            file,
            "page",
        ];
        self.confinement
            .run(&Program::Pdftoppm.find(self.host)?, &arguments)?;
        self.confinement.pictures()
    }

    fn screenshot(&self) -> Result<Vec<Vec<u8>>, String> {
        let file = format!("{INPUT}/{}", self.path);
        let address = url::Url::from_file_path(file).map_err(|()| "its name is no path")?;
        let arguments = [
            "--headless",
            // The browser cannot make its own sandbox inside ours.
            "--no-sandbox",
            "--disable-gpu",
            "--hide-scrollbars",
            "--user-data-dir=profile",
            "--virtual-time-budget=3000",
            "--screenshot=page.png",
            WINDOW,
            address.as_str(),
        ];
        self.confinement
            .run(&Program::Browser.find(self.host)?, &arguments)?;
        self.confinement.pictures()
    }
}
