//! The agents of a run, each found once, and the secrets that they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use skilltrial_agents::container::Image;
use skilltrial_agents::{Agent, Host};
use skilltrial_core::text::is_secret;
use skilltrial_core::{AgentKind, Container, Problem};
use skilltrial_store::Redactor;

use crate::schedule::lock;

type Found = Result<Arc<dyn Agent>, Problem>;
/// The agent, its model, and the id of the image that it is in.
type Key = (AgentKind, Option<String>, Option<String>);
type Prepared = Result<Arc<Image>, Problem>;

pub(crate) struct AgentCache<'a> {
    pub host: &'a Host,
    found: Mutex<BTreeMap<Key, Found>>,
    images: Mutex<Vec<(Container, Prepared)>>,
    /// Only ever added to: a token that was replaced may still be in a transcript.
    secrets: Mutex<BTreeSet<String>>,
}

impl<'a> AgentCache<'a> {
    pub fn new(host: &'a Host) -> Self {
        let roster = Self {
            host,
            found: Mutex::default(),
            images: Mutex::default(),
            secrets: Mutex::default(),
        };
        roster.keep_secret(host.variables());
        roster
    }

    /// Notes the credentials among these variables.
    pub fn keep_secret(&self, variables: &BTreeMap<String, String>) {
        // Paths such as `SSH_KEY=/home/me/key` are no secret.
        let secrets = variables
            .iter()
            .filter(|(name, value)| is_secret(name, value) && !Path::new(value).exists());
        let in_addresses = variables.values().filter_map(|value| password_in(value));
        lock(&self.secrets).extend(secrets.map(|(_, value)| value.clone()).chain(in_addresses));
    }

    pub fn find(&self, kind: AgentKind, model: Option<&str>) -> Found {
        self.find_in(None, kind, model)
    }

    pub fn find_in(&self, image: Option<&Image>, kind: AgentKind, model: Option<&str>) -> Found {
        // Only the builtin agent differs by model.
        let model = model.filter(|_| kind == AgentKind::Builtin);
        let mut found = lock(&self.found);
        let entry = found.entry((
            kind,
            model.map(String::from),
            image.map(|image| image.id.clone()),
        ));
        let find = || match image {
            Some(image) => image.agent(kind, model, self.host),
            None => skilltrial_agents::find(kind, model, self.host),
        };
        entry.or_insert_with(find).clone()
    }

    /// Each is built and tried once.
    pub fn image(&self, container: &Container) -> Prepared {
        let mut images = lock(&self.images);
        if let Some((_, prepared)) = images.iter().find(|(known, _)| known == container) {
            return prepared.clone();
        }
        let prepared = Image::prepare(container, self.host);
        images.push((container.clone(), prepared.clone()));
        prepared
    }

    pub fn agents(&self) -> Vec<Arc<dyn Agent>> {
        lock(&self.found).values().flatten().cloned().collect()
    }

    pub fn redactor(&self) -> Redactor {
        let current: Vec<_> = self
            .agents()
            .iter()
            .flat_map(|agent| agent.sign_in().secrets)
            .collect();
        let mut secrets = lock(&self.secrets);
        secrets.extend(current);
        Redactor::new(secrets.iter().cloned())
    }
}

/// The `user:password` of an address such as a proxy's.
fn password_in(address: &str) -> Option<String> {
    let authority = address.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.to_owned())
}
