//! What the conversations of a run share.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use skilltrial_core::text::count;
use skilltrial_core::{Code, Problem, Slot, TrialKey, User};

use crate::conversation::{ConversationLimit, Memory};
use crate::hash;
use crate::plan::Plan;
use crate::reuse::ReusedTrials;

pub(super) struct Conversations<'a> {
    plan: &'a Plan<'a>,
    reused: &'a ReusedTrials,
    memories: Mutex<HashMap<MemoryKey, Arc<Mutex<Memory>>>>,
    /// The trials that each limit ended.
    cut_off: Mutex<BTreeMap<ConversationLimit, BTreeSet<TrialKey>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct MemoryKey {
    suite: usize,
    case: usize,
    user_hash: String,
}

impl<'a> Conversations<'a> {
    pub fn new(plan: &'a Plan<'a>, reused: &'a ReusedTrials) -> Self {
        Self {
            plan,
            reused,
            memories: Mutex::default(),
            cut_off: Mutex::default(),
        }
    }

    /// What this user has said in any trial of the case.
    pub fn memory(&self, slot: Slot, user: &User) -> Arc<Mutex<Memory>> {
        let key = MemoryKey {
            suite: slot.suite,
            case: slot.case,
            user_hash: hash::of(user),
        };
        let mut memories = self.memories.lock();
        let memory = memories
            .entry(key)
            .or_insert_with(|| Arc::new(Mutex::new(self.stored_memory(slot, user))));
        Arc::clone(memory)
    }

    /// Reused trials are counted beside the new ones, so their user must have said the same.
    fn stored_memory(&self, slot: Slot, user: &User) -> Memory {
        let mut memory = Memory::default();
        for (position, arm) in self.plan.suite(slot).arms.iter().enumerate() {
            if arm.cases.get(slot.case).and_then(|case| arm.user_of(case)) != Some(user) {
                continue;
            }
            for repeat in 0..arm.planned.repeats {
                let other = Slot {
                    arm: position,
                    repeat,
                    ..slot
                };
                if let Some(dir) = self.reused.dir(other)
                    && let Ok(Some(trial)) = dir.load()
                {
                    memory.learn(&trial.transcript);
                }
            }
        }
        memory
    }

    pub fn note_cut_off(&self, slot: Slot, limit: ConversationLimit) {
        let key = self.plan.record.trial_key(slot);
        self.cut_off.lock().entry(limit).or_default().insert(key);
    }

    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (limit, trials) in self.cut_off.lock().iter() {
            let Some(TrialKey { suite, case, .. }) = trials.first() else {
                continue;
            };
            let message = format!(
                "the user's `{limit}` ended {}, starting with case {case} of {suite}",
                count(trials.len(), "conversation")
            );
            let remedy = "the work was graded as it stood; \
                          read a transcript, and raise the limit if it needed more";
            problems.push(Problem::warning(Code::ConversationLimit, message).remedy(remedy));
        }
        problems
    }
}
