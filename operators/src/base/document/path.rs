//! Wildcard paths, and walks that follow them.

use std::fmt::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Document, Node};
use crate::Result;
use crate::base::error::require;

/// Where values stand in documents, with all the elements of an array in one place: `$.a.b[*].c`.
///
/// A key is quoted, as in `$["a.b"]`, if it is empty, holds a dot, a bracket or a control character, or starts or ends
/// with a space. So different places have different text. Paths sort by their text.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Path(Arc<str>);

/// The way from an array or an object to a value in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    /// To the field with this key.
    Key(&'a str),
    /// To any element.
    Element,
}

impl Path {
    /// `$`, the document itself.
    pub fn root() -> Self {
        Self("$".into())
    }

    /// The path one step further.
    pub fn child(&self, step: Step) -> Self {
        Self(format!("{self}{step}").into())
    }

    /// `text` is `$` and then the text of steps.
    pub(crate) fn from_text(text: String) -> Self {
        Self(text.into())
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What the step adds to the text of a [`Path`].
impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_special = |c: char| matches!(c, '.' | '[' | ']') || c.is_control();
        match *self {
            Self::Element => f.write_str("[*]"),
            Self::Key(key) if key.is_empty() || key.contains(is_special) || key.trim() != key => {
                write!(f, "[{}]", serde_json::Value::from(key))
            }
            Self::Key(key) => f.write_char('.').and_then(|()| f.write_str(key)),
        }
    }
}

impl<'a> Node<'a> {
    /// The values directly inside this one, each with the step to it.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = (Step<'a>, Self)> {
        let fields = self.fields().map(|(key, value)| (Step::Key(key), value));
        fields.chain(self.elements().map(|element| (Step::Element, element)))
    }

    /// Visits every value inside this one, parents first. What `visit` returns for a value is handed to it again with
    /// each of that value's children, and `place` with the children of this one.
    ///
    /// A place can be a [`Path`], or cheaper, a running hash of one or its number in a table.
    pub fn walk<P>(self, place: &P, visit: &mut impl FnMut(&P, Step<'a>, Self) -> P) {
        for (step, child) in self.children() {
            let place = visit(place, step, child);
            if !child.is_leaf() {
                child.walk(&place, visit);
            }
        }
    }

    /// Visits each [leaf](Self::is_leaf) with the text of its path from here. A null is a leaf; what is absent is not.
    pub fn for_each_leaf(self, mut visit: impl FnMut(&str, Self)) {
        let mut path = String::from("$");
        if self.is_leaf() {
            visit(&path, self);
        }
        self.walk(&path.len(), &mut |&parent, step, node| {
            path.truncate(parent);
            path.write_fmt(format_args!("{step}")).expect("a string takes any text");
            if node.is_leaf() {
                visit(&path, node);
            }
            path.len()
        });
    }
}

const PATH_BYTES_OF_A_DOCUMENT: usize = 4 << 20;
const PATH_BYTES_OF_A_VALUE: usize = 256;

impl Document {
    /// Refuses a document whose values' paths, spelled out, take more than 4 MiB and 256 bytes for each value.
    ///
    /// Many values under long keys make that text quadratic in the size of the document. Check before spelling it out.
    pub fn check_paths(&self) -> Result<()> {
        if self.0.len() <= PATH_BYTES_OF_A_DOCUMENT.isqrt() {
            return Ok(());
        }
        let (mut total, mut allowed) = (0usize, PATH_BYTES_OF_A_DOCUMENT);
        self.root().walk(&1, &mut |parent, step, _| {
            let length = parent + if let Step::Key(key) = step { key.len() + 1 } else { "[*]".len() };
            total = total.saturating_add(length);
            allowed = allowed.saturating_add(PATH_BYTES_OF_A_VALUE);
            length
        });
        let expected = "at most 4 MiB and 256 bytes for each value";
        require(total <= allowed, "the text of the document's paths", format_args!("{total} bytes"), expected)
    }
}
