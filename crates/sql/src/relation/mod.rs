//! A plan with the SQL types of its columns. Expressions over it name their columns by [position](column).

pub mod analytics;
mod calculator;
mod expand;
mod group;
pub mod join;
mod ordered;

use std::collections::HashMap;
use std::collections::HashSet;
use std::sync::Arc;

use datafusion_common::arrow::datatypes::{DataType, Field as ArrowField};
use datafusion_common::tree_node::{Transformed, TreeNode};
use datafusion_common::{Column, DFSchema, Result, ScalarValue};
use datafusion_expr::{Cast, Expr, ExprSchemable, lit};
use recant_plan::operators::{Calculate, Calculation, Lineage, Values};
use recant_plan::{Field, Operator, Plan, RowList, Type};

pub use calculator::constant;
pub use group::Measurement;

use crate::error::Near;
use crate::values::{Settings, type_of};
use calculator::Calculator;

#[derive(Clone)]
pub struct Relation {
    pub plan: Plan,
    pub types: Vec<DataType>,
    pub settings: Arc<Settings>,
}

pub fn column(index: usize) -> Expr {
    Expr::Column(Column::new_unqualified(index.to_string()))
}

/// The index of the column that this is.
pub fn index_of(expr: &Expr) -> Option<usize> {
    expr.try_as_col()?.name.parse().ok()
}

/// Of the columns that it reads, in order.
pub fn indexes_in<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
    let mut indexes: Vec<usize> =
        exprs.into_iter().flat_map(Expr::column_refs).filter_map(|column| column.name.parse().ok()).collect();
    indexes.sort_unstable();
    indexes.dedup();
    indexes
}

/// The same expression, with each column at the position that `find` gives it.
pub fn positioned(expr: &Expr, find: impl Fn(&Column) -> Result<usize>) -> Result<Expr> {
    let rewrite = |expr| {
        Ok(match expr {
            Expr::Column(own) => Transformed::yes(column(find(&own)?)),
            Expr::Alias(alias) => Transformed::yes(*alias.expr),
            other => Transformed::no(other),
        })
    };
    Ok(expr.clone().transform_up(rewrite)?.data)
}

pub fn null(kind: &DataType) -> Result<Expr> {
    ScalarValue::try_from(kind).map(lit)
}

impl Relation {
    pub fn values(columns: Vec<(String, DataType)>, rows: RowList, settings: &Arc<Settings>) -> Result<Self> {
        Self::leaf(columns, settings, |fields| Operator::Values(Values { fields, rows }))
    }

    pub fn leaf(
        columns: Vec<(String, DataType)>,
        settings: &Arc<Settings>,
        operator: impl FnOnce(Vec<Field>) -> Operator,
    ) -> Result<Self> {
        let fields = columns.iter().map(|(name, kind)| Ok(Field::new(name, type_of(kind)?))).collect::<Result<_>>()?;
        let plan = Plan::new(operator(fields), Vec::new()).near("")?;
        Ok(Self { plan, types: columns.into_iter().map(|(_, kind)| kind).collect(), settings: settings.clone() })
    }

    pub fn width(&self) -> usize {
        self.types.len()
    }

    pub fn all(&self) -> Vec<usize> {
        (0..self.width()).collect()
    }

    pub fn field(&self, column: usize) -> &Field {
        &self.plan.schema().fields[column]
    }

    pub fn types_of(&self, columns: &[usize]) -> Vec<DataType> {
        columns.iter().map(|&column| self.types[column].clone()).collect()
    }

    pub fn type_of(&self, expr: &Expr) -> Result<DataType> {
        expr.get_type(&self.schema(&indexes_in([expr]))?)
    }

    /// Puts an operator on top of this and some `others`. `word` is where a refusal is placed.
    pub fn then(&self, word: &str, operator: Operator, others: &[&Self], types: Vec<DataType>) -> Result<Self> {
        let inputs = [self].into_iter().chain(others.iter().copied()).map(|it| it.plan.clone()).collect();
        Ok(Self { plan: Plan::new(operator, inputs).near(word)?, types, settings: self.settings.clone() })
    }

    pub fn select(&self, columns: &[usize]) -> Result<Self> {
        let (input, own) = match self.plan.operator() {
            Operator::Project(own) => (&self.plan.inputs()[0], columns.iter().map(|&column| own[column]).collect()),
            _ => (&self.plan, columns.to_vec()),
        };
        let is_whole = own.iter().copied().eq(0..input.schema().fields.len());
        let plan = if is_whole { input.clone() } else { input.clone().then(Operator::Project(own)).near("")? };
        Ok(Self { plan, types: self.types_of(columns), settings: self.settings.clone() })
    }

