//! The rules for ending a trial, which hold whichever agent sends the events.

use serde_json::json;
use skilltrial_core::{Cost, ToolStatus};

use super::*;
use crate::event::FinishedCall;
use crate::testing::{Fixture, SKILL, ScriptedUser};

fn load_skill() -> AgentEvent {
    AgentEvent::Called(FinishedCall {
        speaker: Speaker::Main,
        tool: "Skill".into(),
        input: json!({ "skill": SKILL }),
        status: ToolStatus::Ok,
        output: String::new(),
        duration_ms: None,
    })
}

#[test]
fn a_conversation_is_out_of_turns_only_if_the_user_has_more_to_say() {
    let fixture = Fixture::new("");
    for (replies, ending) in [
        (vec!["Go on.".to_owned()], Ending::LimitReached),
        (vec![], Ending::Completed),
    ] {
        let user = ScriptedUser::new(replies);
        let request = AgentRequest {
            max_turns: Some(1),
            user: Some(&user),
            ..fixture.request()
        };
        let mut watch = |_: &Transcript| Flow::Continue;
        let mut recorder = Recorder::new(&request, &mut watch);
        recorder.record(AgentEvent::TurnStarted);
        let next = recorder.after_message(Ending::Completed);
        assert_eq!(next, AfterMessage::End(ending));
        assert_eq!(recorder.transcript().steps, []);
    }
}

#[test]
fn after_the_awaited_skill_only_spend_is_recorded() {
    let fixture = Fixture::new("");
    let request = AgentRequest {
        stop_after: Some(SKILL),
        ..fixture.request()
    };
    let mut watch = |_: &Transcript| Flow::Continue;
    let mut recorder = Recorder::new(&request, &mut watch);
    recorder.record_all(vec![
        AgentEvent::StopsItself,
        AgentEvent::TurnStarted,
        load_skill(),
        AgentEvent::TurnEnded(Speaker::Main),
    ]);
    assert_eq!(recorder.cut(), Some(Ending::Decided));
    assert!(!recorder.must_stop());

    recorder.record_all(vec![
        AgentEvent::TurnStarted,
        AgentEvent::Message("Too late.".into()),
        AgentEvent::answered_request(None, Some(0.5)),
    ]);
    assert!(recorder.must_stop());
    let transcript = recorder.transcript();
    assert_eq!((transcript.turns, transcript.steps.len()), (1, 1));
    assert_eq!(transcript.spend.cost, Cost::Exact(0.5));
}

#[test]
fn a_skill_that_the_model_did_not_choose_or_that_is_not_ours_decides_nothing() {
    let fixture = Fixture::new("");
    let request = AgentRequest {
        stop_after: Some(SKILL),
        ..fixture.request()
    };
    let namesake = skilltrial_core::LoadedSkill::BuiltIn(SKILL.into());
    for event in [
        AgentEvent::SkillCalledByName(SKILL.into()),
        AgentEvent::SkillLoaded(namesake),
    ] {
        let mut watch = |_: &Transcript| Flow::Continue;
        let mut recorder = Recorder::new(&request, &mut watch);
        recorder.record_all(vec![event, AgentEvent::TurnEnded(Speaker::Main)]);
        assert_eq!(recorder.transcript().activations.len(), 1);
        assert_eq!(recorder.cut(), None);
    }
}

#[test]
fn an_overflow_is_the_agents_behaviour_only_after_a_turn() {
    let fixture = Fixture::new("");
    let request = fixture.request();
    let mut watch = |_: &Transcript| Flow::Continue;
    let mut recorder = Recorder::new(&request, &mut watch);
    let overflow = || {
        let error = ProviderError::new(Some(400), "The prompt is too long.");
        AgentEvent::Ended(ReportedEnding::GaveUp(error))
    };
    recorder.record(overflow());
    assert!(recorder.take_reported_ending().unwrap().fault().is_some());
    recorder.record_all(vec![AgentEvent::TurnStarted, overflow()]);
    assert_eq!(recorder.take_reported_ending(), Some(Ending::LimitReached));
}
