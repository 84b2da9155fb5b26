//! One stream's intervals and edges, mended around each change.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::pixels::{OddCounts, Repaint};
use super::runs::{Run, Runs};
use super::streams::Stream;
use crate::trajectory::network::junctions;
use crate::trajectory::{Edge, Interval, Link, Node};

/// A row of any of the four outputs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Interval(i64, Interval),
    Link(Link),
    Node(Node),
    Edge(Edge),
}

/// An edge's first slice, and its lowest position there.
type EdgeId = (i64, i64);

#[derive(Default)]
pub(super) struct Tracks {
    odd: OddCounts,
    /// Each run with its edge. A watermark frees runs slice by slice, so an edge can outlive its early ones.
    runs: Runs<EdgeId>,
    edges: BTreeMap<EdgeId, Edge>,
    /// The slices of all `edges`.
    length: usize,
}

/// Positions at the boundary before slice `time` where links may change. No link, old or new, leaves them.
struct Seam {
    time: i128,
    extent: Interval,
}

/// The edges at the seams, taken apart.
#[derive(Default)]
struct Loose {
    old: BTreeMap<EdgeId, Edge>,
    starts: BTreeSet<Run>,
    /// For each run that its edge continues from, the interval in the next slice.
    next: HashMap<Run, Interval>,
}

impl Tracks {
    /// A seam is a maximal run of the positions that are black on either side of a boundary, before or after `repaint`.
    fn seams(&self, repaint: &Repaint) -> Vec<Seam> {
        let changed = repaint.gone.iter().chain(&repaint.come);
        let mut seeds: Vec<_> =
            changed.flat_map(|&(time, run)| [0, 1].map(|side| (i128::from(time) + side, run))).collect();
        seeds.sort_unstable();
        let (mut seeds, mut seams) = (seeds.into_iter().peekable(), Vec::new());
        while let Some((time, mut extent)) = seeds.next() {
            let around = |at: i64| {
                [time - 1, time]
                    .into_iter()
                    .flat_map(move |slice| self.runs.touching(slice, Interval { low: at, high: at }))
            };
            while let Some(low) = around(extent.low).map(|(run, _)| run.low).find(|&low| low < extent.low) {
                extent.low = low;
            }
            loop {
                while let Some((_, seed)) = seeds.next_if(|seed| seed.0 == time && seed.1.touches(extent)) {
                    extent.high = extent.high.max(seed.high);
                }
                match around(extent.high).map(|(run, _)| run.high).find(|&high| high > extent.high) {
                    Some(high) => extent.high = high,
                    None => break,
                }
            }
            seams.push(Seam { time, extent });
        }
        seams
    }

    /// Appends the intervals before a seam and then those after it, each from the bottom up, and says how many.
    fn read(&self, seam: &Seam, into: &mut Vec<Interval>, mut owner: impl FnMut(EdgeId)) -> [usize; 2] {
        [seam.time - 1, seam.time].map(|slice| {
            let start = into.len();
            for (interval, edge) in self.runs.touching(slice, seam.extent) {
                into.push(interval);
                owner(edge);
            }
            into[start..].reverse();
            into.len() - start
        })
    }

    fn take(&mut self, id: EdgeId) -> Option<Edge> {
        self.edges.remove(&id).inspect(|edge| self.length -= edge.intervals.len())
    }

    /// Follows each start to the end of its edge, and emits the edges that differ from the old ones.
    fn rejoin(&mut self, Loose { mut old, starts, next }: Loose, emit: &mut impl FnMut(Part, isize)) {
        for start in starts {
            let runs = std::iter::successors(Some(start), |run| next.get(run).map(|&to| (run.0 + 1, to)));
            let edge = Edge { first: start.0, intervals: runs.map(|run| run.1).collect() };
            let id = (start.0, start.1.low);
            if old.get(&id) == Some(&edge) {
                old.remove(&id);
            } else {
                for run in edge.slices() {
                    if let Some(owner) = self.runs.get_mut(run) {
                        *owner = id;
                    }
                }
                emit(Part::Edge(edge.clone()), 1);
            }
            self.length += edge.intervals.len();
            self.edges.insert(id, edge);
        }
        old.into_values().for_each(|edge| emit(Part::Edge(edge), -1));
    }
}

