//! What a run's files are to the rows that a state already holds.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct KnownOptions {
    /// The inputs whose files are the whole table.
    pub snapshot: Vec<Side>,
    /// The inputs whose files are new rows, even if they look like earlier ones.
    pub append: Vec<Side>,
    /// The state's folder, from which files are named.
    pub folder: PathBuf,
}

/// Which of a job's inputs a flag is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
    Both,
}

impl Side {
    /// The side that a value such as `left:id` is for, and the rest of it.
    pub fn split(value: &str) -> (Self, &str) {
        match value.split_once(':') {
            Some(("left", rest)) => (Self::Left, rest),
            Some(("right", rest)) => (Self::Right, rest),
            _ => (Self::Both, value),
        }
    }

    pub fn has(self, input: usize) -> bool {
        self == Self::Both || self as usize == input
    }
}

impl KnownOptions {
    pub fn is_snapshot(&self) -> bool {
        !self.snapshot.is_empty()
    }

    pub fn is_appended(&self) -> bool {
        !self.append.is_empty()
    }

    pub fn names_a_side(&self) -> bool {
        self.snapshot.iter().chain(&self.append).any(|&side| side != Side::Both)
    }

    /// The flags as they apply to one input.
    pub fn of_input(&self, input: usize) -> Self {
        let own = |sides: &[Side]| sides.iter().copied().filter(|side| side.has(input)).collect();
        Self { snapshot: own(&self.snapshot), append: own(&self.append), folder: self.folder.clone() }
    }
}
