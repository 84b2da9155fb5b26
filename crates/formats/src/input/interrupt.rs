//! SIGINT and SIGTERM. The first asks the readers to end their input, and a later one ends the process.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// `timeout` and its like signal a process and then its group, which must count as once.
const ECHO: Duration = Duration::from_millis(200);

/// The number of the signal, or 0.
static REQUESTED: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

pub fn listen() -> io::Result<()> {
    let (requested, is_fatal) = (Arc::<AtomicUsize>::default(), Arc::<AtomicBool>::default());
    if REQUESTED.set(Arc::clone(&requested)).is_err() {
        return Ok(());
    }
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&is_fatal))?;
        flag::register_usize(signal, Arc::clone(&requested), signal as usize)?;
    }
    let arm = move || {
        while !is_requested() {
            thread::sleep(ECHO);
        }
        thread::sleep(ECHO);
        is_fatal.store(true, Ordering::SeqCst);
    };
    thread::Builder::new().name("signals".to_owned()).spawn(arm).map(drop)
}

/// The number of the signal that has come, if one has.
pub fn signal() -> Option<u8> {
    Some(REQUESTED.get()?.load(Ordering::SeqCst) as u8).filter(|&number| number != 0)
}

pub(super) fn is_requested() -> bool {
    signal().is_some()
}
