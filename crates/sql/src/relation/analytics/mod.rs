//! The analytics, as functions of relations.

mod compare;

use std::collections::BTreeMap;

use datafusion_common::Result;
use datafusion_common::arrow::datatypes::DataType;
use datafusion_expr::Expr;
use recant_operators::document::Document;
use recant_plan::operators::{
    Alerts, Drift, Features, FieldPairs, Lineage, Motifs, Outliers, Profile, Repair, Similar, Ties, Trajectory,
    TrajectoryView,
};
use recant_plan::{Cell, Clock, Field, Operator, TimeUnit, Type};

use super::{Relation, constant, index_of};
use crate::error::{refusal, refuse, unknown};
use crate::values::{spelled_length, text, type_name};

/// Each function, the most tables that it takes, and the names of its arguments.
pub const FUNCTIONS: [(&str, usize, &[&str]); 7] = [
    (
        "compare",
        2,
        &[
            "value",
            "order",
            "key",
            "trend",
            "pattern",
            "within",
            "mode",
            "op",
            "threshold",
            "max_depth",
            "seed",
            "config",
        ],
    ),
    ("outliers", 1, &["value", "key", "time", "threshold", "baseline", "season", "band"]),
    ("profile", 1, &["top", "percentiles", "approximate", "pairs", "max_fields", "motifs", "threshold"]),
    ("drift", 2, &["path"]),
    ("similar", 1, &["id", "value", "threshold", "features", "pairs"]),
    ("trajectory", 1, &["time", "position", "key", "events", "growth"]),
    ("repair", 1, &["value", "order", "key", "width", "support", "confidence", "on_change"]),
];

/// A call to one of the [`FUNCTIONS`]. An argument is a list of columns of the first table, or of constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub name: &'static str,
    pub arguments: BTreeMap<String, Vec<Expr>>,
}

impl Call {
    /// Each input comes with the names of its columns. Returns those of the result.
    pub fn apply(&self, inputs: &[(Relation, Vec<String>)]) -> Result<(Relation, Vec<String>)> {
        let (input, names) = &inputs[0];
        let result = match self.name {
            "compare" => self.compare(input, inputs.get(1).map(|(referents, _)| referents)),
            "outliers" => self.outliers(input),
            "profile" => self.profile(input, names),
            "drift" => self.drift(inputs),
            "similar" => self.similar(input, names),
            "repair" => self.repair(input),
            _ => self.trajectory(input),
        }?;
        let keys = self.columns("key")?.into_iter().map(|key| names[key].clone());
        let own = result.names().into_iter().skip(keys.len()).map(str::to_owned);
        let names = keys.chain(own).collect();
        Ok((result.conform(|_| true)?, names))
    }

    fn outliers(&self, input: &Relation) -> Result<Relation> {
        let (keys, value) = (self.columns("key")?, self.number(input, "value")?);
        let time = self.arguments.contains_key("time").then(|| self.time(input, "time")).transpose()?;
        let mut alerts = None;
        if ["baseline", "season", "band"].iter().any(|name| self.arguments.contains_key(*name)) {
            let time = self.time(input, "time")?;
            let (span, season) = (self.length(input, "baseline", time)?, self.length(input, "season", time)?);
            alerts = Some(Alerts { span, season, clock: clock(input, time), lists_all: self.flag(input, "band")? });
        }
        let outliers = Outliers { keys, value, time, threshold: self.fraction(input, "threshold", 3.5)?, alerts };
        let typed =
            |field: &Field| [("time", time), ("value", Some(value))].into_iter().find(|it| it.0 == field.name)?.1;
        self.on(input, Operator::Outliers(outliers), &[], typed)
    }

    fn profile(&self, input: &Relation, names: &[String]) -> Result<Relation> {
        let (document, top) = (0, self.count(input, "top", 5)?);
        let operator = if self.flag(input, "motifs")? {
            Operator::Motifs(Motifs { document, threshold: self.fraction(input, "threshold", 0.8)? })
        } else if self.flag(input, "pairs")? {
            Operator::FieldPairs(FieldPairs { document, top, max_fields: self.count(input, "max_fields", 32)? })
        } else {
            let given = self.constants(input, "percentiles")?;
            let given = if given.is_empty() { [1, 25, 75, 99].map(Cell::from).into() } else { given };
            let percentiles = given.iter().map(|percentile| percentile.json().to_string()).collect();
            Operator::Profile(Profile { document, top, percentiles, is_approximate: self.flag(input, "approximate")? })
        };
        self.on(&documents(input, names, &input.all(), None)?, operator, &[], |_| None)
    }

