//! The SQLite file. Whatever is read from it has passed its checksum.

use std::cell::Cell;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, Row, Statement, Transaction, params, params_from_iter};

use super::error::{Fault, Result};
use super::head::{Contents, Head};
use super::{Segment, StoreErrorKind, privacy};

const FILE: &str = "state.sqlite";
/// The file, and those that SQLite keeps beside it.
const SUFFIXES: [&str; 4] = ["", "-wal", "-shm", "-journal"];
const APPLICATION: u32 = u32::from_be_bytes(*b"RCNT");
/// Version 1 has the same tables. Its rows may need an [upgrade](super::compaction::Upgrade).
const FORMAT_VERSION: u32 = 2;

/// Without `fullfsync`, a sync on macOS stops at the drive's cache. `secure_delete` writes zeros over what is deleted.
const SETTINGS: &str =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON";

const TABLES: &str = "
    CREATE TABLE saves (time INTEGER PRIMARY KEY, checksum BLOB NOT NULL, head BLOB NOT NULL) STRICT;
    CREATE TABLE segments (
        journal TEXT NOT NULL,
        time INTEGER NOT NULL,
        changes INTEGER NOT NULL,
        retractions INTEGER NOT NULL,
        checksum BLOB NOT NULL,
        bytes BLOB NOT NULL
    ) STRICT;
    CREATE INDEX segments_by_time ON segments (time);";

#[derive(Debug)]
pub(super) struct Database {
    connection: Connection,
    /// Whether the file or its write-ahead log may still have the bytes of deleted rows.
    has_remains: Cell<bool>,
}

impl Database {
    /// Holds SQLite's exclusive lock until it is dropped.
    pub(super) fn open(folder: &Path) -> Result<Self> {
        privacy::create(folder, FILE)?;
        // SQLite would read a relative path that starts with `file:` as a URI.
        let folder = std::path::absolute(folder)?;
        let connection = Connection::open(folder.join(FILE))?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.execute_batch(SETTINGS)?;

        let number = |query| connection.query_one(query, [], |row| row.get::<_, u32>(0));
        let has_tables = number("SELECT count(*) FROM sqlite_schema")? > 0;
        match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
            (APPLICATION, 1..=FORMAT_VERSION) => connection.execute_batch("BEGIN EXCLUSIVE; COMMIT")?,
            (APPLICATION, version) if version > FORMAT_VERSION => {
                return Err(Fault(StoreErrorKind::NewerFormat(version)));
            }
            (0, 0) if !has_tables => {
                connection.execute_batch(&format!(
                    "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
                    BEGIN EXCLUSIVE; PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT_VERSION};
                    {TABLES} COMMIT"
                ))?;
                // SQLite syncs the folder, but a new folder's own name must outlast a power cut too.
                if cfg!(unix) {
                    File::open(folder.parent().unwrap_or(&folder))?.sync_all()?;
                }
            }
            _ => return Err(Fault::damaged(format!("{FILE} is another program's database"))),
        }
        SUFFIXES.iter().try_for_each(|suffix| privacy::tighten(&folder.join(format!("{FILE}{suffix}"))))?;
        // An earlier run may have been killed between a compaction and its checkpoint.
        Ok(Self { connection, has_remains: Cell::new(has_tables) })
    }

    pub(super) fn in_memory() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(&format!(
            "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA user_version = {FORMAT_VERSION}; {TABLES}"
        ))?;
        Ok(Self { connection, has_remains: Cell::new(false) })
    }

    /// Whether it has today's format.
    pub(super) fn is_current(&self) -> Result<bool> {
        Ok(self.connection.query_one("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? == FORMAT_VERSION)
    }

    /// The latest save comes last.
    pub(super) fn heads(&self) -> Result<Vec<Head>> {
        let mut query = self.connection.prepare("SELECT time, checksum, head FROM saves ORDER BY time")?;
        let heads = query.query_and_then([], |row| {
            let (time, checksum, bytes): (i64, [u8; 32], Vec<u8>) = row.try_into()?;
            let head = postcard::from_bytes::<Head>(&bytes).ok();
            head.filter(|head| blake3::hash(&bytes) == checksum && head.time == time.cast_unsigned())
                .ok_or_else(|| Fault::damaged("the record of a save fails its checksum"))
        })?;
        heads.collect()
    }

    /// For the segments of these journals.
    pub(super) fn query<'a>(&'a self, journals: &'a [&'a str]) -> Result<Query<'a>> {
        let statement = self.connection.prepare(&format!(
            "SELECT journal, time, changes, retractions, checksum, bytes FROM segments WHERE journal IN ({}) ORDER BY time",
            vec!["?"; journals.len()].join(",")
        ))?;
        Ok(Query(statement, journals))
    }

    /// The latest logical time that has a segment.
    pub(super) fn last_time(&self) -> Result<Option<u64>> {
        let last =
            self.connection.query_one("SELECT max(time) FROM segments", [], |row| row.get::<_, Option<i64>>(0))?;
        Ok(last.map(i64::cast_unsigned))
    }

    pub(super) fn write(&self) -> Result<Writing<'_>> {
        Ok(Writing(self.connection.unchecked_transaction()?, self))
    }

    /// Moves the zeroed pages from the write-ahead log to the file, and empties the log. A failure, as on a full disk,
    /// does not undo the save before it, and is made up for after the next.
    fn erase_remains(&self) {
        if self.has_remains.get() && self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").is_ok() {
            self.has_remains.set(false);
        }
    }
}

