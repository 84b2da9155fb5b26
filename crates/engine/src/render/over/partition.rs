//! One key's rows. Each run of nearby changes is taken with the stretch of rows around it, and the results of that
//! stretch are computed before and after.

use std::iter::{self, Peekable};
use std::vec;

use differential_dataflow::consolidation::consolidate;
use recant_operators::NetCounts;
use recant_plan::{Row, RowList};

use super::functions::{Functions, Stretch, Totals};
use super::reach::{Entry, Reach};

/// Each copy of a row has a place of its own.
const MOST_COPIES: isize = 1 << 20;

/// An entry, with its count before and after the changes.
type Counted = (Entry, [isize; 2]);
type Changes = Peekable<vec::IntoIter<(Entry, isize)>>;

pub struct Partition {
    rows: NetCounts<Entry>,
    totals: Totals,
    /// The first row, once it has been freed.
    first: Option<Row>,
}

impl Partition {
    pub fn new(functions: &Functions) -> Self {
        Self { rows: NetCounts::default(), totals: functions.totals(), first: None }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// `changes` are sorted and distinct.
    pub fn apply(
        &mut self,
        functions: &Functions,
        changes: Vec<(Entry, isize)>,
        out: &mut RowList,
    ) -> Result<(), String> {
        let (mut changes, mut results) = (changes.into_iter().peekable(), Vec::new());
        while let Some((first, _)) = changes.peek() {
            let (mut stretch, unaffected, first_row) = self.before(functions, first);
            let first = first.clone();
            let end = self.onward(functions, &first, &mut changes, &mut stretch);
            if let Some((entry, _)) = stretch.iter().find(|(_, counts)| counts[1] > MOST_COPIES) {
                return Err(format!("the row [{}] is there over a million times, too many for OVER", entry.row));
            }
            let [old, new] = [0, 1].map(|at| {
                let copies = |entries: &[Counted]| entries.iter().map(|it| it.1[at].max(0) as usize).sum();
                let rows = stretch.iter().flat_map(|(entry, counts)| iter::repeat_n(entry, counts[at].max(0) as usize));
                let affected = copies(&stretch[..unaffected])..copies(&stretch[..end]);
                Stretch { rows: rows.collect(), affected, first_row: first_row.as_ref() }
            });
            functions.replace(&mut self.totals, [&old, &new], &mut results);
            consolidate(&mut results);
            results.drain(..).for_each(|(row, diff)| out.push(row.as_ref(), diff));
            for (entry, [old, new]) in stretch.into_iter().filter(|(_, [old, new])| old != new) {
                self.rows.update(entry, new.wrapping_sub(old));
            }
        }
        Ok(())
    }

    /// The rows before a `change` whose results it may alter, after those that their frames need. Also says how many
    /// those are, and which is the partition's first row if it is not among them.
    fn before(&self, functions: &Functions, change: &Entry) -> (Vec<Counted>, usize, Option<Row>) {
        let (mut earlier, mut taken) = (self.rows.split(|entry| entry < change).0.peekable(), Vec::new());
        take_within(functions.ahead, change, &mut earlier, &mut taken);
        let (affected, anchor) = (taken.len(), taken.last().map_or(change, |it| it.0));
        take_within(functions.needed, anchor, &mut earlier, &mut taken);
        // A frame with no start may end at the next row, and ranks go on from it.
        taken.extend(earlier.next_if(|_| functions.back.is_endless));
        let first_row = self.first.clone().or_else(|| Some(earlier.peek().and(self.rows.first())?.0.row.clone()));
        let unaffected = taken.len() - affected;
        (taken.into_iter().rev().map(|(entry, count)| (entry.clone(), [count; 2])).collect(), unaffected, first_row)
    }

    /// Adds the rows from the `first` of the `changes` on, and takes all the changes that it meets. Returns the end of
    /// the rows whose results may change.
    fn onward(&self, functions: &Functions, first: &Entry, changes: &mut Changes, stretch: &mut Vec<Counted>) -> usize {
        let mut later = self.rows.iter_from(|entry| entry < first).peekable();
        let (mut anchor, mut between, mut affected_end) = (0, 0, None);
        loop {
            if let Some((entry, diff)) = changes.next_if(|(own, _)| later.peek().is_none_or(|next| own <= next.0)) {
                let old = later.next_if(|next| *next.0 == entry).map_or(0, |(_, count)| count);
                (anchor, between, affected_end) = (stretch.len(), 0, None);
                stretch.push((entry, [old, old.wrapping_add(diff)]));
                continue;
            }
            let Some(&(next, count)) = later.peek() else { break };
            if affected_end.is_none() && !functions.back.takes(&stretch[anchor].0, between, next) {
                (anchor, between, affected_end) = (stretch.len() - 1, 0, Some(stretch.len()));
            }
            if affected_end.is_some() && !functions.ahead.takes(&stretch[anchor].0, between, next) {
                break;
            }
            between += count.max(0) as u64;
            stretch.push((next.clone(), [count; 2]));
            later.next();
        }
        affected_end.unwrap_or(stretch.len())
    }

    /// Frees the rows that no change at or above the `watermark` can need. No frame looks ahead.
    pub fn evict(&mut self, functions: &Functions, watermark: i64) {
        let edge = Entry { order: Row::default(), position: Some(watermark.into()), row: Row::default() };
        let (mut earlier, mut kept) = (self.rows.split(|it| it.position < edge.position).0.peekable(), Vec::new());
        take_within(functions.needed, &edge, &mut earlier, &mut kept);
        let Some((last_gone, _)) = earlier.nth(functions.back.is_endless.into()) else { return };
        let last_gone = last_gone.clone();
        drop(earlier);
        if functions.back.is_endless && self.first.is_none() {
            self.first = self.rows.first().map(|(entry, _)| entry.row.clone());
        }
        self.rows.drain_while(|entry| *entry <= last_gone, |_, _| ());
    }
}

fn take_within<'a>(
    reach: Reach,
    anchor: &Entry,
    rows: &mut Peekable<impl Iterator<Item = (&'a Entry, isize)>>,
    taken: &mut Vec<(&'a Entry, isize)>,
) {
    let mut between = 0;
    while let Some(next) = rows.next_if(|(next, _)| reach.takes(anchor, between, next)) {
        between += taken.push_mut(next).1 as u64;
    }
}
