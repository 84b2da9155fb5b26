//! The fields of one JSON document. Those that the job does not read are checked and skipped, never built.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use smallvec::{SmallVec, smallvec};

use super::json_text::{Strings, compact, quote_non_finite, replace_non_finite};
use super::path;
use super::value::{Complaint, Fields, Value, quoted};
use recant_plan::names::{Names, same_name};

/// Up to so many keys, comparing a member with each costs less than looking it up.
const MOST_SCANNED: usize = 32;
pub const MOST_LEVELS: usize = 512;
pub const TOO_DEEP: &str = "the document has more than 512 levels of nesting; flatten it";

/// The job's columns as a tree of keys.
#[derive(Default)]
pub struct Paths {
    key: String,
    /// The columns whose path ends here.
    columns: Vec<usize>,
    children: Vec<Paths>,
    /// The children's keys.
    keys: Names,
    /// Whether a key that is not among the children is an error.
    is_complete: bool,
}

impl Paths {
    /// A name among the `literal` ones is one key, even if it looks like a path.
    pub fn new(names: &[String], literal: &[String], is_complete: bool) -> Result<Self, String> {
        let mut root = Self { is_complete, ..Self::default() };
        let literal = Names::new(literal);
        for (column, name) in names.iter().enumerate() {
            let key = literal.contains(name).then(|| vec![name.trim().to_owned()]);
            let keys = key
                .or_else(|| path::parse(name))
                .ok_or_else(|| format!("{name:?} is not a JSON path; write a.b, or [\"a.b\"] for a key with a dot"))?;
            keys.into_iter().fold(&mut root, Self::child).columns.push(column);
        }
        Ok(root)
    }

    fn child(&mut self, key: String) -> &mut Self {
        let index =
            self.keys.positions(&key).iter().copied().find(|&child| self.children[child].key == key).unwrap_or_else(
                || {
                    self.keys.push(&key);
                    self.children.push(Self { key, ..Self::default() });
                    self.children.len() - 1
                },
            );
        &mut self.children[index]
    }

    /// Puts the raw JSON of each column that `object` has in its place in `fields`.
    #[inline]
    pub fn extract<'a>(&self, object: &'a str, fields: &mut Fields<'a>) -> Result<(), String> {
        self.extract_standard(object, fields).or_else(|why| self.extract_non_finite(object, fields, why))
    }

    /// The parser is shown a number of the same length for each NaN or infinity, so the fields are in the same places.
    #[cold]
    fn extract_non_finite<'a>(&self, object: &'a str, fields: &mut Fields<'a>, why: String) -> Result<(), String> {
        let Cow::Owned(masked) = replace_non_finite(object, |word, _| "1".repeat(word.len())) else { return Err(why) };
        let mut found = Fields::from_elem("", fields.len());
        self.extract_standard(&masked, &mut found).map_err(|why| why.replace(&quoted(&masked), &quoted(object)))?;
        for (field, found) in fields.iter_mut().zip(found).filter(|(_, found)| !found.is_empty()) {
            *field = &object[found.as_ptr().addr() - masked.as_ptr().addr()..][..found.len()];
        }
        Ok(())
    }

    fn extract_standard<'a>(&self, object: &'a str, fields: &mut Fields<'a>) -> Result<(), String> {
        let mut deserializer = serde_json::Deserializer::from_str(object);
        let found = deserializer.deserialize_map(Members(self));
        let (found, stranger) =
            found.and_then(|found| deserializer.end().map(|()| found)).map_err(|e| malformed(object, &e))?;
        if stranger {
            return Err(format!(
                "{} has a key that the first rows lack; give it to the first row too, as null",
                quoted(object)
            ));
        }
        for (child, found) in self.children.iter().zip(found) {
            if found.is_repeated {
                return Err(format!("the key {} appears twice in one object; keep one", quoted(&child.key)));
            }
            for &column in &child.columns {
                fields[column] = found.json;
            }
            if !child.children.is_empty() && found.json.starts_with('{') {
                child.extract_standard(found.json, fields)?;
            }
        }
        Ok(())
    }
}

pub fn string(text: Option<&str>) -> String {
    serde_json::Value::from(text).to_string()
}

#[cold]
pub fn malformed(record: &str, error: &serde_json::Error) -> String {
    if error.is_data() {
        return format!("{} is not an object; each row must be one whole JSON object", quoted(record));
    }
    let (message, line) =
        (error.to_string(), record.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default());
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    // A long row is shown cut short, so the place itself has to be shown too.
    let place = match line.floor_char_boundary(error.column().saturating_sub(1)) {
        start if error.is_eof() || (start == 0 && error.line() == 1) => String::new(),
        start => format!(" at {}", quoted(&line[start..])),
    };
    format!("{} is not valid JSON ({cause}{place}); each row must be one whole JSON object", quoted(record))
}

