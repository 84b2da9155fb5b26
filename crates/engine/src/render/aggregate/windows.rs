//! Merges the partial states of panes into one state for each key and open window, and emits the results as they change.
//!
//! The states are side by side, and each window has a table of its own keys. So a window closes without a search.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::mem;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use recant_operators::kernel::{Kernel, Sink};
use recant_operators::{Window, Windows};
use recant_plan::{Row, RowRef, Rows, ShortRow};

use super::combine::Partials;
use super::keys::spread;
use super::measures::Measures;
use super::part::{Accumulator, Merge, room_for};
use crate::store::journals::WindowResult;

/// About so many merges are carried out together, and so many changes go downstream together.
const PART: usize = 1024;

pub struct OpenWindows {
    windows: Windows,
    measures: Measures,
    reports_closed: bool,
    hasher: RandomState,
    /// By their starts.
    open: BTreeMap<i64, Open>,
    /// The start of the earliest window that is still open.
    open_from: i64,
    groups: Vec<Group>,
    accumulators: Vec<Box<dyn Accumulator>>,
    /// The numbers of the groups that are in no window.
    free: Vec<u32>,
    /// The groups that this logical time has merged into, and their windows.
    touched: (Vec<u32>, Vec<Window>),
    /// What the groups point to.
    heap_bytes: usize,
}

struct Open {
    end: i64,
    /// Some of each key's hash, and its group.
    members: HashTable<(u32, u32)>,
}

/// One key in one window.
#[derive(Default)]
struct Group {
    key: ShortRow,
    /// The net number.
    rows: isize,
    /// Its values as downstream has them, if it `is_shown`.
    emitted: Row,
    is_shown: bool,
    is_touched: bool,
}

impl OpenWindows {
    pub fn new(windows: Windows, measures: Measures, reports_closed: bool) -> Self {
        let accumulators = measures.accumulators().into_iter().map(|(accumulator, _)| accumulator).collect();
        let (hasher, open, groups, free, touched, heap_bytes) = Default::default();
        let open_from = i64::MIN;
        Self {
            windows,
            measures,
            reports_closed,
            hasher,
            open,
            open_from,
            groups,
            accumulators,
            free,
            touched,
            heap_bytes,
        }
    }

    /// Visits each window that holds any of the panes once, in order.
    fn take(&mut self, Partials { keys, panes, states, .. }: &Partials) {
        let partial = |(index, ((key, _), &pane))| (pane, index, self.hash(key));
        let mut partials = Vec::from_iter((0..).zip(keys.iter().zip(panes)).map(partial));
        partials.sort_by_key(|&(pane, ..)| pane);
        let windows = self.windows.clone();
        let holding = |pane: i64| windows.holding(pane).into_iter().flatten();
        let Some(last) = partials.last().and_then(|&(pane, ..)| holding(pane).last()) else { return };
        let (mut rest, mut next, mut merges) = (&partials[..], holding(partials[0].0).next(), Vec::new());
        while let Some(window) = next {
            if window.start >= self.open_from {
                let inside = &rest[..rest.partition_point(|&(pane, ..)| pane < window.end)];
                self.count(window, keys, inside, &mut merges);
            }
            next = (window != last).then(|| windows.after(window)).and_then(|after| {
                rest = &rest[rest.partition_point(|&(pane, ..)| pane < after.start)..];
                if rest[0].0 < after.end { Some(after) } else { holding(rest[0].0).next() }
            });
            if merges.len() >= PART || next.is_none() {
                let width = self.accumulators.len();
                for (index, accumulator) in self.accumulators.iter_mut().enumerate() {
                    accumulator.resize(self.groups.len());
                    accumulator.merge(&merges, &states[index..], width);
                }
                merges.clear();
            }
        }
    }

    /// Finds the group of each of the `partials` in one `window`. Each has its pane, its place in `keys`, and its hash.
    fn count(&mut self, window: Window, keys: &Rows, partials: &[(i64, u32, u32)], merges: &mut Vec<Merge>) {
        let Self { open, groups, free, touched, heap_bytes, .. } = self;
        let open = open.entry(window.start).or_insert_with(|| Open { end: window.end, members: HashTable::new() });
        groups.reserve(room_for(groups.len(), groups.len() + partials.len(), groups.capacity()));
        for &(_, partial, hash) in partials {
            let (key, rows) = keys.get(partial as usize);
            let is_same = |it: &(u32, u32)| it.0 == hash && groups[it.1 as usize].key.as_ref() == key;
            let member = open.members.entry(spread(hash), is_same, |it| spread(it.0)).or_insert_with(|| {
                let number = free.pop().unwrap_or_else(|| {
                    groups.push(Group::default());
                    groups.len() as u32 - 1
                });
                groups[number as usize].key = key.into();
                *heap_bytes += groups[number as usize].key.heap_bytes();
                (hash, number)
            });
            let number = member.get().1;
            let group = &mut groups[number as usize];
            group.rows = group.rows.wrapping_add(rows);
            if !mem::replace(&mut group.is_touched, true) {
                touched.0.push(number);
                touched.1.push(window);
            }
            merges.push(Merge { group: number, partial });
        }
    }

