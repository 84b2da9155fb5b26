//! Decides how far to trust each logical time's event times. Every worker runs it on the same input.

use std::mem;

use super::Lateness;
use super::stretches::{Stretch, join, within_reach};
use crate::event_time::END;
use crate::shell::{Kernel, Sink};

pub(super) struct Tracker {
    allowed: i64,
    jump: Option<u64>,
    /// The largest trusted event time.
    trusted: Option<i64>,
    /// What was out of reach in the latest logical time with inserts, if that was most of them.
    suspects: Vec<Stretch>,
    stretches: Vec<Stretch>,
}

impl Tracker {
    pub(super) fn new(lateness: &Lateness) -> Self {
        let (allowed, jump) = (lateness.allowed, lateness.max_jump);
        Self { allowed, jump, trusted: None, suspects: Vec::new(), stretches: Vec::new() }
    }

    /// Trusts the stretches that are within reach, and takes them off the list.
    fn trust_reachable(&mut self) {
        join(&mut self.stretches, self.jump);
        self.stretches.retain(|stretch| {
            let reached = self.trusted.map_or(self.jump.is_none(), |time| within_reach(time, self.jump, stretch.first));
            if reached {
                self.trusted = self.trusted.max(Some(stretch.last));
            }
            !reached
        });
    }

    fn inserts(&self) -> u128 {
        self.stretches.iter().map(|stretch| stretch.inserts).sum()
    }
}

impl Kernel for Tracker {
    type In = Stretch;
    type Out = i64;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Stretch, isize)>) {
        self.stretches.extend(changes.map(|(stretch, _)| stretch));
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<i64>, _: &mut impl Sink<()>) {
        let (before, inserts) = (self.trusted, self.inserts());
        self.trust_reachable();
        if self.inserts() * 2 <= inserts {
            self.suspects.clear();
        } else if self.suspects.is_empty() {
            self.suspects = mem::take(&mut self.stretches);
        } else {
            // A suspect that trust has reached or passed since is no longer on the far side of a gap.
            self.suspects.retain(|suspect| self.trusted < Some(suspect.first));
            self.stretches.append(&mut self.suspects);
            self.trusted = self.stretches.iter().map(|stretch| stretch.first).min();
            self.trust_reachable();
        }
        self.stretches.clear();
        if let Some(trusted) = self.trusted.filter(|_| self.trusted != before) {
            // Only the caller can end the input.
            out.emit(trusted.saturating_sub(self.allowed).min(END - 1), 1);
        }
    }
}
