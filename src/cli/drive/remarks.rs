//! Records that are notes for standard error, and no rows. They are retracted as rows are, so they show at the end.

use recant::{Change, NetCounts};
use recant_formats::output::visible;
use recant_formats::row::{Cell, Record};

use crate::cli::job::Report;

const MOST_SHOWN: usize = 10;

pub struct Remarks {
    are_expected: bool,
    counts: NetCounts<Record>,
}

impl Remarks {
    pub fn of(report: &Report) -> Self {
        Self { are_expected: report.kind.has_remarks(), counts: NetCounts::default() }
    }

    pub fn take_from(&mut self, changes: &mut Vec<Change<Record>>) {
        let remarks = changes.extract_if(.., |change| self.are_expected && change.payload.cells.len() == 1);
        self.counts.extend(remarks.map(|change| (change.payload, change.diff)));
    }

    pub fn notes(&self) -> Vec<String> {
        let mut texts = self.counts.live().filter_map(|(remark, _)| match &remark.cells[..] {
            [Cell::Text(text)] => Some(text),
            _ => None,
        });
        let mut notes: Vec<_> = texts.by_ref().take(MOST_SHOWN).map(|text| visible(text).into()).collect();
        notes.extend(Some(texts.count()).filter(|&more| more > 0).map(|more| format!("and {more} more like these")));
        notes
    }
}
