//! Work on a thread of its own, while the caller's shows progress and answers Ctrl-C without the interpreter's lock.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::failure::{Failure, Result};

const POLL: Duration = Duration::from_millis(50);

const OPEN: u8 = 0;
const INTERRUPTED: u8 = 1;
const SETTLED: u8 = 2;

/// What the work and its caller know of each other.
#[derive(Default)]
pub struct Watch {
    phase: AtomicU8,
    pub rows: AtomicU64,
}

impl Watch {
    pub fn check(&self) -> Result<()> {
        if self.phase.load(SeqCst) == INTERRUPTED { Err(Failure::Interrupted) } else { Ok(()) }
    }

    /// Comes before a step that cannot be undone. Once it has passed, the caller waits for the end.
    pub fn settle(&self) -> Result<()> {
        let _ = self.phase.compare_exchange(OPEN, SETTLED, SeqCst, SeqCst);
        self.check()
    }

    pub fn count(&self, rows: usize) -> Result<()> {
        self.rows.fetch_add(rows as u64, SeqCst);
        self.check()
    }
}

/// After Ctrl-C it returns at once, unless the work has [settled](Watch::settle). The work then undoes itself unseen.
pub fn patiently<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Watch) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (watch, (sender, outcome), began) = (Arc::<Watch>::default(), mpsc::channel(), Instant::now());
    let (own, outcome, mut progress) = (watch.clone(), Mutex::new(outcome), None::<Bound<PyAny>>);
    thread::Builder::new().name("recant".into()).spawn(move || drop(sender.send(work(&own))))?;
    let mut interruption = None;
    let outcome = loop {
        match py.detach(|| outcome.lock().expect("only this thread has it").recv_timeout(POLL)) {
            Ok(outcome) => break interruption.map_or(outcome.map_err(PyErr::from), Err),
            Err(RecvTimeoutError::Disconnected) => break Err(PyRuntimeError::new_err("Recant's thread has panicked")),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let shown = py.check_signals().and_then(|()| {
            let line = progress.take().map_or_else(|| py.import("recant._progress")?.call_method0("Line"), Ok)?;
            progress.insert(line).call_method1("show", (watch.rows.load(SeqCst), began.elapsed().as_secs_f64()))
        });
        if let Err(error) = shown {
            if watch.phase.compare_exchange(OPEN, INTERRUPTED, SeqCst, SeqCst).is_ok() {
                break Err(error);
            }
            interruption = Some(error);
        }
    };
    progress.map(|line| line.call_method0("clear")).transpose()?;
    outcome
}

/// Something that one piece of work has at a time, until it is closed.
pub struct Guarded<T>(Arc<Mutex<Option<T>>>);

impl<T> Clone for Guarded<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Guarded<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(Some(value))))
    }

    pub fn run<R: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T, &Watch) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        let value = self.0.clone();
        patiently(py, move |watch| match value.lock().as_deref_mut() {
            Ok(Some(value)) => watch.check().and_then(|()| work(value, watch)),
            Ok(None) => Err(Failure::usage("the session is closed")),
            Err(_) => Err(Failure::State("an earlier call has panicked; open another session".into())),
        })
    }

    pub fn close(&self, py: Python) {
        py.detach(|| drop(self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).take()));
    }
}
