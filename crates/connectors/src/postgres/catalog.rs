//! What the database says of a table.

use pg_walstream::sql_builder::quote_literal;
use recant_plan::names::same_name;
use recant_plan::{Error, Source, Type};
use serde::{Deserialize, Serialize};

use super::connection::{Connection, Result, refuse};
use crate::stream::PostgresTable;

pub const BOOLEAN: u32 = 16;
/// The places of a numeric that does not say how many it has.
const OPEN_SCALE: i8 = 10;

/// This is part of the stored format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub oid: u32,
    /// With its schema, and quoted.
    pub name: String,
    pub columns: Vec<Column>,
    pub key: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub type_oid: u32,
    pub modifier: i32,
}

/// Gives the `source` the table's key, and returns its columns.
pub fn describe(database: &PostgresTable, source: &mut Source) -> Result<Vec<(String, Type)>, Error> {
    let table = Table::of(source, &mut Connection::open(database)?)?;
    let rules = &mut source.rules;
    let is_key = |name: &String| table.key.iter().any(|own| same_name(own, name));
    if !rules.upsert.is_empty() && (rules.upsert.len() != table.key.len() || !rules.upsert.iter().all(is_key)) {
        return Err(Error::Usage(format!("the key of {} is {:?}, not {:?}", table.name, table.key, rules.upsert)));
    }
    (rules.upsert, rules.has_events) = (table.key.clone(), true);
    source.columns.iter().try_for_each(|column| table.column(&column.name).map(drop))?;
    Ok(table.columns.iter().map(|column| (column.name.clone(), column.kind())).collect())
}

impl Table {
    pub fn of(source: &Source, connection: &mut Connection) -> Result<Self> {
        let given = source.rules.table.as_ref().unwrap_or(&source.name);
        let found = connection.rows(&format!(
            "SELECT c.oid, format('%I.%I', n.nspname, c.relname), c.relreplident FROM pg_class c \
             JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = to_regclass({}) AND c.relkind IN ('r', 'p')",
            quote_literal(given)?
        ))?;
        let [[oid, name, identity]] = &found[..] else { return refuse(format!("there is no table {given:?}")) };
        // A query of it would have their rows too, but the log has their changes under their own names.
        let heirs = format!(
            "SELECT 1 FROM pg_inherits JOIN pg_class c ON c.oid = inhparent WHERE c.oid = {oid} AND relkind = 'r'"
        );
        if !connection.query(&heirs)?.is_empty() {
            return refuse(format!(
                "other tables inherit from {name}, which cannot be followed; read those one by one"
            ));
        }
        // The log has no generated columns.
        let columns = connection.rows(&format!(
            "SELECT attname, atttypid, atttypmod FROM pg_attribute \
             WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum"
        ))?;
        // It has the old values of a changed row only in the columns of the replica identity.
        let index = match &**identity {
            "d" => "i.indisprimary AND i.indimmediate",
            "f" => "i.indisprimary",
            "i" => "i.indisreplident",
            _ => "false",
        };
        let key = connection.rows::<1>(&format!(
            "SELECT a.attname FROM pg_index i, unnest(i.indkey) WITH ORDINALITY k(number, place), pg_attribute a \
             WHERE i.indrelid = {oid} AND {index} AND k.place <= i.indnkeyatts AND a.attrelid = {oid} AND a.attnum = k.number \
             ORDER BY k.place"
        ))?;
        if key.is_empty() {
            return refuse(format!(
                "{name} has no key by which its changes can be followed; give it a primary key, and if that is deferrable, \
                 REPLICA IDENTITY FULL"
            ));
        }
        let column = |[name, kind, modifier]: [String; 3]| Column {
            name,
            type_oid: kind.parse().unwrap_or(0),
            modifier: modifier.parse().unwrap_or(-1),
        };
        let (columns, key) = (columns.into_iter().map(column).collect(), key.into_iter().flatten().collect());
        Ok(Self { oid: oid.parse().unwrap_or(0), name: name.clone(), columns, key })
    }

    /// With only the columns that the `source` reads.
    pub fn narrowed(self, source: &Source) -> Result<Self> {
        let (rules, cells) = (&source.rules, source.columns.iter().chain(&source.carried).map(|column| &column.name));
        let names = cells.chain(&rules.upsert).chain(&rules.deleted).chain(&rules.version);
        let read: Vec<_> = names.map(|name| self.column(name)).collect::<Result<_>>()?;
        let columns = self.columns.iter().filter(|column| read.contains(column)).cloned().collect();
        Ok(Self { columns, ..self })
    }

    fn column(&self, name: &str) -> Result<&Column> {
        let alike = self.columns.iter().filter(|column| same_name(&column.name, name));
        alike.min_by_key(|column| column.name != name).map_or_else(|| self.changed(name), Ok)
    }

    pub fn changed<T>(&self, column: &str) -> Result<T> {
        refuse(format!(
            "{} has no column {column:?}, or that has changed its type since it was first read; declare the table as it is \
             now, and start a new state",
            self.name
        ))
    }
}

impl Column {
    fn kind(&self) -> Type {
        match self.type_oid {
            BOOLEAN => Type::Boolean,
            20 | 21 | 23 => Type::Integer,
            700 | 701 => Type::Float,
            1082 => Type::Day,
            1114 | 1184 => Type::Instant,
            1700 if self.modifier < 0 => Type::Decimal(OPEN_SCALE),
            // The scale is in 11 bits with a sign, after a header of 4.
            1700 => Type::Decimal(((((self.modifier - 4) & 0x7ff) ^ 1024) - 1024).clamp(0, 38) as i8),
            _ => Type::Text,
        }
    }
}
