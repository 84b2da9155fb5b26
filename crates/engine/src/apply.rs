//! A plan as one more operator in a dataflow of your own.

use recant_plan::{Error, Plan, Result, Row};
use recant_runtime::Flow;

use crate::edge::{Changes, Edge};
use crate::findings::Notice;
use crate::render::{Renderer, Setting, check};

/// What [`apply`] makes.
#[non_exhaustive]
pub struct Applied<'s> {
    /// The plan's last output.
    pub rows: Changes<'s, Row>,
    /// A message for each row that is left out because an expression cannot take it. It is retracted with that row.
    pub failures: Changes<'s, String>,
}

/// Runs a `plan` over `tables`: for each of its sources, the name and a collection of rows with that source's columns.
pub fn apply<'a, 's>(
    plan: &Plan,
    flow: &mut Flow<'s>,
    tables: impl IntoIterator<Item = (&'a str, Changes<'s, Row>)>,
) -> Result<Applied<'s>> {
    check(plan)?;
    let (tables, mut renderer) = (Vec::from_iter(tables), Renderer::new(flow, Setting::default()));
    for (leaf, source) in plan.leaves().iter().zip(plan.sources()) {
        let (name, width) = (&source.name, leaf.schema().fields.len());
        if source.timing.lateness.is_some() || !source.identity().is_empty() || !source.can_retract() {
            return Err(Error::Usage(format!(
                "the table {name} is a collection, so it must take retractions, and have no key and no lateness"
            )));
        }
        let rows = tables.iter().find(|table| table.0 == name).map(|table| table.1.clone());
        let rows = rows.ok_or_else(|| Error::Usage(format!("no collection is given for the table {name}")))?;
        // Through columns, every row gets the source's width.
        renderer.supply(leaf, Edge::of_batches(Edge::of_rows(rows, width).batches()));
    }
    let mut rendered = renderer.render(plan, 1);
    let failures = rendered.notices.flat_map(|notice| match notice {
        Notice::Stop(why) | Notice::Failure(why) | Notice::Tie(_, _, why) => Some(why),
        Notice::Note(..) => None,
    });
    Ok(Applied { rows: rendered.results.pop().expect("a plan has an output").0.rows(), failures })
}
