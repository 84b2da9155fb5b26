//! Operators that go by an order of the rows.

use datafusion_common::Result;
use datafusion_common::arrow::datatypes::DataType;
use datafusion_expr::expr::Sort;
use datafusion_expr::{Expr, lit};
use recant_plan::operators::{Over, OverFunction, Top};
use recant_plan::{Operator, SortKey};

use super::{Relation, column};
use crate::values::check_sortable;

impl Relation {
    /// Adds the columns that these sort by.
    pub fn sort_keys(&self, order: &[Sort]) -> Result<(Self, Vec<SortKey>)> {
        let (sortable, columns) = self.extend(&Vec::from_iter(order.iter().map(|sort| sort.expr.clone())))?;
        columns.iter().try_for_each(|&column| check_sortable(&sortable.types[column]))?;
        let key = |(sort, column): (&Sort, _)| SortKey {
            column,
            is_descending: !sort.asc,
            has_nulls_first: sort.nulls_first,
        };
        Ok((sortable, order.iter().zip(columns).map(key).collect()))
    }

    pub fn top(&self, keys: &[Expr], order: &[Sort], count: usize, has_ties: bool) -> Result<Self> {
        let (keyed, keys) = self.extend(keys)?;
        let (sortable, order) = keyed.sort_keys(order)?;
        sortable
            .then("", Operator::Top(Top { keys, order, count, has_ties }), &[], sortable.types.clone())?
            .select(&self.all())
    }

    /// At most so many rows as there are to `fetch`, after those to `skip`.
    pub fn limit(&self, order: &[SortKey], skip: usize, fetch: Option<usize>) -> Result<Self> {
        let top = |fetch: usize| Top {
            keys: Vec::new(),
            order: order.to_vec(),
            count: skip.saturating_add(fetch),
            has_ties: false,
        };
        let first = fetch
            .map_or(Ok(self.clone()), |fetch| self.then("limit", Operator::Top(top(fetch)), &[], self.types.clone()))?;
        if skip == 0 {
            return Ok(first);
        }
        let numbered = first.over(
            Vec::new(),
            order.to_vec(),
            vec![("row_number".into(), OverFunction::RowNumber, DataType::Int64)],
        )?;
        numbered.filter(Some(column(self.width()).gt(lit(skip as i64))))?.select(&self.all())
    }

    /// Adds a column for each function, which has a name and a type.
    pub fn over(
        &self,
        keys: Vec<usize>,
        order: Vec<SortKey>,
        functions: Vec<(String, OverFunction, DataType)>,
    ) -> Result<Self> {
        let (functions, kinds): (_, Vec<_>) = functions.into_iter().map(|(name, it, kind)| ((name, it), kind)).unzip();
        self.then("over", Operator::Over(Over { keys, order, functions }), &[], [&self.types[..], &kinds].concat())
    }
}
