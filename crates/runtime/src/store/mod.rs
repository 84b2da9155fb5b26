//! Durable state: a dataflow's input in an SQLite file, one transaction for each save.

mod agreement;
mod database;
mod error;
mod head;
mod log;
mod privacy;
mod segment;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::MutexGuard;

pub(crate) use agreement::Standing;
pub(crate) use error::{Fault, Result};
pub use error::{StoreError, StoreErrorKind};
pub(crate) use log::Log;
pub(crate) use segment::{Segment, Segments};

use database::{Database, Stored, Writing};
use head::{Contents, Head, Tally};
use log::Rewrite;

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
    pub(crate) is_saved_by_hand: bool,
}

impl Store {
    /// Opens the store in `folder`, or makes one, and keeps others out until it is dropped.
    ///
    /// `job` describes whatever gives the rows their meaning, such as the dataflow and its parameters. Once a store
    /// holds a logical time, it opens only with the same text.
    pub fn open(folder: impl AsRef<Path>, job: &str) -> std::result::Result<Self, StoreError> {
        let folder = folder.as_ref();
        let open = || {
            let database = Database::open(folder)?;
            let found = database.heads()?;
            if let Some(other) = found.last().filter(|head| head.time > 0 && head.job != job) {
                return Err(Fault(StoreErrorKind::OtherJob(format!("it was made for `{}`, not `{job}`", other.job))));
            }
            let head = Head { job: job.to_owned(), ..Head::default() };
            Ok(Self { folder: folder.to_owned(), database, found, head, is_saved_by_hand: false })
        };
        open().map_err(|fault| fault.within(folder))
    }

    /// Leaves saving to [`Runner::save`](crate::Runner::save), so that the caller can act on a logical time's output
    /// first, add a bookmark, or save several logical times at once. Otherwise every commit saves.
    pub fn saved_by_hand(self) -> Self {
        Self { is_saved_by_hand: true, ..self }
    }

    /// What was given to the latest [`Runner::save`](crate::Runner::save) that the folder holds. In a cluster, a run may
    /// go on from the one before: see [`Connected::bookmark`](crate::Connected::bookmark).
    pub fn latest_bookmark(&self) -> &[u8] {
        self.found.last().map_or(&[], |head| &head.bookmark)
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

    /// Visits the segments up to the agreed save, in order of time, and fails if any of them is missing.
    pub(crate) fn read<E: From<StoreError>>(
        &self,
        mut each: impl FnMut(&str, Segment) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut seen: BTreeMap<String, Contents> = BTreeMap::new();
        let latest = self.found.last().map_or(0, |head| head.time);
        let mut query = self.database.query().map_err(|fault| self.error(fault))?;
        for stored in query.segments(None).map_err(|fault| self.error(fault))? {
            let Stored { journal, segment, checksum } = stored.map_err(|fault| self.error(fault))?;
            if segment.time >= latest {
                return Err(self.error(Fault::damaged("the record of the latest save is missing")).into());
            } else if segment.time < self.head.time {
                seen.entry(journal.clone()).or_default().add(&segment, &checksum);
                each(&journal, segment)?;
            }
        }
        let is_whole = |(journal, tally): (&String, &Tally)| seen.remove(journal).unwrap_or_default() == tally.contents;
        match self.head.journals.iter().all(is_whole) && seen.is_empty() {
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
        // A rewrite would hide that a segment is missing.
        self.read(|_, _| Ok::<_, StoreError>(()))?;
        let upgrade = || {
            let (writing, mut head) = (self.database.write()?, self.head.clone());
            writing.return_to(&head)?;
            for log in logs {
                if let Some((tally, upgrade)) = head.journals.get_mut(&log.name).zip(log.upgrade.as_deref()) {
                    *tally = self.rewrite(log, upgrade, &writing)?;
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
        logs.iter_mut().for_each(|log| log.saved_watermark = log.watermark);
        let writing = self.database.write()?;
        writing.return_to(&self.head)?;
        writing.put_head(&self.head)?;
        writing.commit()
    }

    /// Stores the changes before `time`. If that fails, the store and the logs stay as they were.
    pub(crate) fn save(
        &mut self,
        time: u64,
        finished_at: Option<u64>,
        mark: &[u8],
        logs: &mut [MutexGuard<Log>],
    ) -> Result<()> {
        if let Some(fault) = logs.iter().find_map(|log| log.fault.clone()) {
            return Err(fault);
        }
        let (writing, mut head) = (self.database.write()?, self.head.clone());
        // After a commit every process has the last save, so none will go back behind it and it can be compacted.
        if time > head.time {
            for log in logs.iter() {
                if let Some(tally) = head.journals.get_mut(&log.name)
                    && let Some(compact) = log.compaction(tally)
                {
                    *tally = self.rewrite(log, compact, &writing)?;
                }
            }
            writing.drop_heads_before(&head)?;
            writing.put_head(&head)?;
        }
        for log in logs.iter() {
            for segment in log.unsaved.0.iter().filter(|segment| segment.time < time) {
                writing.add(&log.name, segment, &mut head.journals.entry(log.name.clone()).or_default().contents)?;
            }
        }
        let head = Head { time, finished_at, bookmark: mark.to_vec(), ..head };
        writing.put_head(&head)?;
        writing.commit()?;

        self.head = head;
        for log in logs {
            log.unsaved.0.retain(|segment| segment.time >= time);
            log.saved_watermark = log.watermark;
        }
        Ok(())
    }

    fn rewrite(&self, log: &Log, rewrite: &Rewrite, writing: &Writing) -> Result<Tally> {
        let mut query = self.database.query()?;
        let rewritten = rewrite(log, &mut query.segments(Some(&log.name))?.map(|stored| Ok(stored?.segment)))?;
        writing.clear(&log.name)?;
        let mut contents = Contents::default();
        rewritten.0.iter().try_for_each(|segment| writing.add(&log.name, segment, &mut contents))?;
        Ok(Tally { contents, compacted_bytes: contents.bytes })
    }
}
