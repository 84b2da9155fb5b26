//! One job. A thread of its own applies and stores its adds, and publishes a [`View`] that everybody else reads.

mod actor;
mod add;
mod definition;
mod encoding;
mod engine;
mod feed;
mod producers;
mod progress;
mod row;
mod script;
mod selection;
mod table;
mod view;
mod work;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

use tokio::sync::{OwnedSemaphorePermit, RwLock, RwLockReadGuard, Semaphore, oneshot, watch};
use tonic::Status;

use super::api::{self, Feed, JobState};
use super::log::Problem;
use actor::Request;
pub use actor::keep;
#[cfg(feature = "kafka")]
pub use add::Delivery;
pub use add::{Add, MOST_MESSAGE_BYTES, Sender};
pub use definition::{Definition, JOB_LABEL};
pub use engine::Engine;
pub use feed::Entry;
pub use row::KeyedRow;
pub use selection::Selection;
pub use view::{LATENCY_BOUNDS, View};

const MOST_WAITING_ADDS: usize = 64;
/// Of gets, and again of subscribers, so that those cannot keep the gets out.
const MOST_READERS: usize = 256;
/// Subscribers that keep up with entries of this size go on, whatever the others hold.
const SMALL_ENTRY_BYTES: usize = 256 << 10;

/// The flags that hold for every job.
#[derive(Clone, Copy)]
pub struct Settings {
    pub workers: usize,
    pub most_bytes: usize,
    pub backlog_bytes: usize,
}

impl Settings {
    /// Rows are in memory several times while they are applied.
    fn transaction_bytes(&self) -> usize {
        self.most_bytes / 4
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Running,
    Failed,
    Stopped,
}

#[derive(Clone, Copy)]
pub enum Reader {
    Get,
    Subscriber,
}

/// How far a sink has got. The job keeps the rest of its feed for it.
pub struct Cursor {
    /// Its name in the store, and in metrics.
    pub sink: String,
    pub feed: Feed,
    /// The last logical time that has arrived whole.
    pub delivered: AtomicU64,
    /// The rows that the other side will never take.
    pub refused: AtomicU64,
    pub problem: Problem,
}

pub struct Job {
    pub name: String,
    pub id: String,
    pub folder: PathBuf,
    pub cursors: Vec<Cursor>,
    pub source_problem: Problem,
    /// Or why the stored options are of no use.
    definition: Result<Arc<Definition>, String>,
    settings: Settings,
    problem: Problem,
    view: RwLock<View>,
    /// It is also set after each logical time, to wake whoever follows the job.
    phase: watch::Sender<Phase>,
    requests: mpsc::Sender<Request>,
    adds: Arc<Semaphore>,
    /// By [`Reader`].
    readers: [Arc<Semaphore>; 2],
    /// What they are being sent.
    pub reader_bytes: AtomicUsize,
    /// The bytes of the transactions that are on their way or wait.
    transaction_bytes: Arc<Semaphore>,
}

impl Job {
    /// It is starting until [`keep`] is called with its requests. `sinks` are names, each with its feed.
    pub fn new(
        [name, id]: [String; 2],
        folder: PathBuf,
        definition: Result<Arc<Definition>, String>,
        sinks: Vec<(String, Feed)>,
        settings: Settings,
    ) -> (Self, mpsc::Receiver<Request>) {
        let cursor = |(sink, feed)| {
            let problem = Problem::new(format!("job {name}, sink {sink}"));
            Cursor { sink, feed, delivered: 0.into(), refused: 0.into(), problem }
        };
        let (requests, inbox) = mpsc::channel();
        let job = Self {
            cursors: sinks.into_iter().map(cursor).collect(),
            source_problem: Problem::new(format!("job {name}, source")),
            problem: Problem::new(format!("job {name}")),
            definition,
            view: RwLock::default(),
            phase: watch::Sender::new(Phase::Starting),
            adds: Arc::new(Semaphore::new(MOST_WAITING_ADDS)),
            reader_bytes: AtomicUsize::new(0),
            transaction_bytes: Arc::new(Semaphore::new(settings.transaction_bytes())),
            readers: [(); 2].map(|()| Arc::new(Semaphore::new(MOST_READERS))),
            name,
            id,
            folder,
            settings,
            requests,
        };
        (job, inbox)
    }

    pub fn definition(&self) -> Result<&Arc<Definition>, Status> {
        self.definition.as_ref().map_err(|why| Status::data_loss(format!("job {}: {why}", self.name)))
    }

    pub fn phase(&self) -> Phase {
        *self.phase.borrow()
    }

    /// Changes with the phase, and after each logical time.
    pub fn updates(&self) -> watch::Receiver<Phase> {
        self.phase.subscribe()
    }

    /// What is on the disk. It waits while the job is starting.
    pub async fn view(&self) -> Result<RwLockReadGuard<'_, View>, Status> {
        match self.updates().wait_for(|&phase| phase != Phase::Starting).await.map(|phase| *phase) {
            Ok(Phase::Running) => {}
            _ => return Err(self.unavailable()),
        }
        Ok(self.last_view().await)
    }

