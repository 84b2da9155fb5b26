//! What passes from one operator of a plan to the next: batches of columns, or chunks of packed rows.
//!
//! Each batch or chunk is one record of a collection, inserted once. The weights of its rows are inside it.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};

use differential_dataflow::{AsCollection, VecCollection};
use recant_operators::Watermark;
use recant_plan::{Batch, BatchBuilder, Origin, Row, RowRef, Rows};
use serde::{Deserialize, Serialize};
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Capability;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::progress::operate::FrontierInterest;

pub type Changes<'s, D> = VecCollection<'s, u64, D>;
pub type Batches<'s> = Changes<'s, Batch>;
pub type Chunks<'s> = Changes<'s, Rows>;
pub type Level<'s> = Watermark<'s, u64>;
pub type Update<D> = (D, u64, isize);

/// A message has too few items to pay for what an expression costs for each batch, so those that wait are put together.
const BATCH_ROWS: usize = 1024;

/// The output of a plan, within a dataflow. It takes the other form only when an operator asks for that.
#[derive(Clone)]
pub struct Edge<'s> {
    form: Form<'s>,
    /// Those that it has of the form's, unless that is all. Its reader picks them, which saves an operator.
    columns: Option<Vec<usize>>,
    /// That of a source whose late rows are left to the windows over it.
    pub(crate) watermark: Option<Level<'s>>,
}

#[derive(Clone)]
enum Form<'s> {
    Columns(Batches<'s>),
    /// With the number of columns.
    Packed(Chunks<'s>, usize),
}

impl<'s> Edge<'s> {
    pub(crate) fn of_batches(batches: Batches<'s>) -> Self {
        Self { form: Form::Columns(batches), columns: None, watermark: None }
    }

    pub(crate) fn of_chunks(chunks: Chunks<'s>, width: usize) -> Self {
        Self { form: Form::Packed(chunks, width), columns: None, watermark: None }
    }

    /// The rows one by one, for operators of your own.
    pub fn rows(self) -> Changes<'s, Row> {
        unpacked(self.chunks(), |row| row.to_row())
    }

    pub(crate) fn project(self, mut columns: Vec<usize>) -> Self {
        self.columns.iter().for_each(|own| columns.iter_mut().for_each(|column| *column = own[*column]));
        let is_all = matches!(self.form, Form::Packed(_, width) if columns.iter().copied().eq(0..width));
        Self { form: self.form, columns: (!is_all).then_some(columns), watermark: None }
    }

    /// The rows of both, in the form that this one has.
    pub(crate) fn concat(self, other: Self) -> Self {
        match self.form {
            Form::Packed(_, width) => {
                let width = self.columns.as_ref().map_or(width, Vec::len);
                Self::of_chunks(self.chunks().concat(other.chunks()), width)
            }
            Form::Columns(_) => Self::of_batches(self.batches().concat(other.batches())),
        }
    }

    pub(crate) fn of_rows(rows: Changes<'s, Row>, width: usize) -> Self {
        Self::of_chunks(packed(rows, |rows, row| rows.push_cells(row.as_ref())), width)
    }

    pub(crate) fn batches(self) -> Batches<'s> {
        let is_finished = self.columns.is_none();
        let (batches, finish) = self.unfinished();
        if is_finished { batches } else { batches.map(finish) }
    }

    /// Batches, and what makes each of them one of its [own](Self::batches).
    pub(crate) fn unfinished(self) -> (Batches<'s>, impl Fn(Batch) -> Batch + 'static) {
        let batches = match self.form {
            Form::Columns(batches) => batches,
            Form::Packed(chunks, width) => chunks.map(move |rows| Batch::of_rows(&rows, width)),
        };
        (batches, move |batch| self.columns.iter().fold(batch, |batch, columns| batch.project(columns)))
    }

    pub(crate) fn chunks(self) -> Chunks<'s> {
        match (&self.form, self.columns.clone()) {
            (Form::Packed(chunks, _), None) => chunks.clone(),
            (Form::Packed(chunks, _), Some(columns)) => chunks.clone().map(move |rows| rows.project(&columns)),
            (Form::Columns(_), _) => {
                let (batches, finish) = self.unfinished();
                batches.map(move |batch| finish(batch).to_rows())
            }
        }
    }
}

/// A row whose origin rides along for reports. That is neither compared nor hashed, so it takes no part in matching a
/// retraction with its row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Traced {
    pub row: Row,
    pub origin: Origin,
}

impl Traced {
    /// All the columns of one row.
    pub fn of(batch: &Batch, index: usize) -> Self {
        Self { row: batch.cells(index).collect(), origin: batch.origins[index] }
    }
}

impl PartialEq for Traced {
    fn eq(&self, other: &Self) -> bool {
        self.row == other.row
    }
}

impl Eq for Traced {}

impl Ord for Traced {
    fn cmp(&self, other: &Self) -> Ordering {
        self.row.cmp(&other.row)
    }
}

impl PartialOrd for Traced {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Traced {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.row.hash(state);
    }
}

/// What `item` makes of each row of each batch, with that row's weight.
pub fn unbatched<'s, I: IntoIterator<Item: 'static>>(
    batches: Batches<'s>,
    mut item: impl FnMut(&Batch, usize) -> I + 'static,
) -> Changes<'s, I::Item> {
    by_message("Unbatch", batches, move |batches, out| {
        for (batch, time, _) in batches {
            out.reserve(batch.len());
            for (index, weight) in batch.changes() {
                out.extend(item(batch, index).into_iter().map(|item| (item, *time, weight)));
            }
        }
    })
}

