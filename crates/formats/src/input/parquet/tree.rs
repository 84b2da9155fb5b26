//! Puts rows together from their leaf columns, by the definition and repetition levels of each entry.
//!
//! The `parquet` crate can do so too, but it allocates each name and value of each row, and drops their logical types.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{Type, TypePtr};

use super::leaf::Leaf;
use crate::input::scanner::MOST_RECORD_BYTES;

pub struct Node {
    /// It is null below this definition level.
    definition: i16,
    leaves: Range<usize>,
    shape: Shape,
}

enum Shape {
    Leaf,
    /// Each name is the start of a JSON member.
    Struct(Vec<(String, Node)>),
    /// A list or, with keys, a map. An entry at the level `repetition` starts its next item.
    Repeated {
        repetition: i16,
        key: Option<Box<Node>>,
        item: Box<Node>,
    },
}

#[derive(Clone, Copy, Default)]
struct Levels {
    definition: i16,
    repetition: i16,
}

impl Levels {
    fn repeated(self) -> Self {
        Self { definition: self.definition + 1, repetition: self.repetition + 1 }
    }
}

/// Numbers the leaves in the order in which it meets them.
struct Builder {
    leaves: usize,
}

impl Builder {
    fn field(&mut self, field: &Type, levels: Levels) -> Node {
        match field.get_basic_info().repetition() {
            Repetition::REQUIRED => self.value(field, levels),
            Repetition::OPTIONAL => self.value(field, Levels { definition: levels.definition + 1, ..levels }),
            Repetition::REPEATED => {
                let item = self.value(field, levels.repeated());
                repeated(None, item, levels)
            }
        }
    }

    /// What a field holds once it is known to be there.
    fn value(&mut self, field: &Type, levels: Levels) -> Node {
        let Type::GroupType { basic_info, fields } = field else {
            self.leaves += 1;
            return Node { definition: levels.definition, leaves: self.leaves - 1..self.leaves, shape: Shape::Leaf };
        };
        let entry = match &fields[..] {
            [entry] if is_repeated(entry) => entry,
            _ => return self.structure(fields.iter(), levels),
        };
        let parts = if entry.is_group() { entry.get_fields() } else { &[] };
        // Older writers have no group between a list and its items.
        let is_item = entry.name() == "array" || entry.name().strip_suffix("_tuple") == Some(field.name());
        let (key, item) = match (basic_info.converted_type(), parts) {
            (ConvertedType::LIST, [item]) if !is_item && !is_repeated(item) => {
                (None, self.field(item, levels.repeated()))
            }
            (ConvertedType::LIST, _) => (None, self.value(entry, levels.repeated())),
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [key, item]) => {
                (Some(self.field(key, levels.repeated())), self.field(item, levels.repeated()))
            }
            _ => return self.structure(fields.iter(), levels),
        };
        repeated(key, item, levels)
    }

    fn structure<'a>(&mut self, fields: impl Iterator<Item = &'a TypePtr>, levels: Levels) -> Node {
        let first = self.leaves;
        let member =
            |field: &TypePtr| (format!("{}:", serde_json::Value::from(field.name())), self.field(field, levels));
        let shape = Shape::Struct(fields.map(member).collect());
        Node { definition: levels.definition, leaves: first..self.leaves, shape }
    }
}

fn is_repeated(field: &Type) -> bool {
    field.get_basic_info().repetition() == Repetition::REPEATED
}

fn repeated(key: Option<Node>, item: Node, levels: Levels) -> Node {
    let leaves = key.as_ref().unwrap_or(&item).leaves.start..item.leaves.end;
    let shape = Shape::Repeated { repetition: levels.repetition + 1, key: key.map(Box::new), item: Box::new(item) };
    Node { definition: levels.definition, leaves, shape }
}

impl Node {
    pub fn row<'a>(fields: impl Iterator<Item = &'a TypePtr>) -> Self {
        Builder { leaves: 0 }.structure(fields, Levels::default())
    }

    /// Writes the node's next value as JSON, and moves its leaves past it.
    pub fn write(&self, leaves: &mut [Leaf], json: &mut Vec<u8>) -> Result<()> {
        // This only bounds the memory. The exact limit is kept where the text is read.
        if json.len() > 2 * MOST_RECORD_BYTES {
            return Err(too_long());
        }
        let definition = leaves[self.leaves.clone()].first().map_or(0, Leaf::definition);
        match &self.shape {
            _ if definition < self.definition => self.write_nothing(leaves, json, "null"),
            Shape::Leaf => leaves[self.leaves.start].write(json)?,
            Shape::Struct(members) => {
                json.push(b'{');
                for (index, (name, member)) in members.iter().enumerate() {
                    json.extend((index > 0).then_some(b','));
                    json.extend_from_slice(name.as_bytes());
                    member.write(leaves, json)?;
                }
                json.push(b'}');
            }
            Shape::Repeated { key, .. } if definition == self.definition => {
                self.write_nothing(leaves, json, if key.is_some() { "{}" } else { "[]" });
            }
            Shape::Repeated { repetition, key, item } => {
                json.push(if key.is_some() { b'{' } else { b'[' });
                loop {
                    key.iter().try_for_each(|key| key.write_as_key(leaves, json))?;
                    item.write(leaves, json)?;
                    if leaves[self.leaves.start].repetition() < *repetition {
                        break;
                    }
                    json.push(b',');
                }
                json.push(if key.is_some() { b'}' } else { b']' });
            }
        }
        Ok(())
    }

    fn write_nothing(&self, leaves: &mut [Leaf], json: &mut Vec<u8>, nothing: &str) {
        leaves[self.leaves.clone()].iter_mut().for_each(Leaf::skip);
        json.extend_from_slice(nothing.as_bytes());
    }

    fn write_as_key(&self, leaves: &mut [Leaf], json: &mut Vec<u8>) -> Result<()> {
        let start = json.len();
        self.write(leaves, json)?;
        if json[start] != b'"' {
            let key = json.split_off(start);
            serde_json::to_writer(&mut *json, str::from_utf8(&key)?).map_err(std::io::Error::from)?;
        }
        json.push(b':');
        Ok(())
    }
}

pub fn too_long() -> ParquetError {
    ParquetError::NYI("a row is longer than 64 MiB; leave out its largest column".into())
}
