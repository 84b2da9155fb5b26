//! Holds a watermark back to the slowest of several sources, such as files, partitions or processes.

use std::collections::BTreeMap;
use std::mem;

use differential_dataflow::consolidation::consolidate;
use serde::{Deserialize, Serialize};

use super::stretches::{Stretch, join, within_reach};
use super::{Lateness, WatermarkState};
use crate::base::event_time::{BEGINNING, END};
use crate::dataflow::shell::{Kernel, Sink};

/// All that a held watermark carries from one logical time to the next. Its serialized form stays readable in later
/// releases.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourcesState {
    level: Option<i64>,
    sources: BTreeMap<u64, Source>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Source {
    /// The event time that it was listed with.
    listed: i64,
    rows: WatermarkState,
}

impl Source {
    fn weigh(&mut self, stretches: &mut Vec<Stretch>, lateness: &Lateness) {
        let start = Some(self.listed).filter(|listed| ![BEGINNING, END].contains(listed));
        self.rows.trusted = self.rows.trusted.or(start);
        self.rows.weigh(stretches, lateness);
    }

    fn reached(&self) -> i64 {
        self.listed.max(self.rows.trusted.unwrap_or(BEGINNING))
    }
}

/// Boils the event times of each source's inserts down to stretches.
pub(super) struct Gather {
    lateness: Lateness,
    stretches: BTreeMap<u64, Vec<Stretch>>,
}

impl Gather {
    pub(super) fn new(lateness: &Lateness) -> Self {
        Self { lateness: lateness.clone(), stretches: BTreeMap::new() }
    }
}

impl Kernel for Gather {
    type In = (u64, i64);
    type Out = News;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = ((u64, i64), isize)>) {
        let Lateness { max_jump, times, .. } = &self.lateness;
        for ((source, time), diff) in changes.filter(|((_, time), diff)| *diff > 0 && times.contains(time)) {
            let (stretches, inserts) = (self.stretches.entry(source).or_default(), diff as u128);
            match stretches.last_mut() {
                Some(last) if last.first <= time && within_reach(last.last, *max_jump, time) => {
                    (last.last, last.inserts) = (last.last.max(time), last.inserts + inserts);
                }
                _ => stretches.push(Stretch { first: time, last: time, inserts }),
            }
        }
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<News>, _: &mut impl Sink<()>) {
        for (source, mut stretches) in mem::take(&mut self.stretches) {
            join(&mut stretches, self.lateness.max_jump);
            out.emit_all(stretches.into_iter().map(|stretch| (News::Inserts(source, stretch), 1)));
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum News {
    Listed(u64, i64),
    Inserts(u64, Stretch),
    Earlier(SourcesState),
}

/// Every worker runs it on the same input.
pub(super) struct Slowest {
    lateness: Lateness,
    state: SourcesState,
    listed: BTreeMap<u64, i64>,
    stretches: BTreeMap<u64, Vec<Stretch>>,
    earlier: Vec<(SourcesState, isize)>,
}

impl Slowest {
    pub(super) fn new(lateness: &Lateness) -> Self {
        let (state, listed, stretches, earlier) = Default::default();
        Self { lateness: lateness.clone(), state, listed, stretches, earlier }
    }

    fn follow_sources(&mut self) {
        let sources = &mut self.state.sources;
        if !self.listed.is_empty() {
            sources.retain(|source, _| self.listed.contains_key(source));
        }
        for (source, time) in mem::take(&mut self.listed) {
            sources.entry(source).or_default().listed = time;
        }
        for (source, mut stretches) in mem::take(&mut self.stretches) {
            sources.entry(source).and_modify(|source| source.weigh(&mut stretches, &self.lateness));
        }
    }
}

impl Kernel for Slowest {
    type In = News;
    type Out = i64;
    type Side = SourcesState;

    fn absorb(&mut self, changes: impl Iterator<Item = (News, isize)>) {
        for (news, diff) in changes {
            match news {
                News::Listed(source, time) if diff > 0 => {
                    self.listed.entry(source).and_modify(|least| *least = time.min(*least)).or_insert(time);
                }
                News::Listed(..) => {}
                News::Inserts(source, stretch) => self.stretches.entry(source).or_default().push(stretch),
                News::Earlier(state) => self.earlier.push((state, diff)),
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<i64>, states: &mut impl Sink<SourcesState>) {
        let before = self.state.clone();
        consolidate(&mut self.earlier);
        if let Some((state, _)) = mem::take(&mut self.earlier).into_iter().rfind(|&(_, count)| count > 0) {
            self.state = state;
        }
        self.follow_sources();

        let slowest = self.state.sources.values().map(Source::reached).min();
        let hold = slowest.filter(|&time| time < END && watermark < END);
        let level = hold.map_or(watermark, |time| time.saturating_sub(self.lateness.allowed).min(watermark));
        self.state.level = self.state.level.max((level > BEGINNING).then_some(level));
        out.emit_all(self.state.level.filter(|&level| Some(level) != before.level).map(|level| (level, 1)));
        if self.state != before {
            let changes = [(before, -1), (self.state.clone(), 1)];
            states.emit_all(changes.into_iter().filter(|(state, _)| *state != SourcesState::default()));
        }
    }
}
