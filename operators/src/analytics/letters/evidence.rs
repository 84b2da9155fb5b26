//! From a letter's two trajectory networks to its features.
//!
//! Each node, interval and step adds evidence to the zones around it, and a feature is on where enough has gathered.
//! So a stray pixel, which adds a few short edges, seldom turns one on or off. The constants were chosen by leaving
//! out one family of training fonts at a time.

use super::clean::clean;
use super::feature::{Feature, Mark, Scan};
use super::ink::Pixel;
use crate::trajectory::{Bitmap, Edge, Interval, Network, NodeKind};

/// How many zones there are along each axis.
const ZONES: usize = 5;
/// The evidence for each level. A node gives up to 1, and so does a stroke that runs through a zone.
const LEVELS: [f64; 3] = [0.18, 0.48, 0.78];
const FLAT_WEIGHT: f64 = 1.5;
const SLOPE_WEIGHT: f64 = 2.0;
/// A node counts in full if its edges last for this share of the letter.
const LASTING: f64 = 0.3;
/// A slope is taken over this share of the letter to either side, and at least one slice.
const SLOPE_REACH: f64 = 0.04;
/// The least width of the zones over their height, so that an I is not stretched into a block.
const LEAST_ASPECT: f64 = 0.6;

/// The features of a picture of one letter, after specks and pinholes are removed, in order. `None` if it is blank.
///
/// They are what a [`LetterReader`](super::LetterReader) learns from, and suit [`LearnRows`](crate::learn::LearnRows).
pub fn features(bitmap: &Bitmap) -> Option<Vec<Feature>> {
    clean(bitmap).map(|pixels| features_of(&pixels))
}

/// There must be a pixel.
pub(super) fn features_of(pixels: &[Pixel]) -> Vec<Feature> {
    let up = Axis::of(pixels.iter().map(|pixel| pixel.1));
    let across = Axis::of(pixels.iter().map(|pixel| pixel.0));
    let across = Axis { length: across.length.max(up.length * LEAST_ASPECT), ..across };
    let columns = Evidence::of(&Network::from_pixels(pixels.iter().copied()), across, up);
    let rows = Evidence::of(&Network::from_pixels(pixels.iter().map(|&(x, y)| (y, x))), up, across);
    let mut features = Vec::from_iter(columns.features(Scan::Columns).chain(rows.features(Scan::Rows)));
    features.sort_unstable();
    features
}

/// Where the zones lie along one axis. Unlike a bounding box, it hardly moves for a speck or a serif.
#[derive(Clone, Copy)]
struct Axis {
    centre: f64,
    length: f64,
}

impl Axis {
    /// The even bar with the same mean and variance as pixels at these coordinates.
    fn of(coordinates: impl ExactSizeIterator<Item = i64> + Clone) -> Self {
        let count = coordinates.len() as f64;
        let middles = coordinates.map(|at| at as f64 + 0.5);
        let centre = middles.clone().sum::<f64>() / count;
        let variance = middles.map(|at| (at - centre) * (at - centre)).sum::<f64>() / count;
        Self { centre, length: (12.0 * variance + 1.0).sqrt() }
    }

    /// The two zones nearest to a coordinate, each with its share.
    fn zones(self, at: f64) -> [(usize, f64); 2] {
        let zone = (((at - self.centre) / self.length + 0.5) * ZONES as f64 - 0.5).clamp(0.0, ZONES as f64 - 1.0);
        let first = (zone as usize).min(ZONES - 2);
        let past = zone - first as f64;
        [(first, 1.0 - past), (first + 1, past)]
    }
}

/// What one scan has found.
struct Evidence {
    time: Axis,
    position: Axis,
    /// By mark, zone of time and zone of position.
    amounts: [[[f64; ZONES]; ZONES]; Mark::ALL.len()],
}

impl Evidence {
    fn of(network: &Network, time: Axis, position: Axis) -> Self {
        let mut evidence = Self { time, position, amounts: Default::default() };
        evidence.add_nodes(network);
        evidence.add_gaps(network);
        network.edges().iter().for_each(|edge| evidence.add_edge(edge));
        evidence
    }

    fn add(&mut self, mark: Mark, time: f64, position: f64, weight: f64) {
        for (time, time_share) in self.time.zones(time) {
            for (position, position_share) in self.position.zones(position) {
                self.amounts[mark as usize][time][position] += weight * time_share * position_share;
            }
        }
    }

