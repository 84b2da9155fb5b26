//! How the strokes of pictures appear, split, merge and disappear.

use super::{by, listed};
use crate::error::Result;
use crate::schema::{Field, Schema, Type};

/// Each input row is a black pixel.
#[derive(Clone, Debug)]
pub struct Trajectory {
    /// The columns that tell one picture from another.
    pub keys: Vec<usize>,
    pub time: usize,
    pub position: usize,
    pub view: TrajectoryView,
    /// Whether an edge's label also says where it expands and contracts.
    pub has_growth: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrajectoryView {
    /// Each picture's canonical text.
    Text,
    /// Its nodes, edges and changes of direction.
    Events,
    /// The runs of ink in each of its slices, from which the other two follow.
    Intervals,
}

impl TrajectoryView {
    pub fn fields(self) -> Vec<Field> {
        use Type::{Integer, Text, Time};
        let fields: &[_] = match self {
            Self::Text => &[("network", Text)],
            Self::Events => &[
                ("time", Time),
                ("position", Integer),
                ("event", Text),
                ("label", Text),
                ("last_time", Time),
                ("top", Integer),
            ],
            Self::Intervals => &[("time", Time), ("low", Integer), ("high", Integer)],
        };
        fields.iter().map(|&(name, kind)| Field::new(name, kind)).collect()
    }
}

impl Trajectory {
    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        input.numbers(self.time).and(input.numbers(self.position))?;
        Ok(Schema::new(input.pick(&self.keys)?, 0, self.view.fields()))
    }

    /// The views show the same networks, so they are one job.
    pub(crate) fn describe(&self, input: &Schema) -> String {
        let growth = if self.has_growth { " with growth" } else { "" };
        format!("trajectory of {}{}{growth}", listed(input, &[self.time, self.position]), by(input, &self.keys))
    }
}
