//! Networks from rows, one for each black pixel.

use std::iter;

use recant_operators::trajectory::{Direction, Interval, Network, TrajectoryRows};
use recant_plan::Cell;
use recant_plan::operators::{Trajectory, TrajectoryView};

use super::keyed_rows;
use crate::edge::{Chunks, Edge, unbatched};

pub fn render<'s>(trajectory: &Trajectory, input: Edge<'s>) -> Chunks<'s> {
    let Trajectory { keys, time, position, view, has_growth } = trajectory.clone();
    let pixels = unbatched(input.batches(), move |batch, index| {
        Some((batch.row(&keys, index), (batch.cell(time, index).integer()?, batch.cell(position, index).integer()?)))
    });
    let traced = pixels.trajectories();
    keyed_rows(match view {
        TrajectoryView::Intervals => traced
            .intervals
            .map(|(key, (time, interval))| (key, [time, interval.low(), interval.high()].map(Cell::from).into())),
        // A picture's text is that of its components, in order. It is null while one of them is too regular to have any.
        TrajectoryView::Text => {
            let parts = traced.components().results.map(move |(key, it)| {
                (key, if has_growth { it.network().text_with_growth() } else { it.text().map(str::to_owned) }.ok())
            });
            parts.reduce(|_, parts, whole| {
                let parts =
                    parts.iter().flat_map(|(text, count)| iter::repeat_n(text.as_deref(), count.unsigned_abs()));
                let text = parts.collect::<Option<Vec<_>>>().map(|parts| parts.join(" | "));
                whole.push((vec![text.as_deref().map_or(Cell::Null, Cell::from)], 1));
            })
        }
        TrajectoryView::Events => traced.components().results.flat_map(move |(key, component)| {
            events(component.network(), has_growth).into_iter().map(move |cells| (key.clone(), cells))
        }),
    })
}

/// The rows of [`TrajectoryView::Events`], in order. Capitals sort first, so a node comes before the edges that leave it.
pub fn events(network: &Network, has_growth: bool) -> Vec<Vec<Cell>> {
    let mut rows = Vec::new();
    for node in network.nodes() {
        rows.push(event(&node.kind().to_string(), None, [node.time(); 2], node.extent()));
    }
    for (index, edge) in network.edges().iter().enumerate() {
        let [source, target] = [network.source(index), network.target(index)].map(|port| &network.nodes()[port.node]);
        let label = if has_growth { edge.label_with_growth() } else { edge.label() };
        let label = format!("{}-{label}-{}", source.kind(), target.kind());
        rows.push(event("edge", Some(&label), [edge.first(), edge.last()].map(i128::from), edge.intervals()[0]));
        for turn in edge.turns() {
            let label = if turn.from == Direction::Rise { "rf" } else { "fr" };
            rows.push(event("C", Some(label), [turn.first, turn.last].map(i128::from), turn.interval));
        }
    }
    rows.sort_unstable();
    rows
}

fn event(name: &str, label: Option<&str>, [first, last]: [i128; 2], interval: Interval) -> Vec<Cell> {
    vec![
        Cell::Number(first.into()),
        Cell::Number(interval.low().into()),
        Cell::Text(name.into()),
        label.map_or(Cell::Null, |label| Cell::Text(label.into())),
        Cell::Number(last.into()),
        Cell::Number(interval.high().into()),
    ]
}
