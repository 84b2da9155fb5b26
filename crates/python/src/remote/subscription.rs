//! A view's changes from the service, each once, whatever breaks in between.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, UInt32Array};
use arrow_row::{OwnedRow, RowConverter, SortField};
use arrow_schema::SchemaRef;
use arrow_select::take::take_record_batch;
use recant_server::api::*;
use recant_server::ipc;
use tonic::{Code, Status};

use super::channel::Channel;
use crate::batches::Batches;
use crate::failure::{Failure, Result};
use crate::patience::Watch;

type Counts = BTreeMap<OwnedRow, i64>;

/// The messages of one logical time.
#[derive(Default)]
struct Epoch {
    time: u64,
    job_id: String,
    batches: Vec<RecordBatch>,
}

pub struct Subscription {
    channel: Channel,
    view: String,
    /// The last logical time that has come whole.
    time: u64,
    job_id: String,
    /// The widest that the messages have had, with `diff` last.
    schema: SchemaRef,
    converter: RowConverter,
    /// What the changes add up to. When the job no longer has those that follow, a snapshot is set against this.
    counts: Counts,
    untaken: Vec<(u64, RecordBatch)>,
}

impl Subscription {
    /// Its first changes are the rows that the view has now.
    pub fn begin(channel: Channel, view: String, watch: &Watch) -> Result<Self> {
        let snapshot = snapshot(&channel, &view, watch).map_err(Failure::of_usage)?;
        let schema = snapshot.batches[0].schema();
        let (converter, (time, job_id, counts, untaken)) = (converter(&schema)?, Default::default());
        let mut subscription = Self { channel, view, time, job_id, schema, converter, counts, untaken };
        subscription.take(snapshot).map(|()| subscription)
    }

    /// Those since the last call. If it `waits`, there is at least one.
    pub fn changes(&mut self, waits: bool, watch: &Watch) -> Result<Batches> {
        loop {
            self.read(waits && self.untaken.is_empty(), watch)?;
            if !waits || !self.untaken.is_empty() {
                break;
            }
        }
        watch.settle()?;
        let mut changes = std::mem::take(&mut self.untaken);
        changes.extend(changes.is_empty().then(|| (0, RecordBatch::new_empty(self.schema.clone()))));
        Batches::of_changes(changes)
    }

    fn read(&mut self, waits: bool, watch: &Watch) -> Result<()> {
        let request = SubscribeRequest {
            after_logical_time: Some(self.time),
            job_id: self.job_id.clone(),
            catch_up_only: !waits,
            ..request(&self.channel, &self.view)
        };
        match epochs(&self.channel, request, watch) {
            Err(Failure::Service(status)) if status.code() == Code::OutOfRange => {
                let Epoch { time, job_id, batches } = snapshot(&self.channel, &self.view, watch)?;
                let batches = self.widen(batches)?;
                let mut difference = Counts::from_iter(self.counts.iter().map(|(row, count)| (row.clone(), -count)));
                batches.iter().try_for_each(|batch| count(&self.converter, batch, &mut difference))?;
                self.take(Epoch { time, job_id, batches: vec![self.batch_of(difference)?] })
            }
            outcome => outcome?.into_iter().try_for_each(|epoch| self.take(epoch)),
        }
    }

    fn take(&mut self, Epoch { time, job_id, batches }: Epoch) -> Result<()> {
        for batch in self.widen(batches)?.into_iter().filter(|batch| batch.num_rows() > 0) {
            count(&self.converter, &batch, &mut self.counts)?;
            self.untaken.push((time, batch));
        }
        (self.time, self.job_id) = (time, job_id);
        Ok(())
    }

    /// Brings these `batches` and the counts to the same types, so that equal rows match.
    fn widen(&mut self, mut batches: Vec<RecordBatch>) -> Result<Vec<RecordBatch>> {
        batches.push(RecordBatch::new_empty(self.schema.clone()));
        let Batches { schema, batches } = Batches::widened(batches)?;
        if schema != self.schema {
            let counts = std::mem::take(&mut self.counts);
            let counted = Batches::widened(vec![self.batch_of(counts)?, RecordBatch::new_empty(schema.clone())])?;
            (self.converter, self.schema) = (converter(&schema)?, schema);
            count(&self.converter, &counted.batches[0], &mut self.counts)?;
        }
        Ok(batches)
    }

