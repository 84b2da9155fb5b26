//! Operators that go by an order of the rows. Rows that tie go by all their columns.

use jiff::tz::TimeZone;

use super::aggregate::Measure;
use super::{by, listed};
use crate::data::order::SortKey;
use crate::error::{Error, Result};
use crate::names::word;
use crate::schema::{Field, Schema, Type};

/// The first rows of each key.
#[derive(Clone, Debug)]
pub struct Top {
    pub keys: Vec<usize>,
    pub order: Vec<SortKey>,
    pub count: usize,
    /// Whether the rows that tie with the last of them come too.
    pub has_ties: bool,
}

/// Each row, and after it a column for each function of the rows around it that have its key.
#[derive(Clone, Debug)]
pub struct Over {
    pub keys: Vec<usize>,
    pub order: Vec<SortKey>,
    /// Each with the name of its column.
    pub functions: Vec<(String, OverFunction)>,
}

#[derive(Clone, Debug)]
pub enum OverFunction {
    RowNumber,
    Rank,
    DenseRank,
    /// The `column` of the row so many places later, or else the row's own `default`.
    Shifted {
        column: usize,
        places: i64,
        default: Option<usize>,
    },
    First(usize, Frame),
    Last(usize, Frame),
    Measure(Measure, Frame),
}

/// The rows from `start` to `end`, which count from the row itself. `None` is no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Whether they count in units of the one sort key, in which 0 takes in all the rows that tie, and not in rows.
    pub is_range: bool,
    pub start: Option<i64>,
    pub end: Option<i64>,
}

/// What a query shows: the first columns of its input, under these `names`.
#[derive(Clone, Debug)]
pub struct Output {
    pub names: Vec<String>,
    /// That of its final result. Changes are in the order of their columns.
    pub order: Vec<SortKey>,
    /// The zone in which its timestamps are shown.
    pub zone: TimeZone,
}

impl Top {
    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        input.pick(&self.keys).and(check(&self.order, input))?;
        Ok(Schema::of(input.fields.clone()))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let ties = if self.has_ties { " with ties" } else { "" };
        format!("top {}{ties}{}{}", self.count, by(input, &self.keys), in_order(&self.order, input))
    }
}

impl Over {
    /// Whether a change can alter the results of rows that come before its ties.
    pub fn looks_ahead(&self) -> bool {
        self.frames().any(|frame| frame.end.is_none_or(|end| end > 0) || frame.start > Some(0))
    }

    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        self.functions.iter().map(|(_, function)| function.frame())
    }

    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        input.pick(&self.keys).and(check(&self.order, input))?;
        if self.frames().any(Frame::has_distance) {
            let [key] = self.order[..] else { return Err(Error::usage("a range of values needs one sort key")) };
            input.times(key.column)?;
        }
        let field = |(name, function): &(String, OverFunction)| {
            let kind = match *function {
                OverFunction::RowNumber | OverFunction::Rank | OverFunction::DenseRank => Type::Integer,
                OverFunction::Shifted { column, default, .. } => {
                    input.field(default.unwrap_or(column)).and(input.field(column))?.kind
                }
                OverFunction::First(column, _) | OverFunction::Last(column, _) => input.field(column)?.kind,
                OverFunction::Measure(ref measure, _) => measure.field(input, None)?.kind,
            };
            Ok(Field::new(name, kind))
        };
        let added: Vec<_> = self.functions.iter().map(field).collect::<Result<_>>()?;
        Ok(Schema::of([&input.fields[..], &added].concat()))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let name = |column: usize| listed(input, &[column]);
        let functions = self.functions.iter().map(|(_, function)| match *function {
            OverFunction::RowNumber => "row number".to_owned(),
            OverFunction::Rank => "rank".to_owned(),
            OverFunction::DenseRank => "dense rank".to_owned(),
            OverFunction::Shifted { column, places, default } => {
                format!(
                    "{} at {places}{}",
                    name(column),
                    default.map_or(String::new(), |it| format!(" or {}", name(it)))
                )
            }
            OverFunction::First(column, frame) => format!("first {} {}", name(column), frame.describe()),
            OverFunction::Last(column, frame) => format!("last {} {}", name(column), frame.describe()),
            OverFunction::Measure(ref measure, frame) => format!("{} {}", measure.describe(input), frame.describe()),
        });
        let functions = functions.collect::<Vec<_>>().join(", ");
        format!("over{}{}: {functions}", by(input, &self.keys), in_order(&self.order, input))
    }
}

impl OverFunction {
    /// The rows that its result depends on.
    pub fn frame(&self) -> Frame {
        match *self {
            Self::RowNumber => Frame { is_range: false, start: None, end: Some(0) },
            Self::Rank | Self::DenseRank => Frame { is_range: true, start: None, end: Some(0) },
            Self::Shifted { places, .. } => Frame { is_range: false, start: Some(places), end: Some(places) },
            Self::First(_, frame) | Self::Last(_, frame) | Self::Measure(_, frame) => frame,
        }
    }
}

impl Frame {
    fn has_distance(self) -> bool {
        self.is_range && [self.start, self.end].iter().flatten().any(|&offset| offset != 0)
    }

    fn describe(self) -> String {
        let [start, end] = [self.start, self.end].map(|offset| offset.map_or(String::new(), |it| it.to_string()));
        format!("in {} {start}..{end}", if self.is_range { "range" } else { "rows" })
    }
}

impl Output {
    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        check(&self.order, input)?;
        let field = |(column, name): (usize, &String)| Ok(Field { name: name.clone(), ..input.field(column)?.clone() });
        Ok(Schema::of(self.names.iter().enumerate().map(field).collect::<Result<_>>()?))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let names: Vec<_> = self.names.iter().map(|name| word(name)).collect();
        format!("output {}{}", names.join(","), in_order(&self.order, input))
    }
}

fn check(order: &[SortKey], input: &Schema) -> Result<()> {
    order.iter().try_for_each(|key| input.field(key.column).map(drop))
}

fn in_order(order: &[SortKey], input: &Schema) -> String {
    let keys = order.iter().map(|key| {
        let direction = match (key.is_descending, key.has_nulls_first) {
            (false, false) => "",
            (false, true) => " nulls first",
            (true, true) => " desc",
            (true, false) => " desc nulls last",
        };
        listed(input, &[key.column]) + direction
    });
    if order.is_empty() { String::new() } else { format!(" in order of {}", keys.collect::<Vec<_>>().join(",")) }
}
