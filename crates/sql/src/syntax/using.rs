//! A right or a full join with `USING`. Its key is that of whichever side has a row, where DataFusion takes the left's.

use datafusion_sql::sqlparser::ast::{Join, JoinConstraint, JoinOperator, TableFactor, TableWithJoins};

/// The constraint of such a join, and whether it is full.
pub fn merged_key(join: &Join) -> Option<(&JoinConstraint, bool)> {
    let (constraint, is_full) = match &join.join_operator {
        JoinOperator::Right(constraint) | JoinOperator::RightOuter(constraint) => (constraint, false),
        JoinOperator::FullOuter(constraint) => (constraint, true),
        _ => return None,
    };
    matches!(constraint, JoinConstraint::Using(_) | JoinConstraint::Natural).then_some((constraint, is_full))
}

/// Ends a pair of parentheses with the last such join among the `first` ones, so that the planner of relations sees it.
pub fn enclose(from: &mut TableWithJoins, first: usize) {
    if let Some(last) = from.joins[..first].iter().rposition(|join| merged_key(join).is_some()) {
        let joins = from.joins.drain(..=last).collect();
        let inner = TableWithJoins { relation: from.relation.clone(), joins };
        from.relation = TableFactor::NestedJoin { table_with_joins: inner.into(), alias: None };
    }
}
