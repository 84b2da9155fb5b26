//! The last step of a job: each worker sorts its share of a logical time's output, so that only a merge is left to do.

use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_plan::{RowList, Rows};

use crate::edge::{Changes, Chunks};

/// One list from each worker for each logical time, [consolidated](RowList::consolidated).
pub fn sorted(chunks: Chunks<'_>) -> Changes<'_, RowList> {
    Shell::new("Sort", chunks).in_place(Sort(Vec::new())).0
}

struct Sort(Vec<Rows>);

impl Kernel for Sort {
    type In = Rows;
    type Out = RowList;
    type Side = ();

    fn absorb(&mut self, chunks: impl Iterator<Item = (Rows, isize)>) {
        self.0.extend(chunks.map(|(rows, _)| rows));
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<RowList>, _: &mut impl Sink<()>) {
        out.emit(RowList::consolidated(std::mem::take(&mut self.0)), 1);
    }
}
