//! A network as rows of output.

use recant::trajectory::{Direction, Interval, Network, TooRegular};
use recant_formats::output::{Column, Role};
use recant_formats::row::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Text,
    Events,
}

impl View {
    pub fn columns(self) -> Vec<Column> {
        let column = |name: &str| match name {
            "time" | "last_time" => Column { name: name.into(), role: Role::Time },
            _ => Column::plain(name),
        };
        match self {
            Self::Text => vec![column("network")],
            Self::Events => ["time", "position", "event", "label", "last_time", "top"].map(column).into(),
        }
    }

    /// The rows, in order.
    pub fn rows(self, network: &Network) -> Result<Vec<Vec<Cell>>, TooRegular> {
        Ok(match self {
            Self::Text => vec![vec![Cell::Text(network.text()?.into())]],
            Self::Events => events(network),
        })
    }
}

/// Capitals sort first, so a node comes before the edges that leave it.
pub fn events(network: &Network) -> Vec<Vec<Cell>> {
    let mut rows = Vec::new();
    for node in network.nodes() {
        rows.push(event(&node.kind().to_string(), None, [node.time(); 2], node.extent()));
    }
    for (index, edge) in network.edges().iter().enumerate() {
        let [source, target] = [network.source(index), network.target(index)].map(|port| &network.nodes()[port.node]);
        let label = format!("{}-{}-{}", source.kind(), edge.label(), target.kind());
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
