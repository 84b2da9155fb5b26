//! Results as a call has asked for them: some of them, as protobuf or as Arrow.

use std::slice;
use std::sync::Arc;

use prost::Message;
use recant_formats::export::v1::ResultRow;
use recant_formats::output::arrow;
use recant_plan::{Error, Result, TimeStyle};

use super::ipc;
use super::job::{Definition, Entry, KeyedRow, Selection};

/// A message takes no more rows once it is this large.
const FULL_BYTES: usize = 256 << 10;
/// The most that a cell takes in Arrow beyond its packed bytes.
const CELL_BYTES: usize = 16;

/// A message's `rows` and its `arrow`, of which one is empty.
pub type Payload = (Vec<ResultRow>, Vec<u8>);
type Rest<'a> = slice::Iter<'a, (Arc<KeyedRow>, isize)>;

pub struct Form {
    pub selection: Selection,
    pub is_arrow: bool,
}

impl Form {
    /// Puts a view's rows in its own order, if they are to be Arrow.
    pub fn sort(&self, definition: &Definition, entry: &mut Entry) {
        let Some(view) = self.selection.view.filter(|_| self.is_arrow) else { return };
        entry.rows.sort_by_cached_key(|(keyed, _)| {
            let mut bytes = Vec::new();
            definition.views()[view]
                .order
                .iter()
                .for_each(|key| key.write(&keyed.row.as_ref().cell(1 + key.column), &mut bytes));
            bytes
        });
    }

    /// As many of the selected rows as one message has.
    pub fn take(&self, definition: &Definition, rest: &mut Rest, epoch: Option<i64>) -> Result<Payload> {
        let (view, mut bytes) = (self.selection.view.map(|view| &definition.views()[view]), 0);
        let mut selected = rest.filter(|(keyed, _)| self.selection.has(&keyed.key));
        let shape = view.map_or(&definition.shape, |view| &view.shape);
        if self.is_arrow {
            let rows = std::iter::from_fn(|| {
                let (keyed, diff) = (bytes < FULL_BYTES).then(|| selected.next())??;
                bytes += keyed.row.as_ref().as_bytes().len() + CELL_BYTES * shape.schema.fields.len();
                Some((keyed.row.as_ref().split_at(view.is_some().into()).1, *diff))
            });
            let batches = arrow::changes(&shape.schema.fields, rows, &shape.clock, TimeStyle::Number);
            return Ok((Vec::new(), ipc::write(&batches).map_err(Error::run)?));
        }
        let (mut rows, mut protobuf) = (Vec::new(), view.map_or(&definition.protobuf, |view| &view.protobuf).clone());
        while bytes < FULL_BYTES
            && let Some((keyed, diff)) = selected.next()
        {
            let cells = view.map_or_else(|| keyed.cells(), |view| view.cells(keyed));
            let mut row = protobuf.row(shape, &cells, None)?.clone();
            (row.epoch, row.diff) = (epoch, *diff as i64);
            bytes += rows.push_mut(row).encoded_len();
        }
        Ok((rows, Vec::new()))
    }
}
