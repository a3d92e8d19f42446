//! The commands of the Kubernetes Jobs, as processes. `scripts/check_kubernetes.sh` validates the
//! manifests.

use std::process::Command;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};

use super::{program, yaml_documents};
use crate::support::*;

/// The Job's container, with the ConfigMap's variables and a folder for the volume.
fn pod(project: &TestProject, job: &Value, settings: &Value) -> Command {
    let args = job["spec"]["template"]["spec"]["containers"][0]["args"]
        .as_array()
        .unwrap();
    let mut args = args.iter().map(|arg| arg.as_str().unwrap());
    let mut command = program(project, args.next().unwrap());
    command
        .args(args)
        .env("RESULTS", project.path("../results"))
        .env("HOSTNAME", "pod");
    command.envs(
        settings["data"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| (name, value.as_str().unwrap())),
    );
    command
}

#[test]
fn the_jobs_run_in_parallel_and_a_killed_shard_is_resumed() {
    let [settings, _, job] = &yaml_documents("examples/kubernetes/shards.yaml")[..] else {
        panic!("shards.yaml does not hold three documents")
    };
    let shards = job["spec"]["completions"].as_u64().unwrap();
    assert_eq!(settings["data"]["SHARDS"], shards.to_string());

    let project = TestProject::new(AgentSetup::Builtin);
    // With one trial at a time, just one is in flight when a shard is killed.
    project.configure(json!({"jobs": 1}));
    // The first shard's second request hangs until its process has been killed.
    let (reach, reached) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let mut positives = vec![vec![load()]; 12];
    positives[shards as usize] = vec![step(move |seen| {
        _ = reach.send(());
        _ = released.lock().unwrap().recv();
        load()(seen)
    })];
    project.triggers(positives, vec![vec![]; 4]);

    let start = |index: u64| {
        pod(&project, job, settings)
            .env("JOB_COMPLETION_INDEX", index.to_string())
            .spawn()
            .unwrap()
    };
    let mut pods: Vec<_> = (0..shards).map(start).collect();
    reached.recv_timeout(Duration::from_secs(120)).unwrap();
    pods[0].kill().unwrap();
    assert!(!pods[0].wait().unwrap().success());
    drop(release);
    pods[0] = start(0);
    for pod in pods {
        CommandOutput::checked(pod.wait_with_output().unwrap(), 0, "a shard");
    }
    assert_eq!(
        project.provider.trials_started(),
        16 + 1,
        "only the trial in flight is paid for twice"
    );

    let merge = &yaml_documents("examples/kubernetes/merge.yaml")[0];
    CommandOutput::checked(
        pod(&project, merge, settings).output().unwrap(),
        0,
        "the merge",
    )
    .says("PASSED 2 gates 16 trials");
    assert!(
        project
            .read("../results/1/junit.xml")
            .contains(r#"tests="18" failures="0" errors="0""#)
    );
}