    /// Adds what lasts for one slice, weighed by the share of a zone that a slice is.
    fn add_slice(&mut self, mark: Mark, time: i64, position: f64, weight: f64) {
        self.add(mark, time as f64 + 0.5, position, weight * ZONES as f64 / self.time.length);
    }

    fn add_nodes(&mut self, network: &Network) {
        let full = self.time.length * LASTING;
        let weight = |edge: usize| (network.edges()[edge].intervals().len() as f64 / full).min(1.0);
        for (index, node) in network.nodes().iter().enumerate() {
            let (time, inputs, outputs) = (node.time() as f64, network.inputs(index), network.outputs(index));
            match node.kind() {
                NodeKind::Appear => self.add(Mark::Appear, time, middle(node.extent()), weight(outputs[0])),
                NodeKind::Disappear => self.add(Mark::Disappear, time, middle(node.extent()), weight(inputs[0])),
                _ => {}
            }
            for (mark, ports, edges) in [(Mark::Merge, node.inputs(), inputs), (Mark::Split, node.outputs(), outputs)] {
                for (ports, edges) in ports.windows(2).zip(edges.windows(2)) {
                    self.add(mark, time, between(ports[0], ports[1]), weight(edges[0]).min(weight(edges[1])));
                }
            }
        }
    }

    fn add_gaps(&mut self, network: &Network) {
        let mut slices = Vec::from_iter(network.edges().iter().flat_map(Edge::slices));
        slices.sort_unstable();
        for pair in slices.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            self.add_slice(Mark::Gap, pair[0].0, between(pair[0].1, pair[1].1), 1.0);
        }
    }

    fn add_edge(&mut self, edge: &Edge) {
        let intervals = edge.intervals();
        let reach = ((self.time.length * SLOPE_REACH).round() as usize).max(1);
        for (index, (time, interval)) in edge.slices().enumerate() {
            let thirds = (3.0 * interval.length() as f64 / self.position.length) as usize;
            self.add_slice([Mark::Short, Mark::Medium, Mark::Long][thirds.min(2)], time, middle(interval), 1.0);

            let (from, to) = (index.saturating_sub(reach), (index + reach).min(intervals.len() - 1));
            let scale = self.time.length / self.position.length / (to - from).max(1) as f64;
            let slope = |end: fn(Interval) -> i64| (end(intervals[to]) - end(intervals[from])) as f64 * scale;
            let lower = [Mark::LowerFlat, Mark::LowerRises, Mark::LowerFalls];
            let upper = [Mark::UpperFlat, Mark::UpperRises, Mark::UpperFalls];
            self.add_slope(lower, time, interval.low(), slope(Interval::low));
            self.add_slope(upper, time, interval.high() + 1, slope(Interval::high));
        }
    }

    /// A slope is partly flat and partly diagonal. Past the diagonal it fades, because the other scan sees it better.
    fn add_slope(&mut self, [flat, rises, falls]: [Mark; 3], time: i64, position: i64, slope: f64) {
        let likeness = |ideal: f64| (1.0 - (slope.abs() - ideal).abs()).max(0.0);
        self.add_slice(flat, time, position as f64, FLAT_WEIGHT * likeness(0.0));
        self.add_slice(if slope > 0.0 { rises } else { falls }, time, position as f64, SLOPE_WEIGHT * likeness(1.0));
    }

    fn features(&self, scan: Scan) -> impl Iterator<Item = Feature> {
        let zones = (0..ZONES).flat_map(|time| (0..ZONES).map(move |position| (time, position)));
        zones.flat_map(move |(time, position)| {
            let (across, up) = if scan == Scan::Columns { (time, position) } else { (position, time) };
            Mark::ALL.into_iter().flat_map(move |(mark, _)| {
                let amount = self.amounts[mark as usize][time][position];
                let reached = LEVELS.iter().filter(|level| amount >= **level).count() as u8;
                (1..=reached).map(move |level| Feature { scan, mark, across: across as u8, up: up as u8, level })
            })
        })
    }
}

fn middle(interval: Interval) -> f64 {
    (interval.low() + interval.high() + 1) as f64 / 2.0
}

fn between(lower: Interval, upper: Interval) -> f64 {
    (lower.high() + upper.low() + 1) as f64 / 2.0
}
