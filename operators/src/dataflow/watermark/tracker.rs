//! Decides how far to trust each logical time's event times. Every worker runs it on the same input.

use std::mem;

use differential_dataflow::consolidation::consolidate;
use serde::{Deserialize, Serialize};

use super::Lateness;
use super::news::{News, WatermarkNews};
use super::stretches::{Find, Stretch, join, within_reach};
use crate::base::event_time::END;
use crate::dataflow::shell::{Kernel, Sink};

/// All that a watermark carries from one logical time to the next. Its serialized form stays readable in later releases.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WatermarkState {
    /// The largest trusted event time.
    pub(super) trusted: Option<i64>,
    /// What was out of reach in the latest logical time with inserts, if that was most of them.
    suspects: Vec<Stretch>,
}

impl WatermarkState {
    /// Takes all of one logical time's inserts, of which there must be some.
    pub(super) fn weigh(&mut self, stretches: &mut Vec<Stretch>, lateness: &Lateness) {
        let inserts = |stretches: &[Stretch]| stretches.iter().map(|stretch| stretch.inserts).sum::<u128>();
        let (all, jump) = (inserts(stretches), lateness.max_jump);
        if lateness.starts_by_majority && self.trusted.is_none() {
            join(stretches, jump);
            let majority = stretches.iter().find(|stretch| stretch.inserts > 1 && stretch.inserts * 2 > all);
            self.trusted = majority.map(|stretch| stretch.first);
        }
        self.trust_reachable(stretches, jump);
        if inserts(stretches) * 2 <= all {
            self.suspects.clear();
        } else if self.suspects.is_empty() {
            self.suspects = mem::take(stretches);
        } else {
            // A suspect that trust has reached or passed since is no longer on the far side of a gap.
            stretches.extend(self.suspects.drain(..).filter(|suspect| self.trusted < Some(suspect.first)));
            self.trusted = stretches.iter().map(|stretch| stretch.first).min();
            self.trust_reachable(stretches, jump);
        }
        stretches.clear();
    }

    /// Trusts the stretches that are within reach, and takes them off the list.
    fn trust_reachable(&mut self, stretches: &mut Vec<Stretch>, jump: Option<u64>) {
        join(stretches, jump);
        stretches.retain(|stretch| {
            let reached = self.trusted.map_or(jump.is_none(), |time| within_reach(time, jump, stretch.first));
            if reached {
                self.trusted = Some(stretch.last).max(self.trusted);
            }
            !reached
        });
    }
}

pub(super) struct Tracker {
    lateness: Lateness,
    /// The workers that may yet have rows.
    open: usize,
    /// Only one worker does.
    reports_state: bool,
    state: WatermarkState,
    rows: Find,
    stretches: Vec<Stretch>,
    earlier: Vec<(WatermarkState, isize)>,
}

impl Tracker {
    pub(super) fn new(lateness: &Lateness, workers: usize, reports_state: bool) -> Self {
        Self {
            lateness: lateness.clone(),
            open: workers,
            reports_state,
            state: WatermarkState::default(),
            rows: Find::new(lateness),
            stretches: Vec::new(),
            earlier: Vec::new(),
        }
    }
}

impl Kernel for Tracker {
    type In = WatermarkNews;
    type Out = i64;
    type Side = WatermarkState;

    fn absorb(&mut self, changes: impl Iterator<Item = (WatermarkNews, isize)>) {
        for (WatermarkNews { news, .. }, diff) in changes {
            match news {
                News::Row(mark) => self.rows.count(mark, diff),
                News::Inserts(stretch) => self.stretches.push(stretch),
                News::Earlier(state) => self.earlier.push((state, diff)),
                News::Ended => self.open -= 1,
            }
        }
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<i64>, states: &mut impl Sink<WatermarkState>) {
        let before = self.state.clone();
        consolidate(&mut self.earlier);
        if let Some((state, _)) = mem::take(&mut self.earlier).into_iter().rfind(|&(_, count)| count > 0) {
            self.state = state;
        }
        self.stretches.extend(self.rows.drain());
        if !self.stretches.is_empty() {
            self.state.weigh(&mut self.stretches, &self.lateness);
        }
        if self.open == 0 {
            out.emit(END, 1);
        } else if let Some(trusted) = self.state.trusted.filter(|&trusted| Some(trusted) != before.trusted) {
            // No row can end the input.
            out.emit(trusted.saturating_sub(self.lateness.allowed).min(END - 1), 1);
        }
        if self.reports_state && self.state != before {
            let changes = [(before, -1), (self.state.clone(), 1)];
            states.emit_all(changes.into_iter().filter(|(state, _)| *state != WatermarkState::default()));
        }
    }
}
