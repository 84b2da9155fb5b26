//! A dataflow's operators and their parameters, in words, by which processes can tell that they have built the same.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use timely::WorkerConfig;
use timely::worker::Worker;

const CONFIG_KEY: &str = "recant/outline";

/// The operators that a process's workers have built in a [`Shell`](super::Shell).
#[derive(Clone, Debug, Default)]
pub struct Outline(Arc<Mutex<BTreeMap<usize, Vec<String>>>>);

impl Outline {
    /// Has the workers that start with `config` report to this outline.
    pub fn install(&self, config: &mut WorkerConfig) {
        config.set(CONFIG_KEY.to_owned(), self.clone());
    }

    /// The first worker's, in the order in which it built them.
    pub fn operators(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().next().cloned().unwrap_or_default()
    }

    pub(super) fn record(worker: &Worker, operator: String) {
        if let Some(Self(workers)) = worker.config().get(CONFIG_KEY) {
            workers.lock().unwrap_or_else(PoisonError::into_inner).entry(worker.index()).or_default().push(operator);
        }
    }
}

/// Without the paths, which differ between programs that build the same.
pub(crate) fn type_name<A>() -> String {
    let parts = std::any::type_name::<A>().split_inclusive(['<', '>', '(', ')', ',', ' ', '&']);
    parts.map(|part| part.rsplit("::").next().unwrap_or(part)).collect()
}
