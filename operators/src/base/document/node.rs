//! A document as a tree.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use super::bytes::{self, ARRAY, FALSE, HEAD, NULL, OBJECT, TEXT, TRUE};
use super::{Document, Scalar};
use crate::Number;

/// A value in a [`Document`], with all that is inside it. Nodes compare and hash as documents do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node<'a>(pub(super) &'a [u8]);

/// What a [`Node`] holds.
#[derive(Clone, Debug)]
pub enum Content<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A finite number.
    Number(Number),
    /// A string.
    Text(&'a str),
    /// An array.
    Array(Elements<'a>),
    /// An object.
    Object(Fields<'a>),
}

/// The six types of JSON. They print as JSON Schema names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum JsonType {
    /// `null`.
    Null,
    /// `boolean`.
    Bool,
    /// `number`.
    Number,
    /// `string`.
    Text,
    /// `array`.
    Array,
    /// `object`.
    Object,
}

impl JsonType {
    pub(crate) const ALL: [Self; 6] = [Self::Null, Self::Bool, Self::Number, Self::Text, Self::Array, Self::Object];
}

impl fmt::Display for JsonType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["null", "boolean", "number", "string", "array", "object"][*self as usize])
    }
}

impl<'a> Node<'a> {
    /// What this holds.
    #[inline]
    pub fn content(self) -> Content<'a> {
        match self.json_type() {
            JsonType::Null => Content::Null,
            JsonType::Bool => Content::Bool(self.0 == [TRUE]),
            JsonType::Number => Content::Number(self.as_number().unwrap_or_default()),
            JsonType::Text => Content::Text(text(self.text_bytes().unwrap_or_default())),
            JsonType::Array => Content::Array(self.elements()),
            JsonType::Object => Content::Object(self.fields()),
        }
    }

    /// Its type.
    #[inline]
    pub fn json_type(self) -> JsonType {
        match self.0[0] {
            NULL => JsonType::Null,
            FALSE | TRUE => JsonType::Bool,
            TEXT => JsonType::Text,
            ARRAY => JsonType::Array,
            OBJECT => JsonType::Object,
            _ => JsonType::Number,
        }
    }

    /// The number, if this is one.
    #[inline]
    pub fn as_number(self) -> Option<Number> {
        bytes::number(self.0)
    }

    /// A copy, unless this is an array or an object.
    pub fn to_scalar(self) -> Option<Scalar> {
        match self.content() {
            Content::Null => Some(Scalar::Null),
            Content::Bool(bool) => Some(Scalar::Bool(bool)),
            Content::Number(number) => Some(Scalar::Number(number)),
            Content::Text(text) => Some(Scalar::Text(text.into())),
            Content::Array(_) | Content::Object(_) => None,
        }
    }

    /// Whether nothing is inside: this is a scalar, `[]` or `{}`.
    #[inline]
    pub fn is_leaf(self) -> bool {
        self.is_scalar() || self.0.len() == HEAD
    }

    /// An array's elements. Other values have none.
    #[inline]
    pub fn elements(self) -> Elements<'a> {
        Elements(self.inside(ARRAY))
    }

    /// An object's keys and values. Other values have none.
    #[inline]
    pub fn fields(self) -> Fields<'a> {
        Fields(self.inside(OBJECT))
    }

    /// An object's value for `key`, found by a scan of its fields.
    pub fn get(self, key: &str) -> Option<Self> {
        self.fields().raw().find(|field| field.0 == key.as_bytes()).map(|field| field.1)
    }

    /// The UTF-8 of a string, without the cost of checking it again.
    #[inline]
    pub(crate) fn text_bytes(self) -> Option<&'a [u8]> {
        Some(bytes::split_key(self.0.strip_prefix(&[TEXT])?)?.0)
    }

    #[inline]
    fn is_scalar(self) -> bool {
        !matches!(self.0[0], ARRAY | OBJECT)
    }

    #[inline]
    fn inside(self, tag: u8) -> &'a [u8] {
        if self.0[0] == tag { &self.0[HEAD..] } else { &[] }
    }

    /// Whether bytes from elsewhere are one value that is safe to walk, inside `depth` others.
    pub(super) fn is_well_formed(self, depth: usize) -> bool {
        if !matches!(bytes::split_value(self.0), Some((_, []))) {
            return false;
        }
        let (mut elements, mut fields) = (self.elements(), self.fields());
        (self.is_scalar() || depth < Document::MAX_DEPTH)
            && elements.all(|element| element.is_well_formed(depth + 1))
            && fields.all(|(_, value)| value.is_well_formed(depth + 1))
            && elements.0.is_empty()
            && fields.0.is_empty()
    }
}

#[inline]
fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}

/// The elements of an array, in order.
#[derive(Clone, Debug)]
pub struct Elements<'a>(&'a [u8]);

impl<'a> Iterator for Elements<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        let element;
        (element, self.0) = bytes::split_value(self.0)?;
        Some(Node(element))
    }
}

/// The keys and values of an object, in the order of the keys' UTF-8.
#[derive(Clone, Debug)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    /// With the keys' UTF-8, without the cost of checking it again.
    #[inline]
    pub(crate) fn raw(mut self) -> impl Iterator<Item = (&'a [u8], Node<'a>)> {
        std::iter::from_fn(move || self.next_raw())
    }

    #[inline]
    fn next_raw(&mut self) -> Option<(&'a [u8], Node<'a>)> {
        let (key, rest) = bytes::split_key(self.0)?;
        let value;
        (value, self.0) = bytes::split_value(rest)?;
        Some((key, Node(value)))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a str, Node<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.next_raw().map(|(key, value)| (text(key), value))
    }
}

/// Compact JSON, with an object's keys in order.
impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, end) = match self.to_scalar() {
            Some(scalar) => return scalar.fmt(f),
            None if self.0[0] == ARRAY => ('[', ']'),
            None => ('{', '}'),
        };
        f.write_char(start)?;
        let fields = self.fields().map(|(key, value)| (Some(key), value));
        for (index, (key, value)) in fields.chain(self.elements().map(|element| (None, element))).enumerate() {
            if index > 0 {
                f.write_char(',')?;
            }
            if let Some(key) = key {
                write!(f, "{}:", serde_json::Value::from(key))?;
            }
            value.fmt(f)?;
        }
        f.write_char(end)
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
