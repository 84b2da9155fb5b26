//! Values as JSON text.
//!
//! `serde_json` checks and unescapes the scalars. The nesting is read here, because its parser recurses, and rounds
//! decimals and integers past 64 bits.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde::de::IgnoredAny;

use super::{Node, Value, ValueKind, check_depth};
use crate::{Error, Number, Result};

/// A vector that holds NaN is one level deep, and is spelled in three.
const SPELLING_LEVELS: usize = 2;

/// What an object of this one field stands for, if it is not just an object.
pub(super) fn spelled(key: &str, value: &Value) -> Option<Value> {
    match (key, &value.0) {
        ("$ref", Node::Text(id)) => Some(Value::reference(id)),
        ("$ref", Node::Number(id)) => Some(Value::reference(&id.to_string())),
        ("$number", Node::Text(text)) if matches!(&**text, "NaN" | "inf" | "-inf") => {
            text.parse::<Number>().ok().map(Value::from)
        }
        ("$vector", Node::Nested(list)) if list.kind == ValueKind::List => {
            list.children.iter().map(Value::as_number).collect::<Option<Vec<_>>>().map(Value::vector)
        }
        _ => None,
    }
}

impl FromStr for Value {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text };
        parser.document().map_err(|reason| Error::Malformed {
            format: "JSON",
            reason: format!("{reason} (at byte {})", text.len() - parser.rest.len()),
        })
    }
}

struct Parser<'a> {
    rest: &'a str,
}

/// A list or an object whose end has not been read.
struct Open {
    end: char,
    keys: Vec<String>,
    children: Vec<Value>,
}

impl Open {
    fn close(self) -> Result<Value, String> {
        match self.end {
            ']' => Value::list(self.children),
            _ => Value::object(self.keys.into_iter().zip(self.children)),
        }
        .map_err(|error| error.to_string())
    }
}

impl Parser<'_> {
    fn document(&mut self) -> Result<Value, String> {
        let mut stack: Vec<Open> = Vec::new();
        loop {
            if let Some(object) = stack.last_mut().filter(|open| open.end == '}') {
                object.keys.push(self.string()?);
                self.expect(':')?;
            }
            let mut value = match [('[', ']'), ('{', '}')].into_iter().find(|(start, _)| self.eat(*start)) {
                None => self.scalar()?,
                Some((_, end)) => {
                    let open = Open { end, keys: Vec::new(), children: Vec::new() };
                    if !self.eat(end) {
                        stack.push(open);
                        check_depth(stack.len().saturating_sub(SPELLING_LEVELS)).map_err(|error| error.to_string())?;
                        continue;
                    }
                    open.close()?
                }
            };
            loop {
                let Some(mut open) = stack.pop() else {
                    self.skip_space();
                    return if self.rest.is_empty() { Ok(value) } else { Err("expected the end".into()) };
                };
                open.children.push(value);
                if self.eat(',') {
                    stack.push(open);
                    break;
                }
                self.expect(open.end)?;
                value = open.close()?;
            }
        }
    }

    fn scalar(&mut self) -> Result<Value, String> {
        if self.rest.starts_with('"') {
            return self.string().map(Value::from);
        }
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        let value = match word {
            "null" => Value::NULL,
            "true" => true.into(),
            "false" => false.into(),
            _ => {
                let number = serde_json::from_str::<IgnoredAny>(word).ok().and_then(|_| word.parse::<Number>().ok());
                number.ok_or("expected a value")?.into()
            }
        };
        self.rest = rest;
        Ok(value)
    }

    fn string(&mut self) -> Result<String, String> {
        self.skip_space();
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let string = strings.next().and_then(Result::ok).ok_or("expected a well-formed string")?;
        self.rest = &self.rest[strings.byte_offset()..];
        Ok(string)
    }

    fn expect(&mut self, mark: char) -> Result<(), String> {
        if self.eat(mark) { Ok(()) } else { Err(format!("expected `{mark}`")) }
    }

    fn eat(&mut self, mark: char) -> bool {
        self.skip_space();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
    }
}

/// Compact JSON, with an object's keys in order.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, end) = match self.kind() {
            ValueKind::List => ("[", "]"),
            ValueKind::Object => ("{", "}"),
            ValueKind::Vector => (r#"{"$vector":["#, "]}"),
            _ => return write_atom(self, f),
        };
        f.write_str(start)?;
        for (index, child) in self.children().iter().enumerate() {
            if index > 0 {
                f.write_char(',')?;
            }
            if let Some(key) = self.key(index) {
                write!(f, "{}:", quoted(key)?)?;
            }
            fmt::Display::fmt(child, f)?;
        }
        f.write_str(end)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn write_atom(atom: &Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match &atom.0 {
        Node::Bool(bool) => write!(f, "{bool}"),
        Node::Number(number) if number.is_finite() => write!(f, "{number}"),
        Node::Number(number) => write!(f, r#"{{"$number":"{number}"}}"#),
        Node::Text(text) => f.write_str(&quoted(text)?),
        Node::Reference(id) => write!(f, r#"{{"$ref":{}}}"#, quoted(id)?),
        Node::Null | Node::Nested(_) => f.write_str("null"),
    }
}

fn quoted(text: &str) -> Result<String, fmt::Error> {
    serde_json::to_string(text).map_err(|_| fmt::Error)
}
