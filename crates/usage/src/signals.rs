//! What each request means for each skill.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use serde::Serialize;
use skilltrial_core::{AgentKind, Problem, Skill};
use skilltrial_keywords::{Index, THRESHOLD};

use crate::mask::Mask;
use crate::requests::PlacedRequest;
use crate::wording::{asks_for, needs_context, normal_form};

/// A test is short, so a single shared word gives it a higher score than it gives a description.
const TEST_THRESHOLD: f64 = 0.3;
/// Keywords find many requests that are only a little alike, and nobody would label more.
const MOST_SIMILAR: usize = 50;

/// What the logs say of a project's skills.
#[derive(Clone, Debug, Serialize)]
pub struct Usage {
    /// For each agent, how many requests people made of it.
    pub requests_read: BTreeMap<AgentKind, usize>,
    pub conversations: usize,
    /// The most used come first.
    pub skills: Vec<SkillUse>,
    /// The likeliest misses come first, and the requests that fired last.
    pub requests: Vec<RealRequest>,
    pub problems: Vec<Problem>,
}

/// How often one skill was used. It holds no text of any request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SkillUse {
    pub name: String,
    /// The conversations in which the model was told of it. It is unknown if no log has a listing.
    pub offered: Option<usize>,
    /// The requests for which the model chose it.
    pub fired: usize,
    /// The requests that called it by name.
    pub explicit: usize,
    pub corrected: usize,
    pub similar: usize,
}

/// A request that a person made, as it concerns one skill.
#[derive(Clone, Debug, Serialize)]
pub struct RealRequest {
    #[serde(skip)]
    pub subject: Arc<Skill>,
    pub skill: String,
    /// Secrets, addresses and home folders are masked.
    pub prompt: String,
    pub signal: Signal,
    pub agent: AgentKind,
    pub time: Option<String>,
    /// Why the skill did not fire, where the log can tell.
    pub why_not: Option<WhyNot>,
    /// The skills that fired instead.
    pub lost_to: Vec<String>,
    /// It seems to make no sense without the messages before it.
    pub follow_up: bool,
    /// The prompt is only the start of a longer request.
    pub cut: bool,
    /// The skill has a test with this prompt.
    pub tested: bool,
}

/// The signals, from the likeliest miss to none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// The skill did not fire, and the next message called it by name.
    Corrected,
    /// The skill did not fire, and the request resembles its description or its tests.
    Similar,
    Fired,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WhyNot {
    NotOffered,
    NameOnly,
    LostToNeighbour,
    PassedOver,
}

/// A skill with the prompts of its tests, each with whether the skill should fire.
pub(crate) struct Subject {
    pub skill: Arc<Skill>,
    pub tests: Vec<(String, bool)>,
}

/// A signal before its text is masked and copied.
struct Sighting<'a> {
    signal: Signal,
    similarity: f64,
    placed: &'a PlacedRequest,
}

/// What has been found so far of one skill.
#[derive(Default)]
struct Tally<'a> {
    counts: SkillUse,
    offered_in: HashSet<usize>,
    sightings: Vec<Sighting<'a>>,
    similar: Vec<Sighting<'a>>,
}

impl Usage {
    pub(crate) fn of(subjects: &[Subject], requests: &[PlacedRequest], mask: &Mask) -> Self {
        let tallies = Matcher::new(subjects).tally(requests);
        let has_listing = requests.iter().any(|it| it.request.listing.is_some());
        let mut skills = Vec::new();
        let mut ranked = Vec::new();
        for (subject, mut tally) in subjects.iter().zip(tallies) {
            keep_most_similar(&mut tally.similar);
            let tests = HashSet::from_iter(subject.tests.iter().map(|(text, _)| normal_form(text)));
            for sighting in tally.sightings.iter().chain(&tally.similar) {
                let request = RealRequest::new(subject, sighting, &tests, mask);
                ranked.push((sighting.similarity, request));
            }
            skills.push(SkillUse {
                name: subject.skill.name.clone(),
                offered: has_listing.then_some(tally.offered_in.len()),
                ..tally.counts
            });
        }
        ranked.sort_by(|(score, one), (other_score, other)| {
            let by_kind = (one.signal, one.follow_up).cmp(&(other.signal, other.follow_up));
            by_kind
                .then(other_score.total_cmp(score))
                .then_with(|| other.time.cmp(&one.time))
        });
        skills.sort_by_key(|it| (std::cmp::Reverse(it.fired + it.explicit), it.name.clone()));

        let answered = requests.iter().filter(|it| it.request.is_answered);
        let mut requests_read = BTreeMap::new();
        for placed in answered.clone() {
            *requests_read.entry(placed.agent).or_default() += 1;
        }
        Self {
            requests_read,
            conversations: BTreeSet::from_iter(answered.map(|it| it.conversation)).len(),
            skills,
            requests: ranked.into_iter().map(|(_, request)| request).collect(),
            problems: Vec::new(),
        }
    }

