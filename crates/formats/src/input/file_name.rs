//! The name by which a state knows a file.

use std::io;
use std::path::{self, Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A file keeps its name when the state moves without it, and when the two move together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileName {
    absolute: String,
    from_state: String,
}

impl FileName {
    /// A link keeps its own name, so that pointing it at tomorrow's export changes the file.
    pub fn new(file: &Path, state: &Path) -> io::Result<Self> {
        let file = path::absolute(file)?;
        let file = file.parent().unwrap_or(&file).canonicalize()?.join(file.file_name().unwrap_or_default());
        let state = Path::new(".").join(state).canonicalize()?;
        let shared = file.components().zip(state.components()).take_while(|(a, b)| a == b).count();
        let up = state.components().skip(shared).map(|_| Component::ParentDir);
        let from_state: PathBuf = up.chain(file.components().skip(shared)).collect();
        Ok(Self { absolute: file.display().to_string(), from_state: from_state.display().to_string() })
    }

    pub fn is(&self, other: &Self) -> bool {
        self.absolute == other.absolute || self.from_state == other.from_state
    }

    pub fn is_rotation_of(&self, base: &Self) -> bool {
        is_rotation(&self.absolute, &base.absolute) || is_rotation(&self.from_state, &base.from_state)
    }

    pub fn shown(&self) -> &str {
        &self.absolute
    }
}

/// The names of which this one may be a rotation, the shortest first.
pub fn bases(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['.', '-', '_']).map(|(at, _)| &name[..at]).filter(|base| is_rotation(name, base))
}

/// Whether `name` is `base` with a number or a date after it, the ending of a packed file, or both.
fn is_rotation(name: &str, base: &str) -> bool {
    let Some(suffix) = name.strip_prefix(base).filter(|suffix| !suffix.is_empty()) else { return false };
    let suffix = [".gz", ".zst", ".zstd"].iter().find_map(|ending| suffix.strip_suffix(ending)).unwrap_or(suffix);
    match suffix.as_bytes() {
        [] => true,
        [b'.' | b'-' | b'_', b'0'..=b'9', rest @ ..] => {
            rest.iter().all(|b| b.is_ascii_digit() || b".-_:TZ".contains(b))
        }
        _ => false,
    }
}

#[test]
fn a_rotated_name_adds_only_a_number_or_a_date_and_a_packing() {
    for name in ["app.log.1", "app.log.12.gz", "app.log-20260105.zst", "app.log.2026-01-05T10", "app.log.gz"] {
        assert!(is_rotation(name, "app.log"), "{name}");
    }
    for name in ["app.log", "app.log.bak", "app.log2", "app.log.1.csv", "app.1.log", "app.log.1/app.log"] {
        assert!(!is_rotation(name, "app.log"), "{name}");
    }
}
