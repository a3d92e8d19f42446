//! Starts each arm's real agent against the stand-in, to prove that a paid trial could measure anything.

mod findings;
mod script;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use skilltrial_agents::{AgentOutput, AgentRequest, Flow, Installed, Respondent};
use skilltrial_core::{Cancel, Case, Needs, Problem, Rehearsal, SuiteKind, Unmeasured, Workspace};
use skilltrial_models::standin::{Seen, StandIn};

use crate::conversation::Silent;
use crate::plan::{Arm, Plan, SuitePlan};
use crate::schedule::lock;
use crate::trial::install_skills;
use crate::workspace::{TrialWorkspace, setup_failed};
use script::Script;

const TIMEOUT: Duration = Duration::from_secs(120);

/// What happened when the agent was run against the script.
struct RehearsalRun {
    installed: Vec<Installed>,
    script: Arc<Script>,
    /// The request that carried the prompt.
    first_request: Option<Seen>,
    ran: AgentOutput,
}

struct Verdict {
    rehearsal: Option<Rehearsal>,
    usd_per_token: Option<f64>,
    problems: Vec<Problem>,
}

impl Plan<'_> {
    /// Free. Arms that start the agent in the same way share one rehearsal.
    pub fn rehearse(&mut self, cancel: &Cancel) {
        let (mut distinct, mut shares, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
        for suite in &self.suites {
            for arm in &suite.arms {
                let subjects = Vec::from_iter(
                    suite
                        .subjects
                        .iter()
                        .map(|skill| (&skill.name, suite.needs_offer(skill, arm))),
                );
                let key = format!(
                    "{} {} {:?} {subjects:?}",
                    arm.setup_hash(),
                    arm.planned.skills_hash,
                    suite.kind
                );
                shares.push(*seen.entry(key).or_insert_with(|| {
                    distinct.push((suite, arm));
                    distinct.len() - 1
                }));
            }
        }
        let (queue, verdicts) = (
            Mutex::new(distinct.iter().enumerate()),
            Mutex::new(Vec::new()),
        );
        let next = || lock(&queue).next();
        std::thread::scope(|scope| {
            for _ in 0..self.jobs().min(distinct.len()) {
                scope.spawn(|| {
                    while let Some((position, (suite, arm))) = next() {
                        let verdict = self.rehearse_arm(suite, arm, cancel);
                        lock(&verdicts).push((position, verdict));
                    }
                });
            }
        });
        let mut verdicts = std::mem::take(&mut *lock(&verdicts));
        verdicts.sort_by_key(|(position, _)| *position);

        for (arm, share) in self
            .suites
            .iter_mut()
            .flat_map(|suite| &mut suite.arms)
            .zip(shares)
        {
            let Some((
                _,
                Verdict {
                    rehearsal: Some(rehearsal),
                    usd_per_token,
                    ..
                },
            )) = verdicts.get(share)
            else {
                continue;
            };
            arm.rehearsed_model = Some(rehearsal.model.clone());
            arm.first_request_tokens = Some(rehearsal.request_tokens);
            arm.first_request_usd = usd_per_token.map(|usd| usd * rehearsal.request_tokens as f64);
        }
        for (_, verdict) in verdicts {
            self.manifest.problems.extend(verdict.problems);
            self.manifest.plan.rehearsals.extend(
                verdict
                    .rehearsal
                    .filter(|it| !self.manifest.plan.rehearsals.contains(it)),
            );
        }
    }

    fn rehearse_arm(&self, suite: &SuitePlan, arm: &Arm, cancel: &Cancel) -> Verdict {
        let nothing = Verdict {
            rehearsal: None,
            usd_per_token: None,
            problems: Vec::new(),
        };
        if arm.agent.is_none() || cancel.is_cancelled() {
            return nothing;
        }
        let take = match self.take(suite, arm, arm.cases.first(), cancel) {
            Ok(take) => take,
            Err(fault) => {
                return Verdict {
                    problems: vec![findings::failed(arm, &fault)],
                    ..nothing
                };
            }
        };
        let spend = take.ran.transcript.spend;
        let (rehearsal, problems) = findings::read(suite, arm, &take);
        let usd_per_token = spend
            .cost
            .known()
            .filter(|_| spend.tokens.total() > 0)
            .map(|usd| usd / spend.tokens.total() as f64);
        Verdict {
            rehearsal,
            usd_per_token,
            problems,
        }
    }

    /// The first case's files are in place, but none of the suite's commands is run.
    fn take(
        &self,
        suite: &SuitePlan,
        arm: &Arm,
        case: Option<&Case>,
        cancel: &Cancel,
    ) -> Result<RehearsalRun, Unmeasured> {
        let empty = Workspace::default();
        let bench = TrialWorkspace::new(
            self.host,
            &arm.policy,
            case.map_or(&empty, |case| &case.workspace),
            cancel,
        )?;
        let installed = install_skills(arm, &bench)?;
        let to_load = installed
            .iter()
            .filter(|it| suite.needs_offer(&it.skill, arm));
        let tries_shell = suite.kind == SuiteKind::Task && arm.grants.allows("Bash");
        let script = Arc::new(match arm.is_simulated {
            true => Script::picking(to_load.collect()),
            false => Script::new(
                to_load.collect(),
                &arm.skills,
                !arm.grants.withheld_by_suite("Read"),
                tries_shell,
            ),
        });
        let playing = Arc::clone(&script);
        let stand_in = StandIn::start(move |seen| playing.reply(seen)).map_err(setup_failed)?;
        let agent = arm
            .agent
            .as_ref()
            .ok_or_else(|| setup_failed("there is no agent"))?;
        let agent = agent
            .against_stand_in(&stand_in.url())
            .map_err(|problem| setup_failed(problem.message))?;
        // A server may need what the suite's set-up installs.
        let needs_set_up = has_set_up(&arm.needs, case.map_or(&empty, |case| &case.workspace));
        let mut settings = arm.settings.clone();
        settings.mcp_servers.retain(|_, _| !needs_set_up);
        let brief = AgentRequest {
            settings: &settings,
            user: case
                .and_then(|case| arm.user_of(case))
                .map(|_| &Silent as &dyn Respondent),
            prompt: script::PROMPT,
            max_turns: None,
            timeout: TIMEOUT,
            ..arm.brief(&installed, cancel)
        };
        let ran = agent.run(&brief, &bench.sandbox, &mut |_| Flow::Continue);
        let first_request = stand_in
            .requests()
            .into_iter()
            .find(script::is_main_conversation);
        Ok(RehearsalRun {
            installed,
            script,
            first_request,
            ran,
        })
    }
}

fn has_set_up(needs: &Needs, workspace: &Workspace) -> bool {
    let packages = [
        &needs.python_packages,
        &needs.node_packages,
        &workspace.python_packages,
        &workspace.node_packages,
    ];
    packages.iter().any(|it| !it.is_empty())
        || !needs.setup.is_empty()
        || !workspace.setup.is_empty()
}