/// What `item` makes of each row of each chunk, with that row's weight.
pub fn unpacked<'s, D: 'static>(chunks: Chunks<'s>, mut item: impl FnMut(RowRef) -> D + 'static) -> Changes<'s, D> {
    by_message("Unpack", chunks, move |chunks, out| {
        for (rows, time, _) in chunks {
            out.extend(rows.iter().map(|(row, weight)| (item(row), *time, weight)));
        }
    })
}

/// Batches of this `width`, to which `push` adds each item with its diff.
pub fn batched<'s, D: 'static>(
    items: Changes<'s, D>,
    width: usize,
    mut push: impl FnMut(&mut BatchBuilder, &D, isize) + 'static,
) -> Batches<'s> {
    gathered(items, move |items| {
        let mut batch = BatchBuilder::new(width, items.len());
        items.iter().for_each(|(item, _, diff)| push(&mut batch, item, *diff));
        batch.finish()
    })
}

/// The batches that `make` makes of the items of one logical time, many at once.
pub fn gathered<'s, D: 'static>(
    items: Changes<'s, D>,
    mut make: impl FnMut(&[Update<D>]) -> Batch + 'static,
) -> Batches<'s> {
    let mut builder = OperatorBuilder::new("Batch".to_owned(), items.inner.scope());
    let mut input = builder.new_input(items.inner, Pipeline);
    builder.set_notify_for(0, FrontierInterest::Never);
    let (mut output, stream) = builder.new_output();
    let mut waiting: Vec<Update<D>> = Vec::new();
    builder.build(move |_| {
        move |_| {
            let mut open: Option<Capability<u64>> = None;
            let mut send = |capability: Option<Capability<u64>>, waiting: &mut Vec<Update<D>>| {
                let Some(capability) = capability else { return };
                let batches = waiting.chunk_by(|a, b| a.1 == b.1).map(|items| (make(items), items[0].1, 1));
                output.activate().give(&capability, &mut Vec::from_iter(batches));
                waiting.clear();
            };
            input.for_each(|capability, updates: &mut Vec<Update<D>>| {
                let Some(time) = updates.iter().map(|update| update.1).min() else { return };
                send(open.take_if(|own| *own.time() != time || waiting.len() >= BATCH_ROWS), &mut waiting);
                open.get_or_insert_with(|| capability.delayed(&time, 0));
                waiting.append(updates);
            });
            send(open, &mut waiting);
            waiting.shrink_to(2 * BATCH_ROWS);
        }
    });
    stream.as_collection()
}

pub fn retraced(rows: Changes<'_, Traced>, width: usize) -> Batches<'_> {
    batched(rows, width, |batch, Traced { row, origin }, diff| batch.push(row.cells(), diff, *origin))
}

/// Chunks with a row for each item, whose cells `push` adds.
pub fn packed<'s, D: 'static>(items: Changes<'s, D>, mut push: impl FnMut(&mut Rows, &D) + 'static) -> Chunks<'s> {
    by_message("Pack", items, move |items, out| {
        for items in items.chunk_by(|a, b| a.1 == b.1) {
            let mut rows = Rows::with_capacity(items.len(), 32 * items.len());
            for (item, _, diff) in items {
                push(&mut rows, item);
                rows.end_row(*diff);
            }
            out.push((rows, items[0].1, 1));
        }
    })
}

/// An operator with no state, which turns each message into at most one.
pub fn by_message<'s, A: 'static, B: 'static>(
    name: &str,
    input: Changes<'s, A>,
    mut logic: impl FnMut(&[Update<A>], &mut Vec<Update<B>>) + 'static,
) -> Changes<'s, B> {
    let mut builder = OperatorBuilder::new(name.to_owned(), input.inner.scope());
    let mut input = builder.new_input(input.inner, Pipeline);
    builder.set_notify_for(0, FrontierInterest::Never);
    let (mut output, stream) = builder.new_output();
    builder.build(move |_| {
        move |_| {
            input.for_each(|capability, updates: &mut Vec<Update<A>>| {
                let mut out = Vec::new();
                logic(updates, &mut out);
                updates.clear();
                output.activate().give(&capability, &mut out);
            });
        }
    });
    stream.as_collection()
}

/// An operator with no state, which makes something of each item, and may report on it. A report has its own weight.
pub fn reporting<'s, A: 'static, I: IntoIterator<Item: 'static>, Report: 'static>(
    name: &str,
    input: Changes<'s, A>,
    mut logic: impl FnMut(A, &mut Vec<(Report, isize)>) -> I + 'static,
) -> (Changes<'s, I::Item>, Changes<'s, Report>) {
    let mut builder = OperatorBuilder::new(name.to_owned(), input.inner.scope());
    let mut input = builder.new_input(input.inner, Pipeline);
    builder.set_notify_for(0, FrontierInterest::Never);
    let ((mut output, made), (mut side, reported)) = (builder.new_output(), builder.new_output());
    builder.build(move |_| {
        move |_| {
            input.for_each(|capability, updates: &mut Vec<Update<A>>| {
                let (mut items, mut reports, mut own) = (Vec::new(), Vec::new(), Vec::new());
                for (item, time, _) in updates.drain(..) {
                    items.extend(logic(item, &mut own).into_iter().map(|item| (item, time, 1)));
                    reports.extend(own.drain(..).map(|(report, weight)| (report, time, weight)));
                }
                output.activate().give(&capability, &mut items);
                side.activate().give(&capability, &mut reports);
            });
        }
    });
    (made.as_collection(), reported.as_collection())
}

/// The worker that a hash sends its row to.
#[inline]
pub fn worker_of(hash: u64, workers: usize) -> usize {
    ((u128::from(hash) * workers as u128) >> 64) as usize
}

/// The same on every worker and process of one build.
#[inline]
pub fn worker_of_key(key: RowRef, workers: usize) -> usize {
    worker_of(foldhash::quality::FixedState::default().hash_one(key.as_bytes()), workers)
}
