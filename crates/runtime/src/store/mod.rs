//! Durable state: a dataflow's input in an SQLite file, one transaction for each save.

mod agreement;
mod compaction;
mod database;
mod encoding;
mod error;
mod head;
mod log;
mod privacy;
mod queue;
mod segment;
mod spill;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, PoisonError};

pub(crate) use agreement::Standing;
pub(crate) use compaction::{Compaction, Forget, Upgrade};
pub(crate) use encoding::Encoding;
pub use encoding::Packing;
pub(crate) use error::{Fault, Result};
pub use error::{StoreError, StoreErrorKind};
pub(crate) use log::{Addition, Log};
pub use segment::Pack;
pub(crate) use segment::{Segment, Segments};

use compaction::{Rewrite, Terms};
use database::{Database, Stored, Writing};
use head::{Contents, Head, Tally};
use log::Journaling;
use queue::Front;
use spill::Spill;

/// A folder in which a [`Runner`](crate::Runner) keeps its [`Journal`](crate::Journal)s, so that a later run goes on
/// where it stopped, however it stopped.
///
/// The store holds input, not the operators' state, so the later run may have another number of workers, or be a later
/// release. It replays the input without showing the output again.
///
/// ```
/// use recant::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// let start = |workers| -> Result<_, Box<dyn std::error::Error>> {
///     let store = Store::open(&folder, "sales by product")?;
///     Ok(Runner::with_workers(workers).store(store).build(|flow| {
///         let (sales, rows) = flow.input::<(String, i64)>();
///         let rows = flow.journal("sales").folded().keep(rows);
///         (sales, flow.output(rows.group(Sum).results))
///     })?)
/// };
///
/// let (mut run, (sales, _)) = start(1)?;
/// sales.update_all([(("pears".into(), 30), 1), (("pears".into(), 1200), 1), (("plums".into(), 7), 1)]);
/// run.commit()?;
/// drop(run);
///
/// let (mut run, (sales, totals)) = start(3)?;
/// sales.retract(("pears".into(), 1200));
/// run.commit()?;
/// let total = |sum: i64| ("pears".to_string(), Some(Number::from(sum)));
/// assert_eq!(totals.changes(), [(total(1230), 1, -1).into(), (total(30), 1, 1).into()]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    database: Database,
    /// The saves that the store was found with, the latest last.
    found: Vec<Head>,
    /// The save that the run goes on from, and then its own latest.
    head: Head,
    /// What the job is called from the next save on.
    next_name: Option<String>,
    was_compacted: bool,
    /// By the names of the journals that are queues.
    fronts: BTreeMap<String, Front>,
    pub(crate) is_saved_by_hand: bool,
}

/// What a [`Store`] holds, by which something that is derived from it can tell that it is out of date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// It differs if the changes in the store do.
    pub digest: [u8; 32],
    /// The size of those changes.
    pub bytes: u64,
    /// Whether this run has erased any.
    pub was_compacted: bool,
}

/// What a save has beside its changes.
#[derive(Clone, Default)]
pub(crate) struct Save {
    /// The first logical time that it does not cover.
    pub(crate) time: u64,
    pub(crate) finished_at: Option<u64>,
    pub(crate) bookmark: Vec<u8>,
}

impl Store {
    /// Opens the store in `folder`, or makes one, and keeps others out until it is dropped.
    ///
    /// `job` describes whatever gives the rows their meaning, such as the dataflow and its parameters. Once a store
    /// holds a logical time, it opens only with the same text.
    pub fn open(folder: impl AsRef<Path>, job: &str) -> std::result::Result<Self, StoreError> {
        Self::over(Database::open(folder.as_ref()), folder.as_ref(), job)
    }

    /// One that ends with the process. It serves to [start again](crate::Runner::reconnect) with another dataflow.
    pub fn in_memory() -> std::result::Result<Self, StoreError> {
        Self::over(Database::in_memory(), &std::env::temp_dir(), "")
    }

