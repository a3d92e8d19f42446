//! The environment variables of a trial's commands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Area, Sandbox, network};

/// These of the user's variables are passed on, beside those for the network.
const INHERITED: [&str; 4] = ["LANG", "TZ", "USER", "LOGNAME"];

/// Version managers find their programs through these variables, or else at these paths below a
/// home folder that we replace.
pub(super) const TOOLCHAIN_HOMES: [(&str, &str); 5] = [
    ("RUSTUP_HOME", ".rustup"),
    ("PYENV_ROOT", ".pyenv"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("VOLTA_HOME", ".volta"),
    ("MISE_DATA_DIR", ".local/share/mise"),
];

impl Sandbox<'_> {
    /// The variables that every command of the trial starts with. They hold no login.
    pub(crate) fn environment(&self) -> BTreeMap<String, String> {
        let in_container = self.policy.image.is_some();
        let inherited = INHERITED.into_iter().chain(network::variables());
        let mut env = self.host.variables_named(inherited);
        env.entry("LANG".into()).or_insert("C.UTF-8".into());
        if !in_container {
            for (name, default) in TOOLCHAIN_HOMES {
                let folder = self.host.folder_named_by(name, default);
                if folder.is_dir() {
                    env.insert(name.into(), text(&folder));
                }
            }
        }
        env.extend(self.policy.env.clone());

        let tools = text(&self.inside(Area::Tools));
        env.insert("PATH".into(), self.search_path());
        env.insert("HOME".into(), text(&self.inside(Area::Home)));
        env.insert("TMPDIR".into(), text(&self.inside(Area::Temp)));
        env.insert("NPM_CONFIG_PREFIX".into(), tools.clone());
        env.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
        if in_container {
            env.insert("PIP_BREAK_SYSTEM_PACKAGES".into(), "1".into());
        } else if self.host.python().is_some() {
            env.insert("VIRTUAL_ENV".into(), tools);
        }
        env
    }

    /// The value of `PATH`: the trial's own folders, then the image's or the host's.
    fn search_path(&self) -> String {
        let workspace = self.inside(Area::Workspace);
        let mut dirs: Vec<PathBuf> = Vec::new();
        dirs.extend(self.policy.path_dirs.iter().map(|dir| workspace.join(dir)));
        dirs.push(workspace.join("node_modules/.bin"));
        dirs.push(self.inside(Area::Tools).join("bin"));
        if let Some(image) = &self.policy.image {
            // pip installs into the home folder when the user may not write to the image's.
            dirs.push(self.inside(Area::Home).join(".local/bin"));
            dirs.push(PathBuf::from(&image.path));
        } else {
            dirs.extend(self.host.path_dirs().map(Path::to_owned));
        }
        let dirs: Vec<String> = dirs.iter().map(|dir| text(dir)).collect();
        dirs.join(":")
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Whether the variable can make the system's loader run other code in any program that gets it.
pub fn is_loader_variable(name: &str) -> bool {
    name.starts_with("LD_") || name.starts_with("DYLD_")
}
