//! Trajectory networks in a dataflow.

mod blobs;
mod kernels;
mod pixels;
mod runs;
mod streams;
mod tracks;

use std::hash::Hash;

use differential_dataflow::lattice::Lattice;
use differential_dataflow::{ExchangeData, VecCollection};

pub use blobs::Component;
use kernels::{Gather, Trace};
use tracks::Part;

use super::{Edge, Interval, Link, Node, Relation};
use crate::dataflow::shell::{Shell, by_key};
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Timed, Watermark};

/// (stream, (slice time, position)).
type Pixel<K> = (K, (i64, i64));
/// (stream, (slice time, interval, other interval, relation)).
type Related<K> = (K, (i64, Interval, Interval, Relation));

/// Finds the trajectory networks in rows of the form (stream, (slice time, position)).
pub trait TrajectoryRows<'s, T: LogicalTime, K: 'static>: Sealed {
    /// The intervals, links, nodes and edges of each stream.
    ///
    /// A pixel is black while its net count is positive, and every other pixel is white. Slices can come in any order,
    /// and any of them can be corrected; only what changed is emitted. Each interval is kept twice, and each pixel whose
    /// count is neither 0 nor 1; all of a stream on one worker. A change costs O(log n) for each slice of the edges that
    /// pass through it or through a node beside it. That includes a new slice at the end of a long edge.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let ink = scope.new_collection_from([(0, 0), (1, 1), (2, 0), (2, 2)].map(|pixel| ('a', pixel))).1;
    ///     let smudge = scope.new_collection_from([('a', (2, 2))]).1;
    ///     let expected = scope.new_collection_from([String::from("A0-rCf-D1")]).1;
    ///     let shapes = ink.concat(smudge.negate()).trajectories().components().results;
    ///     shapes.map(|(_, shape)| shape.text().unwrap().to_owned()).assert_eq(expected);
    /// });
    /// ```
    fn trajectories(self) -> Trajectories<'s, T, K>;

    /// As [`trajectories`](Self::trajectories), with slice time as event time. Late changes are rejected.
    ///
    /// An edge is freed once the watermark has passed the slice after its last. What is freed is not retracted.
    fn trajectories_with(self, watermark: &Watermark<'s, T>) -> Trajectories<'s, T, K>;
}

/// The outputs of [`TrajectoryRows`]. Each row starts with its stream.
#[non_exhaustive]
pub struct Trajectories<'s, T: LogicalTime, K: 'static> {
    /// Each run of black, with its slice time.
    pub intervals: VecCollection<'s, T, (K, (i64, Interval))>,
    /// Each two intervals of neighbouring slices that touch.
    pub links: VecCollection<'s, T, (K, Link)>,
    /// The nodes. Their ports are the first and last intervals of `edges`.
    pub nodes: VecCollection<'s, T, (K, Node)>,
    /// The edges, which know their steps, segments and turns.
    pub edges: VecCollection<'s, T, (K, Edge)>,
    /// The changes that came late. It is empty without a watermark.
    pub rejected: VecCollection<'s, T, (Pixel<K>, Rejection)>,
    /// No change to any of these is late for it, whichever of its slices stands for the row. An open edge holds it back.
    pub watermark: Watermark<'s, T>,
    /// The caller may replace `edges`, and `components` relies on having them all.
    all_edges: VecCollection<'s, T, (K, Edge)>,
    of_pixels: Option<Watermark<'s, T>>,
}

/// The outputs of [`Trajectories::components`].
#[non_exhaustive]
pub struct Components<'s, T: LogicalTime, K: 'static> {
    /// Each stream's components as they stand.
    pub results: VecCollection<'s, T, (K, Component)>,
    /// Each component once, when the watermark has passed the slice after its last. It is never retracted.
    pub closed: VecCollection<'s, T, (K, Component)>,
    /// No change to either is late for it, whichever of its slices stands for a component. An open one holds it back.
    pub watermark: Watermark<'s, T>,
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash> Trajectories<'s, T, K> {
    /// Each blob of ink, with its network and its canonical text.
    ///
    /// A change retracts and rebuilds the components that it touches, at a cost that follows their size. So this is
    /// built only on request. Every component is kept until it closes.
    pub fn components(&self) -> Components<'s, T, K> {
        let shell = Shell::new("TrajectoryComponents", self.all_edges.clone()).watermark(&self.of_pixels);
        let ((results, closed), watermark) = shell.holding(by_key, Gather::new());
        Components { results, closed, watermark }
    }

    /// Allen's relation for each ordered pair of different intervals in a slice, as (stream, (time, a, b, relation)).
    ///
    /// White lies between any two, so it is `Before` or `After`. This is differential's join: it keeps every interval,
    /// whatever the watermark, and a change costs the intervals of its slice.
    pub fn interval_relations(&self) -> VecCollection<'s, T, Related<K>>
    where
        T: Lattice,
    {
        let slices = self.intervals.clone().map(|(key, (time, interval))| ((key, time), interval));
        let pairs = slices.clone().join(slices).filter(|(_, (a, b))| a != b);
        pairs.map(|((key, time), (a, b))| (key, (time, a, b, a.relation(b))))
    }
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash> TrajectoryRows<'s, T, K> for VecCollection<'s, T, Pixel<K>> {
    fn trajectories(self) -> Trajectories<'s, T, K> {
        trace(self, None)
    }

    fn trajectories_with(self, watermark: &Watermark<'s, T>) -> Trajectories<'s, T, K> {
        trace(self, Some(watermark.clone()))
    }
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash> Timed<'s, T, K, i64> {
    /// Each blob of ink as it stands, from pixels whose values are their positions. Its event time is its last slice.
    ///
    /// See [`TrajectoryRows::trajectories_with`] and [`Trajectories::components`].
    pub fn components(self) -> Timed<'s, T, K, Component> {
        let traced = self.rows().trajectories_with(self.watermark());
        let rows = traced.components().results.map(|(key, component)| (key, (component.last(), component)));
        // A change reaches one slice back.
        self.output(rows, self.watermark().earlier_by(1)).rejecting("components", traced.rejected)
    }
}

fn trace<'s, T: LogicalTime, K: ExchangeData + Hash>(
    pixels: VecCollection<'s, T, Pixel<K>>,
    of_pixels: Option<Watermark<'s, T>>,
) -> Trajectories<'s, T, K> {
    let shell = Shell::new("Trajectories", pixels).watermark(&of_pixels);
    let ((parts, rejected), watermark) = shell.holding(by_key, Trace::new());
    let intervals = parts.clone().flat_map(|(key, part)| match part {
        Part::Interval(time, interval) => Some((key, (time, interval))),
        _ => None,
    });
    let links =
        parts.clone().flat_map(|(key, part)| if let Part::Link(link) = part { Some((key, link)) } else { None });
    let nodes =
        parts.clone().flat_map(|(key, part)| if let Part::Node(node) = part { Some((key, node)) } else { None });
    let edges = parts.flat_map(|(key, part)| if let Part::Edge(edge) = part { Some((key, edge)) } else { None });
    Trajectories { intervals, links, nodes, all_edges: edges.clone(), edges, rejected, watermark, of_pixels }
}
