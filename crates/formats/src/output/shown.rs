//! How a column's type shows in its text.

use std::fmt::{self, Display};

use recant_operators::Number;
use recant_plan::{Cell, Clock, TimeStyle, Type};

/// A whole float keeps its point. Readers guess a column's type from its first rows, and would round the later ones.
pub fn number(number: Number, kind: Type) -> impl Display {
    let is_bare = || number.to_i128().is_some() && !number.to_string().contains(['.', 'e']);
    let point = if kind == Type::Float && is_bare() { ".0" } else { "" };
    fmt::from_fn(move |f| write!(f, "{number}{point}"))
}

/// Times are shown as the input had them.
#[derive(Clone, Default)]
pub struct Times {
    pub clock: Clock,
    pub style: TimeStyle,
}

impl Times {
    #[inline]
    pub fn shown(&self, cell: Cell, kind: Type) -> Cell {
        match (cell, kind) {
            (Cell::Number(time), Type::Time) => self.clock.time_cell(time, self.style),
            (Cell::Number(position), Type::Position) => self.clock.position_cell(position, self.style),
            (cell, Type::Day | Type::Instant) => self.clock.dated(cell, kind),
            (cell, _) => cell,
        }
    }
}
