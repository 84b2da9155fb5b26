//! What every sink does: follow a feed, and try again until each part of it has arrived.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use crate::job::{Cursor, Entry, Job, Phase};
use crate::log;

/// A sink that is behind takes logical times together, until they have this many rows.
const FULL_ROWS: usize = 10_000;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub trait Sink {
    /// Takes the next entries. All the earlier ones have been sent.
    fn load(&mut self, entries: &[Arc<Entry>], cursor: &Cursor);

    /// Sends what is left of them. After an error, it is called again.
    fn send(&mut self, cursor: &Cursor) -> Result<(), Setback>;
}

/// Why an attempt has failed, and the least time that the other side asks for before the next.
pub struct Setback {
    pub why: String,
    pub wait: Duration,
}

impl From<String> for Setback {
    fn from(why: String) -> Self {
        Self { why, wait: Duration::ZERO }
    }
}

pub fn follow(job: &Job, cursor: &Cursor, mut sink: impl Sink, runtime: &Handle) {
    while let Some((entries, time)) = runtime.block_on(undelivered(job, cursor)) {
        sink.load(&entries, cursor);
        let mut pauses = pauses();
        while let Err(Setback { why, wait }) = sink.send(cursor) {
            if job.phase() != Phase::Stopped {
                cursor.problem.set(Some(why));
            }
            if is_stopped_within(job, wait.max(pauses.next().unwrap_or(LONGEST_PAUSE))) {
                return;
            }
        }
        cursor.delivered.store(time, Relaxed);
        cursor.problem.set(None);
    }
}

/// The waits between attempts, which double. Each is cut by a random part, so that jobs do not all try at once.
pub fn pauses() -> impl Iterator<Item = Duration> {
    let pauses = std::iter::successors(Some(FIRST_PAUSE), |pause| Some(LONGEST_PAUSE.min(2 * *pause)));
    pauses.map(|pause| pause * (500 + (RandomState::new().hash_one(pause) % 500) as u32) / 1000)
}

/// Sleeps for `pause`, unless the job stops first.
pub fn is_stopped_within(job: &Job, pause: Duration) -> bool {
    let began = Instant::now();
    while job.phase() != Phase::Stopped {
        let Some(left) = pause.checked_sub(began.elapsed()) else { return false };
        thread::sleep(left.min(FIRST_PAUSE));
    }
    true
}

/// Counts and logs rows that can never be delivered.
pub fn give_up(cursor: &Cursor, job: &str, rows: u64, why: &str) {
    cursor.refused.fetch_add(rows, Relaxed);
    log::line(format_args!("job {job}, sink {}: gave up {rows} of its rows: {why}", cursor.sink));
}

/// Waits for a logical time that the sink has not had. Returns entries and the time that they reach, until the job stops.
async fn undelivered(job: &Job, cursor: &Cursor) -> Option<(Vec<Arc<Entry>>, u64)> {
    let mut updates = job.updates();
    while *updates.borrow_and_update() != Phase::Stopped {
        if let Ok(view) = job.view().await
            && let delivered = cursor.delivered.load(Relaxed)
            && delivered < view.progress.time
        {
            let (mut entries, mut rows) = (Vec::new(), 0);
            for entry in view.after(cursor.feed, delivered) {
                rows += entry.rows.len();
                entries.push(entry.clone());
                if rows >= FULL_ROWS {
                    return Some((entries, entry.time));
                }
            }
            return Some((entries, view.progress.time));
        }
        updates.changed().await.ok()?;
    }
    None
}
