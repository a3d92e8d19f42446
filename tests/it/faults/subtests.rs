//! Runs the parts of one test at the same time, since most of them only sleep.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

/// A named part of a test, with a project of its own.
pub type Subtest = (String, Box<dyn FnOnce() + Send>);

pub fn subtest(name: impl ToString, run: impl FnOnce() + Send + 'static) -> Subtest {
    (name.to_string(), Box::new(run))
}

/// Runs every subtest, `jobs` at a time, and names all that failed.
pub fn run_subtests(jobs: usize, subtests: impl IntoIterator<Item = Subtest>) {
    let subtests = Vec::from_iter(subtests);
    let jobs = jobs.min(subtests.len());
    let queue = Mutex::new(subtests.into_iter());
    let failed = Mutex::new(Vec::new());
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some((name, run)) = next() {
                    if catch_unwind(AssertUnwindSafe(run)).is_err() {
                        eprintln!("↑ that was: {name}");
                        failed.lock().unwrap().push(name);
                    }
                }
            });
        }
    });
    assert_eq!(failed.into_inner().unwrap(), [""; 0]);
}
