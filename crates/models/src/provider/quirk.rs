//! Parameters that only some models take. The only way to learn which is from a request's
//! refusal, which costs nothing.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use skilltrial_core::Cause;

use crate::ChatError;

pub struct Quirk {
    /// The parameter, or the other path, that the refusal names.
    parameter: &'static str,
    models: Mutex<BTreeSet<String>>,
}

impl Quirk {
    pub fn named(parameter: &'static str) -> Self {
        Self {
            parameter,
            models: Mutex::default(),
        }
    }

    pub fn applies_to(&self, model: &str) -> bool {
        self.models.lock().contains(model)
    }

    /// Sends, and sends again for each quirk that a refusal reveals. `send` must consult the
    /// quirks.
    pub fn adapt<T>(
        quirks: &[&Self],
        model: &str,
        send: impl Fn() -> Result<T, ChatError>,
    ) -> Result<T, ChatError> {
        loop {
            let unknown: Vec<_> = quirks
                .iter()
                .filter(|quirk| !quirk.applies_to(model))
                .collect();
            let error = match send() {
                Err(error) if error.fault.cause == Cause::RequestRejected => error,
                result => return result,
            };
            let Some(quirk) = unknown
                .iter()
                .find(|quirk| error.fault.detail.contains(quirk.parameter))
            else {
                return Err(error);
            };
            quirk.models.lock().insert(model.to_owned());
        }
    }
}
