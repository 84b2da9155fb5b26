//! Waiting for another thread without going to sleep at once.

use std::thread;
use std::time::{Duration, Instant};

/// Waking a thread takes longer than a small logical time does, so one that waits keeps looking for this long first.
const LENGTH: Duration = Duration::from_micros(300);

pub(crate) struct SpinWait(Instant);

impl SpinWait {
    pub(crate) fn begin() -> Self {
        Self(Instant::now() + LENGTH)
    }

    /// Whether the wait has been too long to spin through, even allowing for the time that it took to wake.
    pub(crate) fn was_long(&self) -> bool {
        Instant::now() >= self.0 + LENGTH
    }

    /// Whether to look again. The thread that is awaited may need this core, so it is offered first.
    pub(crate) fn goes_on(&self) -> bool {
        thread::yield_now();
        Instant::now() < self.0
    }
}
