//! The secrets among a set of variables.

use std::collections::BTreeMap;
use std::path::Path;

use skilltrial_core::secret::secrets_in;

/// A value that must not be stored or shown. It has no `Debug`, so that it cannot be logged.
#[derive(Clone)]
pub struct Secret {
    /// The name of the variable that holds it.
    pub variable: String,
    pub value: String,
}

/// Collects the credentials that these variables hold, and the logins in their URLs.
pub fn secrets(variables: &BTreeMap<String, String>) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for (name, value) in variables {
        for secret in secrets_in(name, value) {
            // A path, as in `SSH_KEY=/home/me/key`, only says where a secret is.
            if !Path::new(secret).exists() {
                secrets.push(Secret {
                    variable: name.clone(),
                    value: secret.to_owned(),
                });
            }
        }
    }
    secrets
}
