//! SQL's orders, in which text goes by its bytes, and each column has a direction and a place for its nulls.

use super::cell::Cell;
use super::packing;

const NULL_FIRST: u8 = 1;
const VALUE: u8 = 2;
/// It is above the first byte of a tuple's integer.
const NULL_LAST: u8 = 0xfe;
/// It follows a value in either direction, so that the end of a text sorts apart from a zero byte within one.
const AFTER_VALUE: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortKey {
    pub column: usize,
    pub is_descending: bool,
    pub has_nulls_first: bool,
}

impl SortKey {
    /// With nulls last.
    pub fn ascending(column: usize) -> Self {
        Self { column, is_descending: false, has_nulls_first: false }
    }

    /// Adds bytes that compare as this key sorts the `cell`.
    pub fn write(self, cell: &Cell, out: &mut Vec<u8>) {
        if *cell == Cell::Null {
            return out.push(if self.has_nulls_first { NULL_FIRST } else { NULL_LAST });
        }
        out.push(VALUE);
        let start = out.len();
        match cell {
            Cell::Text(text) => packing::pack_opaque(text.as_bytes(), out),
            other => packing::pack(other, out),
        }
        if self.is_descending {
            packing::invert(&mut out[start..]);
        }
        out.push(AFTER_VALUE);
    }

    /// The cell that was written at the start of `bytes`, and how many it takes. Those are left in disorder.
    pub(super) fn read(self, bytes: &mut [u8]) -> (Cell, usize) {
        let [VALUE, value @ ..] = bytes else { return (Cell::Null, 1) };
        let turn = |bytes: &mut [u8]| {
            if self.is_descending {
                packing::invert(bytes)
            }
        };
        turn(value);
        let (own, rest) = value.split_at_mut(packing::length(value));
        turn(rest);
        (packing::unpack(own), own.len() + 2)
    }
}
