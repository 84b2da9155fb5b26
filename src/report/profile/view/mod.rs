//! A finished profile as a person reads it: a few narrow tables with rounded figures.

mod motifs;
mod outline;
mod pairs;
mod paths;

use recant_plan::{Cell, Operator, Plan};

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
