//! Numbers whose points or commas leave their value open.

use memchr::{memchr, memchr_iter};

use super::{Check, Verdict};
use crate::input::csv::Table;
use crate::input::layout::Layout;
use crate::input::numbers;
use crate::input::sample::SAMPLE_ROWS;
use crate::input::value::quoted;

/// `2.310` where a point may mark thousands: the file has decimal commas, or it has the semicolons that go with them
/// and no sure decimal point. A sure one in the column itself settles it.
pub fn points(layout: &Layout) -> Option<Check> {
    let table = layout.table().filter(|_| !layout.spelling.is_mark_named)?;
    let sample = |position: usize| table.samples.get(position).copied().unwrap_or_default();
    let columns = &layout.columns;
    let is_number = |position: usize| match columns.has_document {
        true => !sample(position).is_mostly_text(),
        false => table.positions.iter().zip(&columns.is_numeric).any(|(&at, &is_numeric)| at == position && is_numeric),
    };
    let open = (0..table.names.len()).filter(|&at| is_number(at) && !sample(at).has_decimal_point);
    let mut points = Points {
        open: open.map(|position| (position, None)).collect(),
        suggests_commas: table.samples.iter().any(|sample| sample.has_decimal_comma)
            || (table.delimiter == b';' && !table.samples.iter().any(|sample| sample.has_decimal_point)),
        rows: 0,
    };
    // Otherwise no row is left that could show a decimal comma.
    (points.suggests_commas || !table.is_sampled_whole).then_some(())?;
    Some(Box::new(move |record, layout| points.check(record, layout)))
}

struct Points {
    /// The position of each column of numbers that has had no sure decimal point, and its first doubtful cell.
    open: Vec<(usize, Option<String>)>,
    suggests_commas: bool,
    rows: usize,
}

impl Points {
    fn check(&mut self, record: &[u8], layout: &Layout) -> Result<Verdict, String> {
        let Some(table) = layout.table() else { return Ok(Verdict::Settled) };
        self.rows += 1;
        let is_early = self.rows <= SAMPLE_ROWS;
        let has_doubt = |(_, doubt): &(_, Option<_>)| doubt.is_some();
        let could_be_new = |record| !self.open.iter().all(has_doubt) && has_three_places(record);
        let could_show_commas = |record| !self.suggests_commas && could_have_comma(record, table);
        if (is_early && memchr(b'.', record).is_some()) || could_be_new(record) || could_show_commas(record) {
            layout.with_fields(record, |_, fields| self.see(fields, table, layout));
        }
        match self.open.iter().find_map(|(position, doubt)| Some((position, doubt.as_ref()?))) {
            Some((&position, cell)) if self.suggests_commas => Err(format!(
                "column {}: {cell} could have a decimal point or a thousands mark; pass --decimal-point for the first, \
                 or --decimal-comma for the second",
                quoted(&table.names[position])
            )),
            // Decimal commas between commas are rare, and the commonest files must not pay for them on every row.
            None if !is_early && table.delimiter == b',' && !self.suggests_commas => Ok(Verdict::Settled),
            _ if self.open.is_empty() => Ok(Verdict::Settled),
            _ => Ok(Verdict::SoFarSound),
        }
    }

    fn see(&mut self, fields: &[&str], table: &Table, layout: &Layout) {
        let is_decimal =
            |field: &&str| field.contains(',') && numbers::has_sure_mark(table.unquote(field).trim(), b',');
        self.suggests_commas = self.suggests_commas || fields.iter().any(is_decimal);
        self.open.retain_mut(|(position, doubt)| {
            let value = table.cell(fields[*position]);
            let Some(text) = layout.spelling.written(&value).filter(|text| text.contains('.')) else { return true };
            if numbers::has_either_point(text.trim()) {
                doubt.get_or_insert_with(|| value.shown());
                return true;
            }
            !numbers::has_sure_mark(text.trim(), b'.')
        });
    }
}

fn has_three_places(record: &[u8]) -> bool {
    let places = |point: usize| record[point + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    memchr_iter(b'.', record).any(|point| places(point) == 3)
}

/// Whether a cell of the record could have a comma between digits.
pub fn could_have_comma(record: &[u8], table: &Table) -> bool {
    let is_digit = |at: usize| record.get(at).is_some_and(u8::is_ascii_digit);
    let has_comma = |text: &[u8], start: usize| {
        memchr_iter(b',', text).any(|at| is_digit((start + at).wrapping_sub(1)) && is_digit(start + at + 1))
    };
    if table.delimiter != b',' {
        return has_comma(record, 0);
    }
    let mut quotes = memchr_iter(b'"', record);
    while let Some((open, close)) = quotes.next().zip(quotes.next()) {
        if has_comma(&record[open..close], open) {
            return true;
        }
    }
    false
}

/// `1,5` in a document, where a cell that is no number would become a string and not a bad row.
pub fn commas(layout: &Layout) -> Option<Check> {
    let table = layout.table().filter(|_| layout.columns.has_document && !layout.spelling.is_mark_named)?;
    let positions: Vec<_> = (0..table.samples.len()).filter(|&at| !table.samples[at].is_mostly_text()).collect();
    Some(Box::new(move |record, layout| {
        let Some(table) = layout.table().filter(|table| could_have_comma(record, table)) else {
            return Ok(Verdict::SoFarSound);
        };
        let message = layout.with_fields(record, |_, fields| {
            positions.iter().find_map(|&position| {
                let value = table.cell(fields[position]);
                numbers::needs_decimal_comma(layout.spelling.written(&value)?.trim()).then(|| {
                    format!(
                        "column {}: {} has a comma that may be a decimal mark; pass --decimal-comma if it is, or else \
                         --decimal-point",
                        quoted(&table.names[position]),
                        value.shown()
                    )
                })
            })
        });
        message.flatten().map_or(Ok(Verdict::SoFarSound), Err)
    }))
}
