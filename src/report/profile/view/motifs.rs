//! The parts that repeat the most, and the shapes that differ a little from a more common one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use recant_plan::Cell;

use crate::chart::{shorten, shorten_to};
use crate::report::profile::motifs::MotifRow;
use crate::report::table::table;
use crate::report::words::{count, counted};

const MOST_REPEATS: usize = 15;
const MOST_FAMILIES: usize = 8;
const MOST_SHAPES_OF_A_FAMILY: usize = 5;
/// Of the last column.
const WIDTH: usize = 56;

pub fn sections(rows: &[Vec<Cell>]) -> Vec<String> {
    let (repeated, near) = rows.iter().filter_map(|row| MotifRow::new(row)).partition(|row| row.is_repeat);
    [repeats(repeated), families(near), vec!["--output csv lists every motif.\n".into()]].concat()
}

fn repeats(mut rows: Vec<MotifRow>) -> Vec<String> {
    if rows.is_empty() {
        return vec!["No array or object occurs twice.\n".into()];
    }
    rows.sort_by_key(|row| Reverse((row.count - 1).saturating_mul(row.size)));
    let line = |row: &MotifRow| vec![count(row.count), count(row.size), shorten(row.path), shorten_to(row.json, WIDTH)];
    vec![
        format!("{}, by the values in their copies\n", counted(rows.len() as i64, "repeated part")),
        table(&[">times", ">values", "first path", "content"], rows.iter().take(MOST_REPEATS).map(line).collect()),
    ]
}

fn families(mut rows: Vec<MotifRow>) -> Vec<String> {
    if rows.is_empty() {
        return vec!["No two objects have nearly the same keys and types.\n".into()];
    }
    rows.sort_by(|a, b| a.motif.cmp(&b.motif).then(b.count.cmp(&a.count)));
    let mut families: Vec<_> = rows.chunk_by(|a, b| a.motif == b.motif).collect();
    families.sort_by_key(|family| Reverse(family[0].count));
    let lines = families.iter().take(MOST_FAMILIES).flat_map(|family| family_lines(family));
    vec![
        format!("{} of nearly the same keys and types\n", counted(families.len() as i64, "group")),
        table(&[">objects", "first path", "fields"], lines.collect()),
    ]
}

/// The most common shape, which is the first, and under it how the others differ.
fn family_lines(family: &[MotifRow]) -> Vec<Vec<String>> {
    let (shown, rest) = family.split_at(family.len().min(MOST_SHAPES_OF_A_FAMILY));
    let usual = fields(&shown[0]);
    let line = |(index, row): (usize, &MotifRow)| {
        let words = match index {
            0 => shorten_to(&usual.keys().map(String::as_str).collect::<Vec<_>>().join(", "), WIDTH),
            _ => format!("  {}", shorten_to(&differences(&usual, &fields(row)), WIDTH)),
        };
        vec![count(row.count), shorten(row.path), words]
    };
    let others = (!rest.is_empty()).then(|| {
        let objects = rest.iter().map(|row| row.count).fold(0, i64::saturating_add);
        vec![count(objects), String::new(), format!("  {}", counted(rest.len() as i64, "more variant"))]
    });
    shown.iter().enumerate().map(line).chain(others).collect()
}

/// Each key with the name of its type.
type Fields = BTreeMap<String, String>;

fn fields(row: &MotifRow) -> Fields {
    serde_json::from_str(row.json).unwrap_or_default()
}

fn differences(usual: &Fields, other: &Fields) -> String {
    let changed = other.iter().filter_map(|(key, found)| match usual.get(key) {
        None => Some(format!("+{key}")),
        Some(expected) => (expected != found).then(|| format!("{key}: {found}")),
    });
    let lacking = usual.keys().filter(|key| !other.contains_key(*key)).map(|key| format!("-{key}"));
    changed.chain(lacking).collect::<Vec<_>>().join(", ")
}
