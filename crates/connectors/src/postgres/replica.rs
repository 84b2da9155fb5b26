//! Follows the tables of one database through one slot. Each transaction is a logical time.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use pg_walstream::sql_builder::{quote_ident, quote_literal};
use pg_walstream::{
    CancellationToken, LogicalReplicationMessage as Message, LogicalReplicationParser, parse_keepalive_message,
    parse_lsn,
};
use recant_formats::input::interrupt;
use recant_plan::{Error, Source};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use super::catalog::Table;
use super::connection::{Connection, Failure, Result, refuse};
use super::events::{Events, Stamp};
use crate::stream::{Outlet, PostgresTable};

/// In a state's folder, the name that its slots begin with. It is there before they are, so that none is left behind.
const NAME_FILE: &str = "postgres";
const SNAPSHOT_ROWS: usize = 10_000;
const POLL: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_millis(250);
/// How long a run that does not follow waits for a server that is starting, or still serves a run that was killed.
const PATIENCE: Duration = Duration::from_secs(10);
/// How often the slot moves on while only other tables change, so that the server can drop its log.
const PROGRESS: Duration = Duration::from_secs(60);
/// What comes before a message in the log's stream: a tag, two places and a time.
const HEADER_BYTES: usize = 25;

/// This is part of the stored format.
#[derive(Serialize, Deserialize)]
struct Place {
    slot: String,
    /// The end of the last transaction that was taken.
    lsn: u64,
    /// As they were at the snapshot.
    tables: Vec<Table>,
}

pub struct Replica {
    database: PostgresTable,
    /// Each with its index.
    sources: Vec<(usize, Source)>,
    follows: bool,
    name: String,
    /// Without a state, the slot ends with the connection.
    is_stored: bool,
}

impl Replica {
    pub fn new(
        database: &PostgresTable,
        sources: Vec<(usize, Source)>,
        follows: bool,
        state: Option<&Path>,
    ) -> Result<Self, Error> {
        let fresh = format!("recant_{:016x}", RandomState::new().hash_one(0));
        let name = match state.map(|folder| folder.join(NAME_FILE)) {
            Some(path) => kept_name(&path, fresh).map_err(|error| Error::io(path.display(), error))?,
            None => fresh,
        };
        Ok(Self { database: database.clone(), sources, follows, name, is_stored: state.is_some() })
    }

