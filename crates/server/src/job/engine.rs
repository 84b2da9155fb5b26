//! A job's dataflow and its store. The journals' names are part of the stored format.
//!
//! Each of the job's logical times is two of the runner's: one for the rows, and one for the receipts and the feeds,
//! which depend on what became of them. One save covers both.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use recant_connectors::storage_by_name;
use recant_engine::store::Storage;
use recant_engine::{Rejected, Session, Weights};
use recant_operators::Watermark;
use recant_operators::differential_dataflow::ExchangeData;
use recant_plan::{Cell, Error, Result, Row, RowList};
use recant_runtime::{Flow, Input, Journal, Output, Runner, Store};

use super::add::{Add, Sender};
use super::encoding::{decode, encode};
use super::feed::Entry;
use super::producers::{Mark, Notes, Producers, Receipt};
use super::progress::Progress;
use super::row::Layout;
use super::view::View;
use super::{Definition, KeyedRow};

pub struct Engine {
    definition: Arc<Definition>,
    session: Session,
    books: Books,
}

struct Books {
    receipts: Book<Arc<Receipt>>,
    marks: Book<Mark>,
    /// For each feed, its entries and the last logical time to drop.
    feeds: [(Book<EncodedEntry>, Input<i64>); 2],
}

/// An [`Entry`]'s logical time, and the entry in postcard's format. The store thus only copies it.
type EncodedEntry = (u64, Bytes);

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
#[derive(Default)]
pub struct Outcome {
    /// For each feed.
    pub rows: [Vec<(Arc<KeyedRow>, isize)>; 2],
    pub watermark: Option<i64>,
    pub rejected: Vec<Rejected>,
}

impl Engine {
    /// Replays the store.
    pub fn open(folder: &Path, definition: &Arc<Definition>, workers: usize) -> Result<(Self, View, Producers)> {
        // The hash is the checksum of the stored options.
        let job = format!("serve {}", blake3::hash(&definition.given.encode_to_vec()));
        let store = Store::open(folder, &job).map_err(Error::run)?.saved_by_hand();
        let connected = Runner::with_workers(workers).ignore_rejections().store(store).connect().map_err(Error::run)?;
        let progress = Progress::from_bookmark(connected.bookmark())?;
        let storage = Storage {
            weights: progress.weights,
            retention: definition.retention,
            ..storage_by_name(&definition.plan, definition.script.as_ref().map_or(&[], |script| &script.tables))?
        };
        let session = Session::builder(definition.plan.clone()).skip_bad_rows().held(true).with_closed();
        let (session, books) = session.on(connected, Some(storage)).build_with(|flow, _| {
            let feeds = ["feed of changes", "feed of closed"].map(|name| {
                let ((book, journal), (dropped, levels)) = (Book::<EncodedEntry>::new(flow, name), flow.input());
                journal.forget_in_order(&Watermark::from_levels(levels), |(time, _)| time.cast_signed() - 1);
                (book, dropped)
            });
            Books { receipts: Book::new(flow, "receipts").0, marks: Book::new(flow, "marks").0, feeds }
        })?;
        let producers = Producers::restore(books.receipts.earlier(), books.marks.earlier());
        let mut engine = Self { definition: definition.clone(), session, books };
        let mut view = engine.recovered_view(progress)?;
        // A view may have rows before any add, as a count does.
        if definition.script.is_some() && engine.session.runner().time() == 0 {
            let [rows, _] = engine.compute(false)?.rows;
            rows.iter().for_each(|(row, count)| view.table.apply(row, *count));
            engine.save(&view.progress)?;
        }
        Ok((engine, view, producers))
    }

    /// Whether the rows in the store of a job that has stopped can be taken under another `definition`. Returns
    /// its logical time.
    pub fn rehearse(folder: &Path, definition: &Arc<Definition>, workers: usize) -> Result<u64> {
        let (mut engine, view, _) = Self::open(folder, definition, workers)?;
        engine.session.changes()?;
        let failure = engine.session.failure().filter(|_| !definition.skips_bad_rows);
        failure.map_or(Ok(view.progress.time), |why| Err(Error::run(why)))
    }

