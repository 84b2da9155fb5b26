//! From a script to its statements, within limits that keep every later step off the end of its stack.

mod tidy;
mod using;

use datafusion_sql::sqlparser::ast::Statement;
use datafusion_sql::sqlparser::dialect::GenericDialect;
use datafusion_sql::sqlparser::keywords::Keyword;
use datafusion_sql::sqlparser::parser::{Parser, ParserError};
use datafusion_sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};
use recant_plan::{Error, Result};

pub use tidy::{Spellings, tidy};
pub use using::merged_key;

use crate::error::Text;

const MOST_BYTES: usize = 16 << 20;
const MOST_TOKENS: usize = 200_000;
/// Of parentheses, calls and subqueries. A chain such as `a + b + c` counts only towards [`tidy`]'s limit.
const MOST_NESTING: usize = 100;

/// The tokens of each statement.
pub fn split(text: Text) -> Result<Vec<Vec<TokenWithSpan>>> {
    if text.sql.len() > MOST_BYTES {
        return Err(Error::Usage(format!("{}: a script may have at most 16 MiB; read rows from a file", text.name)));
    }
    let tokens = Tokenizer::new(&GenericDialect, text.sql).tokenize_with_location();
    let mut tokens = tokens.map_err(|error| text.at(error.location, error.message))?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    Ok(tokens.split(|token| token.token == Token::SemiColon).filter(|it| !it.is_empty()).map(Vec::from).collect())
}

pub fn parse(text: Text, tokens: &[TokenWithSpan]) -> Result<Statement> {
    let (start, end) = (tokens[0].span.start, tokens[tokens.len() - 1].span.end);
    if tokens.len() > MOST_TOKENS {
        return Err(text.at(start, format!("a statement may have at most {MOST_TOKENS} tokens; split it")));
    }
    let mut parser = Parser::new(&GenericDialect)
        .with_recursion_limit(MOST_NESTING)
        .with_tokens_with_locations(with_plain_words(tokens));
    let whole = |parser: &mut Parser| match (parser.parse_statement()?, parser.peek_token()) {
        (statement, next) if next.token == Token::EOF => Ok(statement),
        (_, next) => parser.expected("the end of the statement", next),
    };
    whole(&mut parser).map_err(|error| match error {
        ParserError::RecursionLimitExceeded => text.at(start, "this statement is nested too deeply; use views"),
        ParserError::ParserError(why) | ParserError::TokenizerError(why) => match placed(&why) {
            Some((why, place)) => text.at(place, why),
            None => text.at(end, why),
        },
    })
}

/// Words that only other dialects reserve are names: `key` where MySQL would declare an index, and SQL Server's `top`.
fn with_plain_words(tokens: &[TokenWithSpan]) -> Vec<TokenWithSpan> {
    const INDEXES: [Keyword; 4] = [Keyword::KEY, Keyword::INDEX, Keyword::FULLTEXT, Keyword::SPATIAL];
    let mut tokens = tokens.to_vec();
    for at in 1..tokens.len() {
        let begins_item = matches!(tokens[at - 1].token, Token::LParen | Token::Comma);
        if let Token::Word(word) = &mut tokens[at].token
            && (word.keyword == Keyword::TOP || begins_item && INDEXES.contains(&word.keyword))
        {
            word.keyword = Keyword::NoKeyword;
        }
    }
    tokens
}

/// The parser has the place only in its message.
fn placed(message: &str) -> Option<(&str, Location)> {
    let (why, place) = message.rsplit_once(" at Line: ")?;
    let (line, column) = place.split_once(", Column: ")?;
    Some((why, Location::new(line.parse().ok()?, column.parse().ok()?)))
}