    fn drift(&self, inputs: &[(Relation, Vec<String>)]) -> Result<Relation> {
        let [old, new] = [0, 1].map(|side| documents(&inputs[side].0, &inputs[side].1, &inputs[side].0.all(), None));
        let mut paths: Vec<_> = self.constants(&inputs[0].0, "path")?.iter().map(text).collect();
        paths.extend(paths.is_empty().then(|| "$".to_owned()));
        self.on(&old?, Operator::Drift(Drift::new(0, &paths)), &[&new?], |_| None)
    }

    fn similar(&self, input: &Relation, names: &[String]) -> Result<Relation> {
        let (id, mut compared) = (self.column("id")?, self.columns("value")?);
        if compared.is_empty() {
            compared.extend(input.all().into_iter().filter(|&column| column != id));
        }
        let kinds = [(Features::Values, "values"), (Features::Paths, "paths")];
        let features = self.one_of(input, "features", &kinds)?.unwrap_or(Features::Values);
        let (threshold, lists_pairs) = (self.fraction(input, "threshold", 0.8)?, self.flag(input, "pairs")?);
        let similar = Similar { document: 0, id: 1, threshold, features, lists_pairs };
        let typed = |field: &Field| (field.name != "similarity").then_some(1);
        self.on(
            &documents(&input.require(id, "id")?, names, &compared, Some(id))?,
            Operator::Similar(similar),
            &[],
            typed,
        )
    }

    fn trajectory(&self, input: &Relation) -> Result<Relation> {
        let (time, position) = (self.time(input, "time")?, self.time(input, "position")?);
        let view = if self.flag(input, "events")? { TrajectoryView::Events } else { TrajectoryView::Text };
        let trajectory =
            Trajectory { keys: self.columns("key")?, time, position, view, has_growth: self.flag(input, "growth")? };
        let pixels = input.require(time, "time")?.require(position, "position")?;
        self.on(&pixels, Operator::Trajectory(trajectory), &[], |field| (field.kind == Type::Time).then_some(time))
    }

    fn repair(&self, input: &Relation) -> Result<Relation> {
        let (value, position) = (self.column("value")?, self.number(input, "order")?);
        let repair = Repair {
            keys: self.columns("key")?,
            position,
            value,
            ranks: self.columns("order")?[1..].to_vec(),
            ties: Ties::ByValue,
            width: self.count(input, "width", 4)?,
            support: self.count(input, "support", 3)? as u64,
            confidence: self.fraction(input, "confidence", 0.9)?,
            on_change: self.flag(input, "on_change")?,
        };
        let typed =
            |field: &Field| (field.name != "status").then_some(if field.name == "position" { position } else { value });
        self.on(&input.require(position, "position")?, Operator::Repair(repair), &[], typed)
    }

    /// In the units of the column `time`.
    fn length(&self, input: &Relation, name: &str, time: usize) -> Result<Option<i64>> {
        let Some(given) = self.arguments.get(name).and_then(|all| all.first()) else { return Ok(None) };
        let length = spelled_length(&input.settings, name, given, &input.types[time])?;
        let length = length.ok_or_else(|| refusal(name, "months differ in length; give days"))?;
        clock(input, time).duration(name, &length).map(Some).or_else(|error| refuse(name, error.to_string()))
    }

    /// The operator's columns are the keys, and then its own. `typed` gives the input's column whose type one of those has.
    fn on(
        &self,
        input: &Relation,
        operator: Operator,
        others: &[&Relation],
        typed: impl Fn(&Field) -> Option<usize>,
    ) -> Result<Relation> {
        let (mut result, keys) = (input.then(self.name, operator, others, Vec::new())?, self.columns("key")?);
        let own = result.plan.schema().fields[keys.len()..].iter().map(|field| match typed(field) {
            Some(column) => input.types[column].clone(),
            None => input.settings.data_type(field.kind),
        });
        result.types = input.types_of(&keys).into_iter().chain(own).collect();
        Ok(result)
    }

    fn columns(&self, name: &str) -> Result<Vec<usize>> {
        let columns = self.arguments.get(name).into_iter().flatten().map(index_of).collect::<Option<_>>();
        columns.ok_or_else(|| refusal(name, format!("{name} takes columns; calculate others in a view")))
    }