    /// The requests that could become new tests, each wording once for its skill.
    pub fn candidates(&self) -> Vec<&RealRequest> {
        let mut seen = HashSet::new();
        let new = self.requests.iter().filter(|it| !it.tested && !it.cut);
        new.filter(|it| seen.insert((&it.skill, normal_form(&it.prompt))))
            .collect()
    }
}

/// Finds the skills that a request concerns. Skills are named by their position in `subjects`.
struct Matcher<'a> {
    subjects: &'a [Subject],
    by_name: HashMap<&'a str, usize>,
    /// The descriptions and the positive tests.
    index: Index,
    /// For each text in the index, its skill and the score from which a request resembles it.
    owners: Vec<(usize, f64)>,
}

impl<'a> Matcher<'a> {
    fn new(subjects: &'a [Subject]) -> Self {
        let mut by_name = HashMap::new();
        let mut index = Index::default();
        let mut owners = Vec::new();
        for (position, Subject { skill, tests }) in subjects.iter().enumerate() {
            // A frontmatter's name comes before another skill's folder name.
            by_name.entry(skill.folder_name()).or_insert(position);
            by_name.insert(&*skill.name, position);
            // The model cannot choose such a skill, so it misses no request.
            if !skill.model_invocable {
                continue;
            }
            index.add_skill(&skill.name, &skill.description);
            owners.push((position, THRESHOLD));
            for (prompt, _) in tests.iter().filter(|(_, should_fire)| *should_fire) {
                index.add_text(prompt);
                owners.push((position, TEST_THRESHOLD));
            }
        }
        Self {
            subjects,
            by_name,
            index,
            owners,
        }
    }