    /// With the retractions first.
    fn batch_of(&self, changes: Counts) -> Result<RecordBatch> {
        let mut changes = Vec::from_iter(changes);
        changes.sort_by_key(|(_, diff)| *diff > 0);
        let mut columns = self.converter.convert_rows(changes.iter().map(|(row, _)| row.row()))?;
        columns.push(Arc::new(Int64Array::from_iter_values(changes.iter().map(|(_, diff)| *diff))));
        Ok(RecordBatch::try_new(self.schema.clone(), columns)?)
    }
}

/// A view as it stands, in its own order.
pub fn result(channel: &Channel, view: &str, watch: &Watch) -> Result<Batches> {
    let request = GetWindowsRequest { job: channel.job().into(), view: view.into(), arrow: true, ..Default::default() };
    let batches = channel.call(watch, request, async |mut stub, request| {
        let (mut messages, mut batches) = (stub.get_windows(request).await?.into_inner(), Vec::new());
        while let Some(message) = messages.message().await? {
            batches.extend(batches_in(&message.arrow)?);
        }
        if batches.is_empty() { Err(Status::unavailable("the answer was cut short")) } else { Ok(batches) }
    })?;
    let repeated = |batch: &RecordBatch| {
        let (diffs, columns) = split(batch);
        let indexes = (0..).zip(diffs).flat_map(|(row, &copies)| std::iter::repeat_n(row, copies.max(0) as usize));
        take_record_batch(&batch.project(&Vec::from_iter(0..columns.len()))?, &UInt32Array::from_iter_values(indexes))
    };
    Batches::widened(batches.iter().map(repeated).collect::<Result<_, _>>()?)
}

fn request(channel: &Channel, view: &str) -> SubscribeRequest {
    SubscribeRequest { job: channel.job().into(), view: view.into(), arrow: true, ..Default::default() }
}

fn snapshot(channel: &Channel, view: &str, watch: &Watch) -> Result<Epoch> {
    Ok(epochs(channel, request(channel, view), watch)?.pop().unwrap_or_default())
}

/// Until the stream ends or, if it would not, the first logical time has.
fn epochs(channel: &Channel, request: SubscribeRequest, watch: &Watch) -> Result<Vec<Epoch>> {
    channel.call(watch, request, async |mut stub, request| {
        let ends = request.get_ref().catch_up_only;
        let (mut messages, mut epochs, mut batches) =
            (stub.subscribe(request).await?.into_inner(), Vec::new(), Vec::new());
        while let Some(SubscribeResponse { logical_time, complete, job_id, arrow, .. }) = messages.message().await? {
            batches.extend(batches_in(&arrow)?);
            epochs.extend(complete.then(|| Epoch {
                time: logical_time,
                job_id,
                batches: std::mem::take(&mut batches),
            }));
            if complete && !ends {
                return Ok(epochs);
            }
        }
        if ends && batches.is_empty() { Ok(epochs) } else { Err(Status::unavailable("the subscription was cut short")) }
    })
}

/// At least one, with its diffs.
fn batches_in(arrow: &[u8]) -> Result<Vec<RecordBatch>, Status> {
    let has_diffs =
        |batch: &RecordBatch| batch.columns().last().is_some_and(|it| it.as_primitive_opt::<Int64Type>().is_some());
    let batches = ipc::read(arrow).ok().filter(|all| !all.is_empty() && all.iter().all(has_diffs));
    batches.ok_or_else(|| Status::unimplemented("the service does not answer in Arrow; upgrade it"))
}

/// For all the columns but the diff.
fn converter(schema: &SchemaRef) -> Result<RowConverter> {
    let fields = schema.fields().iter().take(schema.fields().len() - 1);
    Ok(RowConverter::new(fields.map(|field| SortField::new(field.data_type().clone())).collect())?)
}

fn split(batch: &RecordBatch) -> (&[i64], &[ArrayRef]) {
    let (diffs, columns) = batch.columns().split_last().expect("it has been checked");
    (diffs.as_primitive::<Int64Type>().values(), columns)
}

fn count(converter: &RowConverter, batch: &RecordBatch, counts: &mut Counts) -> Result<()> {
    let (diffs, columns) = split(batch);
    for (row, diff) in converter.convert_columns(columns)?.iter().zip(diffs) {
        let count = counts.remove(&row.owned()).unwrap_or(0) + diff;
        counts.extend((count != 0).then(|| (row.owned(), count)));
    }
    Ok(())
}
