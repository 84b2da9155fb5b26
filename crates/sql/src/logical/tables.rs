//! What `FROM` can name: tables, views, files and table functions.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion_common::arrow::datatypes::SchemaRef;
use datafusion_common::tree_node::TreeNodeRecursion;
use datafusion_common::{Column, Result, TableReference};
use datafusion_expr::planner::{PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning};
use datafusion_expr::{Expr, ExprSchemable, LogicalPlan, LogicalPlanBuilder};
use datafusion_sql::sqlparser::ast::{self, FunctionArg, FunctionArgExpr, Ident, TableFactor};
use recant_plan::Type;
use recant_plan::names::folded;
use recant_plan::operators::{Period, WindowOptions};

use super::node::{BOUNDS, Kind, Node};
use super::using;
use crate::error::{Near, refusal, refuse, unknown};
use crate::relation::analytics::{Call, FUNCTIONS};
use crate::relation::positioned;
use crate::values::{Settings, spelled_length, type_name, type_of};

/// With each view and each `WITH` counted once for each time that it is read.
const MOST_OPERATORS: usize = 2_000;
const WINDOWS: [(&str, &str); 3] = [
    ("tumble", "tumble(table, time, size)"),
    ("hop", "hop(table, time, slide, size)"),
    ("session", "session(table, time, gap, key, ...)"),
];

#[derive(Clone, Debug)]
pub struct Names {
    pub tables: BTreeMap<String, SchemaRef>,
    pub views: BTreeMap<String, LogicalPlan>,
    pub settings: Arc<Settings>,
}

/// Those of a table function.
struct Arguments {
    listed: Vec<ast::Expr>,
    named: BTreeMap<String, ast::Expr>,
}

impl RelationPlanner for Names {
    fn plan_relation(
        &self,
        relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        if let TableFactor::NestedJoin { table_with_joins, alias } = &relation
            && let Some(plan) = using::plan(table_with_joins, context)?
        {
            return Ok(RelationPlanning::Planned(PlannedRelation::new(plan, alias.clone()).into()));
        }
        let TableFactor::Table { name, alias, args, .. } = relation else {
            return Ok(RelationPlanning::Original(relation.into()));
        };
        let [ast::ObjectNamePart::Identifier(name)] = &name.0[..] else {
            return refuse("from", format!("{name} is no table; write a file's name in single quotes"));
        };
        let plan = match args {
            None => self.named(name, context)?,
            Some(arguments) => self.function(&name.value, Arguments::new(&name.value, arguments.args)?, context)?,
        };
        Ok(RelationPlanning::Planned(PlannedRelation::new(plan, alias).into()))
    }
}

impl Names {
    pub fn table(&self, name: &TableReference) -> Result<SchemaRef> {
        let known = self.tables.keys().chain(self.views.keys()).map(String::as_str);
        let table = self.tables.get(name.table()).filter(|_| name.schema().is_none());
        table.cloned().ok_or_else(|| unknown("table", name.table(), known))
    }

    fn named(&self, name: &Ident, context: &mut dyn RelationPlannerContext) -> Result<LogicalPlan> {
        let reference = TableReference::bare(&*name.value);
        if let Some(plan) = context.get_cte(&reference).or(self.views.get(&name.value)) {
            return check_size(plan).map(|()| plan.clone());
        }
        let scan =
            LogicalPlanBuilder::scan(reference.clone(), context.context_provider().get_table_source(reference)?, None)?;
        match name.quote_style {
            Some('\'') => scan.alias(TableReference::bare(stem(&name.value)))?.build(),
            _ => scan.build(),
        }
    }

