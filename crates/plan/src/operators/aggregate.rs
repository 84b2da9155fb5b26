//! Measures for each key, or for each key and window.

use super::function::Function;
use super::windows::{WindowOptions, Windowing};
use super::{by, listed};
use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::list;
use crate::names::same_name;
use crate::schema::{Field, Schema, Type};
use crate::source::{Kind, Rules, Source};

#[derive(Clone, Debug)]
pub struct Aggregate {
    pub keys: Vec<usize>,
    pub windowing: Option<Windowing>,
    pub measures: Vec<Measure>,
}

#[derive(Clone, Debug)]
pub struct Measure {
    /// That of its output column.
    pub name: String,
    pub function: Function,
    /// Only a count can do without one. Nulls are skipped.
    pub column: Option<usize>,
    /// The column's name as the measure gave it.
    pub spelling: String,
}

/// An aggregate as users write it.
#[derive(Clone, Debug, Default)]
pub struct AggregateOptions {
    pub keys: Vec<String>,
    /// Such as `count` and `p99:latency`.
    pub measures: Vec<String>,
    /// With it, percentiles are estimates within this relative error, and `distinct` is an estimate too.
    pub accuracy: Option<f64>,
    /// For a source that is made from these options.
    pub append_only: bool,
    pub windows: Option<WindowOptions>,
}

impl Measure {
    pub fn new(name: &str, function: Function, column: Option<usize>) -> Self {
        Self { name: name.to_owned(), function, column, spelling: String::new() }
    }

    /// `source` is the input, if that is one.
    pub(super) fn field(&self, input: &Schema, source: Option<&Source>) -> Result<Field> {
        let Self { name, function, column, .. } = self;
        let is_magnitude = |column: usize| {
            source.and_then(|source| source.columns.get(column)).is_some_and(|own| own.kind == Kind::Magnitude)
        };
        let read = match (function.reads(), *column) {
            (_, None) if *function == Function::Count => Type::Any,
            (_, None) => return Err(Error::Usage(format!("{name} needs a column"))),
            (Kind::Magnitude, Some(column)) if !is_magnitude(column) => {
                return Err(Error::Usage(format!("{name} needs a column that a source reads as a magnitude")));
            }
            (Kind::Item, Some(column)) => input.field(column)?.kind,
            (_, Some(column)) => input.numbers(column)?.kind,
        };
        Ok(Field::new(name, function.result(read)?))
    }

    pub(super) fn describe(&self, input: &Schema) -> String {
        match self.column {
            Some(column) => format!("{}:{}", self.function, listed(input, &[column])),
            None => self.function.to_string(),
        }
    }
}

impl Aggregate {
    /// Whether a measure depends on the event times within a window.
    pub fn reads_time(&self) -> bool {
        self.measures.iter().any(|measure| matches!(measure.function, Function::Ewma { .. }))
    }

    /// `source` is the input, if that is one.
    pub(crate) fn schema(&self, input: &Schema, source: Option<&Source>) -> Result<Schema> {
        let bounds = match &self.windowing {
            Some(windowing) => Field::all(input.times(windowing.time)?.kind, &["window_start", "window_end"]),
            None if self.reads_time() => return Err(Error::usage("ewma needs windows")),
            None => Vec::new(),
        };
        let values = self.measures.iter().map(|measure| measure.field(input, source)).collect::<Result<_>>()?;
        let (keys, count) = (self.keys.len(), bounds.len());
        Ok(Schema { fields: [input.pick(&self.keys)?, bounds, values].concat(), keys, bounds: count })
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let measures = self.measures.iter().map(|measure| measure.describe(input));
        let windows = self.windowing.as_ref().map_or("group".to_owned(), |windowing| windowing.describe(input));
        format!("{windows}{}: {}", by(input, &self.keys), measures.collect::<Vec<_>>().join(", "))
    }
}

impl AggregateOptions {
    pub fn new(keys: &[&str], measures: &[&str]) -> Self {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        Self { keys: owned(keys), measures: owned(measures), ..Self::default() }
    }

    /// Each column that a measure names, in order, with what that measure asks of it.
    fn reads(&self, clock: &Clock) -> Result<Vec<(String, Kind)>> {
        let parsed = self.parse(clock)?.into_iter();
        Ok(parsed.filter_map(|(_, function, column)| Some((column?, function.reads()))).collect())
    }

    /// A column has one kind, which serves every measure that reads it.
    pub(crate) fn source(&self, rules: Rules) -> Result<Source> {
        let reads = self.reads(&rules.clock()?)?;
        let mut source = Source { rules, is_append_only: self.append_only, ..Source::new("input") };
        source.add_keys(&self.keys);
        self.windows.iter().for_each(|windows| _ = source.add(&windows.time, Kind::Time));
        let first_value = source.columns.len();
        for (name, kind) in reads {
            match source.columns[first_value..].iter_mut().find(|column| same_name(&column.name, &name)) {
                Some(column) if column.kind == Kind::Item || kind == Kind::Magnitude => column.kind = kind,
                Some(_) => {}
                None => _ = source.add(&name, kind),
            }
        }
        Ok(source)
    }

    /// Where one name has several columns, a key is the first of them and a measure reads the last.
    pub(crate) fn resolve(&self, input: &Schema, clock: &Clock) -> Result<Aggregate> {
        let key = |name: &String| {
            let positions = input.positions(name)?;
            Ok(positions.iter().copied().find(|&at| input.fields[at].name == *name).unwrap_or(positions[0]))
        };
        let measure = |(name, function, column): (String, Function, Option<String>)| {
            let spelling = column.clone().unwrap_or_default();
            let column = column.map(|column| input.positions(&column)).transpose()?.and_then(|mut all| all.pop());
            Ok(Measure { name, function, column, spelling })
        };
        Ok(Aggregate {
            windowing: self.windows.as_ref().map(|windows| windows.resolve(input, clock)).transpose()?,
            keys: self.keys.iter().map(key).collect::<Result<_>>()?,
            measures: self.parse(clock)?.into_iter().map(measure).collect::<Result<_>>()?,
        })
    }

    /// The name of each measure's output, its function and its column.
    fn parse(&self, clock: &Clock) -> Result<Vec<(String, Function, Option<String>)>> {
        if self.measures.is_empty() {
            return Err(Error::usage("--agg is empty; try --agg count"));
        }
        let half_life = self.windows.as_ref().and_then(|windows| windows.half_life.as_deref());
        let half_life = half_life.map(|text| clock.duration("--half-life", text)).transpose()?;
        let measure = |item: &String| {
            let refuse = |why| Error::Usage(format!("--agg {item:?}: {why}"));
            let (name, column) = item.split_once(':').map_or((&**item, None), |(name, column)| (name, Some(column)));
            let (name, column) = (name.trim().to_lowercase(), column.map(|column| list::column(column.trim())));
            let function = Function::parse(&name, self.accuracy, half_life).map_err(refuse)?;
            if column.as_ref().map_or(function != Function::Count, String::is_empty) {
                return Err(refuse(format!("name a column, as in {name}:price")));
            }
            let suffix = column.as_ref().map(|column| format!("_{column}")).unwrap_or_default();
            Ok((format!("{name}{suffix}").replace([':', '-'], "_"), function, column))
        };
        self.measures.iter().map(measure).collect()
    }
}