    /// Only an order has further columns, which break its ties.
    fn column(&self, name: &str) -> Result<usize> {
        match self.columns(name)?[..] {
            [] => refuse(self.name, format!("{} needs an argument, as in {name:?} => a_column", self.name)),
            [_, _, ..] if name != "order" => refuse(name, format!("{name} takes one column")),
            [first, ..] => Ok(first),
        }
    }

    fn number(&self, input: &Relation, name: &str) -> Result<usize> {
        self.column_of(input, name, Type::is_number, "a number or a time")
    }

    fn time(&self, input: &Relation, name: &str) -> Result<usize> {
        self.column_of(input, name, Type::is_time, "an integer or a time")
    }

    fn column_of(&self, input: &Relation, name: &str, fits: fn(Type) -> bool, what: &str) -> Result<usize> {
        match self.column(name)? {
            column if fits(input.field(column).kind) => Ok(column),
            column => refuse(name, format!("{name} must be {what}, and not {}", type_name(&input.types[column]))),
        }
    }

    fn constants(&self, input: &Relation, name: &str) -> Result<Vec<Cell>> {
        let value = |expr| constant(expr, &input.settings).or_else(|_| refuse(name, format!("{name} takes constants")));
        self.arguments.get(name).into_iter().flatten().map(value).collect()
    }

    fn one_of<T: Copy>(&self, input: &Relation, name: &str, all: &[(T, &str)]) -> Result<Option<T>> {
        let find = |given: String| match all.iter().find(|(_, word)| word.eq_ignore_ascii_case(&given)) {
            Some(&(found, _)) => Ok(found),
            None => Err(unknown(name, &given, all.iter().map(|(_, word)| *word))),
        };
        self.constants(input, name)?.first().map(text).map(find).transpose()
    }

    fn fraction(&self, input: &Relation, name: &str, default: f64) -> Result<f64> {
        match &self.constants(input, name)?[..] {
            [] => Ok(default),
            [Cell::Number(number)] if number.to_f64() >= 0.0 => Ok(number.to_f64()),
            _ => refuse(name, format!("{name} takes a number that is not negative")),
        }
    }

    fn count(&self, input: &Relation, name: &str, default: usize) -> Result<usize> {
        match self.fraction(input, name, default as f64)? {
            number if number.fract() == 0.0 => Ok(number as usize),
            _ => refuse(name, format!("{name} takes a whole number")),
        }
    }

    fn flag(&self, input: &Relation, name: &str) -> Result<bool> {
        match &self.constants(input, name)?[..] {
            [] => Ok(false),
            [flag] if [true, false].map(Cell::from).contains(flag) => Ok(*flag == true.into()),
            _ => refuse(name, format!("{name} is true or false")),
        }
    }
}

/// Only timestamps have a zone.
fn clock(input: &Relation, time: usize) -> Clock {
    let in_utc = |unit| Clock::new(unit, Clock::default().zone().clone());
    match input.field(time).kind {
        Type::Instant => input.settings.clock.clone(),
        Type::Day => in_utc(TimeUnit::D),
        _ => in_utc(input.settings.rules.time_unit.unwrap_or_default()),
    }
}

/// An object of some `columns` of each row, and after it the row's `id` if there is one.
fn documents(input: &Relation, names: &[String], columns: &[usize], id: Option<usize>) -> Result<Relation> {
    let member = |&column: &usize| (column, Cell::from(&*names[column]).json().to_string(), input.field(column).kind);
    let (members, clock) = (Vec::from_iter(columns.iter().map(member)), input.settings.clock.clone());
    let step = format!("document of {}", Vec::from_iter(members.iter().map(|it| it.1.as_str())).join(","));
    let field = Field::new("document", Type::Document);
    let made = input.expand(step, vec![(field, DataType::Utf8, Lineage::New)], move |batch, index, cells| {
        let members = members
            .iter()
            .map(|(column, name, kind)| format!("{name}:{}", clock.dated(batch.cell(*column, index), *kind).json()));
        let document = format!("{{{}}}", Vec::from_iter(members).join(",")).parse::<Document>();
        document.map(|document| cells.push(Cell::Document(document))).map_err(|error| error.to_string())
    })?;
    made.select(&Vec::from_iter([input.width()].into_iter().chain(id)))
}