    /// An argument that names a table or is a query.
    fn input(
        &self,
        function: &str,
        table: Option<&ast::Expr>,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<LogicalPlan> {
        match table {
            Some(ast::Expr::Identifier(name)) => self.named(name, context),
            Some(ast::Expr::Subquery(query)) => context.plan(TableFactor::Derived {
                lateral: false,
                subquery: query.clone(),
                alias: None,
                sample: None,
            }),
            _ => refuse(function, format!("{function} takes a table, a view or a query in parentheses")),
        }
    }

    fn function(
        &self,
        name: &str,
        arguments: Arguments,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<LogicalPlan> {
        if let Some(&(name, form)) = WINDOWS.iter().find(|it| it.0 == name) {
            arguments.check_names(name, &["fill"][..usize::from(name != "session")])?;
            return self.windows(name, form, &arguments, context);
        }
        let Some(&(name, tables, names)) = FUNCTIONS.iter().find(|it| it.0 == name) else {
            return Err(unknown(
                "table function",
                name,
                WINDOWS.map(|it| it.0).into_iter().chain(FUNCTIONS.map(|it| it.0)),
            ));
        };
        arguments.check_names(name, names)?;
        if arguments.listed.len() > tables {
            return refuse(name, format!("{name} takes its other arguments by name, as in {} => ...", names[0]));
        }
        // The referents of `compare` may be left out.
        let tables = if name == "compare" { arguments.listed.len().max(1) } else { tables };
        let inputs =
            (0..tables).map(|at| self.input(name, arguments.listed.get(at), context)).collect::<Result<Vec<_>>>()?;
        let mut call = Call { name, arguments: BTreeMap::new() };
        for (name, value) in arguments.named {
            let (values, schema) =
                (if let ast::Expr::Tuple(all) = value { all } else { vec![value] }, inputs[0].schema());
            let bind = |value| positioned(&context.sql_to_expr(value, schema)?, |own| schema.index_of_column(own));
            call.arguments.insert(name, values.into_iter().map(bind).collect::<Result<_>>()?);
        }
        LogicalPlanBuilder::from(Node::plan(Kind::Analytic(call, self.settings.clone()), Vec::new(), inputs)?)
            .alias(name)?
            .build()
    }

    fn windows(
        &self,
        name: &str,
        form: &str,
        arguments: &Arguments,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<LogicalPlan> {
        let (lengths, listed) = (if name == "hop" { 2 } else { 1 }, &arguments.listed);
        if listed.len() < 2 + lengths || (listed.len() > 2 + lengths && name != "session") {
            return refuse(name, format!("write {form}"));
        }
        let input = self.input(name, listed.first(), context)?;
        let exprs = listed[1..].iter().map(|it| context.sql_to_expr(it.clone(), input.schema()));
        let mut exprs = exprs.collect::<Result<Vec<_>>>()?;
        let kind = exprs[0].get_type(input.schema())?;
        let time = type_of(&kind).ok().filter(|it| it.is_time() && (kind.is_integer() || *it != Type::Integer));
        let time = time
            .ok_or_else(|| refusal(name, format!("{name} needs a time or an integer, and not {}", type_name(&kind))))?;
        let lengths: Vec<_> = exprs
            .drain(1..=lengths)
            .map(|it| spelled_length(&self.settings, name, &it, &kind))
            .collect::<Result<_>>()?;
        let (first, last) = (lengths.first().cloned().flatten(), lengths.last().cloned().flatten());
        let options = match (name, first, last) {
            ("tumble", None, _) => WindowOptions { calendar: Some(Period::Month), ..WindowOptions::default() },
            ("tumble", size, _) => WindowOptions { size, ..WindowOptions::default() },
            ("hop", slide @ Some(_), size @ Some(_)) => WindowOptions { slide, size, ..WindowOptions::default() },
            ("session", session @ Some(_), _) => WindowOptions { session, ..WindowOptions::default() },
            _ => return refuse(name, "only tumble takes a month, since months are not all as long"),
        };
        let clock = self.settings.rules.clock_of(time).near(name)?;
        let windowing =
            options.over(0, &clock).map_err(|error| refusal(name, error.to_string().replace("--", "the ")))?;
        if options.slide.is_some_and(|slide| clock.duration("", &slide).is_ok_and(|slide| slide > windowing.length)) {
            return refuse(name, format!("the slide is longer than the size; write {form}"));
        }
        let fills = match arguments.named.get("fill").map(ToString::to_string).as_deref() {
            None | Some("false") => false,
            Some("true") => true,
            Some(_) => return refuse("fill", "fill is true or false"),
        };
        with_bounds(input, exprs, Kind::Windows { windowing, fills })
    }
}

/// The new bounds take the place of any that the input has, and all the columns keep the input's name.
fn with_bounds(input: LogicalPlan, exprs: Vec<Expr>, kind: Kind) -> Result<LogicalPlan> {
    let (columns, is_bound) = (input.schema().columns(), |column: &Column| BOUNDS.contains(&&*column.name));
    let name = columns
        .first()
        .and_then(|first| first.relation.clone())
        .filter(|own| columns.iter().all(|it| it.relation.as_ref() == Some(own)));
    let mut plan = match columns.iter().any(is_bound) {
        false => LogicalPlanBuilder::from(Node::plan(kind, exprs, vec![input])?),
        true => {
            let kept = Vec::from_iter(columns.into_iter().filter(|it| !is_bound(it)).map(Expr::from));
            let hidden = Vec::from_iter((0..exprs.len()).map(|at| format!("__argument_{at}")));
            let renamed = exprs.into_iter().zip(&hidden).map(|(expr, name)| expr.alias(name));
            let input = LogicalPlanBuilder::from(input).project(kept.iter().cloned().chain(renamed))?.build()?;
            let column = |name: &str| Expr::from(Column::new_unqualified(name));
            let windows = Node::plan(kind, hidden.iter().map(|name| column(name)).collect(), vec![input])?;
            LogicalPlanBuilder::from(windows).project(kept.into_iter().chain(BOUNDS.map(column)))?
        }
    };
    if let Some(name) = name {
        plan = plan.alias(name)?;
    }
    plan.build()
}

impl Arguments {
    fn new(function: &str, all: Vec<FunctionArg>) -> Result<Self> {
        let mut arguments = Self { listed: Vec::new(), named: BTreeMap::new() };
        for argument in all {
            match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => arguments.listed.push(value),
                FunctionArg::Named { name, arg: FunctionArgExpr::Expr(value), .. }
                    if !arguments.named.contains_key(&name.value) =>
                {
                    arguments.named.insert(name.value, value);
                }
                other => return refuse(function, format!("{function} cannot take the argument {other}")),
            }
        }
        Ok(arguments)
    }

    fn check_names(&self, function: &str, known: &[&str]) -> Result<()> {
        let other = self.named.keys().find(|name| !known.contains(&name.as_str()));
        other.map_or(Ok(()), |name| Err(unknown(&format!("argument of {function} named"), name, known.iter().copied())))
    }
}

/// The name by which a query knows a file: `flights` for `data/flights.csv.gz`.
fn stem(path: &str) -> String {
    folded(path.rsplit(['/', '\\']).next().and_then(|file| file.split('.').next()).unwrap_or(path)).collect()
}

/// A chain of views that each read the last one twice would double with each.
pub fn check_size(plan: &LogicalPlan) -> Result<()> {
    let mut operators = 0;
    plan.apply_with_subqueries(|_| {
        operators += 1;
        match operators {
            ..=MOST_OPERATORS => Ok(TreeNodeRecursion::Continue),
            _ => refuse("", format!("with its views written out, a query may have at most {MOST_OPERATORS} operators")),
        }
    })?;
    Ok(())
}
