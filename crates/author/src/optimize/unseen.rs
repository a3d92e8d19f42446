//! Drafts the requests to confirm a finalist on, for a suite that is too small to hold any out.

use skilltrial_core::{Code, Problem};

use super::requests::{LabelledRequest, TriggerSuites, count_label};
use super::split::HELD_OUT;
use crate::drafts::requests::{self, RequestCounts};
use crate::error::AuthorError;
use crate::session::AuthorSession;
use crate::wording::{are_near_duplicates, keywords};

/// More are drafted than are needed, since some will be doubtful.
pub const TO_DRAFT: RequestCounts = RequestCounts {
    fires: 18,
    quiet: 18,
};

/// The model that drafts them is not shown the finalist. Doubtful drafts are left out, and so are
/// near-duplicates of a searched request or of each other.
pub fn draft(
    session: &AuthorSession<'_>,
    suites: &TriggerSuites,
    searched: &[LabelledRequest],
) -> Result<Vec<LabelledRequest>, AuthorError> {
    let drafts = match requests::draft(session, &[], TO_DRAFT) {
        Err(AuthorError::UnusableReply(why)) => {
            session.report(Problem::warning(Code::UnusableReply, why));
            Vec::new()
        }
        drafts => drafts?,
    };
    let mut known = Vec::from_iter(
        searched
            .iter()
            .map(|request| keywords(&request.case.prompt)),
    );
    let mut unseen = Vec::new();
    for (number, draft) in (1..).zip(drafts) {
        let own = keywords(&draft.query);
        let has_room = count_label(&unseen, draft.should_trigger) < HELD_OUT / 2;
        let is_new = !known.iter().any(|other| are_near_duplicates(&own, other));
        if draft.doubt.is_none() && has_room && is_new {
            known.push(own);
            unseen.extend(suites.new_request(
                format!("fresh-{number}"),
                &draft.query,
                draft.should_trigger,
            ));
        }
    }
    Ok(unseen)
}