    /// Retracts the old result of each touched group and inserts the new, where they differ.
    fn refresh(&mut self, out: &mut impl Sink<Rows>) {
        let (numbers, windows) = mem::take(&mut self.touched);
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.settle(&numbers));
        let room = || Rows::with_capacity(PART.min(2 * numbers.len()), 32 * PART.min(2 * numbers.len()));
        let (mut changes, mut values) = (room(), Rows::default());
        for (&number, window) in numbers.iter().zip(windows) {
            let group = &mut self.groups[number as usize];
            let new = (group.rows > 0)
                .then(|| self.measures.read_group(&self.accumulators, number as usize, &window.into(), &mut values));
            let old = group.is_shown.then(|| group.emitted.as_ref());
            if old != new {
                for (values, diff) in [(old, -1), (new, 1)] {
                    let Some(values) = values else { continue };
                    changes.push_cells(group.key.as_ref());
                    changes.push_integer(window.start);
                    changes.push_integer(window.end);
                    changes.push(values, diff);
                }
                self.heap_bytes -= mem::replace(&mut group.emitted, new.unwrap_or_default().to_row()).heap_bytes();
                self.heap_bytes += group.emitted.heap_bytes();
            }
            (group.is_shown, group.is_touched) = (new.is_some(), false);
            // Retractions that wait for their inserts keep a group.
            if group.rows == 0 && self.accumulators.iter().all(|own| own.is_zero(number as usize)) {
                self.remove(window, number);
            }
            if changes.len() + 2 > PART {
                out.emit(mem::replace(&mut changes, room()), 1);
            }
        }
        out.emit_all((!changes.is_empty()).then_some((changes, 1)));
    }

    fn remove(&mut self, window: Window, number: u32) {
        let hash = spread(self.hash(self.groups[number as usize].key.as_ref()));
        let members = &mut self.open.get_mut(&window.start).expect("a group's window is open").members;
        members.find_entry(hash, |it| it.1 == number).expect("a group is in its window").remove();
        if members.is_empty() {
            self.open.remove(&window.start);
        }
        self.release(&[number]);
    }

    fn close(&mut self, closed: &mut impl Sink<WindowResult>) {
        while let Some(first) = self.open.first_entry().filter(|first| *first.key() < self.open_from) {
            let (start, Open { end, members }) = first.remove_entry();
            let mut numbers = Vec::from_iter(members.into_iter().map(|(_, number)| number));
            // So they are visited, and then taken again, as they lie in memory.
            numbers.sort_unstable_by(|a, b| b.cmp(a));
            if self.reports_closed {
                let shown = numbers.iter().map(|&number| &self.groups[number as usize]).filter(|group| group.is_shown);
                let result = |it: &Group| (it.key.as_ref().to_row(), (Window { start, end }, it.emitted.clone()));
                closed.emit_all(shown.map(|group| (result(group), 1)));
            }
            self.release(&numbers);
        }
    }

    fn release(&mut self, numbers: &[u32]) {
        for &number in numbers {
            let group = mem::take(&mut self.groups[number as usize]);
            self.heap_bytes -= group.key.heap_bytes() + group.emitted.heap_bytes();
        }
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.reset(numbers));
        self.free.extend(numbers);
    }

    /// Moves the last groups into the gaps, once those are most of the list.
    fn compact(&mut self) {
        let live = self.groups.len() - self.free.len();
        if self.free.len() <= live {
            return;
        }
        let gaps = mem::take(&mut self.free).into_iter().filter(|&gap| (gap as usize) < live);
        let members = self.open.values_mut().flat_map(|open| &mut open.members);
        for ((_, number), gap) in members.filter(|member| member.1 as usize >= live).zip(gaps) {
            let (from, to) = (mem::replace(number, gap) as usize, gap as usize);
            self.groups.swap(from, to);
            self.accumulators.iter_mut().for_each(|accumulator| accumulator.swap(from, to));
        }
        self.groups.truncate(live);
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.resize(live));
    }

    #[inline]
    fn hash(&self, key: RowRef) -> u32 {
        self.hasher.hash_one(key.as_bytes()) as u32
    }
}

impl Kernel for OpenWindows {
    type In = Partials;
    type Out = Rows;
    /// The windows that close, if it reports those.
    type Side = WindowResult;

    fn absorb(&mut self, partials: impl Iterator<Item = (Partials, isize)>) {
        partials.for_each(|(partials, _)| self.take(&partials));
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Rows>, closed: &mut impl Sink<WindowResult>) {
        self.refresh(out);
        self.open_from = self.windows.first_open_start(watermark);
        self.close(closed);
        self.compact();
    }

    /// A table is about half full, and a node of the tree too. The least table has room for four.
    fn bytes(&self) -> usize {
        let tables = self.open.len() * (2 * size_of::<(i64, Open)>() + 4 * size_of::<(u32, u32)>());
        let groups = self.groups.len() * (size_of::<Group>() + 2 * size_of::<(u32, u32)>()) + self.heap_bytes;
        tables + groups + self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum::<usize>()
    }
}
