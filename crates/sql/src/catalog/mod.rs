//! The tables, views and functions that scripts have made, and the plan of a script.

mod changes;
mod job;
mod options;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;

use datafusion_common::{Result, TableReference};
use datafusion_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use datafusion_sql::sqlparser::ast::{CreateView, Ident, ObjectName, Statement};
use recant_operators::aggregate::Aggregate;
use recant_plan::names::folded;
use recant_plan::operators::{Custom, Function};
use recant_plan::{Cell, Error, Host, Plan, Rules, Type};

use crate::error::{Near, Text, cause, refusal, refuse};
use crate::functions::aggregate::{self, Aggregation};
use crate::functions::{Functions, cells};
use crate::logical::{Context, Names, optimize};
use crate::syntax::{self, Spellings};
use crate::values::Settings;
use table::Table;

/// DataFusion recurses through statements. Only what is used takes memory.
const STACK_BYTES: usize = 512 << 20;
/// The name of a script's last query among its outputs.
const RESULT: &str = "result";

#[derive(Clone)]
pub struct Catalog {
    functions: Functions,
    names: Arc<Names>,
    tables: BTreeMap<String, Table>,
    spellings: Spellings,
    /// The tables whose rows no later statement can change, in the order in which they were sealed.
    sealed: Vec<String>,
}

/// What a script computes.
pub struct Script {
    /// It has an output for each view that its [`Host`] shows, and then one for its last query.
    pub plan: Option<Plan>,
    pub outputs: Vec<Query>,
    /// Whether it ends in a query.
    pub has_query: bool,
    /// Whether that query is under `EXPLAIN`.
    pub explains: bool,
}

/// A view, or a script's last query, whose name is `result`.
#[derive(Clone)]
pub struct Query {
    pub name: String,
    plan: Arc<LogicalPlan>,
}

impl Query {
    /// The most windows that one row can be in.
    pub fn overlap(&self) -> u64 {
        job::overlap(&self.plan)
    }
}

/// What one statement gives to be shown.
enum Shown {
    View(String, LogicalPlan),
    Query(LogicalPlan, bool),
}

impl Catalog {
    /// `rules` are those of a table that sets none of its own. Their zone is that of every timestamp.
    pub fn new(rules: Rules) -> recant_plan::Result<Self> {
        let settings = Arc::new(Settings::new(rules).map_err(|error| Error::Usage(cause(&error)))?);
        let (functions, tables, views) = (Functions::new(&settings), BTreeMap::new(), BTreeMap::new());
        Ok(Self {
            functions,
            names: Arc::new(Names { tables, views, settings }),
            tables: BTreeMap::new(),
            spellings: Spellings::default(),
            sealed: Vec::new(),
        })
    }

    /// Adds a scalar function. It gets nulls too, and must give the same for the same cells. An error makes a bad row.
    pub fn add_function(
        &mut self,
        name: &str,
        arguments: &[Type],
        result: Type,
        function: impl Fn(&[Cell]) -> Result<Cell, String> + Send + Sync + 'static,
    ) {
        let (name, settings) = (String::from_iter(folded(name)), &self.names.settings);
        let arguments = arguments.iter().map(|&kind| settings.data_type(kind)).collect();
        let function = cells::function(&name, Some(arguments), settings.data_type(result), settings, function);
        self.functions.scalars.insert(name, function);
    }

    /// Adds an aggregate of one value, which is never given a null. It must take retractions.
    pub fn add_aggregate<A>(&mut self, name: &str, value: Type, result: Type, aggregate: A) -> recant_plan::Result<()>
    where
        A: Aggregate<Cell, Output: Into<Cell>> + Send + Sync,
    {
        let name = String::from_iter(folded(name));
        if self.functions.aggregates.contains_key(&name) || self.functions.scalars.contains_key(&name) {
            return Err(Error::Usage(format!("there is a function {name} already")));
        }
        // Its type makes no promise, so that each result is checked.
        let custom = Function::Custom(Custom::new(&name, Type::Any, aggregate)?);
        let types = [value, result].map(|kind| self.names.settings.data_type(kind));
        self.functions.aggregates.insert(name.clone(), aggregate::function(&name, Aggregation::Custom(custom, types)));
        Ok(())
    }

    /// Takes each statement of a script, which messages call `name`. After an error, the catalog is as it was.
    pub fn plan(&mut self, name: &str, sql: &str, host: &mut dyn Host) -> recant_plan::Result<Script> {
        let mut changed = self.clone();
        on_large_stack(name, || changed.script(Text { name, sql }, host)).inspect(|_| *self = changed)
    }

    /// For a program that feeds the tables and adds scripts as it goes: from now on, no statement can change the rows of
    /// the tables so far. Returns the names of those, in an order that later tables do not change.
    pub fn seal(&mut self) -> &[String] {
        let new = Vec::from_iter(self.tables.keys().filter(|name| !self.sealed.contains(name)).cloned());
        self.sealed.extend(new);
        &self.sealed
    }

