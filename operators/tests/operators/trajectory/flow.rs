//! Edits of pixels through the dataflow, against a fresh look at the whole picture.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::trajectory::{Component, Edge, Interval, Relation, TrajectoryRows};
use recant_operators::{Rejection, Watermark};

use super::naive::{self, Junction, Pixels, Run};
use crate::generate::{Random, batched, changes, pick, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum In {
    Pixel(u8, i64, i64),
    Level(i64),
}

/// (first slice, position, last slice, text, edges).
type Shape = (i128, i128, i128, String, Vec<Vec<Run>>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Out {
    Interval(Run),
    Link(Run, Run),
    Node(Junction),
    Edge(Vec<Run>),
    Component(Shape),
    Closed(Shape),
    Late(i64, i64),
}

fn run(time: impl Into<i128>, interval: Interval) -> Run {
    (time.into(), interval.low().into(), interval.high().into())
}

fn runs(edge: &Edge) -> Vec<Run> {
    edge.slices().map(|(time, interval)| run(time, interval)).collect()
}

fn shape(blob: Component) -> Shape {
    let edges = blob.network().edges().iter().map(runs).collect();
    (blob.first().into(), blob.position().into(), blob.last().into(), blob.text().unwrap().into(), edges)
}

fn pixels(rows: Rows<'_, In>) -> Rows<'_, (u8, (i64, i64))> {
    rows.flat_map(|row| if let In::Pixel(key, time, position) = row { Some((key, (time, position))) } else { None })
}

fn dataflow(watermarked: bool) -> Dataflow<In, (u8, Out)> {
    Dataflow::new(move |rows: Rows<'_, In>| {
        let levels = rows.clone().flat_map(|row| if let In::Level(level) = row { Some(level) } else { None });
        let found = match watermarked {
            true => pixels(rows).trajectories_with(&Watermark::from_levels(levels)),
            false => pixels(rows).trajectories(),
        };
        let components = found.components();
        let nodes = found.nodes.map(|(key, node)| {
            let side = |time: i128, ports: &[Interval]| ports.iter().map(|&port| run(time, port)).collect();
            (key, Out::Node((node.time(), side(node.time() - 1, node.inputs()), side(node.time(), node.outputs()))))
        });
        nodes
            .concat(found.intervals.map(|(key, (time, interval))| (key, Out::Interval(run(time, interval)))))
            .concat(found.links.map(|(key, l)| (key, Out::Link(run(l.time - 1, l.from), run(l.time, l.to)))))
            .concat(found.edges.map(|(key, edge)| (key, Out::Edge(runs(&edge)))))
            .concat(components.results.map(|(key, blob)| (key, Out::Component(shape(blob)))))
            .concat(components.closed.map(|(key, blob)| (key, Out::Closed(shape(blob)))))
            .concat(found.rejected.map(|((key, (time, position)), why)| {
                assert_eq!(why, Rejection::Late);
                (key, Out::Late(time, position))
            }))
    })
}

fn model(history: &[Batch<In>]) -> Batch<(u8, Out)> {
    let (mut level, mut admitted, mut out) = (i64::MIN, Vec::new(), Vec::new());
    for batch in history {
        let before = level;
        for (row, diff) in batch {
            match *row {
                In::Level(to) => level = level.max(to),
                In::Pixel(key, t, p) if t < before || before == i64::MAX => out.push(((key, Out::Late(t, p)), *diff)),
                In::Pixel(key, t, p) => admitted.push(((key, t, p), *diff)),
            }
        }
    }
    let mut streams = BTreeMap::<u8, Pixels>::new();
    for ((key, t, p), _) in net(&[admitted]).into_iter().filter(|(_, count)| *count > 0) {
        streams.entry(key).or_default().insert((t.into(), p.into()));
    }
    for (key, ink) in streams {
        let (runs, (nodes, edges)) = (naive::runs(&ink), naive::nodes_and_edges(&ink));
        let mut rows: Vec<_> = nodes.into_iter().map(Out::Node).chain(edges.into_iter().map(Out::Edge)).collect();
        for &a in &runs {
            rows.push(Out::Interval(a));
            rows.extend(runs.iter().filter(|&&b| naive::linked(a, b)).map(|&b| Out::Link(a, b)));
        }
        for blob in naive::blobs(&ink) {
            let (&(first, position), &(last, _)) = (blob.first().unwrap(), blob.last().unwrap());
            let shape = (first, position, last, naive::blob_text(&blob), naive::nodes_and_edges(&blob).1);
            if last + 1 < level.into() || level == i64::MAX {
                rows.push(Out::Closed(shape.clone()));
            }
            rows.push(Out::Component(shape));
        }
        out.extend(rows.into_iter().map(|row| ((key, row), 1)));
    }
    out
}

/// The corner of a small picture: in the middle of the range of an `i64`, or at either end.
fn corner(random: &mut Random, size: i64) -> i64 {
    pick(random, &[-3, -3, i64::MIN, i64::MAX - (size - 1)])
}

#[test]
fn edits_give_the_network_of_a_fresh_run() {
    let dataflow = dataflow(false);
    for mut random in seeds(6) {
        let (left, bottom) = (corner(&mut random, 7), corner(&mut random, 8));
        let changes = changes(&mut random, 130, |random, _| {
            In::Pixel(pick(random, &[0, 0, 0, 1]), left + random.random_range(0..7), bottom + random.random_range(0..8))
        });
        let mut history = batched(&mut random, &changes, 20);
        history.push(undo(&history));
        dataflow.check(&history, model);
        dataflow.assert_ends_empty(&history);
    }
}

#[test]
fn a_watermark_rejects_late_pixels_and_closes_components() {
    let dataflow = dataflow(true);
    for mut random in seeds(6) {
        let (left, bottom) = (corner(&mut random, 17), corner(&mut random, 6));
        let changes = changes(&mut random, 140, |random, at| {
            let time = left + (at / 10 + random.random_range(0..4));
            In::Pixel(pick(random, &[0, 0, 0, 1]), time, bottom + random.random_range(0..6))
        });
        let mut history: Vec<_> = changes.chunks(10).map(<[_]>::to_vec).collect();
        for (at, batch) in (0..).zip(&mut history) {
            batch.push((In::Level(left + (at + random.random_range(0..3))), 1));
        }
        history.extend([inserts([In::Level(i64::MAX)]), inserts([In::Pixel(0, i64::MAX, 0)])]);
        dataflow.check_where(&history, model, |(_, row)| !matches!(row, Out::Late(..)));
        dataflow.assert_ends_empty(&history);
    }
}

#[test]
fn state_follows_the_open_shapes_under_a_watermark() {
    let ring = |at: i64| {
        let ink = [(0, 1), (1, 0), (1, 2), (2, 1)].map(|(time, position)| In::Pixel(0, 4 * at + time, position));
        inserts(ink.into_iter().chain([In::Level(4 * at)]))
    };
    let history: Vec<_> = (0..100).map(ring).collect();
    let [bounded, unbounded] = [true, false].map(|watermarked| dataflow(watermarked).run(SETUPS[0], &history).bytes);
    assert!(bounded[5] > 0 && bounded[99] == bounded[5]);
    assert!(unbounded[99] > 50 * bounded[99]);
}

#[test]
fn the_intervals_of_a_slice_are_before_and_after_each_other() {
    let dataflow = Dataflow::new(|rows: Rows<'_, In>| pixels(rows).trajectories().interval_relations());
    let [low, high] = [(0, 1), (3, 3)].map(|(low, high)| Interval::new(low, high).unwrap());
    let ink = [(5, 0), (5, 1), (5, 3), (6, 0)].map(|(time, position)| In::Pixel(0, time, position));
    let apart = vec![(0, (5, low, high, Relation::Before)), (0, (5, high, low, Relation::After))];
    let history = [inserts(ink), inserts([In::Pixel(0, 5, 2)])];
    dataflow.check_where(&history, |past| inserts(if past.len() == 1 { apart.clone() } else { vec![] }), |_| false);
}
