//! Boils the rows of a logical time down to the little that the watermark needs.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Lateness;

/// Inserts whose event times follow each other within the maximum jump, so that all are trusted or none is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stretch {
    pub(super) first: i64,
    pub(super) last: i64,
    pub(super) inserts: u128,
}

/// Whether `time` is no more than `jump` past `trusted`.
pub(super) fn within_reach(trusted: i64, jump: Option<u64>, time: i64) -> bool {
    jump.is_none_or(|jump| time <= trusted.saturating_add_unsigned(jump))
}

/// Joins the stretches that are within reach of each other, and leaves them in order.
pub(super) fn join(stretches: &mut Vec<Stretch>, jump: Option<u64>) {
    if jump.is_some() {
        stretches.sort_unstable_by_key(|stretch| stretch.first);
    }
    stretches.dedup_by(|next, kept| {
        let joins = within_reach(kept.last, jump, next.first);
        if joins {
            let (first, last) = (kept.first.min(next.first), kept.last.max(next.last));
            *kept = Stretch { first, last, inserts: kept.inserts + next.inserts };
        }
        joins
    });
}

/// A row's event time and hash.
pub(super) type Mark = (i64, u64);

/// Nets out each logical time's rows, and finds the stretches of those that were inserted.
pub(super) struct Find {
    jump: Option<u64>,
    times: RangeInclusive<i64>,
    inserts: Vec<(Mark, usize)>,
    /// Few as a rule, so that looking inserts up here is far cheaper than consolidating them all.
    retractions: HashMap<Mark, usize>,
    stretches: Vec<Stretch>,
}

impl Find {
    pub(super) fn new(lateness: &Lateness) -> Self {
        let (jump, times) = (lateness.max_jump, lateness.times.clone());
        Self { jump, times, inserts: Vec::new(), retractions: HashMap::default(), stretches: Vec::new() }
    }

    #[inline]
    pub(super) fn count(&mut self, mark: Mark, diff: isize) {
        if !self.times.contains(&mark.0) {
            return;
        }
        if diff > 0 {
            self.inserts.push((mark, diff.unsigned_abs()));
        } else {
            let retracted = self.retractions.entry(mark).or_default();
            *retracted = retracted.saturating_add(diff.unsigned_abs());
        }
    }

    /// Ends the logical time.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = Stretch> {
        // With no maximum jump only the latest time counts, and that mostly comes last.
        let (is_guarded, mut latest) = (self.jump.is_some(), None);
        for (mark, mut count) in self.inserts.drain(..).rev() {
            if !is_guarded && Some(mark.0) <= latest {
                continue;
            }
            if let Some(retracted) = self.retractions.get_mut(&mark) {
                (count, *retracted) = (count.saturating_sub(*retracted), retracted.saturating_sub(count));
            }
            if count > 0 {
                latest = Some(mark.0);
                self.stretches.push(Stretch { first: mark.0, last: mark.0, inserts: count as u128 });
            }
        }
        self.retractions.clear();
        self.stretches.reverse();
        join(&mut self.stretches, self.jump);
        self.stretches.drain(..)
    }
}