    /// One plan for `queries` from any of its scripts, which are its first outputs. It reads every table that takes rows,
    /// for which it may have more outputs.
    pub fn plan_all(&self, queries: &[Query], host: &mut dyn Host) -> recant_plan::Result<Plan> {
        on_large_stack("script", || {
            let read = job::tables_in(queries.iter().map(|query| &*query.plan));
            let unread =
                self.tables.iter().filter(|(name, table)| table.rows.is_none() && !read.contains(&name.as_str()));
            let counts = unread.map(|(name, _)| format!("SELECT count(*) FROM {}", Ident::with_quote('"', name)));
            let mut all = queries.to_vec();
            for sql in counts.chain(queries.is_empty().then(|| "SELECT 1".to_owned())) {
                all.extend(self.clone().script(Text { name: "script", sql: &sql }, host)?.outputs);
            }
            self.job(&all).map_err(|(_, error)| Error::Usage(cause(&error)))
        })
    }

    fn script(&mut self, text: Text, host: &mut dyn Host) -> recant_plan::Result<Script> {
        let (statements, mut views, mut query) = (syntax::split(text)?, Vec::new(), None);
        for tokens in &statements {
            let statement = syntax::parse(text, tokens)?;
            match self.statement(statement, host).map_err(|error| text.locate(&error, tokens))? {
                Some(Shown::View(name, plan)) => views.push((name, plan, tokens)),
                Some(Shown::Query(plan, explains)) => query = Some(((RESULT.to_owned(), plan, tokens), explains)),
                None => {}
            }
        }
        let (has_query, explains) = (query.is_some(), query.as_ref().is_some_and(|query| query.1));
        views.extend(query.map(|query| query.0));
        let query = |(name, plan, tokens)| (Query { name, plan: Arc::new(plan) }, tokens);
        let (outputs, tokens): (Vec<_>, Vec<&Vec<_>>) = views.into_iter().map(query).unzip();
        let locate = |(index, error): (usize, _)| text.locate(&error, tokens[index]);
        let plan = (!outputs.is_empty()).then(|| self.job(&outputs).map_err(locate)).transpose()?;
        Ok(Script { plan, outputs, has_query, explains })
    }

    fn statement(&mut self, mut statement: Statement, host: &mut dyn Host) -> Result<Option<Shown>> {
        for path in syntax::tidy(&mut statement, &mut self.spellings)? {
            self.add_file(&path, host)?;
        }
        match statement {
            Statement::Query(_) => Ok(Some(Shown::Query(self.optimized(self.logical(statement)?)?, false))),
            Statement::Explain { statement, analyze: false, .. } if matches!(*statement, Statement::Query(_)) => {
                Ok(Some(Shown::Query(self.optimized(self.logical(*statement)?)?, true)))
            }
            Statement::CreateTable(table) => self.create_table(table, host).map(|()| None),
            Statement::CreateView(view) => self.create_view(view, host),
            Statement::Insert(_) | Statement::Delete(_) | Statement::Update(_) => {
                self.change(statement, host).map(|()| None)
            }
            _ => {
                refuse("", "a statement is SELECT, EXPLAIN SELECT, CREATE TABLE, CREATE VIEW, INSERT, DELETE or UPDATE")
            }
        }
    }

    fn create_view(&mut self, view: CreateView, host: &mut dyn Host) -> Result<Option<Shown>> {
        let name = self.new_name(&view.name)?;
        let mut plan = LogicalPlanBuilder::from(self.logical(Statement::Query(view.query))?);
        let columns = plan.schema().columns();
        if view.columns.len() > columns.len() {
            return refuse(
                &name,
                format!("the view names {} columns, and its query has {}", view.columns.len(), columns.len()),
            );
        }
        if !view.columns.is_empty() {
            let mut names = view.columns.iter().map(|column| &column.name.value);
            plan = plan.project(
                columns.into_iter().map(Expr::from).map(|it| names.next().map_or(it.clone(), |name| it.alias(name))),
            )?;
        }
        let plan = plan.alias(TableReference::bare(&*name))?.build()?;
        let (optimized, is_shown) =
            (self.optimized(plan.clone())?, host.show(&name, options::of(&view.options)?).near("with")?);
        Arc::make_mut(&mut self.names).views.insert(name.clone(), plan);
        Ok(is_shown.then_some(Shown::View(name, optimized)))
    }

    fn new_name(&self, name: &ObjectName) -> Result<String> {
        let bare =
            name.0[0].as_ident().filter(|Ident { quote_style, .. }| name.0.len() == 1 && *quote_style != Some('\''));
        match &bare.ok_or_else(|| refusal("", format!("{name} is no name for a table or a view")))?.value {
            name if name == RESULT => refuse(name, "result is the name of a script's last query; choose another"),
            name if self.tables.contains_key(name) || self.names.views.contains_key(name) => {
                refuse(name, format!("there is a table or a view {name:?} already"))
            }
            name => Ok(name.clone()),
        }
    }

    fn logical(&self, statement: Statement) -> Result<LogicalPlan> {
        Context::new(&self.functions, &self.names).planner().sql_statement_to_plan(statement)
    }

    fn optimized(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        optimize(plan, &self.functions, &self.names.settings)
    }
}

/// Messages call the script `name`.
fn on_large_stack<T: Send>(name: &str, plan: impl FnOnce() -> recant_plan::Result<T> + Send) -> recant_plan::Result<T> {
    thread::scope(|scope| {
        let planner = thread::Builder::new().name("planner".into()).stack_size(STACK_BYTES).spawn_scoped(scope, plan);
        let planned = planner.map_err(|error| Error::io("cannot start a thread", error))?.join();
        planned.unwrap_or_else(|_| Err(Error::Usage(format!("{name}: this script cannot be planned"))))
    })
}
