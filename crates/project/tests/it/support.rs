//! A project in a temporary folder.

use std::collections::BTreeMap;
use std::fs;

use skilltrial_project::{Environment, Project, Target};
use tempfile::TempDir;

pub struct ProjectFolder {
    pub environment: Environment,
    _folder: TempDir,
}

impl ProjectFolder {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let cwd = folder.path().canonicalize().unwrap();
        // The readers look no higher than the top of a repository.
        fs::create_dir(cwd.join(".git")).unwrap();
        Self {
            environment: Environment::new(&cwd, &BTreeMap::new()),
            _folder: folder,
        }
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.environment.cwd.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes a skill that is named after its folder.
    pub fn skill(&self, folder: &str) {
        let name = folder.rsplit('/').next().unwrap();
        let text = format!("---\nname: {name}\ndescription: Deals with {name}.\n---\nBe brief.\n");
        self.write(&format!("{folder}/SKILL.md"), &text);
    }

    /// Writes an `evals.json` with one task, which names its skill.
    pub fn evals(&self, file: &str, skill: &str) {
        let case = r#"{"prompt": "Do it.", "expectations": ["It names the sum of 40"]}"#;
        let text = format!(r#"{{"skill_name": "{skill}", "evals": [{case}]}}"#);
        self.write(file, &text);
    }

    pub fn open(&self) -> Project {
        Project::open(&Target::default(), &self.environment)
    }
}
