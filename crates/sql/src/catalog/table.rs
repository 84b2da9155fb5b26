//! `CREATE TABLE`, and the tables that queries name by their paths.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion_common::Result;
use datafusion_common::arrow::datatypes::{DataType, Field, Schema};
use datafusion_sql::sqlparser::ast::{ColumnDef, ColumnOption, CreateTable, Expr, TableConstraint};
use recant_plan::names::same_name;
use recant_plan::operators::WindowOptions;
use recant_plan::{Host, Kind, Options, Row, Source, Type};

use super::{Catalog, options};
use crate::error::{Near, refuse, unknown};
use crate::logical::Context;
use crate::values::{is_shown, type_name, type_of};

#[derive(Clone)]
pub struct Table {
    /// With all its columns, and no watermark yet.
    pub source: Source,
    pub types: Vec<DataType>,
    /// Whether the script names its columns. If not, a job reads only those that it needs.
    pub is_declared: bool,
    /// The columns of its primary key.
    pub key: Vec<usize>,
    /// The column with its event time, and its lateness.
    pub watermark: Option<(usize, WindowOptions)>,
    pub has_path: bool,
    /// What statements have put in it, each row with its count, if it has no other input.
    pub rows: Option<Arc<BTreeMap<Row, isize>>>,
}

impl Catalog {
    pub(super) fn add_file(&mut self, path: &str, host: &mut dyn Host) -> Result<()> {
        if self.tables.contains_key(path) {
            return Ok(());
        }
        let source = Source { rules: self.names.settings.rules.clone(), ..Source::new(path) };
        self.add_table(source, Vec::new(), vec![("path".into(), path.into())], host)
    }

    pub(super) fn create_table(&mut self, table: CreateTable, host: &mut dyn Host) -> Result<()> {
        if table.query.is_some() || table.like.is_some() || table.clone.is_some() {
            return refuse("table", "a table has columns or a path; for a query, write CREATE VIEW");
        }
        let mut source =
            Source { rules: self.names.settings.rules.clone(), ..Source::new(&self.new_name(&table.name)?) };
        let schema = Context::new(&self.functions, &self.names).planner().build_schema(table.columns.clone())?;
        let mut types = Vec::new();
        for (ColumnDef { name, options, .. }, field) in table.columns.iter().zip(schema.fields()) {
            for option in options.iter().map(|option| &option.option) {
                match option {
                    ColumnOption::Null | ColumnOption::NotNull => {}
                    ColumnOption::PrimaryKey(_) => source.rules.upsert.push(name.value.clone()),
                    other => {
                        return refuse(
                            &name.value,
                            format!("a column can be NOT NULL or a PRIMARY KEY, but not {other}"),
                        );
                    }
                }
            }
            if !is_shown(field.data_type()) {
                return refuse(&name.value, format!("a table's column cannot be of the type {}", field.data_type()));
            }
            let kind = type_of(field.data_type())?;
            source.add(&name.value, Kind::Typed { kind, is_required: !field.is_nullable() });
            types.push(if kind == Type::Json {
                field.data_type().clone()
            } else {
                self.names.settings.data_type(kind)
            });
        }
        for constraint in &table.constraints {
            let TableConstraint::PrimaryKey(key) = constraint else {
                return refuse("", format!("a table can have a PRIMARY KEY, but not {constraint}"));
            };
            for part in &key.columns {
                let Expr::Identifier(name) = &part.column.expr else {
                    return refuse("key", "a key is a list of columns");
                };
                source.rules.upsert.push(name.value.clone());
            }
        }
        self.add_table(source, types, options::of(&table.table_options)?, host)
    }

    fn add_table(
        &mut self,
        mut source: Source,
        mut types: Vec<DataType>,
        options: Options,
        host: &mut dyn Host,
    ) -> Result<()> {
        let (name, is_declared, mut watermark) = (source.name.clone(), !types.is_empty(), WindowOptions::default());
        let options = options::apply(options, &mut source.rules, &mut watermark)?;
        let (has_path, key) = (
            options.iter().any(|(name, _)| ["path", "postgres", "kafka"].contains(&&**name)),
            source.rules.upsert.clone(),
        );
        let has_input = host.open(&mut source, options).near(&name)?;
        if source.columns.is_empty() {
            return refuse(&name, format!("the table {name} has no columns; name them, each with its type"));
        }
        let place = |wanted: &String| {
            let known = source.columns.iter().map(|column| column.name.as_str());
            known.clone().position(|own| same_name(own, wanted)).ok_or_else(|| unknown("column", wanted, known))
        };
        let key = key.iter().map(place).collect::<Result<_>>()?;
        let watermark = match (watermark.time.is_empty(), &watermark.lateness) {
            (true, None) if watermark.max_jump.is_none() => None,
            (false, Some(_)) => Some((place(&watermark.time)?, watermark)),
            _ => return refuse("with", "a watermark needs both a time and a lateness"),
        };
        let mut fields = Vec::new();
        for (index, column) in source.columns.iter_mut().enumerate() {
            let Kind::Typed { kind, is_required } = &mut column.kind else {
                return refuse(&name, "a column has no type");
            };
            let is_time = watermark.as_ref().is_some_and(|(time, _)| *time == index);
            if !is_declared {
                *kind = if is_time && source.rules.time_unit.is_some() && *kind != Type::Day {
                    Type::Instant
                } else {
                    *kind
                };
                types.push(self.names.settings.data_type(*kind));
            }
            if is_time && !kind.is_time() {
                return refuse(
                    "time",
                    format!("{} is {}, and no time; declare its type", column.name, type_name(&types[index])),
                );
            }
            *is_required |= is_time;
            let folded = if is_declared { column.name.clone() } else { self.spellings.add(&column.name) };
            fields.push(Field::new(folded, types[index].clone(), !*is_required));
        }
        let names = Arc::make_mut(&mut self.names);
        names.tables.insert(name.clone(), Arc::new(Schema::new(fields)));
        if names.settings.knows_unit && source.rules.time_unit != names.settings.rules.time_unit {
            Arc::make_mut(&mut names.settings).knows_unit = false;
        }
        let rows = (!has_input).then(Arc::default);
        self.tables.insert(name, Table { source, types, is_declared, key, watermark, has_path, rows });
        Ok(())
    }
}
