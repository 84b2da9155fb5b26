//! What `--plot` draws of a profile.

use std::cmp::Reverse;

use crate::profile::Benford;
use recant_formats::output::Destination;
use recant_plan::{Cell, Operator, Plan};

use super::pairs::PairRow;
use super::paths::PathRow;
use crate::chart::{Figure, Gallery, draw_matrix};
use recant_plan::Result;

pub fn draw(plan: &Plan, rows: &[Vec<Cell>], destination: Destination) -> Result<()> {
    if let Operator::FieldPairs(_) = plan.operator() {
        let shares = rows
            .iter()
            .filter_map(|row| PairRow::new(row))
            .filter_map(|pair| Some((pair.explained()?, pair.x, pair.y)));
        return draw_matrix("How much a row's field tells of a column's", shares.collect(), destination);
    }
    let mut rows = PathRow::all(plan.schema(), rows);
    rows.sort_by_cached_key(|row| Reverse(row.count("documents")));
    let figures = |figure: fn(&PathRow) -> Option<Figure>| {
        rows.iter().filter_map(move |row| Some((row.path.as_str(), figure(row)?)))
    };
    let mut gallery = Gallery::default();
    gallery.add("Numbers", figures(|row| row.histogram().map(Figure::Histogram)));
    gallery.add("Most common values", figures(common_values));
    gallery.add("Leading digits, with Benford's law as dots", figures(leading_digits));
    gallery.write(destination)
}

/// For a path whose values vary and repeat, and have no histogram.
fn common_values(row: &PathRow) -> Option<Figure> {
    let top = row.top();
    let is_telling = row.count("distinct") > 1 && top.first().is_some_and(|(_, count, error)| count - error > 1);
    let shares = top.iter().map(|&(value, count, _)| (value.to_owned(), count as f64 / row.scalars() as f64));
    (is_telling && row.histogram().is_none()).then(|| Figure::Shares(shares.collect()))
}

fn leading_digits(row: &PathRow) -> Option<Figure> {
    Some(Figure::Digits { found: row.digits()?, expected: Benford::shares() })
}
