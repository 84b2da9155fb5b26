//! The columns of some files, and the narrowest of SQL's types that holds the values of each.

use arrow_schema::SchemaRef;
use recant_plan::names::Names;
use recant_plan::{Block, Cell, Result, Rules, Source, Type};

use super::arrow::Header;
use super::value::{Spelling, Value};
use super::{Event, ReadOptions, Reader};

/// After so many, a column that is mostly words is text.
const ENOUGH_WORDS: usize = 1_000;

pub struct Inferred {
    /// A column that has had only nulls has no type.
    pub columns: Vec<(String, Option<Type>)>,
    /// Whether there may be rows that were not looked at.
    pub is_sample: bool,
}

/// Looks at `least_rows`, and then at each column until a run would notice a cell that changes its type. The columns of
/// the diff and the epoch are left out. Bad rows are left to the run itself.
pub fn infer(options: &ReadOptions, rules: &Rules, least_rows: usize) -> Result<Inferred> {
    let source = Source { keeps_all: true, shares_rules: true, rules: rules.clone(), ..Source::default() };
    let (spelling, mut is_sample, mut rows) = (Spelling::new(rules, None)?, false, 0);
    let (mut names, mut tallies) = (Names::default(), Vec::new());
    let options = ReadOptions { follows: false, ..options.clone() }.listed()?;
    for file in &options.files {
        let mut reader = Reader::open(&options.glance_at(file), 0, &source, false, false)?;
        let outline = reader.outline()?.clone();
        let place = |name: &String| {
            names.position(name).unwrap_or_else(|| {
                names.push(name);
                tallies.push((name.clone(), Tally::default()));
                tallies.len() - 1
            })
        };
        let places: Vec<_> = outline.kept.iter().map(place).collect();
        for (name, kind) in &outline.types {
            names.position(name).into_iter().for_each(|place| widen(&mut tallies[place].1.kind, of_file(*kind)));
        }
        let (typed, mut is_first) = (Names::new(outline.types.iter().map(|(name, _)| name)), true);
        let mut open = Vec::from_iter((0..places.len()).filter(|&column| !typed.contains(&outline.kept[column])));
        while !open.is_empty()
            && (is_first || outline.types.is_empty())
            && let Some(event) = reader.next_event()?
        {
            let Event::Block(block) = event else { continue };
            let batch = block.decode(0).batch;
            open.retain(|&column| {
                let tally = &mut tallies[places[column]].1;
                for index in 0..batch.len() {
                    if rows + index >= least_rows && tally.is_telling() {
                        is_sample = true;
                        return false;
                    }
                    tally.add(&spelling, || batch.cell(column, index));
                }
                true
            });
            (rows, is_first) = (rows + batch.len(), false);
        }
    }
    Ok(Inferred { columns: tallies.into_iter().map(|(name, tally)| (name, tally.kind())).collect(), is_sample })
}

/// What the values of a column have been. A few words among numbers or dates are bad cells, and do not make it text,
/// whose order would be another.
#[derive(Default)]
struct Tally {
    /// Of all but the words.
    kind: Option<Type>,
    words: usize,
    others: usize,
}

impl Tally {
    fn add(&mut self, spelling: &Spelling, cell: impl FnOnce() -> Cell) {
        if self.is_text_for_good() {
            return;
        }
        let cell = cell();
        // A code such as 007 must keep its zeros.
        let is_word = |text: &str| spelling.number(&Value::Text(text.into())).is_err();
        match narrowest(spelling, &cell) {
            Some(Type::Text) if cell.text().is_some_and(is_word) => self.words += 1,
            Some(kind) => {
                widen(&mut self.kind, kind);
                self.others += 1;
            }
            None => {}
        }
    }

    fn is_text_for_good(&self) -> bool {
        self.kind == Some(Type::Text) || (self.words >= ENOUGH_WORDS && self.words > self.others)
    }

    /// Whether a run would notice a later cell that changes its type. Text takes any cell, so there it would not.
    fn is_telling(&self) -> bool {
        self.is_text_for_good() || self.kind().is_some_and(|kind| kind != Type::Text)
    }

    fn kind(&self) -> Option<Type> {
        let are_few = self.words == 0 || self.words * 10 <= self.others || (self.words == 1 && self.others > 1);
        if are_few { self.kind } else { Some(Type::Text) }
    }
}

fn narrowest(spelling: &Spelling, cell: &Cell) -> Option<Type> {
    match cell {
        Cell::Null | Cell::Document(_) => None,
        Cell::Text(text) => spelling.narrowest(&Value::Text(text.as_str().into())),
        Cell::Number(number) => spelling.narrowest(&Value::JsonNumber(&number.to_string())),
        Cell::Json(json) => spelling.narrowest(&Value::JsonNumber(json)),
    }
}

/// The columns of Arrow batches, with SQL's types.
pub fn columns_of(schema: SchemaRef) -> Vec<(String, Type)> {
    Header::of(schema).types().into_iter().map(|(name, kind)| (name, of_file(kind))).collect()
}

fn of_file(kind: Type) -> Type {
    match kind {
        Type::Date => Type::Day,
        Type::Timestamp => Type::Instant,
        Type::Decimal(scale) => Type::Decimal(scale.clamp(0, 38)),
        Type::Integer | Type::Float | Type::Boolean => kind,
        _ => Type::Text,
    }
}

fn widen(known: &mut Option<Type>, other: Type) {
    use Type::{Day, Decimal, Float, Instant, Integer, Text};
    *known = Some(match (known.unwrap_or(other), other) {
        (a, b) if a == b => a,
        (Decimal(a), Decimal(b)) => Decimal(a.max(b)),
        (Integer, Decimal(scale)) | (Decimal(scale), Integer) => Decimal(scale),
        (Integer | Decimal(_), Float) | (Float, Integer | Decimal(_)) => Float,
        (Day, Instant) | (Instant, Day) => Instant,
        _ => Text,
    });
}
