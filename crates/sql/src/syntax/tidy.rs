//! Rewrites a statement into the forms that DataFusion takes as this dialect means them.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::ops::ControlFlow;

use datafusion_common::{DataFusionError, Result};
use datafusion_sql::sqlparser::ast::{
    BinaryOperator, CastKind, DataType, ExactNumberInfo, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArgumentList, FunctionArguments, Ident, ObjectName, Query, Select, SelectFlavor, SelectItem, Statement,
    TableFactor, Value, VisitMut, VisitorMut,
};
use recant_plan::names::folded;

use super::using::enclose;
use crate::error::refusal;
use crate::functions::cells::{MISPLACED_WATERMARK, UNEXPIRED};

const MOST_DEPTH: usize = 200;
/// Of tables and of `SELECT`s together.
const MOST_PARTS: usize = 200;
const LONGEST_NAME: usize = 120;

/// Names match whatever their case. A result shows each as it was last spelled in quotes or in a header.
#[derive(Clone, Debug, Default)]
pub struct Spellings(HashMap<String, String>);

impl Spellings {
    /// Returns the name that all its spellings have.
    pub fn add(&mut self, spelling: &str) -> String {
        let name: String = folded(spelling).collect();
        self.0.insert(name.clone(), spelling.to_owned());
        name
    }

    pub fn of<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }
}

/// Returns the paths by which it names tables.
pub fn tidy(statement: &mut Statement, spellings: &mut Spellings) -> Result<Vec<String>> {
    let mut tidy = Tidy { spellings, paths: Vec::new(), depth: 0, parts: 0, watermarks: 0 };
    match statement.visit(&mut tidy) {
        ControlFlow::Break(error) => Err(error),
        ControlFlow::Continue(()) if tidy.watermarks > 0 => Err(refusal("watermark", MISPLACED_WATERMARK)),
        ControlFlow::Continue(()) => Ok(tidy.paths),
    }
}

struct Tidy<'a> {
    spellings: &'a mut Spellings,
    paths: Vec<String>,
    depth: usize,
    parts: usize,
    /// The calls that are not known to be in their place.
    watermarks: usize,
}

type Step = ControlFlow<DataFusionError>;

fn check(is_sound: bool, near: &str, why: &str) -> Step {
    if is_sound { ControlFlow::Continue(()) } else { ControlFlow::Break(refusal(near, why)) }
}

impl Tidy<'_> {
    fn count_part(&mut self) -> Step {
        self.parts += 1;
        check(self.parts <= MOST_PARTS, "", "a statement may have at most 200 tables and SELECTs")
    }
}

