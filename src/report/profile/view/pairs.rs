//! The pairs of fields that depend on each other the most.

use recant_plan::Cell;

use crate::chart::shorten;
use crate::report::profile::pairs::{FEWEST_FOR_A_VALUE, PairRow};
use crate::report::table::table;
use crate::report::words::{count, counted, percent};

const MOST_PAIRS: usize = 30;

pub fn sections(rows: &[Vec<Cell>]) -> Vec<String> {
    let pairs: Vec<_> = rows.iter().filter_map(|row| PairRow::new(row)).collect();
    if pairs.is_empty() {
        return vec!["No document has two fields outside arrays.\n".into()];
    }
    let mut telling: Vec<_> = pairs.iter().filter_map(|pair| Some((pair.explained()?, pair))).collect();
    telling.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.entropy_y.total_cmp(&a.1.entropy_y)));
    telling.truncate(MOST_PAIRS);
    let rows = telling.iter().map(|&(explained, pair)| {
        let strongest = pair.associations.first();
        vec![
            shorten(&pair.x),
            shorten(&pair.y),
            percent(explained),
            format!("{:.2}", pair.entropy_y),
            format!("{:.2}", pair.conditional_entropy),
            count(pair.count as i64),
            strongest.map_or_else(String::new, |(_, _, pmi, _)| format!("{pmi:.2}")),
            strongest.map_or_else(String::new, |(x, y, ..)| format!("{} with {}", shorten(x.get()), shorten(y.get()))),
        ]
    });
    vec![
        format!("The {} of {} in which x explains the most of y\n", telling.len(), counted(pairs.len() as i64, "pair")),
        table(
            &["x", "y", ">explained", ">H(y)", ">H(y|x)", ">documents", ">PMI", "strongest association"],
            rows.collect(),
        ),
        format!(
            "Not shown: fields that are constant or have under {FEWEST_FOR_A_VALUE} documents for each value. \
             --output csv lists every pair.\n"
        ),
    ]
}
