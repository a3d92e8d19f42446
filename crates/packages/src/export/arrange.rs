//! Chooses where a skill's tests lie in its package, and whether they are converted.

use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Problem};
use skilltrial_files::{SkillFiles, paths};
use skilltrial_project::SkillUnderTest;

use super::read_back::{ReadBack, read_back};
use super::{PackagedTests, common_format};
use crate::collect::CollectedFiles;

/// One way to lay out a package, and what a receiver would read from it.
pub(super) struct Arrangement {
    pub files: SkillFiles,
    /// These say which test files were converted.
    pub notes: Vec<Problem>,
    pub read_back: ReadBack,
}

/// Takes the first arrangement from which every test reads back the same, or else the one that
/// loses least.
pub(super) fn best(
    tested: &SkillUnderTest,
    collected: &CollectedFiles,
    name: &str,
    tests: PackagedTests,
) -> Result<Arrangement, Problem> {
    let layouts = PackageLayout::candidates(collected);
    let arrange = |files: SkillFiles, notes: Vec<Problem>| {
        read_back(tested, name, &files).map(|read_back| Arrangement {
            files,
            notes,
            read_back,
        })
    };
    let laid_out = || {
        let layouts = layouts.iter();
        layouts.filter_map(|layout| Some((layout, layout.apply(collected)?)))
    };
    // A conversion that loses anything is never better than the author's own files.
    if tests == PackagedTests::Converted {
        for (layout, mut files) in laid_out() {
            let notes = common_format::convert(tested, &mut files, &|path| layout.path_for(path));
            let converted = arrange(files, notes)?;
            if converted.losses() == 0 {
                return Ok(converted);
            }
        }
    }
    let mut lossy = Vec::new();
    for (_, files) in laid_out() {
        let as_written = arrange(files, Vec::new())?;
        if as_written.losses() == 0 {
            return Ok(as_written);
        }
        lossy.push(as_written);
    }
    let least_lossy = lossy.into_iter().min_by_key(Arrangement::losses);
    least_lossy.ok_or_else(|| {
        let message = "tests inside and outside the skill's folder have the same names";
        Problem::error(Code::TestsCollide, message)
            .remedy("rename the skill's `evals/project` folder")
    })
}

impl Arrangement {
    fn losses(&self) -> usize {
        self.read_back.losses.len()
    }
}

/// Says where each file of the project lies in the package.
struct PackageLayout {
    /// The skill's folder, whose files keep their paths.
    base: PathBuf,
    /// Any other file keeps its path from this folder, under `destination`.
    outside_root: PathBuf,
    destination: &'static str,
}

impl PackageLayout {
    /// The layouts to try, in order of preference.
    fn candidates(collected: &CollectedFiles) -> Vec<Self> {
        let outside_folders: Vec<PathBuf> = collected
            .files
            .keys()
            .filter(|name| name.starts_with("../"))
            .map(|name| collected.path_of(&format!("{name}/..")))
            .collect();
        let mut layouts = Vec::new();
        if let Some(first) = outside_folders.first() {
            layouts.push(Self {
                base: collected.base.clone(),
                outside_root: paths::common_folder(first, &outside_folders).to_owned(),
                destination: "evals",
            });
        }
        // This one suits the tests that name their inputs from the top of the project.
        layouts.push(Self {
            base: collected.base.clone(),
            outside_root: collected.project.clone(),
            destination: "evals/project",
        });
        layouts
    }

    fn path_for(&self, path: &Path) -> Option<String> {
        if path.starts_with(&self.base) {
            return paths::relative(&self.base, path);
        }
        let relative = path.strip_prefix(&self.outside_root).ok()?.to_str()?;
        Some(format!("{}/{relative}", self.destination))
    }

    /// The files at their paths in the package, or `None` if two would have the same path.
    fn apply(&self, collected: &CollectedFiles) -> Option<SkillFiles> {
        let mut files = SkillFiles::new();
        for (name, file) in &collected.files {
            let path = self.path_for(&collected.path_of(name)).unwrap_or_default();
            if files.insert(path, file.clone()).is_some() {
                return None;
            }
        }
        Some(files)
    }
}