    fn recovered_view(&mut self, progress: Progress) -> Result<View> {
        let mut view = View { progress, is_finished: self.is_finished(), ..View::default() };
        let results = self.session.recovered();
        // The replay's own closed windows may lack rows that the store has dropped, so the watermark says which are.
        for (row, count) in self.keyed(&results) {
            if row.window.is_some_and(|window| Some(window.end) <= view.watermark()) {
                view.table.close(&row);
            }
            view.table.apply(&row, count);
        }
        for (backlog, (book, _)) in view.backlogs.iter_mut().zip(&self.books.feeds) {
            for (_, entry) in book.earlier() {
                backlog.push(Arc::new(Entry::restored(decode(&entry)?, self.definition.layout())));
            }
        }
        Ok(view)
    }

    /// The rows of each output.
    fn keyed(&self, outputs: &[RowList]) -> Vec<(Arc<KeyedRow>, isize)> {
        let (layout, mut all) = (self.definition.layout(), Vec::new());
        let shown = self.definition.script.as_ref().map_or(1, |script| script.views.len());
        for (index, rows) in (0_i64..).zip(outputs).take(shown) {
            let view = Row::from_iter(matches!(layout, Layout::Views).then(|| Cell::from(index)));
            all.extend(rows.retractions_first().map(|(row, diff)| {
                let mut whole = view.clone();
                whole.append(row);
                (layout.keyed(whole), diff)
            }));
        }
        all
    }

    pub fn is_finished(&self) -> bool {
        self.session.runner().is_finished()
    }

    pub fn state_bytes(&self) -> usize {
        self.session.runner().state().bytes()
    }

    /// Those of the rows that have been applied.
    pub fn weights(&self) -> Weights {
        self.session.weights()
    }

    pub fn offer(&mut self, add: &Add) -> Result<()> {
        if let Sender::Topic(delivery) = &add.sender {
            self.session.hold(&delivery.holds, &delivery.times);
        }
        for &source in &add.replaced {
            let own = add.blocks.iter().filter(|block| block.source == source);
            self.session.replace(source, own.map(|block| block.clone() as _).collect())?;
        }
        let mut others = add.blocks.iter().filter(|block| !add.replaced.contains(&block.source));
        others.try_for_each(|block| self.session.push(block.source, block.clone(), None))
    }

    /// Applies the rows that were offered. If it `finishes`, there must be none.
    pub fn compute(&mut self, finishes: bool) -> Result<Outcome> {
        let rejected = if finishes { self.session.finish() } else { self.session.commit() }?;
        let outputs = 0..self.definition.plan.outputs().len();
        let changes: Vec<_> = outputs.map(|output| self.session.changes_of(output)).collect::<Result<_>>()?;
        let (closed, watermark) = self.session.closed();
        Ok(Outcome { rows: [self.keyed(&changes), self.keyed(&[closed])], watermark, rejected })
    }

    /// The limit of the engine's that the rows have passed, if that is why they could not be computed.
    pub fn limit_passed(&mut self) -> Option<String> {
        self.session.limit_passed().map(str::to_owned)
    }

    pub fn note_producers(&self, notes: Notes) {
        self.books.receipts.fresh.update_all(notes.receipts);
        self.books.marks.fresh.update_all(notes.marks);
    }

    pub fn note_entries(&self, entries: &[Arc<Entry>; 2]) {
        for ((book, _), entry) in self.books.feeds.iter().zip(entries).filter(|(_, entry)| !entry.rows.is_empty()) {
            book.fresh.insert((entry.time, encode(&entry.stored(self.definition.layout())).into()));
        }
    }

    /// Returns once the rows, the notes and the progress are on the disk.
    pub fn save(&mut self, progress: &Progress) -> Result<()> {
        for ((_, dropped), time) in self.books.feeds.iter().zip(progress.dropped) {
            dropped.insert(time.cast_signed());
        }
        let runner = self.session.runner_mut();
        runner.commit().and_then(|_| runner.save(&encode(progress))).map_err(Error::run)
    }
}
