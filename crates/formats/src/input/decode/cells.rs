//! From the fields of one column to its array. Each common kind has a quick way for plain fields.

use recant_plan::{Array, ArrayBuilder, Cell, Kind, Type, UNAVAILABLE};

use crate::input::layout::{Layout, Syntax};
use crate::input::{canonical, dates, debezium, numbers};

/// What turns so many places into millionths.
pub const TO_MILLIONTHS: [i64; 7] = [1_000_000, 100_000, 10_000, 1_000, 100, 10, 1];

/// The indexes of bad rows, each with its reason.
pub type Faults = Vec<(usize, String)>;

/// One column of one file, as one kind.
#[derive(Clone, Copy)]
pub struct ColumnReader<'a> {
    pub layout: &'a Layout,
    pub column: usize,
    pub kind: &'a Kind,
}

impl ColumnReader<'_> {
    /// A bad field gives a null, and a fault.
    pub fn read<'f>(self, fields: impl ExactSizeIterator<Item = &'f str>, faults: &mut Faults) -> Array {
        let Layout { spelling, columns, .. } = self.layout;
        let mark = if self.layout.table().is_some() && !spelling.has_decimal_point() { b',' } else { b'.' };
        let (&first, &last, is_table) =
            (columns.timing.times.start(), columns.timing.times.end(), self.layout.table().is_some());
        let to_millionths = match self.kind {
            &Kind::Typed { kind: Type::Decimal(scale), .. } => &TO_MILLIONTHS[..=scale.clamp(0, Array::SCALE) as usize],
            _ => &TO_MILLIONTHS,
        };
        // A padded number may show that its column is text.
        let unpadded = |field: &str| (!numbers::is_padded(field)).then_some(());
        match self.kind {
            _ if spelling.names_nulls() || self.layout.is_double(self.column) => self.fill(fields, faults, |_, _| None),
            Kind::Number | Kind::Nested | Kind::Typed { kind: Type::Decimal(_), .. } => self.fill(
                fields,
                faults,
                #[inline(always)]
                |field, out| {
                    match unpadded(field).and(numbers::plain_digits(field, mark))? {
                        (integer, 0) => out.push_integer(integer),
                        (digits, places) => out.push_millionths(digits.checked_mul(*to_millionths.get(places)?)?),
                    }
                    Some(())
                },
            ),
            Kind::Typed { kind: Type::Text, .. } if is_table => self.fill(
                fields,
                faults,
                #[inline(always)]
                |field, out| {
                    let is_plain = |byte: &u8| byte.is_ascii_graphic() && *byte != b'"';
                    let ends = field.as_bytes().first().zip(field.as_bytes().last());
                    ends.filter(|(first, last)| is_plain(first) && is_plain(last)).map(|_| out.push_text(field))
                },
            ),
            Kind::Typed { kind: Type::Day, .. } if is_table && spelling.plain_clock().is_some() => {
                self.fill(fields, faults, |field, out| dates::plain_day(field).map(|it| out.push_integer(it)))
            }
            Kind::Integer | Kind::Typed { kind: Type::Integer, .. } => self.fill(
                fields,
                faults,
                #[inline(always)]
                |field, out| unpadded(field).and(numbers::integer(field)).map(|it| out.push_integer(it)),
            ),
            Kind::Position | Kind::PositionOrNull if spelling.reads_positions_as_numbers() => self.fill(
                fields,
                faults,
                #[inline(always)]
                |field, out| numbers::integer(field).map(|it| out.push_integer(it)),
            ),
            Kind::Time if spelling.reads_times_as_numbers() => self.fill(
                fields,
                faults,
                #[inline(always)]
                |field, out| {
                    numbers::integer(field).filter(|time| (first..=last).contains(time)).map(|it| out.push_integer(it))
                },
            ),
            Kind::Item | Kind::AsTyped if columns.is_numeric[self.column] => self.fill(fields, faults, |_, _| None),
            Kind::Key | Kind::Item => self.fill(
                fields,
                faults,
                #[inline(always)]
                |field, out| {
                    if is_table && canonical::is_word(field) {
                        out.push_text(field);
                        return Some(());
                    }
                    self.push_key(field, out)
                },
            ),
            Kind::AsTyped if is_table => self.fill(
                fields,
                faults,
                #[inline(always)]
                |field, out| (!matches!(field.as_bytes(), [] | [b'"' | b' ', ..])).then(|| out.push_text(field)),
            ),
            _ => self.fill(fields, faults, |_, _| None),
        }
    }

    #[inline(never)]
    fn push_key(self, field: &str, out: &mut ArrayBuilder) -> Option<()> {
        self.layout.spelling.key(&self.layout.value(field, self.column).ok()?).map(|text| out.push_text(&text))
    }

    /// `quick` pushes a field's cell, or leaves it to the general way.
    #[inline(never)]
    fn fill<'f>(
        self,
        fields: impl ExactSizeIterator<Item = &'f str>,
        faults: &mut Faults,
        quick: impl Fn(&str, &mut ArrayBuilder) -> Option<()>,
    ) -> Array {
        let mut builder = ArrayBuilder::with_capacity(fields.len());
        for (row, field) in fields.enumerate() {
            if quick(field, &mut builder).or_else(|| quick(self.in_quotes(field)?, &mut builder)).is_none() {
                builder.push(self.cell(field).map_err(|reason| faults.push((row, reason))).unwrap_or(Cell::Null));
            }
        }
        builder.finish()
    }

    /// The text between the quotes of a CSV field, if there is some, and it has no quote of its own.
    #[inline(never)]
    fn in_quotes(self, field: &str) -> Option<&str> {
        let inner = field.strip_prefix('"')?.strip_suffix('"')?;
        (self.layout.table()?.has_quotes && !inner.is_empty() && !inner.contains('"')).then_some(inner)
    }

    #[inline(never)]
    fn cell(self, field: &str) -> Result<Cell, String> {
        let Self { layout, column, kind } = self;
        let Layout { spelling, columns, syntax, .. } = layout;
        let places_row = matches!(kind, Kind::Time | Kind::Position | Kind::PositionOrNull);
        if matches!(syntax, Syntax::Debezium(_)) && !places_row && debezium::is_unavailable(field) {
            return Ok(UNAVAILABLE.into());
        }
        let windows = columns.timing.windows.as_ref().filter(|_| !columns.timing.is_exact);
        let cell = layout.read_field(field, column, |value| {
            Ok(match kind {
                Kind::Number => spelling.number(value)?.into(),
                Kind::Integer => spelling.integer(value)?.into(),
                Kind::Magnitude => spelling.magnitude(value)?.into(),
                Kind::Time => spelling.time(value, windows)?.0.into(),
                Kind::Item | Kind::AsTyped | Kind::PositionOrNull
                    if columns.is_numeric[column] && spelling.is_missing(value) =>
                {
                    Cell::Null
                }
                Kind::Position | Kind::PositionOrNull => Cell::Number(spelling.position(value)?.0),
                Kind::AsTyped if let Some(table) = layout.table() => spelling.as_typed(&table.verbatim(field)),
                Kind::AsTyped => spelling.as_typed(value),
                &Kind::Typed { kind, is_required } => match spelling.typed(value, kind)? {
                    Cell::Null if is_required => return Err("is null, but every row needs a value here".into()),
                    cell => cell,
                },
                Kind::Id => spelling.id(value)?,
                Kind::Rank => spelling.rank(value),
                Kind::Nested => spelling.nested(value, layout.table().is_some())?,
                _ => spelling.text(value),
            })
        })?;
        match (kind, cell.integer()) {
            (Kind::Id, _) if cell == Cell::Null => Err(format!(
                "column {:?} is empty, but every row needs an id; fill it in, or leave out --id",
                columns.names[column]
            )),
            (Kind::Time, Some(time)) if !columns.timing.times.contains(&time) => Err(format!(
                "the time {time} (in time units) is in a window that cannot be represented; check the time, or use \
                 smaller windows"
            )),
            _ => Ok(cell),
        }
    }
}