pub(super) struct Stored {
    pub(super) journal: String,
    pub(super) segment: Segment,
    pub(super) checksum: [u8; 32],
}

impl Stored {
    /// The `row` begins with the columns of the table of segments.
    fn of(row: &Row) -> Result<Self> {
        let (journal, time, changes, retractions, checksum, bytes): (String, _, _, _, _, _) = row.try_into()?;
        let [time, changes, retractions] = [time, changes, retractions].map(i64::cast_unsigned);
        let segment = Segment { time, changes, retractions, bytes, latest: None };
        match segment.checksum(&journal) == checksum {
            true => Ok(Self { journal, segment, checksum }),
            false => Err(Fault::damaged(format!("logical time {time} of {journal:?} fails its checksum"))),
        }
    }
}

pub(super) struct Query<'a>(Statement<'a>, &'a [&'a str]);

impl Query<'_> {
    /// In order of time.
    pub(super) fn segments(&mut self) -> Result<impl Iterator<Item = Result<Stored>>> {
        Ok(self.0.query_and_then(params_from_iter(self.1), Stored::of)?)
    }
}

/// A transaction, which is undone if it is dropped.
pub(super) struct Writing<'a>(Transaction<'a>, &'a Database);

impl Writing<'_> {
    pub(super) fn add(&self, journal: &str, segment: &Segment, contents: &mut Contents) -> Result<()> {
        let checksum = segment.checksum(journal);
        let [time, changes, retractions] = [segment.time, segment.changes, segment.retractions].map(u64::cast_signed);
        let mut insert = self.0.prepare_cached("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)")?;
        insert.execute(params![journal, time, changes, retractions, checksum, segment.bytes])?;
        contents.add(segment, &checksum);
        Ok(())
    }

    /// A journal's first segment from this logical `time` on, with its id.
    pub(super) fn first_since(&self, journal: &str, time: u64) -> Result<Option<(i64, Stored)>> {
        let mut query =
            self.0.prepare_cached("SELECT *, rowid FROM segments WHERE journal = ? AND time >= ? ORDER BY time")?;
        let found = |row: &Row| Ok((row.get("rowid")?, Stored::of(row)?));
        query.query_and_then(params![journal, time.cast_signed()], found)?.next().transpose()
    }

    pub(super) fn delete(&self, id: i64) -> Result<()> {
        self.0.prepare_cached("DELETE FROM segments WHERE rowid = ?")?.execute([id])?;
        Ok(())
    }

    pub(super) fn clear(&self, journal: &str) -> Result<()> {
        self.0.execute("DELETE FROM segments WHERE journal = ?", [journal])?;
        self.1.has_remains.set(true);
        Ok(())
    }

    /// Removes what was saved after `head`.
    pub(super) fn return_to(&self, head: &Head) -> Result<()> {
        self.0.execute("DELETE FROM segments WHERE time >= ?", [head.time.cast_signed()])?;
        self.0.execute("DELETE FROM saves WHERE time > ?", [head.time.cast_signed()])?;
        Ok(())
    }

    pub(super) fn drop_heads_before(&self, head: &Head) -> Result<()> {
        self.0.prepare_cached("DELETE FROM saves WHERE time < ?")?.execute([head.time.cast_signed()])?;
        Ok(())
    }

    pub(super) fn put_version(&self) -> Result<()> {
        Ok(self.0.pragma_update(None, "user_version", FORMAT_VERSION)?)
    }

    pub(super) fn put_head(&self, head: &Head) -> Result<()> {
        let bytes = postcard::to_stdvec(head).expect("a head is plain data");
        let mut insert = self.0.prepare_cached("INSERT OR REPLACE INTO saves VALUES (?, ?, ?)")?;
        insert.execute(params![head.time.cast_signed(), blake3::hash(&bytes).as_bytes(), bytes])?;
        Ok(())
    }

    /// Returns once the transaction is on the disk.
    pub(super) fn commit(self) -> Result<()> {
        let Self(transaction, database) = self;
        transaction.commit()?;
        database.erase_remains();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sync_reaches_the_disk_on_macos_too() {
        let folder = tempfile::tempdir().unwrap();
        let Database { connection, .. } = Database::open(folder.path()).unwrap();
        assert_eq!(connection.query_one("PRAGMA fullfsync", [], |row| row.get(0)), Ok(true));
    }
}
