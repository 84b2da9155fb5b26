//! The functions that a query can call.

pub mod aggregate;
pub mod arithmetic;
pub mod cells;
pub mod over;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion_expr::{AggregateUDF, Expr, ScalarUDF, WindowUDF};

use crate::values::Settings;

/// By their names.
#[derive(Clone, Debug)]
pub struct Functions {
    pub scalars: BTreeMap<String, Arc<ScalarUDF>>,
    pub aggregates: BTreeMap<String, Arc<AggregateUDF>>,
    pub overs: BTreeMap<String, Arc<WindowUDF>>,
}

impl Functions {
    pub fn new(settings: &Arc<Settings>) -> Self {
        let stock = [
            datafusion_functions::all_default_functions(),
            datafusion_functions_nested::all_default_nested_functions(),
        ];
        let mut scalars = BTreeMap::new();
        for function in stock.into_iter().flatten().chain([cells::unexpired(settings)]) {
            let function = function.inner().with_updated_config(&settings.config).map_or(function, Arc::new);
            let names = function.aliases().iter().map(String::as_str).chain([function.name()]);
            scalars.extend(names.map(|name| (name.to_owned(), function.clone())));
        }
        Self { scalars, aggregates: aggregate::all().collect(), overs: over::all().collect() }
    }
}

/// The arguments of a call to a scalar function of this type, and the function.
pub fn call_to<F: Any>(expr: &Expr) -> Option<(&F, &[Expr])> {
    let Expr::ScalarFunction(call) = expr else { return None };
    Some(((call.func.inner().as_ref() as &dyn Any).downcast_ref()?, &call.args))
}

/// It makes a function its name, for DataFusion's comparisons of expressions.
macro_rules! known_by_name {
    ($function:ty) => {
        impl PartialEq for $function {
            fn eq(&self, other: &Self) -> bool {
                self.name == other.name
            }
        }

        impl Eq for $function {}

        impl std::hash::Hash for $function {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.name.hash(state);
            }
        }

        impl std::fmt::Debug for $function {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.name)
            }
        }
    };
}
use known_by_name;
