//! A job's dataflow and its store. The journals' names are part of the stored format.
//!
//! Each of the job's logical times is two of the runner's: one for the rows, and one for the receipts and the feeds,
//! which depend on what became of them. One save covers both.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use recant::differential_dataflow::ExchangeData;
use recant::{Change, Flow, Input, Journal, Output, Runner, Store, Watermark};
use recant_formats::row::{Origin, Record, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Definition;
use super::add::Delivery;
use super::feed::Entry;
use super::producers::{Mark, Notes, Producers, Receipt};
use super::progress::Progress;
use super::view::View;
use crate::cli::hosted::{Finding, Sources};
use crate::failure::{Failure, Result};

pub struct Engine {
    runner: Runner,
    ports: Ports,
}

struct Ports {
    rows: Input<Row>,
    /// Those of a [`Delivery`].
    holds: Input<(u64, i64)>,
    times: Input<(u64, i64)>,
    /// For each feed.
    outputs: [Output<Record>; 2],
    levels: Output<i64>,
    findings: Output<(Origin, Finding)>,
    receipts: Book<Arc<Receipt>>,
    marks: Book<Mark>,
    /// For each feed, its entries and the last logical time to drop.
    feeds: [(Book<StoredEntry>, Input<i64>); 2],
}

/// An [`Entry`]'s logical time, and the entry in postcard's format. Adds wait for a compaction, which thus only copies.
type StoredEntry = (u64, Bytes);

/// A journal that is written by hand, and read once at the start.
struct Book<D> {
    fresh: Input<D>,
    earlier: Output<D>,
}

impl<D: ExchangeData> Book<D> {
    fn new<'s>(flow: &mut Flow<'s>, name: &str) -> (Self, Journal<'s, D>) {
        let ((fresh, rows), journal) = (flow.input(), flow.journal(name).folded());
        journal.record(rows);
        (Self { fresh, earlier: flow.output(journal.replayed()) }, journal)
    }

    fn earlier(&self) -> impl Iterator<Item = D> {
        self.earlier.recovered().into_iter().map(|(row, _)| row)
    }
}

/// What a logical time's rows did.
pub struct Outcome {
    /// For each feed.
    pub rows: [Vec<(Arc<Record>, isize)>; 2],
    pub watermark: Option<i64>,
    pub findings: Vec<Change<(Origin, Finding)>>,
}

impl Engine {
    /// Replays the store.
    pub fn open(folder: &Path, definition: &Arc<Definition>, workers: usize) -> Result<(Self, View, Producers)> {
        // The hash is the checksum of the stored options.
        let job = format!("serve {}", blake3::hash(&definition.given.encode_to_vec()));
        let (store, shared) = (Store::open(folder, &job)?.saved_by_hand(), definition.clone());
        let (runner, ports) = Runner::with_workers(workers).ignore_rejections().store(store).build(move |flow| {
            let ((rows, offered), (holds, open), (times, reached)) = (flow.input(), flow.input(), flow.input());
            let outputs = shared.hosted.build(flow, offered, Sources { open, times: reached }, shared.retention);
            let feeds = ["feed of changes", "feed of closed"].map(|name| {
                let ((book, journal), (dropped, levels)) = (Book::<StoredEntry>::new(flow, name), flow.input());
                journal.forget(&Watermark::from_levels(levels), |entries, dropped| {
                    entries.retain(|entry| entry.payload.0.cast_signed() > dropped);
                });
                (book, dropped)
            });
            Ports {
                rows,
                holds,
                times,
                outputs: [outputs.results, outputs.closed].map(|rows| flow.output(rows)),
                levels: flow.output(outputs.levels),
                findings: flow.output(outputs.findings),
                receipts: Book::new(flow, "receipts").0,
                marks: Book::new(flow, "marks").0,
                feeds,
            }
        })?;
        let producers = Producers::restore(ports.receipts.earlier(), ports.marks.earlier());
        let engine = Self { runner, ports };
        let view = engine.recovered_view()?;
        Ok((engine, view, producers))
    }

    fn recovered_view(&self) -> Result<View> {
        let progress = Progress::from_bookmark(self.runner.bookmark())?;
        let mut view = View { progress, is_finished: self.is_finished(), ..View::default() };
        // The replay's own closed windows may lack rows that the store has dropped, so the watermark says which are.
        let [results, _] = self.ports.outputs.each_ref().map(Output::recovered);
        for (record, count) in results {
            if record.window.is_some_and(|window| Some(window.end) <= view.watermark()) {
                view.table.close(&record);
            }
            view.table.apply(&Arc::new(record), count);
        }
        for (backlog, (book, _)) in view.backlogs.iter_mut().zip(&self.ports.feeds) {
            for (_, entry) in book.earlier() {
                backlog.push(decode(&entry)?);
            }
        }
        Ok(view)
    }

    pub fn is_finished(&self) -> bool {
        self.runner.is_finished()
    }

    pub fn state_bytes(&self) -> usize {
        self.runner.state().bytes()
    }

    /// `add` is the rows' place among those of this logical time, and comes back in the findings as their block.
    pub fn offer(&self, add: u32, rows: Vec<(Row, isize)>) {
        self.ports.rows.update_all(rows.into_iter().map(|(mut row, diff)| {
            row.1.1.origin.block = add;
            (row, diff)
        }));
    }

    pub fn hold(&self, delivery: &Delivery) {
        self.ports.holds.insert_all(delivery.holds.iter().copied());
        self.ports.times.insert_all(delivery.times.iter().copied());
    }

    /// Applies the rows that were offered. If it `finishes`, there must be none.
    pub fn compute(&mut self, finishes: bool) -> Result<Outcome> {
        if finishes { self.runner.finish() } else { self.runner.commit() }?;
        let rows = |output: &Output<_>| output.changes().into_iter().map(|c| (Arc::new(c.payload), c.diff)).collect();
        Ok(Outcome {
            rows: self.ports.outputs.each_ref().map(rows),
            watermark: self.ports.levels.changes().into_iter().map(|level| level.payload).max(),
            findings: self.ports.findings.changes(),
        })
    }

    pub fn note_producers(&self, notes: Notes) {
        self.ports.receipts.fresh.update_all(notes.receipts);
        self.ports.marks.fresh.update_all(notes.marks);
    }

    pub fn note_entries(&self, entries: &[Arc<Entry>; 2]) {
        for ((book, _), entry) in self.ports.feeds.iter().zip(entries).filter(|(_, entry)| !entry.rows.is_empty()) {
            book.fresh.insert((entry.time, encode(entry).into()));
        }
    }

    /// Returns once the rows, the notes and the progress are on the disk.
    pub fn save(&mut self, progress: &Progress) -> Result<()> {
        for ((_, dropped), time) in self.ports.feeds.iter().zip(progress.dropped) {
            dropped.insert(time.cast_signed());
        }
        self.runner.commit()?;
        Ok(self.runner.save(&encode(progress))?)
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("it is plain data")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| Failure::Run("the service did not make this state".into()))
}
