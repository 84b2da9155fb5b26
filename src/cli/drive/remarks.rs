//! Records that are notes for standard error, and no rows. They are retracted as rows are, so they show at the end.

use std::collections::BTreeMap;

use recant::Change;

use crate::cli::job::Report;
use crate::output::visible;
use crate::row::{Cell, Record};

const MOST_SHOWN: usize = 10;

pub struct Remarks {
    are_expected: bool,
    counts: BTreeMap<Record, isize>,
}

impl Remarks {
    pub fn of(report: &Report) -> Self {
        Self { are_expected: report.kind.has_remarks(), counts: BTreeMap::new() }
    }

    pub fn take_from(&mut self, changes: &mut Vec<Change<Record>>) {
        for Change { payload, diff, .. } in changes.extract_if(.., |c| self.are_expected && c.payload.cells.len() == 1)
        {
            let count = self.counts.remove(&payload).unwrap_or(0) + diff;
            self.counts.extend((count != 0).then_some((payload, count)));
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let mut texts = self.counts.iter().filter_map(|(remark, &count)| match &remark.cells[..] {
            [Cell::Text(text)] if count > 0 => Some(text),
            _ => None,
        });
        let mut notes: Vec<_> = texts.by_ref().take(MOST_SHOWN).map(|text| visible(text).into()).collect();
        notes.extend(Some(texts.count()).filter(|&more| more > 0).map(|more| format!("and {more} more like these")));
        notes
    }
}
