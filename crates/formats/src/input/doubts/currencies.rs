//! Amounts in different currencies, which cannot be added up or compared.

use foldhash::HashMap;
use memchr::{memchr, memchr3};

use crate::input::layout::Layout;
use crate::input::numbers;
use crate::input::value::{Value, quoted};
use recant_plan::names::folded;

/// The first currency sign in each column of numbers, by the column's name.
#[derive(Default)]
pub struct Currencies(HashMap<String, char>);

impl Currencies {
    pub fn check(&mut self, record: &[u8], layout: &Layout) -> Result<(), String> {
        // Every sign starts with one of these bytes in UTF-8, but JSON may write it as an escape.
        let has_escape = || layout.table().is_none() && memchr(b'\\', record).is_some();
        if memchr3(b'$', 0xc2, 0xe2, record).is_none() && !has_escape() {
            return Ok(());
        }
        let columns = &layout.columns;
        let checked = layout.with_fields(record, |_, fields| match layout.table().filter(|_| columns.has_document) {
            Some(table) => (table.names.iter().zip(fields))
                .try_for_each(|(name, field)| self.see(name, &table.cell(field), layout)),
            None => (0..columns.names.len()).filter(|&column| columns.is_numeric[column]).try_for_each(|column| {
                layout
                    .value(layout.field(fields, column), column)
                    .map_or(Ok(()), |value| self.see(&columns.names[column], &value, layout))
            }),
        });
        checked.unwrap_or(Ok(()))
    }

    fn see(&mut self, column: &str, value: &Value, layout: &Layout) -> Result<(), String> {
        let sign = layout.spelling.written(value).and_then(|text| text.chars().find(|&c| numbers::is_currency_sign(c)));
        let Some(sign) = sign.filter(|_| layout.spelling.number(value).is_ok()) else { return Ok(()) };
        match *self.0.entry(folded(column).collect()).or_insert(sign) {
            first if first == sign => Ok(()),
            first => Err(format!(
                "column {}: {} is in {sign}, but an earlier amount is in {first}; convert them to one currency, or move \
                 the signs to a column of their own",
                quoted(column),
                value.shown()
            )),
        }
    }
}
