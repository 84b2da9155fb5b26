//! The rules that a plan goes through. None of them reads a clock, adds an aggregate or reaches into a source.

use std::sync::Arc;

use datafusion_common::Result;
use datafusion_expr::LogicalPlan;
use datafusion_optimizer::analyzer::resolve_grouping_function::ResolveGroupingFunction;
use datafusion_optimizer::analyzer::type_coercion::TypeCoercion;
use datafusion_optimizer::decorrelate_lateral_join::DecorrelateLateralJoin;
use datafusion_optimizer::decorrelate_predicate_subquery::DecorrelatePredicateSubquery;
use datafusion_optimizer::eliminate_cross_join::EliminateCrossJoin;
use datafusion_optimizer::eliminate_filter::EliminateFilter;
use datafusion_optimizer::eliminate_outer_join::EliminateOuterJoin;
use datafusion_optimizer::extract_equijoin_predicate::ExtractEquijoinPredicate;
use datafusion_optimizer::optimize_projections::OptimizeProjections;
use datafusion_optimizer::optimize_unions::OptimizeUnions;
use datafusion_optimizer::push_down_filter::PushDownFilter;
use datafusion_optimizer::replace_distinct_aggregate::ReplaceDistinctWithAggregate;
use datafusion_optimizer::rewrite_set_comparison::RewriteSetComparison;
use datafusion_optimizer::scalar_subquery_to_join::ScalarSubqueryToJoin;
use datafusion_optimizer::simplify_expressions::SimplifyExpressions;
use datafusion_optimizer::{Analyzer, Optimizer, OptimizerContext, OptimizerRule};

use super::rewrite;
use super::tables::check_size;
use crate::functions::Functions;
use crate::values::Settings;

pub fn optimize(plan: LogicalPlan, functions: &Functions, settings: &Arc<Settings>) -> Result<LogicalPlan> {
    check_size(&plan)?;
    let context =
        OptimizerContext::new_with_config_options(settings.config.clone()).without_query_execution_start_time();
    let run = |rules: Vec<Arc<dyn OptimizerRule + Send + Sync>>, plan| {
        Optimizer::with_rules(rules).optimize(plan, &context, |_, _| ())
    };
    let analyzer = Analyzer::with_rules(vec![Arc::new(ResolveGroupingFunction::new()), Arc::new(TypeCoercion::new())]);
    let plan =
        analyzer.execute_and_check(rewrite::faithful(plan, functions, settings)?, &settings.config, |_, _| ())?;
    let plan = run(
        vec![
            Arc::new(RewriteSetComparison::new()),
            Arc::new(OptimizeUnions::new()),
            Arc::new(SimplifyExpressions::new()),
            Arc::new(ReplaceDistinctWithAggregate::new()),
            Arc::new(DecorrelatePredicateSubquery::new()),
            Arc::new(ScalarSubqueryToJoin::new()),
            Arc::new(DecorrelateLateralJoin::new()),
            Arc::new(ExtractEquijoinPredicate::new()),
            Arc::new(EliminateFilter::new()),
            Arc::new(EliminateCrossJoin::new()),
            Arc::new(EliminateOuterJoin::new()),
            Arc::new(PushDownFilter::new()),
        ],
        rewrite::checked_arithmetic(plan)?,
    )?;
    run(vec![Arc::new(OptimizeProjections::new())], rewrite::tops(plan)?)
}
