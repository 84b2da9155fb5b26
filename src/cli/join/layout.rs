//! The columns of a join.

use recant_formats::input::Names;
use recant_formats::output::Column;
use recant_formats::row::{Cell, Key, Record};

use super::Cells;

/// Where each output cell comes from.
#[derive(Clone)]
pub struct Layout {
    /// For each of the left's columns that is a key: which key, and which of the right's columns has it, if one does.
    /// That fills it in where there is only a right row.
    left: Vec<Option<(usize, Option<usize>)>>,
    /// The keys that are not columns of their own, such as paths into a JSON object.
    nested_keys: Vec<usize>,
    right: Vec<usize>,
}

impl Layout {
    pub fn new(left: &[String], right: &[String], [left_keys, right_keys]: &[Vec<String>; 2]) -> (Vec<Column>, Self) {
        let [in_left, in_right, in_left_keys, in_right_keys] = [left, right, left_keys, right_keys].map(Names::new);
        let key_of = |name: &String| in_left_keys.position(name).map(|key| (key, in_right.position(&right_keys[key])));
        let layout = Self {
            left: left.iter().map(key_of).collect(),
            nested_keys: (0..left_keys.len()).filter(|&key| !in_left.contains(&left_keys[key])).collect(),
            right: (0..right.len()).filter(|&index| !in_right_keys.contains(&right[index])).collect(),
        };
        let mut names: Vec<_> =
            left.iter().chain(layout.nested_keys.iter().map(|&key| &left_keys[key])).cloned().collect();
        let mut taken = Names::new(&names);
        for &index in &layout.right {
            let mut name = right[index].clone();
            while taken.contains(&name) || (name != right[index] && in_right.contains(&name)) {
                name.insert_str(0, "right_");
            }
            taken.push(&name);
            names.push(name);
        }
        (names.iter().map(|name| Column::plain(name)).collect(), layout)
    }

    pub fn record(&self, key: &Key, left: Option<Cells>, right: Option<Cells>) -> Record {
        let key_cell = |index| key.cells().nth(index).unwrap_or(Cell::Null);
        let fill = |source: &Option<(usize, Option<usize>)>| match (*source, &right) {
            (Some((_, Some(column))), Some(right)) => right[column].clone(),
            (source, _) => source.map_or(Cell::Null, |(key, _)| key_cell(key)),
        };
        let mut cells = left.unwrap_or_else(|| self.left.iter().map(fill).collect());
        cells.extend(self.nested_keys.iter().copied().map(key_cell));
        cells.extend(self.right.iter().map(|&index| right.as_ref().map_or(Cell::Null, |right| right[index].clone())));
        Record { key: Key::default(), window: None, cells }
    }
}
