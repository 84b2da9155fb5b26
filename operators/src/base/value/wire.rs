//! Values for serde: a flat sequence, children before their parent, so that no input can make the decoder recurse.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::de::{Error, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::{Nested, Node, Value, ValueKind};
use crate::Number;

#[derive(Serialize, Deserialize)]
enum Token<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Text(Arc<str>),
    Reference(Arc<str>),
    Vector(usize),
    List(usize),
    Object(Cow<'a, [Arc<str>]>),
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tokens = serializer.serialize_seq(self.size().try_into().ok())?;
        write(self, &mut tokens)?;
        tokens.end()
    }
}

fn write<S: SerializeSeq>(value: &Value, tokens: &mut S) -> Result<(), S::Error> {
    for child in value.children() {
        write(child, tokens)?;
    }
    tokens.serialize_element(&match &value.0 {
        Node::Null => Token::Null,
        Node::Bool(bool) => Token::Bool(*bool),
        Node::Number(number) => Token::Number(*number),
        Node::Text(text) => Token::Text(text.clone()),
        Node::Reference(id) => Token::Reference(id.clone()),
        Node::Nested(nested) => match &**nested {
            Nested { kind: ValueKind::Object, keys, .. } => Token::Object(Cow::Borrowed(keys)),
            Nested { kind: ValueKind::Vector, children, .. } => Token::Vector(children.len()),
            Nested { children, .. } => Token::List(children.len()),
        },
    })
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Stack(SmallVec::new()))
    }
}

/// The values that wait for their parent.
struct Stack(SmallVec<[Value; 8]>);

impl Stack {
    fn read(&mut self, token: Token<'_>) -> Option<Value> {
        let (kind, length, keys) = match token {
            Token::Null => return Some(Value::NULL),
            Token::Bool(bool) => return Some(bool.into()),
            Token::Number(number) => return Some(number.into()),
            Token::Text(text) => return Some(Value(Node::Text(text))),
            Token::Reference(id) => return Some(Value(Node::Reference(id))),
            Token::Vector(length) => (ValueKind::Vector, length, Vec::new()),
            Token::List(length) => (ValueKind::List, length, Vec::new()),
            Token::Object(keys) => (ValueKind::Object, keys.len(), keys.into_owned()),
        };
        let first = self.0.len().checked_sub(length)?;
        let children: Box<[Value]> = self.0.drain(first..).collect();
        let valid = keys.is_sorted_by(|a, b| a < b)
            && (kind != ValueKind::Vector || children.iter().all(|child| child.as_number().is_some()));
        Value::nest(kind, keys.into(), children).within_limit().ok().filter(|_| valid)
    }
}

impl<'de> Visitor<'de> for Stack {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the tokens of a value")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut tokens: A) -> Result<Value, A::Error> {
        let malformed = || A::Error::custom("not one well-formed value of at most 512 levels");
        while let Some(token) = tokens.next_element()? {
            let value = self.read(token).ok_or_else(malformed)?;
            self.0.push(value);
        }
        self.0.pop().filter(|_| self.0.is_empty()).ok_or_else(malformed)
    }
}
