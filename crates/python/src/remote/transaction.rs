//! Commits as numbered transactions, each of which the service applies once, however often it is sent.

use std::collections::VecDeque;

use arrow_array::{Array, RecordBatch, UInt32Array};
use arrow_schema::{DataType, Field};
use recant_server::api::*;
use recant_server::ipc;
use tonic::Code;

use super::channel::{Channel, may_pass};
use crate::change::Change;
use crate::failure::{Failure, Result};
use crate::patience::Watch;

/// Well within what a message may have.
const PART_BYTES: usize = 2 << 20;
const PART_ROWS: usize = 1 << 15;

pub struct Producer {
    pub name: String,
    /// That of the first that is unsent.
    pub sequence: u64,
    /// The first may have been applied, and so must be sent again before any other.
    pub unsent: VecDeque<Vec<TableRows>>,
}

impl Producer {
    /// Returns the epoch, and the warnings.
    pub fn commit(&mut self, channel: &Channel, changes: Vec<Change>, watch: &Watch) -> Result<(u64, Vec<String>)> {
        if self.unsent.is_empty() || !changes.is_empty() {
            let parts = changes.into_iter().map(|change| parts(change, watch)).collect::<Result<Vec<_>>>()?;
            self.unsent.push_back(parts.concat());
        }
        let (mut epoch, mut warnings) = (0, Vec::new());
        while let Some(parts) = self.unsent.front() {
            let answer = match self.send(channel, parts, watch) {
                Ok(answer) => answer,
                Err((failure, true)) => return Err(failure),
                Err((failure, false)) => {
                    self.unsent.clear();
                    return Err(failure);
                }
            };
            (epoch, self.sequence, _) = (answer.logical_time, answer.next_sequence, self.unsent.pop_front());
            warnings.extend(answer.warnings);
            warnings.extend(answer.rejected.first().map(|RejectedRow { table, line, reason, .. }| {
                format!(
                    "{} of the rows did not count in full; the first is {table}:{line}: {reason}",
                    answer.rejected.len()
                )
            }));
        }
        Ok((epoch, warnings))
    }

    /// A failure comes with whether the transaction may have been applied after all.
    fn send(
        &self,
        channel: &Channel,
        parts: &[TableRows],
        watch: &Watch,
    ) -> Result<AddChangesResponse, (Failure, bool)> {
        let (job, producer, sequence) = (channel.job().to_owned(), self.name.clone(), self.sequence);
        let first = AddChangesRequest { job, producer, sequence, ..Default::default() };
        let others = parts.iter().map(|part| AddChangesRequest { tables: vec![part.clone()], ..Default::default() });
        let message = |(index, part)| AddTransactionRequest { part: Some(part), is_last: index == parts.len() };
        let messages = Vec::from_iter([first].into_iter().chain(others).enumerate().map(message));
        let outcome = channel.call(watch, messages, async |mut stub, request| {
            Ok(stub.add_transaction(request.map(tokio_stream::iter)).await?.into_inner())
        });
        outcome.map_err(|failure| match failure {
            Failure::Service(status) if status.code() == Code::InvalidArgument => {
                (refusal(status.message(), parts), false)
            }
            Failure::Service(status) => {
                let is_in_doubt = may_pass(&status) || matches!(status.code(), Code::Unauthenticated | Code::Internal);
                (Failure::Service(status), is_in_doubt)
            }
            other => (other, true),
        })
    }
}

/// A message about a row begins with its table and its number.
fn refusal(why: &str, parts: &[TableRows]) -> Failure {
    let why = why.split_once(". None of this add's rows").map_or(why, |(why, _)| why);
    if why.contains("is not one of the job's tables") {
        return Failure::usage(why);
    }
    let place =
        why.split_once(':').and_then(|(table, rest)| Some((table.to_owned(), rest.split_once(':')?.0.parse().ok()?)));
    Failure::Data(
        why.to_owned(),
        place.filter(|(table, _)| parts.iter().any(|part| part.table.eq_ignore_ascii_case(table))),
    )
}

fn parts(change: Change, watch: &Watch) -> Result<Vec<TableRows>> {
    let operation = if change.retracts { Operation::Retract } else { Operation::Unspecified }.into();
    let empty = TableRows { table: change.table, operation, ..Default::default() };
    let mut parts =
        Vec::from_iter(change.replaces.then(|| TableRows { operation: Operation::Replace.into(), ..empty.clone() }));
    let mut rows_before = 0;
    for batch in change.rows.into_batches(Default::default(), watch)?.batches {
        let (mut start, mut rows) = (0, PART_ROWS);
        while start < batch.num_rows() {
            rows = rows.min(batch.num_rows() - start);
            let arrow = ipc::write(&[plain(&batch, start..start + rows)?])?;
            if arrow.len() > PART_BYTES && rows > 1 {
                rows /= 2;
                continue;
            }
            parts.push(TableRows { arrow, rows_before, ..empty.clone() });
            (start, rows_before) = (start + rows, rows_before + rows as u64);
            watch.count(rows)?;
        }
    }
    Ok(parts)
}

/// Some `rows` of a batch, in the types that the service takes.
fn plain(batch: &RecordBatch, rows: std::ops::Range<usize>) -> Result<RecordBatch> {
    let (schema, indexes) = (batch.schema(), UInt32Array::from_iter_values(rows.map(|row| row as u32)));
    let column = |(field, array): (&std::sync::Arc<Field>, &arrow_array::ArrayRef)| {
        let array =
            arrow_cast::cast(&arrow_select::take::take(array, &indexes, None)?, &plain_type(array.data_type()))?;
        Ok((Field::clone(field).with_data_type(array.data_type().clone()).with_nullable(true), array))
    };
    let (fields, arrays): (Vec<_>, Vec<_>) =
        schema.fields().iter().zip(batch.columns()).map(column).collect::<Result<_>>()?;
    Ok(RecordBatch::try_new(arrow_schema::Schema::new(fields).into(), arrays)?)
}

fn plain_type(kind: &DataType) -> DataType {
    use DataType::*;
    let item = |item: &Field| Field::new(item.name(), plain_type(item.data_type()), true);
    match kind {
        Null | Utf8View => Utf8,
        BinaryView | FixedSizeBinary(_) => Binary,
        Dictionary(_, values) => plain_type(values),
        List(own) | LargeList(own) | FixedSizeList(own, _) => List(item(own).into()),
        Struct(fields) => Struct(fields.iter().map(|own| item(own)).collect()),
        other => other.clone(),
    }
}
