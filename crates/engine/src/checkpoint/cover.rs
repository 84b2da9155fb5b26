//! Which aggregates can stand in for all the stored rows of one source.

use std::collections::HashMap;

use recant_plan::operators::{Aggregate, Function, Join, JoinKind, Matching};
use recant_plan::{Operator, Plan};

/// Every way from the source to an output leads through one of the `aggregates`. Below those, what comes of a row does
/// not depend on the source's other rows, so a change needs only the states of its own key.
#[derive(Default)]
pub struct Cover {
    /// By their ids.
    pub aggregates: Vec<usize>,
    /// By the ids of the joins on those ways, the side on which the source's rows come.
    pub joins: HashMap<usize, usize>,
    /// The ids of the other sources below the aggregates. A change to one of those could reach any stored row.
    pub tables: Vec<usize>,
    /// By the id of each part so far, whether the source's rows reach it with no aggregate between.
    is_open: HashMap<usize, bool>,
}

impl Cover {
    /// For the source with this index. With a watermark, a store is small as it is.
    pub fn of(plan: &Plan, source: usize) -> Option<Self> {
        let (mut cover, source) = (Self::default(), plan.leaves().get(source)?.id());
        let is_plain = !plan.sources().iter().any(|source| source.times_matter());
        let is_covered = is_plain && plan.outputs().iter().all(|output| cover.visit(output, source) == Some(false));
        is_covered.then_some(cover)
    }

    fn visit(&mut self, plan: &Plan, source: usize) -> Option<bool> {
        if let Some(&is_open) = self.is_open.get(&plan.id()) {
            return Some(is_open);
        }
        let open: Vec<_> = plan.inputs().iter().map(|input| self.visit(input, source)).collect::<Option<_>>()?;
        let is_open = match (plan.operator(), &open[..]) {
            _ if !open.contains(&true) => plan.id() == source,
            _ if plan.recurs() => return None,
            (Operator::Project(_) | Operator::Calculate(_) | Operator::Union, _) if !open.contains(&false) => true,
            (Operator::Join(join), &[is_left, is_right]) if is_left != is_right => {
                let (side, other) = (usize::from(is_right), &plan.inputs()[usize::from(is_left)]);
                if !takes_rows_one_by_one(join, side) || other.leaves().iter().any(|leaf| leaf.id() == source) {
                    return None;
                }
                self.joins.insert(plan.id(), side);
                self.tables.extend(other.leaves().iter().map(Plan::id));
                true
            }
            (Operator::Aggregate(aggregate), _) if has_partial_states(aggregate) => {
                self.aggregates.push(plan.id());
                false
            }
            _ => return None,
        };
        Some(*self.is_open.entry(plan.id()).or_insert(is_open))
    }
}

fn takes_rows_one_by_one(join: &Join, side: usize) -> bool {
    use JoinKind::{Anti, Inner, Left, Right, Semi};
    use Matching::Equal;
    matches!((&join.matching, side), (Equal(Inner), _) | (Equal(Left | Semi | Anti), 0) | (Equal(Right), 1))
}

fn has_partial_states(aggregate: &Aggregate) -> bool {
    let is_custom = aggregate.measures.iter().any(|measure| matches!(measure.function, Function::Custom(_)));
    !is_custom && aggregate.windowing.as_ref().is_none_or(|windowing| windowing.fixed().is_some())
}
