//! Drafting and optimising in the background. What they propose waits here until a person applies it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use skilltrial_agents::Host;
use skilltrial_author::{AuthorContext, Event, Outcome, Work, prepare};
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_engine::{Request, RunProgress};

use crate::app::lock;

#[derive(Default)]
pub struct Drafts(Mutex<Vec<Arc<Draft>>>);

pub struct Draft {
    pub title: String,
    /// The name and the address of the skill.
    pub skill: (String, String),
    pub cancel: Cancel,
    pub progress: Mutex<Progress>,
}

#[derive(Default)]
pub struct Progress {
    pub steps: Vec<String>,
    /// Of the run in hand.
    pub headway: Option<RunProgress>,
    pub ended: Option<Result<Outcome, Vec<Problem>>>,
    pub is_applied: bool,
}

impl Drafts {
    /// Gives the draft's number, from 1.
    pub fn start(&self, draft: Draft, work: Work, request: Request, host: Arc<Host>) -> usize {
        let draft = Arc::new(draft);
        let mut drafts = lock(&self.0);
        drafts.push(Arc::clone(&draft));
        std::thread::spawn(move || {
            let listener = |event: Event<'_>| lock(&draft.progress).add(event);
            let studio = AuthorContext {
                host: &host,
                request,
                author_model: None,
                cancel: &draft.cancel,
                listener: &listener,
            };
            let ended = catch_unwind(AssertUnwindSafe(|| {
                prepare(work, &studio).map(|job| job.run())
            }));
            let crashed = |_| {
                Err(vec![
                    Problem::error(Code::Crashed, "the work crashed").remedy("start it again"),
                ])
            };
            lock(&draft.progress).ended = Some(ended.unwrap_or_else(crashed));
        });
        drafts.len()
    }

    pub fn get(&self, number: usize) -> Option<Arc<Draft>> {
        lock(&self.0).get(number.checked_sub(1)?).cloned()
    }

    pub fn under_way(&self) -> Option<usize> {
        lock(&self.0)
            .iter()
            .rposition(|draft| lock(&draft.progress).ended.is_none())
            .map(|position| position + 1)
    }

    /// Cancels them all, and waits.
    pub fn stop(&self) {
        lock(&self.0).iter().for_each(|draft| draft.cancel.cancel());
        while self.under_way().is_some() {
            std::thread::sleep(Cancel::POLL);
        }
    }
}

impl Progress {
    fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Step(step) => {
                self.steps.push(step.to_owned());
                self.headway = None;
            }
            Event::Run(event) => {
                self.headway
                    .take_if(|_| matches!(event, skilltrial_engine::Event::Started { .. }));
                self.headway.get_or_insert(RunProgress::NONE).add(event);
            }
        }
    }
}
