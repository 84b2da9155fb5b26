//! `compare`, whose values may be nested.

use datafusion_common::Result;
use datafusion_common::arrow::datatypes::DataType;
use recant_operators::Value;
use recant_plan::operators::{Compare, CompareSettings, CompareView, Detail, Lineage, ModeName, OpName, Ties};
use recant_plan::{Cell, Field, Operator, Type};

use super::Call;
use crate::error::{Near, refuse};
use crate::relation::Relation;
use crate::values::text;

const SETTINGS: [&str; 6] = ["mode", "op", "threshold", "max_depth", "seed", "config"];

impl Call {
    pub(super) fn compare(&self, input: &Relation, referents: Option<&Relation>) -> Result<Relation> {
        let (order, position) = (self.columns("order")?, self.number(input, "order")?);
        let (pattern, within) = (self.constants(input, "pattern")?, self.length(input, "within", position)?);
        let view = match (&pattern[..], within, self.flag(input, "trend")?) {
            ([], None, false) => CompareView::Comparisons,
            ([], None, true) => CompareView::Trend,
            ([pattern], Some(span), false) => CompareView::Matches(text(pattern), span),
            _ => return refuse(self.name, "pattern and within go together, and without trend"),
        };
        let (mode, evaluator, settings) = self.settings(input)?.evaluator().near(self.name)?;
        let has_settings = SETTINGS.iter().any(|name| self.arguments.contains_key(*name));
        let (input, value) = nested(&input.require(position, "position")?, self.column("value")?)?;
        let is_number = input.field(value).kind.is_number();
        let compare = Compare {
            keys: self.columns("key")?,
            position,
            value,
            ranks: order[1..].to_vec(),
            ties: Ties::ByValue,
            evaluator,
            settings,
            detail: Detail::of(mode),
            view,
        };
        let typed = |field: &Field| match &*field.name {
            "previous_position" | "position" | "first_position" | "last_position" => Some(position),
            "previous" | "current" | "first" | "last" if is_number => Some(value),
            "previous_evaluated" | "evaluated" if is_number && !has_settings => Some(value),
            _ => None,
        };
        let referents = referents.map(by_id).transpose()?;
        self.on(&input, Operator::Compare(compare.into()), referents.as_ref().as_slice(), typed)
    }

    fn settings(&self, input: &Relation) -> Result<CompareSettings> {
        let whole = |name| match &self.constants(input, name)?[..] {
            [] => Ok(None),
            [given] if given.integer().is_some_and(|it| it >= 0) => Ok(given.integer()),
            _ => refuse(name, format!("{name} takes an integer that is not negative")),
        };
        let threshold = match &self.constants(input, "threshold")?[..] {
            [] => None,
            [Cell::Number(number)] => Some(number.to_f64()),
            _ => return refuse("threshold", "threshold takes a number"),
        };
        Ok(CompareSettings {
            mode: self.one_of(input, "mode", &ModeName::ALL.map(|(mode, word, _)| (mode, word)))?,
            op: self.one_of(input, "op", &OpName::ALL)?,
            threshold,
            max_depth: whole("max_depth")?.map(|depth| depth as usize),
            seed: whole("seed")?.map(i64::cast_unsigned),
            config: self.constants(input, "config")?.first().map(|toml| ("config".to_owned(), text(toml))),
        })
    }
}

/// The relation with the values that a `column` stands for, and their column. Text is JSON, if it reads as that.
fn nested(input: &Relation, column: usize) -> Result<(Relation, usize)> {
    let Field { name, kind, .. } = input.field(column).clone();
    if kind.is_number() {
        return Ok((input.clone(), column));
    }
    let added = vec![(Field::new(&name, Type::Any), DataType::Utf8, Lineage::New)];
    let made = input.expand(format!("JSON of {name}"), added, move |batch, index, cells| {
        let cell = batch.cell(column, index);
        let json = if let Cell::Json(json) = &cell { Some(&**json) } else { cell.text() };
        cells.push(match json.map(|json| (json.parse::<Value>(), json)) {
            Some((Ok(value), _)) => Cell::from(&value),
            Some((Err(why), json)) if json.trim_start().starts_with(['[', '{']) => {
                return Err(format!("{name}: {why}"));
            }
            _ => cell,
        });
        Ok(())
    })?;
    Ok((made, input.width()))
}

/// A key of the ids, and the values.
fn by_id(referents: &Relation) -> Result<Relation> {
    if referents.width() != 2 {
        return refuse("compare", "the referents of compare have two columns, an id and a value");
    }
    let (referents, value) = nested(referents, 1)?;
    let id = vec![(Field::key("id", Type::Text), DataType::Utf8, Lineage::New)];
    let with_id = referents.expand("id".to_owned(), id, |batch, index, cells| {
        cells.extend(Some(batch.cell(0, index)).filter(|id| *id != Cell::Null).map(|id| Cell::from(&*text(&id))));
        Ok(())
    })?;
    with_id.select(&[referents.width(), value])
}