    /// Unless it follows, it ends with the transactions that were committed at the start.
    pub fn run(&self, outlet: &mut Outlet) -> Result<(), Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(Error::run)?;
        let (mut place, mut troubled) = (outlet.saved::<Place>()?, None);
        while outlet.is_heard() && interrupt::signal().is_none() {
            let (had_place, began) = (place.as_ref().map(|place| place.lsn), Instant::now());
            let error = match self.connect(&mut place, &runtime, outlet) {
                Ok(()) => return Ok(()),
                Err(failure @ Failure::Connection(_)) => Error::from(failure),
                Err(failure) => return Err(failure.into()),
            };
            troubled.take_if(|_| had_place != place.as_ref().map(|place| place.lsn) || began.elapsed() > PROGRESS);
            if troubled.is_none() {
                outlet.note(format!("{error}; trying again"))?;
            }
            if troubled.get_or_insert_with(Instant::now).elapsed() > PATIENCE && !(self.follows && place.is_some()) {
                return Err(error);
            }
            thread::sleep(RETRY);
        }
        outlet.end()
    }

    fn connect(&self, place: &mut Option<Place>, runtime: &Runtime, outlet: &mut Outlet) -> Result<()> {
        let mut connection = Connection::open(&self.database)?;
        let tables = self.sources.iter().map(|(_, source)| Table::of(source, &mut connection)?.narrowed(source));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        let events =
            tables.iter().zip(&self.sources).map(|(table, (index, source))| Events::new(table.clone(), *index, source));
        let mut events = events.collect::<Result<Vec<_>>>()?;
        let place = match place {
            Some(place) => check(place, &tables, &mut connection).map(|()| place)?,
            // The snapshot has all that such a run is to read, so it leaves nothing on the server.
            None if !self.is_stored && !self.follows => {
                self.snapshot(tables, &mut events, &mut connection, outlet)?;
                return Ok(outlet.end()?);
            }
            None => {
                let publication = self.publication(&tables, true, &mut connection)?;
                if !self.is_stored && self.database.publication.is_none() {
                    outlet.note(format!(
                        "the publication {publication} stays; drop it after the last job on its tables"
                    ))?;
                }
                place.insert(self.snapshot(tables, &mut events, &mut connection, outlet)?)
            }
        };
        let publication = quote_ident(&self.publication(&place.tables, false, &mut connection)?)?;
        let end =
            connection.rows("SELECT pg_current_wal_flush_lsn()")?.into_iter().find_map(|[lsn]| parse_lsn(&lsn).ok());
        connection.0.start_replication(
            &place.slot,
            place.lsn,
            &[("proto_version", "1"), ("publication_names", &publication)],
        )?;
        runtime.block_on(self.replicate(place, end.filter(|_| !self.follows), &mut events, &mut connection, outlet))
    }

    /// The name of one that has every change to the `tables`.
    fn publication(&self, tables: &[Table], may_create: bool, connection: &mut Connection) -> Result<String> {
        let names = names(tables);
        let name = self.database.publication.clone().unwrap_or_else(|| format!("recant_{}", fingerprint(&names)));
        let literal = quote_literal(&name)?;
        let is_missing =
            connection.query(&format!("SELECT 1 FROM pg_publication WHERE pubname = {literal}"))?.is_empty();
        if is_missing && may_create && self.database.publication.is_none() {
            let create =
                format!("CREATE PUBLICATION {name} FOR TABLE {names} WITH (publish_via_partition_root = true)");
            if let Err(failure) = connection.query(&create) {
                let why = Error::from(failure);
                return Err(Error::Run(format!("{why}; have the tables' owner run: {create}")).into());
            }
        }
        let published = connection.rows(&format!(
            "SELECT format('%I.%I', t.schemaname, t.tablename) FROM pg_publication_tables t JOIN pg_publication p USING (pubname) \
             WHERE pubname = {literal} AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND to_jsonb(t) ->> 'rowfilter' IS NULL"
        ))?;
        match tables.iter().find(|table| !published.iter().any(|[name]| *name == table.name)) {
            Some(table) => refuse(format!("the publication {name:?} does not have every change to {}", table.name)),
            None => Ok(name),
        }
    }

    /// Makes the slot, and sends the tables as they were at its start, in one logical time.
    fn snapshot(
        &self,
        tables: Vec<Table>,
        events: &mut [Events],
        connection: &mut Connection,
        outlet: &mut Outlet,
    ) -> Result<Place> {
        let slot = format!("{}_{}", self.name, fingerprint(&names(&tables)));
        // A run that was killed before it had stored its snapshot has left one.
        connection.query(&format!(
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = '{slot}'"
        ))?;
        let kind = if self.is_stored { "" } else { "TEMPORARY" };
        let mut read = || -> Result<u64> {
            connection.query("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ")?;
            let made =
                connection.rows(&format!("CREATE_REPLICATION_SLOT {slot} {kind} LOGICAL pgoutput USE_SNAPSHOT"))?;
            for events in &mut *events {
                let columns = events.table.columns.iter().map(|column| quote_ident(&column.name));
                let columns = columns.collect::<Result<Vec<_>, _>>()?.join(", ");
                connection
                    .query(&format!("DECLARE snapshot CURSOR FOR SELECT {columns} FROM {}", events.table.name))?;
                while let rows = connection.query(&format!("FETCH {SNAPSHOT_ROWS} FROM snapshot"))?
                    && !rows.is_empty()
                {
                    interrupt::signal()
                        .map_or(Ok(()), |number| Err(Error::Signal { number, outcome: "no result was written" }))?;
                    rows.into_iter().for_each(|row| events.read(row));
                    events.send(outlet)?;
                }
                connection.query("CLOSE snapshot")?;
            }
            connection.query("COMMIT")?;
            Ok(parse_lsn(made.first().map_or("", |[_, lsn]| lsn))?)
        };
        // The rows that have been sent cannot be taken back, so there is no second try.
        let place = Place { lsn: read().map_err(Error::from)?, slot, tables };
        if self.is_stored {
            let slot = &place.slot;
            outlet
                .note(format!("PostgreSQL keeps its log for the slot {slot}; drop that when you remove this state"))?;
        }
        outlet.end_time(&place)?;
        Ok(place)
    }

    /// Goes on to the place `end` in the log, or until a signal. The slot moves only as far as the store has.
    async fn replicate(
        &self,
        place: &mut Place,
        end: Option<u64>,
        events: &mut [Events],
        connection: &mut Connection,
        outlet: &mut Outlet,
    ) -> Result<()> {
        let (mut parser, mut transaction) = (LogicalReplicationParser::with_protocol_version(1), None);
        let (mut reached, mut moved, mut told) = (place.lsn, Instant::now(), None::<Instant>);
        while outlet.is_heard() && interrupt::signal().is_none() && end.is_none_or(|end| reached < end) {
            if told.is_none_or(|told| told.elapsed() >= POLL) {
                let saved = self.saved(place, outlet)?;
                connection.0.send_standby_status_update(saved, saved, saved, end.is_some()).await?;
                told = Some(Instant::now());
            }
            let Ok(data) =
                tokio::time::timeout(POLL, connection.0.get_copy_data_async(&CancellationToken::new())).await
            else {
                continue;
            };
            // A server that shuts down asks, and waits until all that it has sent is confirmed.
            let mut is_asked = false;
            match &data?[..] {
                data @ [b'k', ..] if transaction.is_none() => {
                    let keepalive = parse_keepalive_message(data)?;
                    (reached, is_asked) = (reached.max(keepalive.wal_end), keepalive.reply_requested);
                }
                data @ [b'w', ..] if data.len() > HEADER_BYTES => {
                    let lsn = u64::from_be_bytes(std::array::from_fn(|at| data[1 + at]));
                    match parser.parse_wal_message(&data[HEADER_BYTES..])?.message {
                        Message::Begin { xid, .. } => transaction = Some(xid),
                        Message::Commit { end_lsn, .. } => {
                            events.iter_mut().try_for_each(|events| events.send(outlet))?;
                            (transaction, reached, place.lsn, moved) = (None, end_lsn, end_lsn, Instant::now());
                            outlet.end_time(place)?;
                        }
                        message => {
                            events.iter_mut().try_for_each(|it| apply(&message, (transaction.unwrap_or(0), lsn), it))?
                        }
                    }
                }
                _ => {}
            }
            let is_due = is_asked || moved.elapsed() >= PROGRESS || end.is_some_and(|end| reached >= end);
            if is_due && transaction.is_none() && reached > place.lsn {
                (place.lsn, moved) = (reached, Instant::now());
                outlet.end_time(place)?;
            }
        }
        outlet.end()?;
        while outlet.is_heard() {
            thread::sleep(POLL / 20);
        }
        // If the server does not hear this, it only keeps its log until the next run.
        let saved = self.saved(place, outlet)?;
        let _ = connection.0.send_standby_status_update(saved, saved, saved, false).await;
        Ok(())
    }

    fn saved(&self, place: &Place, outlet: &Outlet) -> Result<u64> {
        Ok(if self.is_stored { outlet.saved::<Place>()?.map_or(0, |saved| saved.lsn) } else { place.lsn })
    }
}

