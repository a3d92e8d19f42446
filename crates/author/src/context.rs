//! What a front end gives a job, and what it hears back while the job runs.

use skilltrial_agents::Host;
use skilltrial_core::Cancel;
use skilltrial_engine::RunRequest;

pub struct AuthorContext<'a> {
    pub host: &'a Host,
    /// The request names one skill, and its caps hold for the whole job. Its `resume` continues an
    /// earlier job however old that is.
    pub request: RunRequest,
    /// The model that drafts and proposes. By default it is the judge's.
    pub author_model: Option<String>,
    pub cancel: &'a Cancel,
    pub listener: &'a (dyn Fn(AuthorEvent<'_>) + Sync),
}

#[derive(Clone, Copy, Debug)]
pub enum AuthorEvent<'a> {
    /// Says what is being done now, in words for people.
    Step(&'a str),
    /// An event of the current run. A job makes several runs, and each starts its count anew.
    Run(skilltrial_engine::RunEvent<'a>),
}
