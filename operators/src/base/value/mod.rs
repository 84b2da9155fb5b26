//! Nested values, which collections can hold.

mod json;
mod wire;

use std::sync::Arc;

use crate::base::error::require;
use crate::{Number, Numeric, Result};

/// A scalar, a reference, a vector, or a list or object of further values. Cloning one costs O(1).
///
/// Values are read from JSON text with `parse`, and printed as compact JSON. Numbers are read exactly, and a key that
/// appears twice is an error. Three objects of one field spell what JSON lacks; any other object is just an object.
///
/// | Spelling | Meaning |
/// |---|---|
/// | `{"$ref": "id"}` | a reference; a number is taken as its text |
/// | `{"$vector": [1, 2]}` | a vector of numbers |
/// | `{"$number": "NaN"}`, `"inf"`, `"-inf"` | a number that is not finite |
///
/// Values sort by [kind](ValueKind), then by content; objects by their keys, then by their values.
///
/// ```
/// use recant_operators::Value;
///
/// let value: Value = r#"{"parts": [1.50, {"$ref": "bolt"}], "id": 7}"#.parse()?;
/// assert_eq!(value.to_string(), r#"{"id":7,"parts":[1.5,{"$ref":"bolt"}]}"#);
/// assert_eq!(value.get("id"), Some(&Value::from(7)));
/// assert_eq!((value.depth(), value.size()), (2, 5));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(Node);