    /// Whatever the phase. It is empty until the job has started once.
    pub async fn last_view(&self) -> RwLockReadGuard<'_, View> {
        self.view.read().await
    }

    /// A place for one add, which it takes before it is read and keeps until it is answered.
    pub fn place_for_add(&self) -> Result<OwnedSemaphorePermit, Status> {
        self.adds.clone().try_acquire_owned().map_err(|_| {
            Status::resource_exhausted(format!("{MOST_WAITING_ADDS} adds wait for this job; send this one again later"))
        })
    }

    /// Room for so many more `bytes` of a transaction that `has` some already.
    pub fn room_for(&self, bytes: usize, has: usize) -> Result<OwnedSemaphorePermit, Status> {
        self.transaction_bytes.clone().try_acquire_many_owned(bytes as u32).map_err(|_| {
            match has + bytes > self.settings.transaction_bytes() {
                true => Status::invalid_argument("a transaction may take a quarter of --max-job-memory; split it"),
                false => Status::resource_exhausted("other transactions wait for this job; send this one again later"),
            }
        })
    }

    pub fn place_for_reader(&self, reader: Reader) -> Result<OwnedSemaphorePermit, Status> {
        let kind = ["gets in progress", "subscribers"][reader as usize];
        self.readers[reader as usize]
            .clone()
            .try_acquire_owned()
            .map_err(|_| Status::resource_exhausted(format!("this job has {MOST_READERS} {kind}; end one, or wait")))
    }

    /// Counts the rows that a reader is being sent until the charge is dropped. A slow one keeps them after the job has
    /// let them go, so a subscriber is ended once they pass the job's own limit.
    pub fn charge(&self, entry: &Entry, reader: Reader) -> Result<Charge<'_>, Status> {
        let bytes = entry.rows.iter().map(|(row, _)| row.bytes()).sum();
        let (held, charge) = (self.reader_bytes.fetch_add(bytes, Relaxed), Charge(&self.reader_bytes, bytes));
        match reader {
            Reader::Subscriber if held > self.settings.most_bytes && bytes > SMALL_ENTRY_BYTES => {
                Err(Status::resource_exhausted(
                    "this job's readers hold more than --max-job-memory; end those that have stalled, and subscribe again",
                ))
            }
            _ => Ok(charge),
        }
    }

    pub fn readers(&self) -> usize {
        self.readers.iter().map(|places| MOST_READERS - places.available_permits()).sum()
    }

    pub async fn add(&self, add: Add, place: OwnedSemaphorePermit) -> Result<api::AddChangesResponse, Status> {
        self.ask(|reply| Request::Add(Box::new(actor::Waiting { add, reply, _place: place }))).await?
    }

    pub async fn finish(&self) -> Result<u64, Status> {
        self.ask(Request::Finish).await
    }

    /// Asks it to answer the adds that wait, and close its store. The future is ready when it has.
    pub fn stop(&self) -> impl Future<Output = ()> + use<> {
        let (_, mut updates) = (self.requests.send(Request::Stop), self.updates());
        async move { drop(updates.wait_for(|&phase| phase == Phase::Stopped).await) }
    }

    pub async fn describe(&self) -> api::Job {
        let (phase, view) = (self.phase(), self.last_view().await);
        let state = match phase {
            Phase::Starting => JobState::Starting,
            Phase::Running if view.is_finished => JobState::Finished,
            Phase::Running => JobState::Running,
            Phase::Failed | Phase::Stopped => JobState::Failed,
        };
        let sinks = self.cursors.iter().map(|cursor| &cursor.problem);
        let problems = [&self.problem, &self.source_problem].into_iter().chain(sinks).filter_map(Problem::get);
        api::Job {
            name: self.name.clone(),
            id: self.id.clone(),
            options: self.definition.as_ref().ok().map(|definition| definition.options.clone()),
            state: state.into(),
            problems: problems.chain(view.excess(self.settings.most_bytes)).collect(),
            logical_time: view.progress.time,
            watermark: view.watermark(),
            rows: view.progress.rows,
            late_rows: view.progress.late_rows,
            refused_rows: view.progress.refused_rows,
        }
    }

    /// The actor drops the requests that it cannot serve.
    async fn ask<T>(&self, request: impl FnOnce(oneshot::Sender<T>) -> Request) -> Result<T, Status> {
        let (reply, answer) = oneshot::channel();
        let _ = self.requests.send(request(reply));
        answer.await.map_err(|_| self.unavailable())
    }

    fn unavailable(&self) -> Status {
        let stopped = || format!("job {} has stopped: it was dropped or has failed, or the service ends", self.name);
        Status::unavailable(self.problem.get().unwrap_or_else(stopped))
    }
}

pub struct Charge<'a>(&'a AtomicUsize, usize);

impl Drop for Charge<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}
