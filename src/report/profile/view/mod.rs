//! A finished profile as a person reads it: a few narrow tables with rounded figures.

mod motifs;
mod outline;
mod pairs;
mod paths;
mod words;

use recant_formats::output::Table;
use recant_plan::{Cell, Field, Operator, Plan, Type};

use super::paths::PathRow;

/// The text that takes the place of the table of `rows`, for the plans that have one.
pub fn view(plan: &Plan, rows: impl FnOnce() -> Vec<Vec<Cell>>) -> Option<String> {
    let sections = match plan.operator() {
        Operator::Profile(profile) => paths::sections(PathRow::all(plan.schema(), &rows()), profile.is_approximate),
        Operator::FieldPairs(_) => pairs::sections(&rows()),
        Operator::Motifs(_) => motifs::sections(&rows()),
        _ => return None,
    };
    Some(sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// A name that starts with `>` is that of a right-aligned column. Columns without any text are left out, as is a table
/// without rows.
fn table(names: &[&str], rows: Vec<Vec<String>>) -> String {
    let used: Vec<_> = (0..names.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let columns: Vec<_> =
        used.iter().map(|&column| Field::new(names[column].trim_start_matches('>'), Type::Text)).collect();
    let mut table = Table::new(&columns).right_aligned(used.iter().map(|&column| names[column].starts_with('>')));
    let mut text = Vec::new();
    let cells =
        |row: &Vec<String>| used.iter().map(|&column| Cell::Text(row[column].as_str().into())).collect::<Vec<_>>();
    let printed = rows.iter().try_for_each(|row| table.row(&cells(row), &mut text));
    if !rows.is_empty() {
        printed.and_then(|()| table.print_block(&mut text)).expect("a vector takes any bytes");
    }
    String::from_utf8_lossy(&text).into()
}
