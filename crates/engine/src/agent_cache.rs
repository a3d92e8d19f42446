//! The agents and images of a run, each found once, and the secrets that they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use skilltrial_agents::container::ContainerImage;
use skilltrial_agents::{Agent, Host};
use skilltrial_core::secret::is_ordinary_text;
use skilltrial_core::{AgentKind, Code, Config, Container, Prices, Problem};
use skilltrial_store::Redactor;

type FoundAgent = Result<Arc<dyn Agent>, Problem>;
type PreparedImage = Result<Arc<ContainerImage>, Problem>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct AgentKey {
    kind: AgentKind,
    /// Only the builtin agent differs by model.
    model: Option<String>,
    image_id: Option<String>,
}

pub(crate) struct AgentCache<'a> {
    pub host: &'a Host,
    pub prices: Arc<Prices>,
    agents: Mutex<BTreeMap<AgentKey, FoundAgent>>,
    images: Mutex<Vec<(Container, PreparedImage)>>,
    /// A token that was replaced stays, since it may still be in a transcript.
    secrets: Mutex<BTreeSet<String>>,
}

impl<'a> AgentCache<'a> {
    pub fn new(host: &'a Host, config: &Config) -> Self {
        let cache = Self {
            host,
            prices: Arc::new(Prices::with_own(&config.prices)),
            agents: Mutex::default(),
            images: Mutex::default(),
            secrets: Mutex::default(),
        };
        cache.add_secrets(host.variables());
        cache
    }

    /// Takes note of the credentials among these variables, so that they are masked.
    pub fn add_secrets(&self, variables: &BTreeMap<String, String>) {
        let secrets = skilltrial_project::secrets(variables).into_iter();
        self.secrets
            .lock()
            .extend(secrets.map(|secret| secret.value));
    }

    /// Stops masking the values of variables that are ordinary text and that `is_harmless` accepts.
    /// An agent's own credential is masked whatever it looks like.
    pub fn spare_ordinary_text(&self, is_harmless: impl Fn(&str) -> bool) {
        self.secrets
            .lock()
            .retain(|secret| !(is_ordinary_text(secret) && is_harmless(secret)));
    }

    /// The agent program of the image, or without one that of this machine.
    pub fn find(
        &self,
        kind: AgentKind,
        model: Option<&str>,
        image: Option<&ContainerImage>,
    ) -> FoundAgent {
        let model = if kind == AgentKind::Builtin {
            model
        } else {
            None
        };
        let key = AgentKey {
            kind,
            model: model.map(String::from),
            image_id: image.map(|image| image.id.clone()),
        };
        let find = || match image {
            Some(image) => image.agent(kind, model, self.host),
            None => skilltrial_agents::find(kind, model, self.host),
        };
        self.agents.lock().entry(key).or_insert_with(find).clone()
    }

    /// Each image is built and tried once.
    pub fn image(&self, container: &Container) -> PreparedImage {
        let mut images = self.images.lock();
        if let Some((_, prepared)) = images.iter().find(|(known, _)| known == container) {
            return prepared.clone();
        }
        let prepared = ContainerImage::prepare(container, self.host);
        images.push((container.clone(), prepared.clone()));
        prepared
    }

    /// The agents that have been found so far.
    pub fn found(&self) -> Vec<Arc<dyn Agent>> {
        self.agents.lock().values().flatten().cloned().collect()
    }

    /// The error for an agent that has been found and has no login. Nobody should be asked to
    /// approve what it would spend.
    pub fn signed_out(&self) -> Option<Problem> {
        let mut found = self.found().into_iter();
        let spec = found.find(|agent| agent.sign_in().method.is_none())?.spec();
        let message = format!("{} is not signed in", spec.kind);
        let remedy = format!("{}; --yes tries all the same", spec.sign_in_hint);
        Some(Problem::error(Code::NoLogin, message).remedy(remedy))
    }

    /// Make one for each use, since a stored login's tokens change when it is refreshed.
    pub fn redactor(&self) -> Redactor {
        let agents = self.found();
        let current = Vec::from_iter(agents.iter().flat_map(|agent| agent.sign_in().secrets));
        let mut secrets = self.secrets.lock();
        secrets.extend(current);
        Redactor::new(secrets.iter().cloned())
    }
}