impl VisitorMut for Tidy<'_> {
    type Break = DataFusionError;

    /// A name in single quotes is a path.
    fn pre_visit_ident(&mut self, ident: &mut Ident) -> Step {
        match ident.quote_style {
            Some('\'') => {}
            Some(_) => ident.value = self.spellings.add(&ident.value),
            None => ident.value = folded(&ident.value).collect(),
        }
        ControlFlow::Continue(())
    }

    /// Whatever is read twice is computed once anyway.
    fn pre_visit_query(&mut self, query: &mut Query) -> Step {
        query.with.iter_mut().flat_map(|with| &mut with.cte_tables).for_each(|cte| cte.materialized = None);
        ControlFlow::Continue(())
    }

    /// Each column gets a name of its own. That of an expression is its text.
    fn pre_visit_select(&mut self, select: &mut Select) -> Step {
        select.from.iter_mut().for_each(|from| enclose(from, from.joins.len()));
        if select.flavor == SelectFlavor::FromFirstNoSelect {
            select.flavor = SelectFlavor::Standard;
            select.projection.push(SelectItem::Wildcard(Default::default()));
        }
        let mut taken = HashSet::new();
        for item in &mut select.projection {
            let (expr, name, is_named) = match item {
                SelectItem::ExprWithAlias { expr, alias } => (expr, alias.clone(), true),
                SelectItem::UnnamedExpr(expr) => match column_name(expr) {
                    Some(name) => (expr, name, true),
                    None => {
                        let name = Ident::with_quote('"', format!("{:.LONGEST_NAME$}", expr.to_string()));
                        (expr, name, false)
                    }
                },
                _ => continue,
            };
            let numbered = |number| Ident { value: format!("{}_{number}", name.value), ..name.clone() };
            let mut names = [name.clone()].into_iter().chain((taken.len()..).map(numbered));
            let mut alias = names.find(|it| taken.insert(String::from_iter(folded(&it.value)))).unwrap_or(name.clone());
            if !is_named || alias != name || alias.quote_style == Some('\'') {
                alias.quote_style = alias.quote_style.and(Some('"'));
                *item = SelectItem::ExprWithAlias { expr: take(expr), alias };
            }
        }
        self.count_part()
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> Step {
        if let TableFactor::NestedJoin { table_with_joins: from, .. } = table {
            enclose(from, from.joins.len().saturating_sub(1));
        }
        if let TableFactor::Table { name, args, with_hints, version, with_ordinality, sample, .. } = table {
            let is_plain = with_hints.is_empty() && version.is_none() && !*with_ordinality && sample.is_none();
            check(is_plain, "from", "a table takes no hint, version, ordinality or sample")?;
            let path = name.0[0].as_ident().filter(|name| name.quote_style == Some('\''));
            self.paths.extend(path.map(|path| path.value.clone()));
            // A table function's tables come first, and are followed by a column or by named arguments.
            for argument in args.iter_mut().flat_map(|it| &mut it.args).take(2) {
                if let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = argument
                    && let Expr::Value(value) = expr
                    && let Value::SingleQuotedString(path) = &value.value
                {
                    *expr = Expr::Identifier(Ident::with_quote('\'', self.paths.push_mut(path.clone()).clone()));
                }
            }
        }
        self.count_part()
    }

    fn pre_visit_expr(&mut self, _: &mut Expr) -> Step {
        self.depth += 1;
        check(self.depth <= MOST_DEPTH, "", "an expression may be at most 200 operators deep; use IN for a list")
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> Step {
        self.depth -= 1;
        match expr {
            _ if is_watermark(expr) => self.watermarks += 1,
            Expr::BinaryOp { op: BinaryOperator::BitwiseXor, .. } => check(false, "^", "write power(a, b) for a ^ b")?,
            Expr::BinaryOp { .. } if let Some(call) = unexpired(expr) => {
                (*expr, self.watermarks) = (call, self.watermarks - 1)
            }
            Expr::Value(value) if matches!(&value.value, Value::Number(digits, _) if digits.contains(['e', 'E'])) => {
                let (text, data_type) =
                    (Value::SingleQuotedString(value.to_string()), DataType::Double(ExactNumberInfo::None));
                *expr = Expr::Cast { kind: CastKind::Cast, expr: Expr::value(text).into(), data_type, format: None };
            }
            Expr::Function(Function { name, args: FunctionArguments::List(list), .. })
                if name.to_string() == "count" =>
            {
                if let [] | [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)] = list.args[..] {
                    list.args = vec![argument(Expr::value(Value::Number("1".into(), false)))];
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

fn column_name(expr: &Expr) -> Option<Ident> {
    match expr {
        Expr::Identifier(name) => Some(name.clone()),
        Expr::CompoundIdentifier(names) => names.last().cloned(),
        Expr::Nested(inner) => column_name(inner),
        _ => None,
    }
}

fn take(expr: &mut Expr) -> Expr {
    mem::replace(expr, Expr::value(Value::Null))
}

fn argument(expr: Expr) -> FunctionArg {
    FunctionArg::Unnamed(FunctionArgExpr::Expr(expr))
}

fn is_watermark(expr: &Expr) -> bool {
    matches!(expr, Expr::Function(call) if call.name.to_string() == "watermark")
}

/// The call that stands for `time > watermark() - lifetime`, or for that turned around.
fn unexpired(expr: &Expr) -> Option<Expr> {
    use BinaryOperator::{Gt, GtEq, Lt, LtEq, Minus};
    let (time, mut edge, op) = match expr {
        Expr::BinaryOp { left, op: op @ (Gt | GtEq), right } => (left, &**right, op),
        Expr::BinaryOp { left, op: op @ (Lt | LtEq), right } => (right, &**left, op),
        _ => return None,
    };
    while let Expr::Nested(inner) = edge {
        edge = inner;
    }
    let Expr::BinaryOp { left, op: Minus, right: lifetime } = edge else { return None };
    let Expr::Function(call) = Some(&**left).filter(|left| is_watermark(left))? else { return None };
    let args = [(**time).clone(), (**lifetime).clone(), Expr::value(Value::Boolean(matches!(op, GtEq | LtEq)))];
    let list = FunctionArgumentList { duplicate_treatment: None, args: args.map(argument).into(), clauses: Vec::new() };
    let name = ObjectName::from(vec![Ident::new(UNEXPIRED)]);
    Some(Expr::Function(Function { name, args: FunctionArguments::List(list), ..call.clone() }))
}
