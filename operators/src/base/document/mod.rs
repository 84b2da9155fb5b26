//! JSON documents that collections can hold, and the wildcard paths of their values.

mod bytes;
mod node;
mod parse;
mod path;
mod scalar;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};

pub use node::{Content, Elements, Fields, JsonType, Node};
pub use path::{Path, Step};
pub use scalar::Scalar;

use crate::{Error, Result, Value};

/// A JSON value, packed into one allocation. Cloning one costs O(1).
///
/// Documents are equal whatever the order of their keys, their spaces, their escapes and the spelling of their numbers.
/// Their order is the same everywhere, but means nothing. Numbers are [`Number`](crate::Number)s, so they are
/// exact up to 38 significant digits. A longer integer that would lose digits, a number beyond the floats, a key that
/// appears twice in an object and more than 512 levels of nesting are errors. Unlike in a [`Value`], no object has a
/// special meaning.
///
/// ```
/// use recant_operators::document::Document;
///
/// let order: Document = r#"{"id": 7.0, "items": [{"a.b": null}, {"a.b": "x"}]}"#.parse()?;
/// assert_eq!(order, r#"{"items":[{"a.b":null},{"a.b":"x"}],"id":7}"#.parse()?);
///
/// let mut leaves = Vec::new();
/// order.root().for_each_leaf(|path, leaf| leaves.push(format!("{path} {leaf}")));
/// assert_eq!(leaves, ["$.id 7", r#"$.items[*]["a.b"] null"#, r#"$.items[*]["a.b"] "x""#]);
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Document(Arc<[u8]>);

impl Document {
    /// The most levels of arrays and objects. It is what makes recursion over documents safe.
    pub const MAX_DEPTH: usize = Value::MAX_DEPTH;

    /// The whole document, to be read or walked.
    #[inline]
    pub fn root(&self) -> Node<'_> {
        Node(&self.0)
    }

    /// The document without the field that `keys` lead to, if it has one.
    pub fn without(&self, keys: &[impl AsRef<str>]) -> Self {
        let mut bytes = Vec::with_capacity(self.0.len());
        copy_without(self.root(), keys, &mut bytes);
        Self(bytes.into())
    }

    /// The same document, with each float as its [shortest decimal](crate::Number::shortest_decimal).
    pub fn shortest_decimal(&self) -> Self {
        // Only a document from damaged bytes does not read back.
        self.to_string().parse().unwrap_or_else(|_| self.clone())
    }
}

fn copy_without(node: Node, keys: &[impl AsRef<str>], out: &mut Vec<u8>) {
    let (Content::Object(fields), [first, rest @ ..]) = (node.content(), keys) else {
        return out.extend_from_slice(node.0);
    };
    let start = bytes::open(bytes::OBJECT, out);
    for (key, value) in fields.filter(|field| field.0 != first.as_ref() || !rest.is_empty()) {
        bytes::push_key(key, out);
        copy_without(value, if key == first.as_ref() { rest } else { &[] }, out);
    }
    bytes::close(start, out);
}

impl FromStr for Document {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        parse::pack(json).map(Self).map_err(|reason| Error::Malformed { format: "JSON", reason })
    }
}

impl From<Node<'_>> for Document {
    fn from(node: Node<'_>) -> Self {
        Self(node.0.into())
    }
}

/// References, vectors and numbers that are not finite become the objects that spell them, which can be too deep.
/// A float becomes its shortest decimal.
impl TryFrom<&Value> for Document {
    type Error = Error;

    fn try_from(value: &Value) -> Result<Self> {
        value.to_string().parse()
    }
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = Vec::<u8>::deserialize(deserializer)?;
        let document = Node(&bytes).is_well_formed(0).then(|| Self(bytes.into()));
        document.ok_or_else(|| de::Error::custom("not the bytes of a document"))
    }
}

/// Compact JSON, with an object's keys in order.
impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
