//! A list is one cell of JSON.

use std::sync::Arc;

use datafusion_common::arrow::array::{Array as _, ArrayRef, ListArray};
use datafusion_common::arrow::buffer::OffsetBuffer;
use datafusion_common::arrow::datatypes::DataType;
use datafusion_common::{Result, exec_datafusion_err, internal_err};
use recant_plan::{Array, Cell};
use serde_json::value::RawValue;

use super::Settings;

impl Settings {
    pub(super) fn to_lists(&self, array: &Array, kind: &DataType) -> Result<ArrayRef> {
        let DataType::List(item) = kind else { return internal_err!("{kind} is no list") };
        let lists: Vec<_> = (0..array.len()).map(|index| items(&array.cell(index))).collect::<Result<_>>()?;
        let lengths = lists.iter().map(|list| list.as_ref().map_or(0, Vec::len));
        let (offsets, nulls) = (OffsetBuffer::from_lengths(lengths), lists.iter().map(Option::is_some).collect());
        let items = self.to_arrow(&lists.into_iter().flatten().flatten().collect(), item.data_type())?;
        Ok(Arc::new(ListArray::try_new(item.clone(), offsets, items, Some(nulls))?))
    }

    pub(super) fn of_lists(&self, lists: &ListArray) -> Result<Array> {
        let (items, offsets) = (self.to_cells(lists.values())?, lists.value_offsets());
        let list = |index: usize| {
            let own = (offsets[index]..offsets[index + 1]).map(|item| items.cell(item as usize).json().to_string());
            Cell::Json(format!("[{}]", own.collect::<Vec<_>>().join(",")).into())
        };
        Ok((0..lists.len()).map(|index| if lists.is_valid(index) { list(index) } else { Cell::Null }).collect())
    }
}

/// Those of a list, unless it is null.
pub fn items(list: &Cell) -> Result<Option<Vec<Cell>>> {
    let items: Option<Vec<&RawValue>> = match list {
        Cell::Null => return Ok(None),
        Cell::Json(json) => serde_json::from_str(json).ok(),
        _ => None,
    };
    let items = items.ok_or_else(|| exec_datafusion_err!("{:.40} is no list", list.json().to_string()))?;
    Ok(Some(items.into_iter().map(|item| parse_cell(item.get())).collect()))
}

/// The cell that has this [JSON](Cell::json).
pub fn parse_cell(json: &str) -> Cell {
    match json.as_bytes().first() {
        Some(b'n') | None => Cell::Null,
        Some(b'"') => serde_json::from_str::<String>(json).map_or(Cell::Null, |text| text.as_str().into()),
        _ => json.parse().map_or_else(|_| Cell::Json(json.into()), Cell::Number),
    }
}
