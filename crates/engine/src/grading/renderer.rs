//! Renders a trial's documents once, and keeps the pictures with the trial.

use skilltrial_agents::{Host, render};
use skilltrial_core::{Cancel, DocumentKind, Rendering};
use skilltrial_grade::Renderer;
use skilltrial_store::TrialDir;

/// It works on the stored artifacts, in which secrets are masked.
pub(crate) struct TrialRenderer<'a> {
    pub dir: &'a TrialDir,
    pub host: &'a Host,
    pub cancel: &'a Cancel,
}

impl Renderer for TrialRenderer<'_> {
    fn render(&self, path: &str, kind: DocumentKind) -> Rendering {
        if let Some(stored) = self.dir.rendering(path) {
            return stored;
        }
        let artifacts = self.dir.artifacts();
        if !artifacts.join(path).is_file() {
            return Rendering::failed(
                "it is not among the files that were kept of the agent's work",
            );
        }
        let rendering = render::render(&artifacts, path, kind, self.host, self.cancel);
        // The judge has the pictures either way.
        _ = self.dir.keep_rendering(path, &rendering);
        rendering
    }
}
