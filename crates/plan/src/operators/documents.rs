//! The operators that read whole documents. `document` is the column that has them.

use recant_operators::Quantile;
use recant_operators::profile::{self, Profiler};
use recant_operators::similar::Similarity;

use super::listed;
use super::windows::Windowing;
use crate::error::{Error, Result};
use crate::names::word;
use crate::schema::Type::{Float, Integer, Json, Number, Text, Time};
use crate::schema::{Field, Schema, Type};

/// The figures of each path.
#[derive(Clone, Debug)]
pub struct Profile {
    pub document: usize,
    /// How many of the most common values are listed.
    pub top: usize,
    /// From 0 to 100, as they name their columns.
    pub percentiles: Vec<String>,
    /// Whether it keeps sketches, and reports how far off their figures can be.
    pub is_approximate: bool,
}

impl Profile {
    /// Sketches list the most common values only for a source that `is_append_only`.
    pub fn profiler(&self, is_append_only: bool) -> Result<Profiler> {
        // Dividing by 100 would give another float than the decimal that was written.
        let quantile = |percentile: &String| {
            let quantile = format!("{percentile}e-2").parse().ok().and_then(|fraction| Quantile::new(fraction).ok());
            quantile.ok_or_else(|| Error::Usage(format!("--percentiles: {percentile:?} is not a number from 0 to 100")))
        };
        let profiler = match (self.is_approximate, is_append_only) {
            (false, _) => Profiler::exact(),
            (true, false) => Profiler::approximate(),
            (true, true) => Profiler::approximate_append_only(),
        };
        Ok(profiler.top(self.top)?.quantiles(self.percentiles.iter().map(quantile).collect::<Result<Vec<_>>>()?))
    }

    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        self.profiler(false).and(check_documents(input, self.document))?;
        let mut values = [
            Field::all(Integer, &["count", "nulls", "absent"]),
            Field::all(Json, &["types"]),
            Field::all(Integer, &["distinct"]),
            Field::all(Float, &["entropy", "normalized_entropy"]),
            Field::all(Number, &["min", "median", "max", "mad"]),
            Field::all(Json, &["top"]),
            Field::all(Float, &["benford_chi2", "benford_deviation"]),
            Field::all(Json, &["benford_digits", "histogram"]),
            Field::all(Integer, &["documents", "empty"]),
        ]
        .concat();
        if self.is_approximate {
            values.extend(Field::all(Integer, &["distinct_low", "distinct_high"]));
            values.extend(Field::all(Float, &["entropy_low", "entropy_high", "relative_error", "mad_error"]));
        }
        values.extend(self.percentiles.iter().map(|percentile| Field::new(&format!("p{percentile}"), Number)));
        values.extend(fields(&[
            ("mean", Float),
            ("stddev", Float),
            ("times", Integer),
            ("earliest", Text),
            ("latest", Text),
        ]));
        Ok(keyed(&["path"], 0, values))
    }

    pub(crate) fn describe(&self) -> String {
        let kind = if self.is_approximate { "approximate profile" } else { "profile" };
        format!("{kind} with the top {} and the percentiles {}", self.top, self.percentiles.join(","))
    }
}

/// How much each field tells of each other one.
#[derive(Clone, Debug)]
pub struct FieldPairs {
    pub document: usize,
    /// How many of the strongest associations are listed.
    pub top: usize,
    /// How many of the most common fields are paired.
    pub max_fields: usize,
}

impl FieldPairs {
    pub fn settings(&self) -> Result<profile::FieldPairs> {
        Ok(profile::FieldPairs::default().max_fields(self.max_fields)?.top(self.top))
    }

    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        self.settings().and(check_documents(input, self.document))?;
        let values = [
            ("conditional_entropy", Float),
            ("pmi", Json),
            ("entropy_y", Float),
            ("count", Integer),
            ("distinct_x", Integer),
        ];
        Ok(keyed(&["x", "y"], 0, fields(&values)))
    }

    pub(crate) fn describe(&self) -> String {
        format!("pairs of {} fields with the top {}", self.max_fields, self.top)
    }
}

/// The arrays and objects that repeat, and the objects with nearly the same keys and types.
#[derive(Clone, Debug)]
pub struct Motifs {
    pub document: usize,
    /// The least share of their keys and types that such objects have in common.
    pub threshold: f64,
}

