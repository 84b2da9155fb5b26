//! A narrow table of text, for a person to read.

use recant_formats::output::Table;
use recant_plan::{Cell, Field, Type};

/// A name that starts with `>` is that of a right-aligned column. Columns without any text are left out, as is a table
/// without rows.
pub fn table(names: &[&str], rows: Vec<Vec<String>>) -> String {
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
