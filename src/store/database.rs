//! The SQLite file. Whatever is read from it has passed its checksum.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, Statement, Transaction, params};

use super::error::{Fault, Result};
use super::head::{Contents, Head};
use super::{Segment, StoreErrorKind};

const FILE: &str = "state.sqlite";
const APPLICATION: u32 = u32::from_be_bytes(*b"RCNT");
const FORMAT_VERSION: u32 = 1;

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
pub(super) struct Database(Connection);

impl Database {
    /// Holds SQLite's exclusive lock until it is dropped.
    pub(super) fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)?;
        // SQLite would read a relative path that starts with `file:` as a URI.
        let folder = std::path::absolute(folder)?;
        let connection = Connection::open(folder.join(FILE))?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL")?;

        let number = |query| connection.query_one(query, [], |row| row.get::<_, u32>(0));
        let has_tables = number("SELECT count(*) FROM sqlite_schema")? > 0;
        match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
            (APPLICATION, FORMAT_VERSION) => connection.execute_batch("BEGIN EXCLUSIVE; COMMIT")?,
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
        Ok(Self(connection))
    }

    /// The latest save comes last.
    pub(super) fn heads(&self) -> Result<Vec<Head>> {
        let mut query = self.0.prepare("SELECT time, checksum, head FROM saves ORDER BY time")?;
        let heads = query.query_and_then([], |row| {
            let (time, checksum, bytes): (i64, [u8; 32], Vec<u8>) = row.try_into()?;
            let head = postcard::from_bytes::<Head>(&bytes).ok();
            head.filter(|head| blake3::hash(&bytes) == checksum && head.time == time.cast_unsigned())
                .ok_or_else(|| Fault::damaged("the record of a save fails its checksum"))
        })?;
        heads.collect()
    }

    pub(super) fn query(&self) -> Result<Query<'_>> {
        Ok(Query(self.0.prepare(
            "SELECT journal, time, changes, retractions, checksum, bytes FROM segments
            WHERE ?1 IS NULL OR journal = ?1 ORDER BY time",
        )?))
    }

    pub(super) fn write(&self) -> Result<Writing<'_>> {
        Ok(Writing(self.0.unchecked_transaction()?))
    }
}

pub(super) struct Stored {
    pub(super) journal: String,
    pub(super) segment: Segment,
    pub(super) checksum: [u8; 32],
}

pub(super) struct Query<'a>(Statement<'a>);

impl Query<'_> {
    /// One journal's segments, or all, in order of time.
    pub(super) fn segments(&mut self, only: Option<&str>) -> Result<impl Iterator<Item = Result<Stored>>> {
        Ok(self.0.query_and_then([only], |row| {
            let (journal, time, changes, retractions, checksum, bytes): (String, _, _, _, _, _) = row.try_into()?;
            let [time, changes, retractions] = [time, changes, retractions].map(i64::cast_unsigned);
            let segment = Segment { time, changes, retractions, bytes };
            match segment.checksum(&journal) == checksum {
                true => Ok(Stored { journal, segment, checksum }),
                false => Err(Fault::damaged(format!("logical time {time} of {journal:?} fails its checksum"))),
            }
        })?)
    }
}

/// A transaction, which is undone if it is dropped.
pub(super) struct Writing<'a>(Transaction<'a>);

impl Writing<'_> {
    pub(super) fn add(&self, journal: &str, segment: &Segment, contents: &mut Contents) -> Result<()> {
        let checksum = segment.checksum(journal);
        let [time, changes, retractions] = [segment.time, segment.changes, segment.retractions].map(u64::cast_signed);
        let mut insert = self.0.prepare_cached("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)")?;
        insert.execute(params![journal, time, changes, retractions, checksum, segment.bytes])?;
        contents.add(segment, &checksum);
        Ok(())
    }

    pub(super) fn clear(&self, journal: &str) -> Result<()> {
        self.0.execute("DELETE FROM segments WHERE journal = ?", [journal])?;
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

    pub(super) fn put_head(&self, head: &Head) -> Result<()> {
        let bytes = postcard::to_stdvec(head).expect("a head is plain data");
        let mut insert = self.0.prepare_cached("INSERT OR REPLACE INTO saves VALUES (?, ?, ?)")?;
        insert.execute(params![head.time.cast_signed(), blake3::hash(&bytes).as_bytes(), bytes])?;
        Ok(())
    }

    /// Returns once the transaction is on the disk.
    pub(super) fn commit(self) -> Result<()> {
        Ok(self.0.commit()?)
    }
}
