//! The flags that say how rows are read and written, which become rules and options.

mod input;
mod output;
#[cfg(test)]
mod tests;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

pub use input::{InputArgs, Side};
pub use output::OutputArgs;
#[cfg(feature = "sql")]
pub use output::result_path;

/// For an enum of a crate that knows nothing of clap.
pub(super) fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(PossibleValue, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.clone().map(|(name, _)| name)).map(move |text| {
        choices.iter().find(|(name, _)| name.matches(&text, false)).expect("clap has found it among them").1
    })
}

fn choice<T>(name: &'static str, help: &'static str, value: T) -> (PossibleValue, T) {
    (PossibleValue::new(name).help(help), value)
}
