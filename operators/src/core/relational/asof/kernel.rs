//! Applies a logical time's changes to both sides of an as-of join.

use std::hash::Hash;

use differential_dataflow::ExchangeData;

use crate::NetCounts;
use crate::base::event_time::{END, earlier};
use crate::core::relational::sides::Either;
use crate::dataflow::changes::{Changes, net, net_by, release};
use crate::dataflow::keyed::{KeyState, Keyed};
use crate::dataflow::shell::{Kernel, Sink};
use crate::dataflow::sweeps::Sweeps;

pub(super) type Matched<K, P, V, W> = (K, Match<P, V, W>);
type Match<P, V, W> = (P, (V, Option<(P, W)>));
type Row<P, V, W> = Either<(P, V), (P, W)>;

/// For positions that are event times, under a watermark.
pub(super) struct Timing<P> {
    pub(super) time: fn(&P) -> i64,
    /// How much earlier than its left row a match may be.
    pub(super) tolerance: u64,
}

pub(super) struct Asof<K, P, V, W> {
    timing: Option<Timing<P>>,
    keys: Keyed<K, Sides<P, V, W>, Row<P, V, W>>,
    sweeps: Sweeps,
    /// One key's changes, and those that they make to the output.
    changes: Changes<Row<P, V, W>>,
    output: Changes<Match<P, V, W>>,
}

impl<K: ExchangeData + Hash, P: ExchangeData, V: ExchangeData, W: ExchangeData> Asof<K, P, V, W> {
    pub(super) fn new(timing: Option<Timing<P>>) -> Self {
        Self { timing, keys: Keyed::new(), sweeps: Sweeps::new(), changes: Vec::new(), output: Vec::new() }
    }
}

impl<K, P, V, W> Kernel for Asof<K, P, V, W>
where
    K: ExchangeData + Hash,
    P: ExchangeData,
    V: ExchangeData,
    W: ExchangeData,
{
    type In = (K, Row<P, V, W>);
    type Out = Matched<K, P, V, W>;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for ((key, row), diff) in changes {
            let (Either::Left((position, _)) | Either::Right((position, _))) = &row;
            self.timing.iter().for_each(|timing| self.sweeps.count((timing.time)(position)));
            self.keys.push(key, row, diff);
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        let Self { timing, changes, output, .. } = self;
        let reaches = |left: &P, right: &P| {
            timing.as_ref().is_none_or(|Timing { time, tolerance }| time(left).abs_diff(time(right)) <= *tolerance)
        };
        self.keys.drain(|key, sides, group| {
            changes.clear();
            changes.extend(group.changes());
            net_by(changes, isize::saturating_add);
            // In this order, no left row is given a match that the same logical time takes away.
            sides.update_left(changes, isize::is_negative, reaches, output);
            sides.update_right(changes, reaches, output);
            sides.update_left(changes, isize::is_positive, reaches, output);
            net(output);
            out.emit_all(output.drain(..).map(|(row, diff)| ((key.clone(), row), diff)));
        });
        release(changes);
        release(output);
        if let Some(timing) = timing {
            self.sweeps.run(watermark, || self.keys.sweep(|_, sides| sides.evict(timing, watermark)));
        }
    }

    fn bytes(&self) -> usize {
        self.keys.bytes::<Row<P, V, W>>()
    }
}

/// One key's rows. The changes that its methods take are that key's, netted.
struct Sides<P, V, W> {
    left: NetCounts<(P, V)>,
    right: NetCounts<(P, W)>,
}

impl<P, V, W> Default for Sides<P, V, W> {
    fn default() -> Self {
        Self { left: NetCounts::default(), right: NetCounts::default() }
    }
}

impl<P: Clone + Ord, V: Clone + Ord, W: Clone + Ord> KeyState for Sides<P, V, W> {
    fn entries(&self) -> usize {
        self.left.len() + self.right.len()
    }
}

impl<P: Clone + Ord, V: Clone + Ord, W: Clone + Ord> Sides<P, V, W> {
    /// The last live right row at or before `position`, and the position of the next.
    fn around(&self, position: &P) -> (Option<&(P, W)>, Option<&P>) {
        let (mut before, mut after) = self.right.split(|right| right.0 <= *position);
        (before.next().map(|(row, _)| row), after.next().map(|(row, _)| &row.0))
    }

    /// Applies the left changes whose diff is `chosen`.
    fn update_left(
        &mut self,
        changes: &Changes<Row<P, V, W>>,
        chosen: fn(isize) -> bool,
        reaches: impl Fn(&P, &P) -> bool,
        out: &mut Changes<Match<P, V, W>>,
    ) {
        for (row, diff) in changes.iter().filter(|change| chosen(change.1)) {
            let Either::Left(row @ (position, value)) = row else { break };
            let (old, new) = self.left.update_with(row.clone(), |_, count| count.saturating_add(*diff));
            let matched = self.around(position).0.filter(|right| reaches(position, &right.0));
            out.emit((position.clone(), (value.clone(), matched.cloned())), new.max(0) - old.max(0));
        }
    }

    /// From a position that changes up to the next that changes or has a right row, all left rows had one candidate and
    /// now have one. So each is visited at most once, and only if its match has changed.
    fn update_right(
        &mut self,
        changes: &Changes<Row<P, V, W>>,
        reaches: impl Fn(&P, &P) -> bool,
        out: &mut Changes<Match<P, V, W>>,
    ) {
        let rights = changes.iter().filter_map(|(row, diff)| match row {
            Either::Left(_) => None,
            Either::Right(row) => Some((row, *diff)),
        });
        let mut touched: Vec<_> =
            rights.clone().map(|((position, _), _)| (position, self.around(position).0.cloned())).collect();
        touched.dedup_by_key(|(position, _)| *position);
        rights.for_each(|(row, diff)| _ = self.right.update_with(row.clone(), |_, count| count.saturating_add(diff)));

        for (index, (start, old)) in touched.iter().enumerate() {
            let (new, next) = self.around(start);
            let end = touched.get(index + 1).map(|(next, _)| *next).into_iter().chain(next).min();
            self.left.cursor().visit_from(
                |left| left.0 < **start,
                |(position, value), count| {
                    let [old, new] = [old.as_ref(), new].map(|right| right.filter(|right| reaches(position, &right.0)));
                    let moves = old != new && end.is_none_or(|end| position < end);
                    if moves {
                        let row = |matched: Option<&(P, W)>| (position.clone(), (value.clone(), matched.cloned()));
                        out.emit_all([(row(old), -count), (row(new), count)]);
                    }
                    moves
                },
            );
        }
    }

    /// Of the right rows below the watermark, only the last can be a match again.
    fn evict(&mut self, Timing { time, tolerance }: &Timing<P>, watermark: i64) {
        if watermark == END {
            return *self = Self::default();
        }
        self.left.drain_while(|left| time(&left.0) < watermark, |_, _| ());
        let mut last = None;
        self.right.drain_while(
            |right| time(&right.0) < watermark,
            |row, count| last = Some((row, count)).filter(|_| count > 0).or(last.take()),
        );
        self.right.extend(last.filter(|(row, _)| time(&row.0) >= earlier(watermark, *tolerance)));
    }
}
