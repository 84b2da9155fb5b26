//! Ends a run that takes too much memory, with an error in place of the kernel's kill.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use recant_operators::StateMeter;
use recant_plan::{Error, Result};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::console::Console;

const POLL: Duration = Duration::from_millis(50);

/// It watches until it is dropped.
pub struct Watchdog {
    meter: Arc<Mutex<StateMeter>>,
    _alive: Sender<()>,
}

impl Watchdog {
    pub fn start(most_bytes: Option<u64>, console: Arc<dyn Console>) -> Result<Self> {
        let ((alive, ended), meter) = (mpsc::channel::<()>(), Arc::<Mutex<StateMeter>>::default());
        let watched = meter.clone();
        let watch = move || {
            let (mut system, mut most_bytes) = (System::new(), most_bytes);
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let most = *most_bytes.get_or_insert_with(|| default_limit(&mut system));
                if resident_bytes(&mut system).is_some_and(|bytes| bytes > most) {
                    console.abort(&excess(most, &watched.lock().unwrap_or_else(PoisonError::into_inner)));
                }
            }
        };
        let thread = thread::Builder::new().name("memory".into()).spawn(watch);
        thread.map(|_| Self { meter, _alive: alive }).map_err(|error| Error::io("cannot start a thread", error))
    }

    /// Says where to look for the largest operator.
    pub fn ask(&self, meter: &StateMeter) {
        *self.meter.lock().unwrap_or_else(PoisonError::into_inner) = meter.clone();
    }
}

fn default_limit(system: &mut System) -> u64 {
    system.refresh_memory();
    let limits = [Some(system.total_memory()), system.cgroup_limits().map(|limits| limits.total_memory)];
    limits.into_iter().flatten().filter(|&bytes| bytes > 0).min().map_or(u64::MAX, |bytes| bytes / 10 * 9)
}

fn resident_bytes(system: &mut System) -> Option<u64> {
    let (own, kind) = (sysinfo::get_current_pid().ok()?, ProcessRefreshKind::nothing().without_tasks().with_memory());
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, kind);
    Some(system.process(own)?.memory())
}

fn excess(most_bytes: u64, meter: &StateMeter) -> Error {
    let largest = match meter.largest().filter(|&(_, bytes)| bytes > 0) {
        Some((name, bytes)) => format!("its largest operator is {name}, with about {} MiB", bytes.div_ceil(1 << 20)),
        None => "it has yet to end its first logical time, or to replay its state".to_owned(),
    };
    Error::Run(format!(
        "the run needs more than {} MiB; {largest}. Raise --max-memory, or bound the state with --lateness or --expire",
        most_bytes >> 20
    ))
}
