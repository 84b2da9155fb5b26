//! `GROUP BY`.

use datafusion_common::{DFSchema, Result};
use datafusion_expr::utils::{grouping_set_to_exprlist, powerset};
use datafusion_expr::{Aggregate, Expr, GroupingSet, lit};

use super::{Lowering, bind, bind_all, columns};
use crate::error::refuse;
use crate::relation::{Measurement, Relation, column, null};

const MOST_SETS: usize = 64;

impl Lowering {
    pub(super) fn aggregate(&mut self, aggregate: &Aggregate) -> Result<Relation> {
        let (keys, schema) = (grouping_set_to_exprlist(&aggregate.group_expr)?, aggregate.input.schema());
        let keys = bind_all(keys, schema)?;
        if let Some(grouped) = self.on_panes(aggregate, &keys)? {
            return Ok(grouped);
        }
        let input = self.lower(&aggregate.input)?;
        let measurements = measurements(aggregate, &input)?;
        let Some(sets) = sets(&aggregate.group_expr)? else { return input.group(&keys, None, &measurements) };
        if sets.len() > MOST_SETS || keys.len() > 32 {
            return refuse("group", format!("GROUP BY may have at most {MOST_SETS} sets, of 32 keys"));
        }
        let (mut parts, mut masks) = (Vec::new(), Vec::new());
        for set in sets {
            let set = bind_all(set, schema)?;
            let own: Vec<_> = keys.iter().filter(|key| set.contains(key)).cloned().collect();
            // DataFusion's number for a set has a bit for each key that it lacks, and above those counts its repeats.
            let mask = keys.iter().fold(0_u64, |mask, key| mask << 1 | u64::from(!set.contains(key)));
            let number = mask | (masks.iter().filter(|&&known| known == mask).count() as u64) << keys.len();
            masks.push(mask);
            let key = |key: &Expr| {
                own.iter().position(|it| it == key).map_or_else(|| null(&input.type_of(key)?), |at| Ok(column(at)))
            };
            let mut exprs: Vec<_> = keys.iter().map(key).collect::<Result<_>>()?;
            exprs.extend([lit(number as i64)].into_iter().chain((own.len()..).take(measurements.len()).map(column)));
            parts.push(input.group(&own, None, &measurements)?.project(&exprs, &[])?);
        }
        Relation::union(&parts)
    }
}

/// Those of `ROLLUP`, `CUBE` or `GROUPING SETS`.
fn sets(keys: &[Expr]) -> Result<Option<Vec<Vec<&Expr>>>> {
    let [Expr::GroupingSet(sets)] = keys else { return Ok(None) };
    Ok(Some(match sets {
        GroupingSet::Rollup(keys) => (0..=keys.len()).map(|count| keys[..count].iter().collect()).collect(),
        GroupingSet::Cube(keys) => powerset(&keys[..keys.len().min(1 + MOST_SETS.ilog2() as usize)])?,
        GroupingSet::GroupingSets(sets) => sets.iter().map(Vec::from_iter).collect(),
    }))
}

pub(super) fn measurements(aggregate: &Aggregate, input: &Relation) -> Result<Vec<Measurement>> {
    let (schema, mut results): (&DFSchema, _) = (aggregate.input.schema(), columns(&aggregate.schema));
    let results = results.split_off(results.len() - aggregate.aggr_expr.len());
    let measurement = |(call, result): (&Expr, _)| {
        let Expr::AggregateFunction(call) = bind(call, schema)? else {
            return refuse("", format!("{call} is no aggregate"));
        };
        let (name, parameters) = (call.func.name(), call.params);
        if call.func.supports_within_group_clause() && parameters.order_by.iter().any(|sort| !sort.asc) {
            return refuse(name, format!("{name} takes its values in ascending order; write it without DESC"));
        }
        Measurement::new(
            input,
            &call.func,
            &parameters.args,
            parameters.filter.map(|it| *it),
            parameters.distinct,
            result,
        )
    };
    aggregate.aggr_expr.iter().zip(results).map(measurement).collect()
}