impl Motifs {
    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        Similarity::new(self.threshold)?;
        check_documents(input, self.document)?;
        Ok(keyed(
            &["kind", "motif"],
            0,
            fields(&[("count", Integer), ("path", Text), ("size", Integer), ("json", Text)]),
        ))
    }

    pub(crate) fn describe(&self) -> String {
        format!("motifs from {}", self.threshold)
    }
}

/// The documents that are near-duplicates of each other. A document that is null is left out.
#[derive(Clone, Debug)]
pub struct Similar {
    pub document: usize,
    pub id: usize,
    pub threshold: f64,
    pub features: Features,
    /// Whether each pair is listed with its similarity, in place of the clusters.
    pub lists_pairs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Features {
    /// Each plain value with its path.
    Values,
    Paths,
}

impl Similar {
    pub(crate) fn schema(&self, input: &Schema) -> Result<Schema> {
        Similarity::new(self.threshold)?;
        check_documents(input, self.document)?;
        let id = input.field(self.id)?.kind;
        let values: &[_] = if self.lists_pairs {
            &[("a", id), ("b", id), ("similarity", Float)]
        } else {
            &[("id", id), ("cluster", id)]
        };
        Ok(keyed(&[], 0, fields(values)))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let what = if self.lists_pairs { "pairs" } else { "clusters" };
        let features = if self.features == Features::Paths { "paths" } else { "values" };
        format!("{what} of {} with similar {features} from {}", listed(input, &[self.id]), self.threshold)
    }
}

/// How the values of each path differ between two inputs, or with windows from each window of one input to the next.
#[derive(Clone, Debug)]
pub struct Drift {
    /// It is the same in both inputs.
    pub document: usize,
    /// Only these and what is inside them are compared. Each starts with `$`.
    pub paths: Vec<String>,
    pub windowing: Option<Windowing>,
}

impl Drift {
    /// A path may lack its `$.`.
    pub fn new(document: usize, paths: &[String]) -> Self {
        let in_full = |path: &String| match path.as_bytes() {
            [b'$'] | [b'$', b'.' | b'[', ..] => path.clone(),
            [b'[', ..] => format!("${path}"),
            _ => format!("$.{path}"),
        };
        Self { document, paths: paths.iter().map(in_full).collect(), windowing: None }
    }

    pub(crate) fn schema(&self, inputs: &[&Schema]) -> Result<Schema> {
        match (&self.windowing, inputs) {
            (None, [_, _]) => {}
            (Some(windowing), [input]) if windowing.fixed().is_some() => drop(input.times(windowing.time)?),
            _ => return Err(Error::usage("drift takes two inputs, or one with windows that are not sessions")),
        }
        inputs.iter().try_for_each(|input| check_documents(input, self.document))?;
        let mut values = fields(&[("jsd", Float), ("wasserstein", Float)]);
        for (figure, kind) in [("count", Integer), ("nulls", Integer), ("distinct", Integer), ("median", Number)] {
            values.extend(["old", "new"].map(|side| Field::new(&format!("{side}_{figure}"), kind)));
        }
        values.extend(self.windowing.as_ref().map(|_| Field::new("previous_start", Time)));
        values.extend(fields(&[("kind", Text), ("moved", Json)]));
        Ok(keyed(&["path"], self.windowing.is_some().into(), values))
    }

    pub(crate) fn describe(&self, input: &Schema) -> String {
        let windows = self.windowing.as_ref().map_or(String::new(), |own| format!(" in {}", own.describe(input)));
        format!("drift of {}{windows}", self.paths.iter().map(|path| word(path)).collect::<Vec<_>>().join(","))
    }
}

fn check_documents(input: &Schema, column: usize) -> Result<()> {
    match input.field(column)? {
        field if field.kind == Type::Document => Ok(()),
        field => Err(Error::Usage(format!("the column {:?} is not read as documents", field.name))),
    }
}

fn fields(all: &[(&str, Type)]) -> Vec<Field> {
    all.iter().map(|&(name, kind)| Field::new(name, kind)).collect()
}

fn keyed(keys: &[&str], bounds: usize, values: Vec<Field>) -> Schema {
    Schema::new(keys.iter().map(|name| Field::key(name, Text)).collect(), bounds, values)
}