    fn over(database: Result<Database>, folder: &Path, job: &str) -> std::result::Result<Self, StoreError> {
        let open = || {
            let database = database?;
            let found = database.heads()?;
            if let Some(other) = found.last().filter(|head| head.time > 0 && head.job != job) {
                return Err(Fault(StoreErrorKind::OtherJob(format!("it was made for `{}`, not `{job}`", other.job))));
            }
            let head = Head { job: job.to_owned(), ..Head::default() };
            Ok(Self {
                folder: folder.to_owned(),
                database,
                found,
                head,
                next_name: None,
                was_compacted: false,
                fronts: BTreeMap::new(),
                is_saved_by_hand: false,
            })
        };
        open().map_err(|fault| fault.within(folder))
    }

    /// Leaves saving to [`Runner::save`](crate::Runner::save), so that the caller can act on a logical time's output
    /// first, add a bookmark, or save several logical times at once. Otherwise every commit saves.
    pub fn saved_by_hand(self) -> Self {
        Self { is_saved_by_hand: true, ..self }
    }

    /// From its next save on, the store opens with this `job` in place of the one that it was opened with.
    pub fn renamed(self, job: &str) -> Self {
        Self { next_name: Some(job.to_owned()), ..self }
    }

    pub(crate) fn error(&self, fault: Fault) -> StoreError {
        fault.within(&self.folder)
    }

    pub(crate) fn standing(&self) -> Standing {
        Standing::of(&self.found)
    }

    /// Chooses the save to go on from, given every process's standing. Nothing is written yet.
    pub(crate) fn agree(&mut self, standings: &[Standing], process: usize) -> Result<()> {
        let (seat, time) = agreement::agree(standings, process)?;
        let head = self.found.iter().find(|head| head.time == time).cloned().unwrap_or_default();
        self.head = Head { seat, job: self.head.job.clone(), ..head };
        Ok(())
    }

    /// The first logical time that is not stored.
    pub(crate) fn time(&self) -> u64 {
        self.head.time
    }

    pub(crate) fn finished_at(&self) -> Option<u64> {
        self.head.finished_at
    }

    pub(crate) fn bookmark(&self) -> &[u8] {
        &self.head.bookmark
    }

    pub(crate) fn journals(&self) -> impl Iterator<Item = &str> {
        self.head.journals.keys().map(String::as_str)
    }

    pub(crate) fn summary(&self) -> Summary {
        let Head { seat, finished_at, journals, .. } = &self.head;
        let digest =
            blake3::hash(&postcard::to_stdvec(&(seat, finished_at, journals)).expect("it is plain data")).into();
        Summary {
            digest,
            bytes: journals.values().map(|it| it.contents.bytes).sum(),
            was_compacted: self.was_compacted,
        }
    }

    /// Makes it as if it had just been opened.
    pub(crate) fn reopen(&mut self) {
        self.found = vec![self.head.clone()];
    }

    /// Visits the segments of some `journals` up to the agreed save, in order of time, and fails if any is missing.
    pub(crate) fn read<E: From<StoreError>>(
        &self,
        journals: &[&str],
        mut each: impl FnMut(&str, Segment) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut seen: BTreeMap<String, Contents> = BTreeMap::new();
        let latest = self.found.last().map_or(0, |head| head.time);
        if self.database.last_time().map_err(|fault| self.error(fault))? >= Some(latest) {
            return Err(self.error(Fault::damaged("the record of the latest save is missing")).into());
        }
        let mut query = self.database.query(journals).map_err(|fault| self.error(fault))?;
        for stored in query.segments().map_err(|fault| self.error(fault))? {
            let Stored { journal, segment, checksum } = stored.map_err(|fault| self.error(fault))?;
            if segment.time < self.head.time {
                seen.entry(journal.clone()).or_default().add(&segment, &checksum);
                each(&journal, segment)?;
            }
        }
        let expected = |journal: &str| self.head.journals.get(journal).map(|tally| tally.contents).unwrap_or_default();
        match journals.iter().all(|&journal| seen.remove(journal).unwrap_or_default() == expected(journal)) {
            true => Ok(()),
            false => Err(self.error(Fault::damaged("some of its changes are missing")).into()),
        }
    }

