//! Work in the background.

use std::sync::mpsc;
use std::time::Duration;

use skilltrial_core::{Code, Problem};
use skilltrial_project::{Job, JobStatus, Jobs};

const TIMEOUT: Duration = Duration::from_secs(60);

fn jobs() -> Jobs<u32, &'static str> {
    Jobs::new(Problem::error(Code::Crashed, "the work crashed"))
}

fn final_status(job: &Job<u32, &'static str>) -> JobStatus<u32, &'static str> {
    job.status_after(u64::MAX, TIMEOUT)
}

#[test]
fn a_follower_sees_the_progress_and_then_the_result() {
    let jobs = jobs();
    let (release, released) = mpsc::channel::<()>();
    let job = jobs.start(0, move |job| {
        job.update(|progress| *progress = 1);
        _ = released.recv();
        Ok("done")
    });
    let status = job.status_after(0, TIMEOUT);
    assert_eq!(status.progress, 1);
    assert!(!status.has_ended());
    assert_eq!(jobs.under_way().unwrap().number(), job.number());

    drop(release);
    assert_eq!(final_status(&job).result(), Some(&Ok("done")));
    assert!(jobs.under_way().is_none());
}

#[test]
fn a_panic_ends_the_job_with_a_problem() {
    let job = jobs().start(0, |_| panic!("a bug"));
    let status = final_status(&job);
    let problems = status.result().unwrap().as_ref().unwrap_err();
    assert_eq!(problems[0].code, Code::Crashed);
}

#[test]
fn stopping_cancels_the_work_and_waits_for_it() {
    let jobs = jobs();
    let job = jobs.start(0, |job| {
        while !job.is_cancelled() {
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok("cancelled")
    });
    jobs.stop();
    assert_eq!(job.status().result(), Some(&Ok("cancelled")));
}

#[test]
fn old_jobs_are_forgotten_only_once_they_have_ended() {
    let jobs = jobs();
    let (_release, released) = mpsc::channel::<()>();
    let unfinished = jobs.start(0, move |_| {
        _ = released.recv();
        Ok("late")
    });
    for _ in 0..25 {
        final_status(&jobs.start(0, |_| Ok("done")));
    }
    assert!(jobs.get(unfinished.number()).is_some());
    assert!(jobs.get(2).is_none());
    assert_eq!(jobs.newest_first()[0].number(), 26);
}
