//! Joins, and the subqueries that have become joins.

use datafusion_common::arrow::datatypes::DataType;
use datafusion_common::{JoinType, NullEquality, Result};
use datafusion_expr::{AsOfJoin, Cast, Expr, Join, LogicalPlan, Operator, lit, when};
use recant_plan::operators::JoinKind;

use super::{Lowering, bind, bind_all};
use crate::error::refuse;
use crate::relation::join::Pairing;
use crate::relation::{Relation, column, positioned};
use crate::values::{type_name, type_of};

impl Lowering {
    pub(super) fn join(&mut self, join: &Join) -> Result<Relation> {
        let (plans, widths) =
            ([&*join.left, &*join.right], [&join.left, &join.right].map(|it| it.schema().fields().len()));
        let mut pairing = self.pairing(plans, &join.on)?;
        let first_right = pairing.sides[0].width();
        let find = |own: &_| match join.left.schema().maybe_index_of_column(own) {
            Some(index) => Ok(index),
            None => Ok(first_right + join.right.schema().index_of_column(own)?),
        };
        let condition = join.filter.as_ref().filter(|condition| **condition != lit(true));
        pairing.condition = condition.map(|condition| positioned(condition, find)).transpose()?;
        pairing.nulls_match = join.null_equality == NullEquality::NullEqualsNull;
        if join.null_aware && (join.null_aware_value_keys > 1 || join.on.is_empty() || pairing.nulls_match) {
            return refuse("in", "IN takes one value here, since some may be null; use EXISTS");
        }
        let is_flipped = matches!(join.join_type, JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark);
        let (pairing, own) = if is_flipped { (pairing.flipped()?, 0..widths[1]) } else { (pairing, 0..widths[0]) };
        let both = |kind| {
            pairing.join(kind)?.select(&Vec::from_iter((0..widths[0]).chain(first_right..first_right + widths[1])))
        };
        match join.join_type {
            JoinType::Inner => both(JoinKind::Inner),
            JoinType::Left => both(JoinKind::Left),
            JoinType::Right => both(JoinKind::Right),
            JoinType::Full => both(JoinKind::Full),
            JoinType::LeftSemi | JoinType::RightSemi => pairing.join(JoinKind::Semi)?.select(&Vec::from_iter(own)),
            JoinType::LeftAnti | JoinType::RightAnti if join.null_aware => {
                pairing.not_in()?.0.select(&Vec::from_iter(own))
            }
            JoinType::LeftAnti | JoinType::RightAnti => pairing.join(JoinKind::Anti)?.select(&Vec::from_iter(own)),
            JoinType::LeftMark | JoinType::RightMark => {
                pairing.marked(join.null_aware)?.select(&Vec::from_iter(own.chain([pairing.sides[0].width()])))
            }
        }
    }

    /// Every comparison is made that of a left position at or after a right one.
    pub(super) fn asof_join(&mut self, join: &AsOfJoin) -> Result<Relation> {
        let (plans, condition) = ([&*join.left, &*join.right], &join.match_condition);
        let mut pairing = Pairing { nulls_match: false, ..self.pairing(plans, &join.on)? };
        let mut positions = [0; 2];
        for (side, position) in [&condition.left, &condition.right].into_iter().enumerate() {
            let (own, mut position) = (&pairing.sides[side], bind(position, plans[side].schema())?);
            let kind = own.type_of(&position)?;
            let (cells, is_strict) = (type_of(&kind)?, matches!(condition.op, Operator::Gt | Operator::Lt));
            if !cells.is_number() || is_strict && !cells.is_time() {
                let takes = if is_strict { "an integer or a time" } else { "a number or a time" };
                return refuse(
                    "match_condition",
                    format!("{} takes {takes} here, and not {}", condition.op, type_name(&kind)),
                );
            }
            let is_reversed = matches!(condition.op, Operator::Lt | Operator::LtEq);
            if condition.op != Operator::GtEq && cells.is_time() {
                position = Expr::Cast(Cast::new(position.into(), DataType::Int64));
            }
            if is_reversed {
                // The least integer has no negative.
                position = if cells.is_time() { lit(-1_i64) - position } else { -position };
            }
            if is_strict && side == 1 {
                // Nothing comes after the greatest.
                position = when(position.clone().lt(lit(i64::MAX)), position + lit(1_i64)).end()?;
            }
            let (wide, place) = own.extend(&[position])?;
            positions[side] = place[0];
            pairing.sides[side] = wide.filter((side == 1).then(|| column(place[0]).is_not_null()))?;
        }
        let (first_right, widths) = (pairing.sides[0].width(), plans.map(|plan| plan.schema().fields().len()));
        pairing.asof(positions)?.select(&Vec::from_iter((0..widths[0]).chain(first_right..first_right + widths[1])))
    }

    /// Each side gets a column for each of its keys that is an expression.
    fn pairing(&mut self, plans: [&LogicalPlan; 2], on: &[(Expr, Expr)]) -> Result<Pairing> {
        let (left, left_keys) =
            self.lower(plans[0])?.extend(&bind_all(on.iter().map(|it| &it.0), plans[0].schema())?)?;
        let (right, right_keys) =
            self.lower(plans[1])?.extend(&bind_all(on.iter().map(|it| &it.1), plans[1].schema())?)?;
        Ok(Pairing::on([left, right], [left_keys, right_keys]))
    }
}