    /// Brings a store of an earlier format to today's, in one transaction. All the processes have the agreed save, so
    /// no other is kept.
    pub(crate) fn upgrade(&mut self, logs: &[MutexGuard<Log>]) -> std::result::Result<(), StoreError> {
        if self.database.is_current().map_err(|fault| self.error(fault))? {
            return Ok(());
        }
        let upgrade = || {
            let (writing, mut head) = (self.database.write()?, self.head.clone());
            writing.return_to(&head)?;
            for log in logs {
                if let Some((tally, upgrade)) = head.journals.get_mut(&log.terms.name).zip(log.upgrade.as_deref()) {
                    *tally = self.rewrite(&log.terms, upgrade, &writing)?;
                }
            }
            writing.drop_heads_before(&head)?;
            writing.put_head(&head)?;
            writing.put_version()?;
            writing.commit().map(|()| head)
        };
        self.head = upgrade().map_err(|fault| self.error(fault))?;
        self.found = vec![self.head.clone()];
        Ok(())
    }

    /// Takes the seat, and gives up any save after the agreed one. It must be done before the first commit.
    pub(crate) fn begin(&mut self, logs: &mut [MutexGuard<Log>]) -> Result<()> {
        logs.iter_mut().for_each(|log| log.terms.watermark = log.watermark);
        let writing = self.database.write()?;
        writing.return_to(&self.head)?;
        writing.put_head(&self.head)?;
        writing.commit()
    }

    /// If it fails, the store stays as it was.
    pub(crate) fn save(&mut self, Save { time, finished_at, bookmark }: Save, additions: &[Addition]) -> Result<()> {
        let (writing, mut head, mut compacts) = (self.database.write()?, self.head.clone(), false);
        let mut fronts = self.fronts.clone();
        // After a commit every process has the last save, so none will go back behind it and it can be compacted.
        if time > head.time {
            for Addition { terms, .. } in additions {
                if let Some(tally) = head.journals.get_mut(&terms.name).filter(|it| terms.is_worth_compacting(it))
                    && let Some(compaction) = &terms.compaction
                {
                    *tally =
                        self.rewrite(terms, &*compaction.lock().unwrap_or_else(PoisonError::into_inner), &writing)?;
                    compacts = true;
                }
                if let Some(tally) = head.journals.get_mut(&terms.name).filter(|_| terms.is_queue) {
                    fronts.entry(terms.name.clone()).or_default().advance(terms, &mut tally.contents, &writing)?;
                }
            }
            writing.drop_heads_before(&head)?;
            writing.put_head(&head)?;
        }
        for Addition { terms: Journaling { name, .. }, segments, .. } in additions {
            for segment in segments {
                writing.add(name, segment, &mut head.journals.entry(name.clone()).or_default().contents)?;
            }
        }
        let head = Head { job: self.next_name.clone().unwrap_or(head.job), time, finished_at, bookmark, ..head };
        writing.put_head(&head)?;
        writing.commit()?;
        (self.head, self.fronts, self.was_compacted) = (head, fronts, self.was_compacted || compacts);
        Ok(())
    }

    fn rewrite(&self, journal: &Journaling, rewrite: &dyn Rewrite, writing: &Writing) -> Result<Tally> {
        let (name, contents) = ([&*journal.name], self.head.journals[&journal.name].contents);
        let fold = journal.is_folded.then(|| self.head.time - 1);
        let terms = Terms { folder: &self.folder, contents, fold, watermark: journal.watermark };
        let (mut query, mut spill, mut seen) =
            (self.database.query(&name)?, Spill::new(&self.folder, 1), Contents::default());
        let mut segments = query.segments()?.map(|stored| {
            stored.inspect(|stored| seen.add(&stored.segment, &stored.checksum)).map(|stored| stored.segment)
        });
        rewrite.rewrite(&terms, &mut segments, &mut spill)?;
        drop(segments);
        // The new segments would hide that one of the old was missing.
        if seen != contents {
            return Err(Fault::damaged("some of its changes are missing"));
        }
        writing.clear(&journal.name)?;
        let mut contents = Contents::default();
        spill.take(0).try_for_each(|segment| writing.add(&journal.name, &segment?, &mut contents))?;
        Ok(Tally { contents, compacted_bytes: contents.bytes })
    }
}