    fn tally<'r>(&self, requests: &'r [PlacedRequest]) -> Vec<Tally<'r>> {
        let mut tallies = Vec::from_iter(self.subjects.iter().map(|_| Tally::default()));
        let corrections = self.corrections(requests);
        let mut listings_seen = HashSet::new();
        for placed in requests {
            let request = &placed.request;
            if let Some(listing) = &request.listing
                && listings_seen.insert((placed.conversation, Arc::as_ptr(listing)))
            {
                for skill in self.ours(listing.0.keys()) {
                    tallies[skill].offered_in.insert(placed.conversation);
                }
            }
            let sighting = |signal, similarity| Sighting {
                signal,
                similarity,
                placed,
            };
            let called = self.called_in(placed);
            for &skill in &called {
                tallies[skill].counts.explicit += 1;
            }
            for &skill in self.ours(&request.loaded).difference(&called) {
                tallies[skill].counts.fired += 1;
                tallies[skill].sightings.push(sighting(Signal::Fired, 0.0));
            }
            let corrected = corrections.get(&placed.number).cloned().unwrap_or_default();
            let scores = self.scores(&request.prompt);
            for &skill in corrected.iter().filter(|&&it| self.could_miss(it, placed)) {
                let score = scores.get(&skill).copied().unwrap_or(0.0);
                tallies[skill].counts.corrected += 1;
                tallies[skill]
                    .sightings
                    .push(sighting(Signal::Corrected, score));
            }
            for (skill, score) in scores {
                if !corrected.contains(&skill) && self.could_miss(skill, placed) {
                    let tally = &mut tallies[skill];
                    tally.counts.similar += 1;
                    tally.similar.push(sighting(Signal::Similar, score));
                    if tally.similar.len() >= 2 * MOST_SIMILAR {
                        keep_most_similar(&mut tally.similar);
                    }
                }
            }
        }
        tallies
    }

    /// By the number of a request, the skills that the next message called.
    fn corrections(&self, requests: &[PlacedRequest]) -> HashMap<usize, BTreeSet<usize>> {
        let mut corrections: HashMap<_, BTreeSet<_>> = HashMap::new();
        for placed in requests {
            let called = self.called_in(placed);
            if let Some(previous) = placed.previous.filter(|_| !called.is_empty()) {
                corrections.entry(previous).or_default().extend(called);
            }
        }
        corrections
    }

    fn ours<'n>(&self, names: impl IntoIterator<Item = &'n String>) -> BTreeSet<usize> {
        let names = names.into_iter();
        names
            .filter_map(|name| self.by_name.get(name.as_str()).copied())
            .collect()
    }

    /// The skills that the request called, with the agent's syntax or in plain words.
    fn called_in(&self, placed: &PlacedRequest) -> BTreeSet<usize> {
        let request = &placed.request;
        let loaded = request.loaded.iter();
        let asked_for = loaded.filter(|name| asks_for(&request.prompt, name));
        self.ours(request.called.iter().chain(asked_for))
    }

    /// Whether the model was free to choose the skill for this request, and did not.
    fn could_miss(&self, skill: usize, placed: &PlacedRequest) -> bool {
        let (skill, request) = (&self.subjects[skill].skill, &placed.request);
        let mut at_hand = request.loaded.iter().chain(&placed.in_context);
        skill.model_invocable
            && request.is_answered
            && request.called.is_empty()
            && !at_hand.any(|name| skill.answers_to(name))
            // Such a request is about the skill, as when its author edits it.
            && !asks_for(&request.prompt, &skill.name)
    }

    /// For each skill that the prompt resembles, the best score of its texts.
    fn scores(&self, prompt: &str) -> BTreeMap<usize, f64> {
        let mut best = BTreeMap::new();
        for (text, score) in self.index.scores(prompt) {
            let (skill, threshold) = self.owners[text];
            if score >= threshold {
                let so_far = best.entry(skill).or_insert(0.0);
                *so_far = score.max(*so_far);
            }
        }
        best
    }
}

fn keep_most_similar(similar: &mut Vec<Sighting>) {
    similar.sort_by(|one, other| other.similarity.total_cmp(&one.similarity));
    similar.truncate(MOST_SIMILAR);
}

impl RealRequest {
    fn new(subject: &Subject, sighting: &Sighting, tests: &HashSet<String>, mask: &Mask) -> Self {
        let (placed, request) = (sighting.placed, &sighting.placed.request);
        let prompt = mask.apply(&request.prompt);
        let has_fired = sighting.signal == Signal::Fired;
        Self {
            subject: Arc::clone(&subject.skill),
            skill: subject.skill.name.clone(),
            signal: sighting.signal,
            agent: placed.agent,
            time: request.time.and_then(timestamp),
            why_not: why_not(&subject.skill, placed).filter(|_| !has_fired),
            lost_to: if has_fired {
                Vec::new()
            } else {
                request.loaded.clone()
            },
            follow_up: !placed.is_first && needs_context(&request.prompt),
            cut: request.is_cut,
            tested: [&prompt, &request.prompt]
                .iter()
                .any(|text| tests.contains(&normal_form(text))),
            prompt,
        }
    }
}

fn why_not(skill: &Skill, placed: &PlacedRequest) -> Option<WhyNot> {
    let has_lost = !placed.request.loaded.is_empty();
    let Some(listing) = &placed.request.listing else {
        return has_lost.then_some(WhyNot::LostToNeighbour);
    };
    let names = [skill.name.as_str(), skill.folder_name()];
    let has_description = names.into_iter().find_map(|name| listing.0.get(name));
    Some(match has_description {
        None => WhyNot::NotOffered,
        Some(false) => WhyNot::NameOnly,
        Some(true) if has_lost => WhyNot::LostToNeighbour,
        Some(true) => WhyNot::PassedOver,
    })
}

/// A damaged log can hold a time that no calendar has.
fn timestamp(time: SystemTime) -> Option<String> {
    // The formatter cannot take a time before 1970.
    time.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    let mut text = String::new();
    let formatted = humantime::format_rfc3339_seconds(time);
    std::fmt::write(&mut text, format_args!("{formatted}")).ok()?;
    Some(text)
}
