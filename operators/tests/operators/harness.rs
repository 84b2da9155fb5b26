//! Runs a dataflow over a history of changes, in every way that must not matter.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use recant_operators::StateMeter;
use recant_operators::differential_dataflow::{VecCollection, input::Input};
use recant_operators::timely::dataflow::ProbeHandle;
use recant_operators::timely::{self, CommunicationConfig, WorkerConfig};

/// The changes of one logical time. A history is a list of them, from time 0.
pub type Batch<D> = Vec<(D, isize)>;
pub type Rows<'s, D> = VecCollection<'s, u64, D>;

pub trait Data: Clone + Ord + Debug + Send + Sync + 'static {}
impl<D: Clone + Ord + Debug + Send + Sync + 'static> Data for D {}

/// Boxed, so that the driver is compiled once for each pair of types, not for each closure.
pub struct Dataflow<I: Data, O: Data>(Arc<Build<I, O>>);
type Build<I, O> = dyn for<'s> Fn(Rows<'s, I>) -> Rows<'s, O> + Send + Sync;

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub workers: usize,
    /// How many of the workers get input.
    pub fed: usize,
    pub serialized: bool,
    /// How many logical times go into one message before the workers step.
    pub times_per_step: usize,
}

pub const SETUPS: [Setup; 6] = [
    Setup { workers: 1, fed: 1, serialized: false, times_per_step: 1 },
    Setup { workers: 1, fed: 1, serialized: false, times_per_step: usize::MAX },
    Setup { workers: 3, fed: 2, serialized: false, times_per_step: 1 },
    Setup { workers: 3, fed: 3, serialized: false, times_per_step: 3 },
    Setup { workers: 3, fed: 3, serialized: true, times_per_step: 1 },
    Setup { workers: 3, fed: 2, serialized: true, times_per_step: 4 },
];

pub struct Run<O> {
    /// For each logical time, the changes as they were emitted, in no particular order.
    pub changes: Vec<Batch<O>>,
    /// What a [`StateMeter`] read on worker 0 after each step. With more workers, others may be a step ahead.
    pub bytes: Vec<usize>,
    pub peak_bytes: usize,
}

impl<I: Data, O: Data> Dataflow<I, O> {
    pub fn new(build: impl for<'s> Fn(Rows<'s, I>) -> Rows<'s, O> + Send + Sync + 'static) -> Self {
        Self(Arc::new(build))
    }

    /// It must have held something on the way.
    #[track_caller]
    pub fn assert_ends_empty(&self, history: &[Batch<I>]) {
        let run = self.run(SETUPS[0], history);
        assert!(run.peak_bytes > 0);
        assert_eq!(run.bytes.last(), Some(&0));
    }

    pub fn run(&self, setup: Setup, history: &[Batch<I>]) -> Run<O> {
        let communication = match setup {
            Setup { serialized: true, workers, .. } => CommunicationConfig::ProcessBinary(workers),
            Setup { workers: 1, .. } => CommunicationConfig::Thread,
            Setup { workers, .. } => CommunicationConfig::Process(workers),
        };
        let (meter, mut worker) = (StateMeter::default(), WorkerConfig::default());
        meter.install(&mut worker);
        let changes = Arc::new(Mutex::new(vec![Batch::new(); history.len()]));
        let shared = (self.0.clone(), history.to_vec(), changes.clone(), meter.clone(), AtomicBool::new(false));
        let guards = timely::execute(timely::Config { communication, worker }, move |worker| {
            let (build, history, changes, meter, failed) = &shared;
            let _alarm = PanicAlarm(failed);
            let (probe, changes, index) = (ProbeHandle::new(), changes.clone(), worker.index());
            let mut input = worker.dataflow::<u64, _, _>(|scope| {
                let (input, rows) = scope.new_collection();
                build(rows)
                    .inspect(move |(row, time, diff)| {
                        // What the end of the input brings comes after the history.
                        changes
                            .lock()
                            .unwrap()
                            .get_mut(*time as usize)
                            .into_iter()
                            .for_each(|batch| batch.push((row.clone(), *diff)));
                    })
                    .probe_with(&probe);
                input
            });
            let mut step_until = |time: u64| {
                while probe.less_than(&time) {
                    assert!(!failed.load(Relaxed), "another worker panicked");
                    worker.step_or_park(Some(Duration::from_millis(1)));
                }
            };
            let (mut bytes, mut dealer) = (Vec::new(), (0..setup.fed).cycle());
            for step in history.chunks(setup.times_per_step) {
                let first = *input.time();
                // Latest first, so that a message is not sorted by time.
                for (offset, batch) in step.iter().enumerate().rev() {
                    for (row, diff) in batch.iter().filter(|_| dealer.next() == Some(index)) {
                        input.update_at(row.clone(), first + offset as u64, *diff);
                    }
                }
                input.advance_to(first + step.len() as u64);
                input.flush();
                step_until(*input.time());
                bytes.push(meter.bytes());
            }
            drop(input);
            step_until(u64::MAX);
            bytes
        });
        let mut bytes: Vec<_> = guards.unwrap().join().into_iter().map(|worker| worker.expect("a worker")).collect();
        let changes = changes.lock().unwrap().clone();
        Run { changes, bytes: bytes.swap_remove(0), peak_bytes: meter.peak_bytes() }
    }

    /// In every setup and after every logical time, the accumulated output is what `model` makes of the history so
    /// far, and no change was emitted that another of the same time undoes or repeats.
    #[track_caller]
    pub fn check(&self, history: &[Batch<I>], model: impl Fn(&[Batch<I>]) -> Batch<O>) {
        self.check_where(history, model, |_| true);
    }

    /// As [`Self::check`], where only some rows must be `minimal`: input that is passed on is not consolidated.
    #[track_caller]
    pub fn check_where(&self, history: &[Batch<I>], model: impl Fn(&[Batch<I>]) -> Batch<O>, minimal: fn(&O) -> bool) {
        let expected: Vec<_> = (1..=history.len()).map(|times| net(&[model(&history[..times])])).collect();
        for setup in SETUPS {
            let changes = self.run(setup, history).changes;
            for (time, expected) in expected.iter().enumerate() {
                assert_eq!(&net(&changes[..=time]), expected, "{setup:?} after {:?}", &history[..=time]);
                let mut emitted: Vec<_> = changes[time].iter().filter(|change| minimal(&change.0)).cloned().collect();
                emitted.sort();
                assert_eq!(emitted, net(&[emitted.clone()]), "needless changes at time {time} in {setup:?}");
            }
        }
    }

    /// As [`Self::check`], with the accumulated output after each logical time spelled out.
    #[track_caller]
    pub fn expect(&self, history: &[Batch<I>], outputs: &[Vec<O>]) {
        assert_eq!(history.len(), outputs.len());
        self.check(history, |past| inserts(outputs[past.len() - 1].clone()));
    }
}

/// Without it, the other workers would wait for ever for one that has panicked.
struct PanicAlarm<'a>(&'a AtomicBool);

impl Drop for PanicAlarm<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(std::thread::panicking(), Relaxed);
    }
}

/// Each row with its net count, in order, unless that is zero.
pub fn net<D: Clone + Ord>(history: &[Batch<D>]) -> Batch<D> {
    let mut counts = BTreeMap::new();
    for (row, diff) in history.iter().flatten() {
        *counts.entry(row.clone()).or_insert(0) += diff;
    }
    counts.into_iter().filter(|(_, count)| *count != 0).collect()
}

pub fn inserts<D>(rows: impl IntoIterator<Item = D>) -> Batch<D> {
    rows.into_iter().map(|row| (row, 1)).collect()
}
