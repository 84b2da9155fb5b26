//! The row of a motif, as the view reads it.

use recant_plan::Cell;

pub struct MotifRow<'a> {
    pub is_repeat: bool,
    pub motif: String,
    pub count: i64,
    pub path: &'a str,
    pub size: i64,
    pub json: &'a str,
}

impl<'a> MotifRow<'a> {
    pub fn new(cells: &'a [Cell]) -> Option<Self> {
        let [Cell::Text(kind), Cell::Text(motif), count, Cell::Text(path), size, Cell::Text(json)] = cells else {
            return None;
        };
        Some(Self {
            is_repeat: kind == "repeat",
            motif: motif.to_string(),
            count: count.integer()?,
            path,
            size: size.integer()?,
            json,
        })
    }
}