impl Loose {
    fn add(&mut self, id: EdgeId, edge: Edge) {
        self.starts.insert((edge.first, edge.intervals[0]));
        self.next.extend(edge.slices().zip(edge.intervals[1..].iter().copied()));
        self.old.insert(id, edge);
    }

    /// Ties (`diff` 1) or unties (-1) the intervals on the two sides of a seam, and lists their links and nodes.
    fn tie(&mut self, time: i128, (old, new): (&[Interval], &[Interval]), diff: isize, parts: &mut Vec<(Part, isize)>) {
        // A side that has an interval has a time that fits.
        let (before, after) = ((time - 1) as i64, time as i64);
        for (inputs, outputs) in junctions(old, new) {
            let (inputs, outputs) = (&old[inputs], &new[outputs]);
            parts.extend(links(after, inputs, outputs).map(|link| (Part::Link(link), diff)));
            match (inputs, outputs) {
                (&[from], &[to]) if diff > 0 => _ = self.next.insert((before, from), to),
                (&[from], &[_]) => _ = self.next.remove(&(before, from)),
                _ => {
                    parts.push((Part::Node(Node::new(time, inputs, outputs)), diff));
                    for &to in outputs {
                        _ = if diff > 0 { self.starts.insert((after, to)) } else { self.starts.remove(&(after, to)) };
                    }
                }
            }
        }
    }
}

/// The links within one junction. They form a chain, in which the interval that ends lower has no further link.
fn links(time: i64, mut inputs: &[Interval], mut outputs: &[Interval]) -> impl Iterator<Item = Link> {
    std::iter::from_fn(move || {
        let (&from, &to) = (inputs.first()?, outputs.first()?);
        if from.high < to.high {
            inputs = &inputs[1..];
        } else {
            outputs = &outputs[1..];
        }
        Some(Link { time, from, to })
    })
}

impl Stream for Tracks {
    type In = (i64, i64);
    type Out = Part;

    fn apply(&mut self, changes: impl Iterator<Item = (Self::In, isize)>, emit: &mut impl FnMut(Part, isize)) {
        let repaint = Repaint::new(&self.runs, &mut self.odd, changes);
        let seams = self.seams(&repaint);

        let (mut old, mut owners, mut loose) = (Vec::new(), Vec::new(), Loose::default());
        let counts: Vec<_> = seams.iter().map(|seam| self.read(seam, &mut old, |edge| owners.push(edge))).collect();
        for id in owners {
            if let Some(edge) = self.take(id) {
                loose.add(id, edge);
            }
        }

        for (time, interval) in repaint.gone {
            self.runs.remove((time, interval));
            emit(Part::Interval(time, interval), -1);
        }
        for (time, interval) in repaint.come {
            // `rejoin` fills in its edge.
            self.runs.insert((time, interval), EdgeId::default());
            emit(Part::Interval(time, interval), 1);
        }

        let (mut old, mut new, mut parts) = (&old[..], Vec::new(), Vec::new());
        for (seam, [before, after]) in seams.iter().zip(counts) {
            loose.tie(seam.time, old[..before + after].split_at(before), -1, &mut parts);
            old = &old[before + after..];
            let [before, _] = self.read(seam, &mut new, |_| ());
            loose.tie(seam.time, new.split_at(before), 1, &mut parts);
            new.clear();
            differential_dataflow::consolidation::consolidate(&mut parts);
            parts.drain(..).for_each(|(part, diff)| emit(part, diff));
        }
        self.rejoin(loose, emit);
    }

    fn due(&self) -> Option<i64> {
        self.odd.first_key_value().map(|(pixel, _)| pixel.0).into_iter().chain(self.runs.first_time()).min()
    }

    fn start(&self) -> Option<i64> {
        self.edges.first_key_value().map(|(id, _)| id.0)
    }

    fn free(&mut self) -> Option<Part> {
        let due = self.due();
        if self.runs.first_time() != due {
            self.odd.pop_first();
        } else if let Some(id) = self.runs.pop_first()
            && self.edges.get(&id).map(Edge::last) == due
        {
            self.take(id);
        }
        None
    }

    fn bytes(&self) -> usize {
        self.odd.len() * size_of::<((i64, i64), isize)>()
            + self.runs.bytes()
            + self.edges.len() * size_of::<(EdgeId, Edge)>()
            + self.length * size_of::<Interval>()
    }
}
