//! `INSERT`, `DELETE` and `UPDATE`. They are carried out while the script is planned.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion_common::Result;
use datafusion_expr::{DmlStatement, LogicalPlan, WriteOp};
use datafusion_sql::sqlparser::ast::Statement;
use recant_plan::{Cell, Host, Kind, Row, RowList};

use super::Catalog;
use crate::error::{Near, refuse};

impl Catalog {
    pub(super) fn change(&mut self, statement: Statement, host: &mut dyn Host) -> Result<()> {
        let is_plain = match &statement {
            Statement::Insert(insert) => insert.on.is_none() && !insert.overwrite,
            Statement::Update(update) => update.from.is_none() && update.limit.is_none(),
            Statement::Delete(delete) => delete.using.is_none() && delete.limit.is_none(),
            _ => false,
        };
        let (true, LogicalPlan::Dml(DmlStatement { table_name, op, input, .. })) = (is_plain, self.logical(statement)?)
        else {
            return refuse("", "a change takes VALUES, a query or SET, and WHERE, and no other clause");
        };
        let name = table_name.table();
        match self.tables.get_mut(name) {
            _ if self.sealed.iter().any(|own| own == name) => {
                return refuse(
                    name,
                    format!("only the script that made {name} can fill it; insert and retract rows from the program"),
                );
            }
            Some(table) if !table.has_path => drop(table.rows.get_or_insert_default()),
            _ => return refuse(name, format!("{name} has its rows from a file; correct that, or give it a diff")),
        }
        let mut evaluate = |plan: &LogicalPlan| self.evaluate(name, plan, host);
        let (gone, new) = match op {
            WriteOp::Delete => (evaluate(&input)?, RowList::default()),
            WriteOp::Update => (evaluate(input.inputs()[0])?, evaluate(&input)?),
            _ => (RowList::default(), evaluate(&input)?),
        };
        let Some(table) = self.tables.get_mut(name) else { return Ok(()) };
        let rows = Arc::make_mut(table.rows.get_or_insert_default());
        gone.iter().for_each(|(row, _)| _ = rows.remove(&row.to_row()));

        let key = |row: &Row| Row::from_iter(table.key.iter().map(|&column| row.as_ref().cell(column)));
        let keyed = rows.keys().filter(|_| !table.key.is_empty());
        let mut by_key: HashMap<_, _> = keyed.map(|row| (key(row), (row.clone(), false))).collect();
        for (row, count) in new.iter().map(|(row, count)| (row.to_row(), count)) {
            for (index, (cell, column)) in row.cells().zip(&table.source.columns).enumerate() {
                let is_required =
                    matches!(column.kind, Kind::Typed { is_required: true, .. }) || table.key.contains(&index);
                if is_required && cell == Cell::Null {
                    return refuse(name, format!("{} cannot be null, as it is in the row ({row})", column.name));
                }
            }
            if !table.key.is_empty() {
                match by_key.insert(key(&row), (row.clone(), true)) {
                    replaced if count > 1 || matches!(replaced, Some((_, true))) => {
                        return refuse(name, format!("one statement has two rows with the key ({})", key(&row)));
                    }
                    replaced => replaced.into_iter().for_each(|(old, _)| _ = rows.remove(&old)),
                }
            }
            *rows.entry(row).or_default() += count;
        }
        Ok(())
    }

    fn evaluate(&self, table: &str, plan: &LogicalPlan, host: &mut dyn Host) -> Result<RowList> {
        let plan = self.optimized(plan.clone())?;
        let rows = self.lowering(&[&plan])?.lower(&plan)?.cast(&self.tables[table].types)?;
        match rows.plan.sources().first() {
            Some(source) => {
                refuse(&source.name, format!("a change cannot read {}, whose rows come later; use a view", source.name))
            }
            None => host.evaluate(rows.plan).near(table),
        }
    }
}