    /// A column that is calculated has the one of the `names` that is in its place, if there is one.
    pub fn project(&self, exprs: &[Expr], names: &[&str]) -> Result<Self> {
        if let Some(columns) = exprs.iter().map(index_of).collect::<Option<Vec<_>>>() {
            return self.select(&columns);
        }
        let types: Vec<_> = exprs.iter().map(|expr| self.type_of(expr)).collect::<Result<_>>()?;
        let mut taken: HashSet<_> = exprs.iter().filter_map(index_of).map(|it| self.field(it).name.clone()).collect();
        let mut columns = Vec::new();
        for (place, (expr, kind)) in exprs.iter().zip(&types).enumerate() {
            columns.push(match index_of(expr) {
                Some(column) => (self.field(column).clone(), Lineage::Copy(column)),
                None => {
                    let given = names.get(place).map(|&name| name.to_owned());
                    let mut names = given.into_iter().chain((place..).map(|it| format!("_{it}")));
                    let name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
                    (Field::new(&name, type_of(kind)?), Lineage::New)
                }
            });
        }
        let names: Vec<_> = columns.iter().map(|(field, _)| field.name.as_str()).collect();
        self.calculate(Calculator::projection(self, exprs, &names)?, columns, types)
    }

    /// Adds a column for each of the expressions that is none yet. Returns the columns of them all.
    pub fn extend(&self, exprs: &[Expr]) -> Result<(Self, Vec<usize>)> {
        let mut all: Vec<_> = self.all().into_iter().map(column).collect();
        let place = |expr: &Expr| {
            index_of(expr).or_else(|| all.iter().position(|known| known == expr)).unwrap_or_else(|| {
                all.push(expr.clone());
                all.len() - 1
            })
        };
        let places = exprs.iter().map(place).collect();
        Ok((self.project(&all, &[])?, places))
    }

    pub fn filter(&self, condition: Option<Expr>) -> Result<Self> {
        let Some(condition) = condition else { return Ok(self.clone()) };
        self.calculate(Calculator::filter(self, &condition)?, self.copies(), self.types.clone())
    }

    pub fn union(all: &[Self]) -> Result<Self> {
        match all {
            [only] => Ok(only.clone()),
            _ => all[0].then("union", Operator::Union, &Vec::from_iter(&all[1..]), all[0].types.clone()),
        }
    }

    /// The columns as values of these types. An operator's exact number is rounded here if it is to be a float.
    pub fn cast(&self, types: &[DataType]) -> Result<Self> {
        let cast = |(index, kind): (usize, &DataType)| match self.types[index] == *kind {
            true => column(index),
            false => Expr::Cast(Cast::new(column(index).into(), kind.clone())),
        };
        self.project(&Vec::from_iter(types.iter().enumerate().map(cast)), &self.names())
    }

    /// Makes the cells of the columns that an operator has computed those of their SQL types.
    fn conform(&self, is_computed: impl Fn(usize) -> bool) -> Result<Self> {
        let conformed = |(index, kind): (usize, &DataType)| match (self.field(index).kind, type_of(kind)) {
            (own, Ok(wanted))
                if is_computed(index) && !matches!(own, Type::Sketch(_)) && (own != wanted || own == Type::Float) =>
            {
                Expr::Cast(Cast::new(column(index).into(), kind.clone()))
            }
            _ => column(index),
        };
        self.project(&Vec::from_iter(self.types.iter().enumerate().map(conformed)), &self.names())
    }

    fn names(&self) -> Vec<&str> {
        self.plan.schema().fields.iter().map(|field| field.name.as_str()).collect()
    }

    fn copies(&self) -> Vec<(Field, Lineage)> {
        self.all().into_iter().map(|column| (self.field(column).clone(), Lineage::Copy(column))).collect()
    }

    fn calculate(
        &self,
        calculation: impl Calculation + 'static,
        columns: Vec<(Field, Lineage)>,
        types: Vec<DataType>,
    ) -> Result<Self> {
        self.then("", Operator::Calculate(Calculate { calculation: Arc::new(calculation), columns }), &[], types)
    }

    /// That of some `columns`, which are named by their positions.
    fn schema(&self, columns: &[usize]) -> Result<DFSchema> {
        let fields =
            columns.iter().map(|&column| ArrowField::new(column.to_string(), self.types[column].clone(), true));
        DFSchema::from_unqualified_fields(fields.collect(), HashMap::new())
    }
}
