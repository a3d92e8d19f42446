//! Joins the logs into one list, in which each request that a person made stands once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use skilltrial_agents::logs::{Conversation, Listing, Origin, Request};
use skilltrial_core::AgentKind;

/// No real chain of forks or sub-agents is longer, and a damaged one may be a circle.
const MOST_ANCESTORS: usize = 64;

/// A request with its place in its conversation.
pub(crate) struct PlacedRequest {
    /// It tells the request from all others.
    pub number: usize,
    pub agent: AgentKind,
    pub request: Request,
    /// A number that a conversation shares with its forks.
    pub conversation: usize,
    pub is_first: bool,
    /// The skills that were loaded before it. The model has no reason to load those again.
    pub in_context: Vec<String>,
    /// The number of the answered request before it.
    pub previous: Option<usize>,
}

type ConversationId = (AgentKind, String);

/// Only requests that the model answered, or that called something, are in the list.
pub(crate) fn real_requests(mut conversations: Vec<Conversation>) -> Vec<PlacedRequest> {
    // Parents come before their forks, which start from what the parents left.
    conversations.sort_by_key(|conversation| conversation.started);
    credit_subagents(&mut conversations);

    let mut list = RequestList::default();
    for conversation in conversations {
        if !matches!(conversation.origin, Origin::SubagentOf(_)) {
            list.add(conversation);
        }
    }
    list.requests
}

/// Counts what a sub-agent loaded for the request that was being worked on when it started.
fn credit_subagents(conversations: &mut [Conversation]) {
    let ids = conversations.iter().map(|it| (it.agent, it.id.clone()));
    let positions: HashMap<ConversationId, usize> = ids.zip(0..).collect();
    for position in 0..conversations.len() {
        let Some((root, started)) = root_of(position, conversations, &positions) else {
            continue;
        };
        let loaded = std::mem::take(&mut conversations[position].loaded);
        let is_codex = conversations[root].agent == AgentKind::Codex;
        let requests = &mut conversations[root].requests;
        let so_far = requests.iter().take_while(|it| it.time <= started).count();
        let Some((current, earlier)) = requests[..so_far].split_last_mut() else {
            continue;
        };
        for skill in loaded {
            // The log of Codex's sub-agent may start with a copy of its parent's history.
            let is_copy = is_codex && earlier.iter().any(|it| it.loaded.contains(&skill));
            if !is_copy && !current.loaded.contains(&skill) {
                current.loaded.push(skill);
            }
        }
    }
}

/// For a sub-agent, the person's conversation that it serves, and when that handed the work over.
fn root_of(
    mut position: usize,
    conversations: &[Conversation],
    positions: &HashMap<ConversationId, usize>,
) -> Option<(usize, Option<SystemTime>)> {
    for _ in 0..MOST_ANCESTORS {
        let child = &conversations[position];
        let Origin::SubagentOf(parent) = &child.origin else {
            return None;
        };
        position = *positions.get(&(child.agent, parent.clone()))?;
        if !matches!(conversations[position].origin, Origin::SubagentOf(_)) {
            return Some((position, child.started));
        }
    }
    None
}

#[derive(Default)]
struct RequestList {
    requests: Vec<PlacedRequest>,
    by_key: HashMap<(AgentKind, String), usize>,
    /// How each conversation stood at its end.
    endings: HashMap<ConversationId, Context>,
}

/// What a conversation has come to so far.
#[derive(Clone, Default)]
struct Context {
    conversation: Option<usize>,
    /// How many requests the model has answered.
    answers: usize,
    listing: Option<Arc<Listing>>,
    loaded: Vec<String>,
}

impl RequestList {
    fn add(&mut self, conversation: Conversation) {
        let agent = conversation.agent;
        let inherited = match conversation.origin {
            Origin::ForkOf(parent) => self.endings.get(&(agent, parent)).cloned(),
            Origin::User | Origin::SubagentOf(_) => None,
        };
        let mut context = inherited.unwrap_or_default();
        let mut previous = None;
        for request in conversation.requests {
            if !request.is_answered && request.called.is_empty() {
                // A call that follows is about this message, and not about the one before it.
                previous = None;
                continue;
            }
            let position = self.place(agent, request, &context, previous);
            let placed = &self.requests[position];
            context.conversation = Some(placed.conversation);
            context.listing = placed.request.listing.clone().or(context.listing);
            add_missing(&mut context.loaded, &placed.request.loaded);
            add_missing(&mut context.loaded, &placed.request.called);
            // A command such as `/model` gets no answer, and does not separate a miss from its correction.
            if placed.request.is_answered {
                previous = Some(position);
                context.answers += 1;
            }
        }
        self.endings.insert((agent, conversation.id), context);
    }

    /// Adds the request unless another log had it, and gives its position.
    fn place(
        &mut self,
        agent: AgentKind,
        mut request: Request,
        context: &Context,
        previous: Option<usize>,
    ) -> usize {
        let next = self.requests.len();
        let key = (agent, std::mem::take(&mut request.key));
        let position = *self.by_key.entry(key).or_insert(next);
        if let Some(known) = self.requests.get_mut(position) {
            add_missing(&mut known.request.loaded, &request.loaded);
            return position;
        }
        request.listing = request.listing.or(context.listing.clone());
        self.requests.push(PlacedRequest {
            number: next,
            agent,
            request,
            conversation: context.conversation.unwrap_or(next),
            is_first: context.answers == 0,
            in_context: context.loaded.clone(),
            previous,
        });
        position
    }
}

fn add_missing(names: &mut Vec<String>, more: &[String]) {
    for name in more {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
}