/// The member that best fits a wanted key. One spelled exactly as wanted beats those that differ in case or spaces.
#[derive(Clone, Copy, Default)]
struct Found<'a> {
    json: &'a str,
    fit: Fit,
    is_repeated: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    #[default]
    None,
    Loose,
    Exact,
}

/// Visits an object, finds a member for each child, and says whether it met one that must not be there.
struct Members<'p>(&'p Paths);

impl<'de> Visitor<'de> for Members<'_> {
    type Value = (SmallVec<[Found<'de>; 8]>, bool);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut found, mut stranger): Self::Value = (smallvec![Found::default(); self.0.children.len()], false);
        while let Some(fits) = map.next_key_seed(Fits(self.0))? {
            if fits.is_empty() {
                stranger |= self.0.is_complete;
                map.next_value::<IgnoredAny>()?;
                continue;
            }
            let json = map.next_value::<&RawValue>()?.get();
            for (index, fit) in fits {
                if fit >= found[index].fit {
                    found[index] = Found { json, fit, is_repeated: fit == found[index].fit };
                }
            }
        }
        Ok((found, stranger))
    }
}

/// Visits a member's key, and says which of the children it fits.
struct Fits<'p>(&'p Paths);

impl<'de> DeserializeSeed<'de> for Fits<'_> {
    type Value = SmallVec<[(usize, Fit); 2]>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Fits<'_> {
    type Value = SmallVec<[(usize, Fit); 2]>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        let (Paths { children, keys, .. }, mut fits) = (self.0, SmallVec::new());
        let mut try_child = |index: usize| {
            if children[index].key == key {
                fits.push((index, Fit::Exact));
            } else if same_name(&children[index].key, key) {
                fits.push((index, Fit::Loose));
            }
        };
        match children.len() {
            ..=MOST_SCANNED => (0..children.len()).for_each(try_child),
            _ => keys.positions(key).iter().for_each(|&index| try_child(index)),
        }
        Ok(fits)
    }
}

/// The value of a field from [`Paths::extract`], which is empty if the document lacks it.
#[inline]
pub fn value(json: &str) -> Result<Value<'_>, Complaint> {
    Ok(match json.as_bytes() {
        [] | b"null" => Value::Null,
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => Value::Text(json[1..json.len() - 1].into()),
        [b'"', ..] => {
            let text: String =
                serde_json::from_str(json).map_err(|_| "has half of a surrogate pair; mend the escape")?;
            Value::Text(text.into())
        }
        b"Infinity" => Value::JsonNumber("inf"),
        b"-Infinity" => Value::JsonNumber("-inf"),
        [b'-' | b'0'..=b'9' | b'N', ..] => Value::JsonNumber(json),
        _ => Value::JsonOther(compact(json)),
    })
}

pub fn is_too_deep(record: &[u8]) -> bool {
    if record.len() <= MOST_LEVELS || memchr::memchr2_iter(b'[', b'{', record).nth(MOST_LEVELS).is_none() {
        return false;
    }
    let (mut strings, mut depth) = (Strings::default(), 0_usize);
    record.iter().filter(|&&byte| !strings.holds(byte.into())).any(|byte| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MOST_LEVELS
    })
}

/// The members of an object, in order. Anything else has none.
pub fn members(object: &str) -> IndexMap<String, &RawValue> {
    serde_json::from_str(object).unwrap_or_default()
}

/// An object with the JSON that `rewrite` gives for each key and value.
pub fn rewrite_members<'a>(
    object: &'a str,
    mut rewrite: impl FnMut(&str, &'a str) -> Result<Cow<'a, str>, String>,
) -> Result<String, String> {
    let members = members(object).into_iter().map(|(key, value)| {
        let value = rewrite(&key, value.get())?;
        Ok(format!("{}:{value}", serde_json::Value::from(key)))
    });
    Ok(format!("{{{}}}", members.collect::<Result<Vec<_>, String>>()?.join(",")))
}

/// The keys of an object, as column names.
pub fn top_level_columns(object: &str) -> Vec<String> {
    members(&quote_non_finite(object)).keys().map(|key| path::join("", key)).collect()
}

/// The columns of a document down to `levels` levels, for messages.
pub fn column_names(parent: &str, json: &str, levels: usize) -> Vec<String> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap_or_default();
    let names = members.iter().flat_map(|(key, json)| {
        let name = path::join(parent, key);
        let inner = if levels > 1 { column_names(&name, json.get(), levels - 1) } else { Vec::new() };
        if inner.is_empty() { vec![name] } else { inner }
    });
    names.collect()
}
