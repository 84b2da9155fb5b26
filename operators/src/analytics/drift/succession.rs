//! Pairs each window's value counts with those of the window before it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::mem;
use std::ops::Bound::{Excluded, Unbounded};
use std::rc::Rc;

use foldhash::HashMap;

use super::figures::Counts;
use super::{Drift, DriftSince};
use crate::Window;
use crate::base::event_time::{END, is_late};
use crate::dataflow::shell::{Kernel, Sink};

#[derive(Clone)]
pub(super) enum News<K> {
    /// A key's values in a window. The key lives on this worker.
    Counts(K, Rc<Counts>),
    /// Some key has values in the window, on any worker.
    Occupant,
}

/// One window, on this worker.
struct Sheet<K> {
    occupants: isize,
    counts: HashMap<K, Rc<Counts>>,
    emitted: HashMap<K, DriftSince>,
}

pub(super) struct Succession<K> {
    /// Between logical times, the windows that have occupants: the open ones, and the last that closed.
    sheets: BTreeMap<Window, Sheet<K>>,
    last_closed: Option<Window>,
    /// What this logical time changed: the windows that may have come or gone, with whether they were there before.
    visited: BTreeMap<Window, bool>,
    touched: Vec<(Window, K)>,
    bytes: usize,
}

type Out<K> = (K, (Window, DriftSince));

impl<K: Clone + Ord + Hash> Succession<K> {
    pub(super) fn new() -> Self {
        Self { sheets: BTreeMap::new(), last_closed: None, visited: BTreeMap::new(), touched: Vec::new(), bytes: 0 }
    }

    fn before(&self, window: Window) -> Option<(&Window, &Sheet<K>)> {
        self.sheets.range(..window).next_back()
    }

    fn after(&self, window: Option<Window>) -> Option<Window> {
        self.sheets.range((window.map_or(Unbounded, Excluded), Unbounded)).next().map(|(next, _)| *next)
    }

    /// Drops the windows that were emptied, and returns the comparisons that this logical time may have changed.
    fn stale(&mut self, out: &mut impl Sink<Out<K>>) -> BTreeSet<(Window, K)> {
        let mut shifted = Vec::new();
        for (window, was_there) in mem::take(&mut self.visited) {
            if self.sheets[&window].occupants <= 0 {
                let emitted = self.take_emitted(window);
                out.emit_all(emitted.map(|(key, drift)| ((key, (window, drift)), -1)));
                self.forget(window);
            }
            if was_there != self.sheets.contains_key(&window) {
                shifted.push(window);
            }
        }
        let touched = mem::take(&mut self.touched);
        let with_next =
            |window| self.sheets.contains_key(&window).then_some(window).into_iter().chain(self.after(Some(window)));
        let mut stale = BTreeSet::new();
        for (window, key) in touched {
            stale.extend(with_next(window).map(|window| (window, key.clone())));
        }
        for window in shifted.into_iter().flat_map(with_next).collect::<BTreeSet<_>>() {
            let sheet = &self.sheets[&window];
            let earlier = self.before(window).into_iter().flat_map(|(_, earlier)| earlier.counts.keys());
            stale.extend(
                earlier.chain(sheet.counts.keys()).chain(sheet.emitted.keys()).map(|key| (window, key.clone())),
            );
        }
        stale
    }

    fn compare(&self, window: Window, key: &K) -> Option<DriftSince> {
        let (&previous, earlier) = self.before(window)?;
        let sides = [earlier, &self.sheets[&window]].map(|sheet| sheet.counts.get(key));
        let [old, new] = sides.map(|side| side.map_or(&[][..], |counts| counts));
        sides[0].or(sides[1]).map(|_| DriftSince { previous, drift: Drift::between(old, new) })
    }

    fn refresh(&mut self, window: Window, key: K, out: &mut impl Sink<Out<K>>) {
        let new = self.compare(window, &key);
        let Some(sheet) = self.sheets.get_mut(&window) else { return };
        let old = match new.clone() {
            Some(drift) => sheet.emitted.insert(key.clone(), drift),
            None => sheet.emitted.remove(&key),
        };
        if old == new {
            return;
        }
        for (drift, diff) in [(old, -1), (new, 1)] {
            if let Some(drift) = drift {
                self.bytes = self.bytes.wrapping_add_signed(diff * size_of::<(K, DriftSince)>() as isize);
                out.emit((key.clone(), (window, drift)), diff);
            }
        }
    }

    fn take_emitted(&mut self, window: Window) -> impl Iterator<Item = (K, DriftSince)> + use<K> {
        let emitted = self.sheets.get_mut(&window).map(|sheet| mem::take(&mut sheet.emitted)).unwrap_or_default();
        self.bytes -= emitted.len() * size_of::<(K, DriftSince)>();
        emitted.into_iter()
    }

    /// Its comparisons must have been taken.
    fn forget(&mut self, window: Window) {
        let counts = self.sheets.remove(&window).into_iter().flat_map(|sheet| sheet.counts.into_values());
        self.bytes -= counts.map(|counts| bytes::<K>(&counts)).sum::<usize>();
    }
}

fn bytes<K>(counts: &Counts) -> usize {
    size_of::<(K, Rc<Counts>)>() + size_of_val(counts)
}

/// The watermark is the start of the earliest open window.
impl<K: Clone + Ord + Hash + 'static> Kernel for Succession<K> {
    type In = (Window, News<K>);
    type Out = Out<K>;
    /// The comparisons of closed windows.
    type Side = Out<K>;

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for ((window, news), diff) in changes {
            self.visited.entry(window).or_insert_with(|| self.sheets.contains_key(&window));
            let fresh = || Sheet { occupants: 0, counts: HashMap::default(), emitted: HashMap::default() };
            let sheet = self.sheets.entry(window).or_insert_with(fresh);
            let News::Counts(key, counts) = news else {
                sheet.occupants += diff;
                continue;
            };
            self.bytes = self.bytes.wrapping_add_signed(diff * bytes::<K>(&counts) as isize);
            // The retraction of the old counts may come after the new ones.
            if diff > 0 {
                sheet.counts.insert(key.clone(), counts);
            } else if sheet.counts.get(&key) == Some(&counts) {
                sheet.counts.remove(&key);
            }
            self.touched.push((window, key));
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, closed: &mut impl Sink<Self::Side>) {
        self.stale(out).into_iter().for_each(|(window, key)| self.refresh(window, key, out));
        while let Some(window) = self.after(self.last_closed).filter(|window| is_late(window.start, watermark)) {
            closed.emit_all(self.take_emitted(window).map(|(key, drift)| ((key, (window, drift)), 1)));
            if let Some(previous) = self.last_closed.replace(window) {
                self.forget(previous);
            }
        }
        if let Some(last) = self.last_closed.take_if(|_| watermark == END) {
            self.forget(last);
        }
    }

    fn bytes(&self) -> usize {
        self.bytes + self.sheets.len() * size_of::<(Window, Sheet<K>)>()
    }
}
