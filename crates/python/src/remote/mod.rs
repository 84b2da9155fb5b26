//! A session whose tables and views are a job of the service.

mod channel;
mod subscription;
mod transaction;

use std::collections::VecDeque;
use std::sync::Mutex;

use pyo3::prelude::*;
use recant_server::api::*;
use tonic::Code;

use crate::batches::Batches;
use crate::change::Change;
use crate::failure::{Failure, Result};
use crate::patience::{Guarded, Watch, patiently};
use channel::{Channel, Settings};
use subscription::Subscription;
use transaction::Producer;

#[pyclass(frozen, module = "recant._native")]
pub struct Remote {
    channel: Channel,
    timezone: String,
    producer: Guarded<Producer>,
    /// Each has a lock of its own, so that one may wait while others work.
    views: Mutex<Vec<(String, Guarded<Subscription>)>>,
}

#[pymethods]
impl Remote {
    #[new]
    fn new(py: Python, settings: Settings, producer: String, timezone: Option<String>) -> PyResult<Self> {
        let channel = patiently(py, move |_| Channel::open(settings))?;
        let producer = Guarded::new(Producer { name: producer, sequence: 1, unsent: VecDeque::new() });
        Ok(Self { channel, timezone: timezone.unwrap_or_default(), producer, views: Mutex::default() })
    }

    fn execute(&self, py: Python, script: String) -> PyResult<()> {
        let (channel, timezone) = (self.channel.clone(), self.timezone.clone());
        self.producer.run(py, move |_, watch| execute(&channel, &script, &timezone, watch))
    }

    /// Returns the number of the job's view that has this name.
    fn view(&self, py: Python, name: String) -> PyResult<usize> {
        let (channel, own) = (self.channel.clone(), name.clone());
        let subscription = self.producer.run(py, move |_, watch| Subscription::begin(channel, own, watch))?;
        let mut views = self.views.lock().expect("nothing panics while it is held");
        views.push((name, Guarded::new(subscription)));
        Ok(views.len() - 1)
    }

    fn drop_view(&self, py: Python, view: usize) {
        self.subscription(view).1.close(py);
    }

    /// Returns the epoch, and the warnings.
    fn commit(&self, py: Python, changes: Vec<Change>) -> PyResult<(u64, Vec<String>)> {
        let channel = self.channel.clone();
        self.producer.run(py, move |producer, watch| producer.commit(&channel, changes, watch))
    }

    fn result(&self, py: Python, view: usize) -> PyResult<Batches> {
        let (channel, (name, _)) = (self.channel.clone(), self.subscription(view));
        self.producer.run(py, move |_, watch| subscription::result(&channel, &name, watch))
    }

    #[pyo3(signature = (view, waits = false))]
    fn changes(&self, py: Python, view: usize, waits: bool) -> PyResult<Batches> {
        self.subscription(view).1.run(py, move |subscription, watch| subscription.changes(waits, watch))
    }

    fn close(&self, py: Python) {
        self.channel.close();
        self.producer.close(py);
    }
}

impl Remote {
    fn subscription(&self, view: usize) -> (String, Guarded<Subscription>) {
        self.views.lock().expect("nothing panics while it is held")[view].clone()
    }
}

/// The job is made by its first script.
fn execute(channel: &Channel, sql: &str, timezone: &str, watch: &Watch) -> Result<()> {
    let extend = || {
        let request = ExtendJobRequest { job: channel.job().to_owned(), sql: sql.to_owned() };
        channel.call(watch, request, async |mut stub, request| stub.extend_job(request).await.map(drop))
    };
    let create = || {
        let options =
            JobOptions { sql: sql.into(), takes_retractions: true, timezone: timezone.into(), ..Default::default() };
        let request = CreateJobRequest { name: channel.job().to_owned(), options: Some(options) };
        channel.call(watch, request, async |mut stub, request| stub.create_job(request).await.map(drop))
    };
    let has = |failure: &Failure, code| matches!(failure, Failure::Service(status) if status.code() == code);
    extend()
        .or_else(|failure| if has(&failure, Code::NotFound) { create() } else { Err(failure) })
        .or_else(|failure| if has(&failure, Code::AlreadyExists) { extend() } else { Err(failure) })
        .map_err(Failure::of_usage)
}
