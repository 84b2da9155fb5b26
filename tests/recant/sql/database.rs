//! Recant as the database of a sqllogictest file.

use std::collections::BTreeMap;

use jiff::{Timestamp, ToSpan};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use recant::engine::{Cell, Emit, Error, Plan, Row, RowList, Session, SessionIo, Type};
use recant::sql::Sql;
use sqllogictest::{DB, DBOutput, DefaultColumnType};

const PIECES: usize = 4;

pub struct Database {
    /// It has seen every statement.
    filled: Sql,
    /// It has the same tables and views, and no rows.
    empty: Sql,
    workers: usize,
    random: Xoshiro256PlusPlus,
}

impl Database {
    pub fn new(workers: usize) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(workers as u64);
        Self { filled: Sql::new(), empty: Sql::new(), workers, random }
    }

    fn at_once(&self, plan: Plan) -> Result<RowList, Error> {
        let mut session = Session::builder(plan).workers(self.workers).emit(Emit::Result).build()?;
        session.finish()?;
        session.changes()
    }

    /// Over several logical times, among rows that later times retract.
    fn in_pieces(&mut self, query: &str) -> Result<BTreeMap<Row, isize>, Error> {
        let plan = self.empty.plan(query)?;
        let mut tables = Vec::new();
        for source in plan.sources() {
            let whole = self.filled.plan(&format!("SELECT * FROM {}", source.name))?;
            let rows = self.at_once(whole)?;
            let rows = rows.iter().flat_map(|(row, count)| vec![row.cells().collect(); count as usize]).collect();
            tables.push((&source.name, self.pieces(rows, source.rules.upsert.is_empty())));
        }
        let (mut session, mut result) =
            (Session::builder(plan.clone()).workers(self.workers).build()?, BTreeMap::new());
        for time in 0..PIECES {
            tables.iter().try_for_each(|(name, pieces)| session.push_rows(name, pieces[time].clone()))?;
            let is_last = time + 1 == PIECES;
            if is_last { session.finish() } else { session.commit() }?;
            // Until then, a row that will be retracted may fail an expression.
            let changes =
                session.changes().or_else(|error| if is_last { Err(error) } else { Ok(RowList::default()) })?;
            changes.iter().for_each(|(row, diff)| *result.entry(row.to_row()).or_default() += diff);
        }
        result.retain(|_, count| *count != 0);
        Ok(result)
    }

    /// A row that is retracted again takes each cell from any of the real ones, so that it joins and groups with them.
    fn pieces(&mut self, mut rows: Vec<Vec<Cell>>, retracts: bool) -> [Vec<(Vec<Cell>, isize)>; PIECES] {
        let (random, mut pieces) = (&mut self.random, [const { Vec::new() }; PIECES]);
        rows.shuffle(random);
        for row in &rows {
            pieces[random.random_range(0..PIECES)].push((row.clone(), 1));
            if retracts {
                let other: Vec<_> = (0..row.len()).map(|column| rows.choose(random).unwrap()[column].clone()).collect();
                let time = random.random_range(0..PIECES - 1);
                pieces[time].push((other.clone(), 1));
                pieces[random.random_range(time + 1..PIECES)].push((other, -1));
            }
        }
        pieces
    }
}

impl DB for Database {
    type Error = Error;
    type ColumnType = DefaultColumnType;

    fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>, Error> {
        if ["CREATE", "INSERT", "DELETE", "UPDATE"].iter().any(|word| sql.starts_with(word)) {
            self.filled.execute(sql)?;
            if sql.starts_with("CREATE") {
                self.empty.execute(sql)?;
            }
            return Ok(DBOutput::StatementComplete(0));
        }
        let plan = self.filled.plan(sql)?;
        let (fields, rows) = (plan.schema().fields.clone(), self.at_once(plan)?);
        // Changes add up to a set of rows with no order, so the order is checked on the rows above.
        let mut whole = BTreeMap::new();
        rows.iter().for_each(|(row, count)| *whole.entry(row.to_row()).or_default() += count);
        assert_eq!(self.in_pieces(sql)?, whole, "{sql}");
        let lines = rows.iter().flat_map(|(row, count)| {
            vec![row.cells().zip(&fields).map(|(cell, field)| shown(&cell, field.kind)).collect(); count as usize]
        });
        Ok(DBOutput::Rows { types: vec![DefaultColumnType::Any; fields.len()], rows: lines.collect() })
    }
}

fn shown(cell: &Cell, kind: Type) -> String {
    match (cell, kind, cell.integer()) {
        (Cell::Null, ..) => "NULL".to_owned(),
        (Cell::Text(text), ..) => text.to_string(),
        (_, Type::Day, Some(days)) => (jiff::civil::date(1970, 1, 1) + days.days()).to_string(),
        (_, Type::Instant, Some(micros)) => Timestamp::from_microsecond(micros).unwrap().to_string(),
        _ => Row::from_iter([cell]).to_string(),
    }
}
