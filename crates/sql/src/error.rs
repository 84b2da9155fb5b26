//! What is wrong with a script, and where.

use std::fmt::{self, Display};

use datafusion_common::arrow::error::ArrowError;
use datafusion_common::{DataFusionError, Result, SchemaError};
use datafusion_sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan};
use recant_plan::Error;
use recant_plan::names::same_name;

/// So much of a long line is shown on each side of the place.
const CONTEXT: usize = 60;

/// It passes through DataFusion, and is placed at the first word of its statement that is `near`.
#[derive(Debug)]
struct Refusal {
    near: String,
    error: Error,
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Refusal {}

pub fn refusal(near: &str, why: impl Display) -> DataFusionError {
    DataFusionError::External(Box::new(Refusal { near: near.to_owned(), error: Error::usage(why) }))
}

pub fn refuse<T>(near: &str, why: impl Display) -> Result<T> {
    Err(refusal(near, why))
}

pub trait Near<T> {
    fn near(self, word: &str) -> Result<T>;
}

impl<T> Near<T> for recant_plan::Result<T> {
    fn near(self, word: &str) -> Result<T> {
        self.map_err(|error| DataFusionError::External(Box::new(Refusal { near: word.to_owned(), error })))
    }
}

/// Refuses a `name`, with the nearest of the `known` ones.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> DataFusionError {
    refusal(name, no_such(what, name, known))
}

fn no_such<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known = known.into_iter().filter(|known| !known.starts_with("__"));
    let nearest = known.min_by_key(|known| (strsim::damerau_levenshtein(name, known), *known));
    format!("there is no {what} {name:?}{}", nearest.map_or(String::new(), |it| format!("; the nearest is {it:?}")))
}

/// The reason alone, without the layers that it has passed.
pub fn cause(error: &DataFusionError) -> String {
    match error.iter().next().unwrap_or(error).find_root() {
        DataFusionError::ArrowError(error, _) => match &**error {
            ArrowError::DivideByZero => "division by zero".to_owned(),
            ArrowError::ArithmeticOverflow(_) => "overflow".to_owned(),
            other => other.to_string(),
        },
        DataFusionError::SchemaError(error, _) if let SchemaError::FieldNotFound { field, valid_fields } = &**error => {
            let is_qualified = field.relation.is_some();
            let name = |it: &datafusion_common::Column| if is_qualified { it.flat_name() } else { it.name.clone() };
            let known: Vec<_> = valid_fields.iter().map(name).collect();
            no_such("column", &name(field), known.iter().map(String::as_str))
        }
        DataFusionError::Internal(why) => format!("this is not supported: {why}"),
        other => misfit(&other.message()).map_or_else(|| other.message().trim().replace('\n', " "), str::to_owned),
    }
}

/// What one of our functions said of its arguments. DataFusion passes that on only as a part of its own text.
fn misfit(message: &str) -> Option<&str> {
    Some(message.split_once("coercion failed with: External error: ")?.1.split_once(". No function matches")?.0)
}

/// A script, and what messages call it.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub name: &'a str,
    pub sql: &'a str,
}

impl Text<'_> {
    /// `tokens` are those of the statement. A fault in data or in a file has a place of its own.
    pub fn locate(self, error: &DataFusionError, tokens: &[TokenWithSpan]) -> Error {
        let first = error.iter().next().unwrap_or(error);
        let message = first.find_root().message();
        let near = match first.find_root() {
            DataFusionError::External(inner) if let Some(Refusal { near, error }) = inner.downcast_ref() => match error
            {
                Error::Usage(_) => Some(near.as_str()),
                other => return other.clone(),
            },
            DataFusionError::SchemaError(error, _) => match &**error {
                SchemaError::FieldNotFound { field, .. } | SchemaError::AmbiguousReference { field } => {
                    Some(&*field.name)
                }
                _ => None,
            },
            _ => misfit(&message).and_then(|why| why.split(' ').next()),
        };
        let is_near = |token: &&TokenWithSpan| match (&token.token, near) {
            (Token::Word(word), Some(near)) => same_name(&word.value, near),
            (Token::SingleQuotedString(text), Some(near)) => text == near,
            (other, Some(near)) => other.to_string() == near,
            (_, None) => false,
        };
        let span = first.diagnostic().and_then(|diagnostic| diagnostic.span);
        let start = tokens.iter().find(is_near).or(tokens.first());
        let place =
            span.map(|span| Location::new(span.start.line, span.start.column)).or(start.map(|it| it.span.start));
        self.at(place.unwrap_or(Location::new(1, 1)), cause(first))
    }

    /// With the line, and a mark under the place.
    pub fn at(self, Location { line, column }: Location, why: impl Display) -> Error {
        let (line, column) = (line.max(1) as usize, column.max(1) as usize);
        let (text, skipped) =
            (self.sql.lines().nth(line - 1).unwrap_or_default(), (column - 1).saturating_sub(CONTEXT));
        let shown = text.chars().skip(skipped).take(2 * CONTEXT).map(|c| if c.is_control() { ' ' } else { c });
        let (shown, mark) = (String::from_iter(shown), column - skipped);
        Error::Usage(format!("{}:{line}:{column}: {why}\n  {}\n  {:>mark$}", self.name, shown.trim_end(), "^"))
    }
}