/// What a [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ValueKind {
    /// No value.
    Null,
    /// True or false.
    Bool,
    /// A [`Number`].
    Number,
    /// A string.
    Text,
    /// The id of a value that is kept elsewhere.
    Reference,
    /// Numbers that belong together, such as a point.
    Vector,
    /// Values in order, with duplicates.
    List,
    /// Values by key.
    Object,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Node {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(Arc<str>),
    Reference(Arc<str>),
    Nested(Arc<Nested>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Nested {
    kind: ValueKind,
    /// One for each child of an object, in strictly rising order, and otherwise none.
    keys: Box<[Arc<str>]>,
    children: Box<[Value]>,
    depth: usize,
    size: u64,
    has_references: bool,
}

impl Value {
    /// The greatest [`depth`](Self::depth) of any value. It is what makes recursion over values safe.
    pub const MAX_DEPTH: usize = 512;
    /// No value.
    pub const NULL: Self = Self(Node::Null);

    /// A reference to the value that has this id.
    pub fn reference(id: &str) -> Self {
        Self(Node::Reference(id.into()))
    }

    /// A vector.
    pub fn vector(numbers: impl IntoIterator<Item = impl Into<Number>>) -> Self {
        Self::nest(ValueKind::Vector, [].into(), numbers.into_iter().map(|number| number.into().into()).collect())
    }

    /// A list. Fails if it would be deeper than [`MAX_DEPTH`](Self::MAX_DEPTH).
    pub fn list(children: impl IntoIterator<Item = impl Into<Self>>) -> Result<Self> {
        Self::nest(ValueKind::List, [].into(), children.into_iter().map(Into::into).collect()).within_limit()
    }

    /// An object, or what it spells. Fails if a key appears twice, or if it would be too deep.
    pub fn object(fields: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Self>)>) -> Result<Self> {
        let mut fields: Vec<(Arc<str>, Self)> =
            fields.into_iter().map(|(key, value)| (key.as_ref().into(), value.into())).collect();
        if let [(key, value)] = &fields[..]
            && let Some(spelled) = json::spelled(key, value)
        {
            return Ok(spelled);
        }
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        for pair in fields.windows(2) {
            require(pair[0].0 != pair[1].0, "a key", format_args!("{:?}", pair[0].0), "unique in its object")?;
        }
        let (keys, children): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        Self::nest(ValueKind::Object, keys.into(), children.into()).within_limit()
    }

    /// What this is.
    pub fn kind(&self) -> ValueKind {
        match &self.0 {
            Node::Null => ValueKind::Null,
            Node::Bool(_) => ValueKind::Bool,
            Node::Number(_) => ValueKind::Number,
            Node::Text(_) => ValueKind::Text,
            Node::Reference(_) => ValueKind::Reference,
            Node::Nested(nested) => nested.kind,
        }
    }

    /// The bool, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Node::Bool(bool) = self.0 { Some(bool) } else { None }
    }

    /// The number, if this is one.
    pub fn as_number(&self) -> Option<Number> {
        if let Node::Number(number) = self.0 { Some(number) } else { None }
    }

    /// The text, if this is text.
    pub fn as_text(&self) -> Option<&str> {
        if let Node::Text(text) = &self.0 { Some(text) } else { None }
    }

    /// The id, if this is a reference.
    pub fn as_reference(&self) -> Option<&str> {
        if let Node::Reference(id) = &self.0 { Some(id) } else { None }
    }

    /// The members of a vector or a list, or an object's values in the order of their keys. Other values have none.
    pub fn children(&self) -> &[Self] {
        self.nested().map_or(&[], |nested| &nested.children)
    }

    /// The key of an object's child.
    pub fn key(&self, index: usize) -> Option<&str> {
        self.keys().get(index).map(|key| &**key)
    }

    /// An object's value for `key`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.children().get(self.keys().binary_search_by(|other| (**other).cmp(key)).ok()?)
    }

    /// 0 for a scalar or a reference, and otherwise one more than the deepest child: 1 for `[]`. Costs O(1).
    pub fn depth(&self) -> usize {
        self.nested().map_or(0, |nested| nested.depth)
    }

    /// How many values this is made of, itself included. Costs O(1).
    pub fn size(&self) -> u64 {
        self.nested().map_or(1, |nested| nested.size)
    }

    pub(crate) fn is_nested(&self) -> bool {
        self.nested().is_some()
    }

    pub(crate) fn keys(&self) -> &[Arc<str>] {
        self.nested().map_or(&[], |nested| &nested.keys)
    }

    pub(crate) fn has_references(&self) -> bool {
        self.nested().map_or(self.kind() == ValueKind::Reference, |nested| nested.has_references)
    }

    /// The same for all clones of a nested value, while one of them lives.
    pub(crate) fn address(&self) -> usize {
        self.nested().map_or(0, |nested| std::ptr::from_ref(nested).addr())
    }

    /// An object with the same keys and as many new children, or else a list of them.
    pub(crate) fn with_children(&self, children: Vec<Self>) -> Result<Self> {
        let kind = if self.kind() == ValueKind::Object { ValueKind::Object } else { ValueKind::List };
        Self::nest(kind, self.keys().into(), children.into()).within_limit()
    }

    pub(crate) fn empty() -> Self {
        Self::nest(ValueKind::List, [].into(), [].into())
    }

    fn nested(&self) -> Option<&Nested> {
        if let Node::Nested(nested) = &self.0 { Some(nested) } else { None }
    }

    fn nest(kind: ValueKind, keys: Box<[Arc<str>]>, children: Box<[Self]>) -> Self {
        let depth = 1 + children.iter().map(Self::depth).max().unwrap_or(0);
        let size = children.iter().map(Self::size).fold(1, u64::saturating_add);
        let has_references = children.iter().any(Self::has_references);
        Self(Node::Nested(Arc::new(Nested { kind, keys, children, depth, size, has_references })))
    }

    fn within_limit(self) -> Result<Self> {
        check_depth(self.depth()).map(|()| self)
    }
}

fn check_depth(depth: usize) -> Result<()> {
    require(depth <= Value::MAX_DEPTH, "the depth of nesting", depth, "at most 512")
}

impl Numeric for Value {
    fn number(&self) -> Option<Number> {
        self.as_number()
    }
}

/// `None` is null, so an aggregate's result converts as it is.
///
/// ```
/// use recant_operators::Value;
///
/// assert_eq!([Some(2.5), None].map(Value::from), [Value::from(2.5), Value::NULL]);
/// ```
impl<V: Into<Value>> From<Option<V>> for Value {
    fn from(value: Option<V>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}

macro_rules! from_scalars {
    ($($node:ident: $($scalar:ty),*;)*) => {$($(
        impl From<$scalar> for Value {
            fn from(scalar: $scalar) -> Self {
                Self(Node::$node(scalar.into()))
            }
        }
    )*)*};
}
from_scalars! {
    Bool: bool;
    Number: Number, i32, i64, u32, u64, usize, f64;
    Text: &str, String;
}
