//! A cache beside a store, which spares a run the replay of one source: what that source's upsert or check keeps, and
//! the states and the results of the aggregates above it. A change reads only the entries that it touches.
//!
//! It has no format to keep. It fits one build, one plan and one content of the store, and is dropped otherwise.

mod cover;
mod flow;
mod run;
mod shelves;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use recant_plan::{Plan, Rows};
use recant_runtime::StoreSummary;

pub use cover::Cover;
pub use flow::{Cache, STEPS, Step, Writer, hash_of};
use run::Entries;
use shelves::{Mark, Shelves};

use crate::store::Storage;

/// A store that is smaller than this is replayed as quickly.
const LEAST_STORED_BYTES: u64 = 64 << 10;
/// The shelf with the source's fingerprints, or its upsert's rows.
pub const SOURCE_SHELF: usize = 0;

/// Where a [`Session`](crate::Session) keeps its checkpoint, and what it should know to choose one.
#[derive(Clone)]
pub struct Checkpointing {
    /// That of the store.
    pub folder: PathBuf,
    /// The file that this code was loaded from, since only the same build can read a checkpoint.
    pub build: Option<PathBuf>,
    /// For each source, about how many rows it has had and how many this run brings.
    pub rows: Vec<[u64; 2]>,
    /// Whether anybody asks for the [recovered](crate::Session::recovered) result.
    pub needs_result: bool,
}

impl Checkpointing {
    /// For a run that does without one. Rows that it erases from the store must not live on beside it.
    pub fn discard(&self) {
        Shelves::remove(&self.folder);
    }
}

pub struct Checkpoint {
    pub shelves: Arc<Shelves>,
    pub cover: Cover,
    /// Whether an earlier run made it. If not, the source is replayed, and this run makes it.
    pub is_read: bool,
    /// For each aggregate of the cover, its result as earlier runs left it.
    pub results: Vec<Vec<Rows>>,
    folder: PathBuf,
    /// Its mark, but for the store's part of that.
    job: blake3::Hasher,
    /// The digest that the store had at the start.
    first_digest: [u8; 32],
}

impl Checkpoint {
    /// The one that fits, or else a new one, if the plan can have any.
    pub fn open(options: &Checkpointing, plan: &Plan, storage: &Storage, stored: StoreSummary) -> Option<Self> {
        let (job, folder) = (job(options, plan, storage)?, &options.folder);
        let checkpoint = |shelves: Shelves, is_read| {
            let cover = Cover::of(plan, shelves.source())?;
            let is_needed = |&id: &usize| options.needs_result || id != plan.id();
            let result = |(index, id)| if is_needed(id) { shelves.all(Self::shelves_of(index)[1]) } else { Vec::new() };
            let results = cover.aggregates.iter().enumerate().map(result).collect();
            let (shelves, folder, job) =
                (Some(Arc::new(shelves)).filter(|it| !it.is_given_up())?, folder.clone(), job.clone());
            Some(Self { shelves, cover, is_read, results, folder, job, first_digest: stored.digest })
        };
        // Reading by key is slower for each row than a replay is.
        let serves =
            |source: usize| !storage.sources[source].is_snapshot && options.rows[source][1] <= options.rows[source][0];
        let found = Shelves::open(folder, mark(&job, stored)).filter(|shelves| serves(shelves.source()));
        found.and_then(|shelves| checkpoint(shelves, true)).or_else(|| {
            Shelves::remove(folder);
            let rows = |&source: &usize| (options.rows[source].iter().sum::<u64>(), Reverse(source));
            let largest = (0..storage.sources.len()).max_by_key(rows).filter(|&it| !storage.sources[it].is_snapshot)?;
            checkpoint(Shelves::begin(folder, largest), false)
        })
    }

    /// Those with the states and with the results of the aggregate that has this index in the cover.
    pub fn shelves_of(aggregate: usize) -> [usize; 2] {
        [1, 2].map(|shelf| SOURCE_SHELF + 2 * aggregate + shelf)
    }

    /// Whether there is something to write, once the store is as `stored` says. If not, an outdated one is removed.
    ///
    /// Rows that a compaction has erased must not live on here.
    pub fn is_due(&self, stored: StoreSummary, is_sound: bool) -> bool {
        let is_current = self.is_read && stored.digest == self.first_digest;
        let is_due = !is_current && is_sound && stored.bytes >= LEAST_STORED_BYTES && !stored.was_compacted;
        if !is_current && !is_due {
            self.remove();
        }
        is_due
    }

    pub fn seal(&self, stored: StoreSummary) {
        self.shelves.seal(mark(&self.job, stored));
    }

    pub fn remove(&self) {
        Shelves::remove(&self.folder);
    }
}

/// A build is known by the size and the time of its file.
fn job(checkpointing: &Checkpointing, plan: &Plan, storage: &Storage) -> Option<blake3::Hasher> {
    let program = checkpointing.build.as_ref()?.metadata().ok()?;
    let build = (env!("CARGO_PKG_VERSION"), program.len(), program.modified().ok()?);
    let sources = plan.sources().into_iter().zip(&storage.sources);
    let sources = Vec::from_iter(sources.map(|(own, stored)| (own.is_checked(), own.identity(), &stored.places)));
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{plan} {:?}", (build, sources, storage.has_corrections)).as_bytes());
    Some(hasher)
}

fn mark(job: &blake3::Hasher, stored: StoreSummary) -> Mark {
    job.clone().update(&stored.digest).finalize().into()
}
