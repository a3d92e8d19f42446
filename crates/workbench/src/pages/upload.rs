//! Files that the browser sends: a task's input files, and the parts of an import.

use std::path::Path;

use axum::response::IntoResponse;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use skilltrial_core::{Code, Problem, Source, SuiteKind, WorkspacePath};
use skilltrial_files::{io_problem, write_into};
use skilltrial_formats::edit::TestList;

use crate::app::App;
use crate::served_skill::ServedSkill;
use crate::web::{PageRequest, PageResult};

/// Puts input files into `files` beside the skill's tests, and answers with their paths as a task
/// names them, one on each line. It replaces no file.
pub fn save(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let _writing = app.writing.lock();
    let usual = TestList::path_for(SuiteKind::Task, served.skill(), &[]);
    let usual = served.editable_file(app, &app.relative(&usual))?;
    let tests_folder = usual.parent().unwrap_or(&usual);
    let mut paths = String::new();
    for (name, content) in uploaded_files(request)? {
        if name.contains(['/', '\n']) || WorkspacePath::new(&name).is_none() {
            let problem = Problem::error(Code::BadValue, format!("`{name}` is no name of a file"));
            return Err(problem.remedy("rename the file").into());
        }
        let relative = Path::new("files").join(&name);
        let file = tests_folder.join(&relative);
        if file.symlink_metadata().is_err() {
            fs_err::create_dir_all(tests_folder).map_err(io_problem)?;
            write_into(tests_folder, &relative, content).map_err(io_problem)?;
        } else if fs_err::read(&file).ok() != Some(content) {
            let problem = Problem::error(Code::InTheWay, "another file of this name is there");
            return Err(problem
                .at(&Source::file(&file))
                .remedy("rename yours")
                .into());
        }
        let named = file.strip_prefix(&served.skill().dir).unwrap_or(&relative);
        paths += &format!("{}\n", named.display());
    }
    Ok(paths.into_response())
}

/// The path and the content of each uploaded file.
pub fn uploaded_files(request: &PageRequest) -> Result<Vec<(String, Vec<u8>)>, Problem> {
    let no_file = || {
        Problem::error(Code::NoSuchSource, "no file arrived")
            .remedy("choose a file or a folder first")
    };
    let mut files = Vec::new();
    for (path, encoded) in request.values("file").zip(request.values("content")) {
        let content = URL_SAFE.decode(encoded).map_err(|_| no_file())?;
        files.push((path.to_owned(), content));
    }
    if files.is_empty() {
        return Err(no_file());
    }
    Ok(files)
}