fn apply(message: &Message, stamp: Stamp, events: &mut Events) -> Result<()> {
    let own = &events.table.oid.clone();
    match message {
        Message::Relation { relation_id, columns, .. } if relation_id == own => events.describe(columns)?,
        Message::Insert { relation_id, tuple } if relation_id == own => events.change('c', [None, Some(tuple)], stamp),
        Message::Update { relation_id, old_tuple, new_tuple, .. } if relation_id == own => {
            events.change('u', [old_tuple.as_ref(), Some(new_tuple)], stamp);
        }
        Message::Delete { relation_id, old_tuple, .. } if relation_id == own => {
            events.change('d', [Some(old_tuple), None], stamp)
        }
        Message::Truncate { relation_ids, .. } if relation_ids.contains(own) => events.change('t', [None, None], stamp),
        _ => {}
    }
    Ok(())
}

/// Whether the slot still has all that has happened since, to tables that are as they were.
fn check(place: &Place, tables: &[Table], connection: &mut Connection) -> Result<()> {
    for table in tables {
        let mut alike = place.tables.iter().filter(|old| (old.oid, &old.key) == (table.oid, &table.key)).peekable();
        if alike.peek().is_none() {
            return refuse(format!("{} has been made anew, or has another key; start a new state", table.name));
        }
        let known = Vec::from_iter(alike.flat_map(|old| &old.columns));
        table
            .columns
            .iter()
            .find(|column| !known.contains(column))
            .map_or(Ok(()), |column| table.changed(&column.name))?;
    }
    let slot = &place.slot;
    let found = connection.rows(&format!(
        "SELECT confirmed_flush_lsn, wal_status FROM pg_replication_slots WHERE slot_name = '{slot}'"
    ))?;
    let fault = match &found[..] {
        [] => "has been dropped",
        [[_, status]] if status == "lost" => "has lost its log",
        [[lsn, _]] if parse_lsn(lsn)? > place.lsn => "has moved on without this state",
        _ => return Ok(()),
    };
    refuse(format!("the slot {slot} {fault}, so changes may be missing; start a new state, which takes a new snapshot"))
}

fn names(tables: &[Table]) -> String {
    Vec::from_iter(BTreeSet::from_iter(tables.iter().map(|table| &*table.name))).join(", ")
}

fn fingerprint(text: &str) -> String {
    format!("{:.12}", blake3::hash(text.as_bytes()).to_hex().as_str())
}

/// The name in the file at `path`, or else `fresh`, which is put there.
fn kept_name(path: &Path, fresh: String) -> io::Result<String> {
    let is_name =
        |name: &String| name.len() == fresh.len() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    fs::read_to_string(path).ok().filter(is_name).map_or_else(|| fs::write(path, &fresh).map(|()| fresh.clone()), Ok)
}
