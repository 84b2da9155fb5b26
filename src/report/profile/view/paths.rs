//! The shape of the documents, their numbers, and the leading digits of those.

use crate::profile::Benford;
use unicode_width::UnicodeWidthStr;

use super::outline::{Line, outline};
use crate::chart::{label, shorten};
use crate::report::profile::paths::PathRow;
use crate::report::table::table;
use crate::report::words::{count, counted, figure, percent, share, sparkline};

const WIDEST_VALUES: usize = 48;
/// Deeper lines are indented no further.
const DEEPEST: usize = 12;
/// What people type for a missing number, as JSON.
const MISSING: [&str; 3] = [r#""NA""#, r#""N/A""#, r#""null""#];

pub fn sections(rows: Vec<PathRow>, is_approximate: bool) -> Vec<String> {
    let Some(root) = rows.first().filter(|row| row.path == "$") else { return vec!["No documents.\n".into()] };
    let mut lines = outline(root, &rows);
    lines.insert(0, (0, Line::Path("$", root)));
    let shown: Vec<_> =
        lines.iter().filter_map(|(_, line)| if let Line::Path(_, row) = line { Some(*row) } else { None }).collect();
    let view = View { documents: root.count("count"), is_approximate };
    vec![
        format!("{}, {}\n", counted(view.documents, "document"), counted(rows.len() as i64, "path")),
        table(
            &["path", "type", ">absent", ">null", ">distinct", ">entropy", "most common"],
            lines.iter().map(|(depth, line)| view.shape(*depth, line)).collect(),
        ),
        table(
            &["numbers", ">min", ">median", ">max", ">MAD", ">mean", ">stddev", ">from", "histogram", "to"],
            shown.iter().filter_map(|row| view.numbers(row)).collect(),
        ),
        digits(&shown),
        view.notes(&shown, rows.len()),
    ]
}

struct View {
    documents: i64,
    is_approximate: bool,
}

impl View {
    fn shape(&self, depth: usize, line: &Line) -> Vec<String> {
        let indent = "  ".repeat(depth.min(DEEPEST));
        let (step, row) = match *line {
            Line::Path(step, row) => (step, row),
            Line::MoreKeys(keys) => {
                return [vec![format!("{indent}{}", counted(keys as i64, "more key"))], vec![String::new(); 6]]
                    .concat();
            }
        };
        let distinct = self.within_bounds(row, "distinct", |distinct| count(distinct as i64));
        vec![
            format!("{indent}{}", shorten(step)),
            types(row),
            share(row.count("absent"), self.documents),
            share(row.count("nulls"), row.count("count")),
            if row.count("distinct") > 0 { distinct } else { String::new() },
            self.within_bounds(row, "entropy", |bits| format!("{bits:.2}")),
            row.time_range().filter(|_| row.count("times") == row.scalars()).unwrap_or_else(|| most_common(row)),
        ]
    }

    /// The figure, or in an approximate profile its bounds.
    fn within_bounds(&self, row: &PathRow, column: &str, print: fn(f64) -> String) -> String {
        let ends = if self.is_approximate { &["_low", "_high"][..] } else { &[""] };
        let mut ends: Vec<_> = ends.iter().filter_map(|end| row.float(&format!("{column}{end}"))).map(print).collect();
        ends.dedup();
        ends.join(" to ")
    }

    fn numbers(&self, row: &PathRow) -> Option<Vec<String>> {
        let mut cells = vec![shorten(&row.path)];
        for column in ["min", "median", "max", "mad"] {
            cells.push(if self.is_approximate { label(row.float(column)?, 3) } else { figure(row.number(column)?) });
        }
        if self.is_approximate {
            cells[4] += &format!(" ± {}", label(row.float("mad_error")?, 2));
        }
        cells.extend(["mean", "stddev"].map(|column| row.float(column).map(figure).unwrap_or_default()));
        cells.extend(row.histogram().map_or_else(Default::default, |bins| {
            let scale = if bins.is_logarithmic { " (log)" } else { "" };
            [figure(bins.from), sparkline(&bins.counts), figure(bins.to) + scale]
        }));
        Some(cells)
    }

    fn notes(&self, shown: &[&PathRow], paths: usize) -> String {
        let error = shown.iter().filter(|_| self.is_approximate).find_map(|row| row.float("relative_error"));
        let mut with_numbers = shown.iter().filter(|row| row.number("min").is_some());
        let missing =
            with_numbers.find_map(|row| Some((row, row.top().into_iter().find(|it| MISSING.contains(&it.0))?.0)));
        let notes = [
            (shown.len() < paths).then(|| "--output csv lists every path.\n".to_owned()),
            error.map(|error| format!("Min, median and max are within {:.2}% before rounding.\n", error * 100.0)),
            missing.map(|(row, text)| {
                format!(
                    "{} has {text} among its numbers. In CSV, --null {text} makes that a null.\n",
                    shorten(&row.path)
                )
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// Null has a column of its own, and is named only if there is nothing else.
fn types(row: &PathRow) -> String {
    let mut types = row.types();
    types.shift_remove("null");
    if let (times @ 1.., Some(strings)) = (row.count("times"), types.get_mut("string")) {
        *strings -= times;
        types.insert("time", times);
        types.retain(|_, count| *count != 0);
    }
    types.sort_by(|_, a, _, b| b.cmp(a));
    let total = row.count("count").saturating_sub(row.count("nulls"));
    match types.len() {
        0 | 1 => types.keys().next().unwrap_or(&"null").to_string(),
        _ => {
            types.iter().map(|(name, &count)| format!("{name} {}", share(count, total))).collect::<Vec<_>>().join(", ")
        }
    }
}

fn most_common(row: &PathRow) -> String {
    let (top, scalars) = (row.top(), row.scalars());
    let Some(&(first, count, error)) = top.first() else {
        let empty = row.count("empty");
        return if empty > 0 { format!("empty {}", share(empty, row.count("count"))) } else { String::new() };
    };
    if scalars > 1 && count.saturating_sub(error) <= 1 {
        return format!("{}, as {}", if count == 1 { "all differ" } else { "all rare" }, shorten(first));
    }
    let mut text = String::new();
    for (value, count, _) in top {
        let longer =
            format!("{text}{}{} {}", if text.is_empty() { "" } else { ", " }, shorten(value), share(count, scalars));
        if longer.width() > WIDEST_VALUES {
            break;
        }
        text = longer;
    }
    text
}

fn digits(shown: &[&PathRow]) -> String {
    let line = |name: String, shares: [f64; 9], fit: [String; 2]| {
        [name].into_iter().chain(shares.map(percent)).chain(fit).collect::<Vec<_>>()
    };
    let found = shown.iter().filter_map(|row| {
        let fit = [format!("{:.4}", row.float("benford_deviation")?), label(row.float("benford_chi2")?, 3)];
        Some(line(shorten(&row.path), row.digits()?, fit))
    });
    let mut rows: Vec<_> = found.collect();
    if !rows.is_empty() {
        rows.insert(0, line("Benford's law".into(), Benford::shares(), Default::default()));
    }
    table(&["leading digit", ">1", ">2", ">3", ">4", ">5", ">6", ">7", ">8", ">9", ">deviation", ">chi²"], rows)
}
