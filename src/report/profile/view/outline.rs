//! Paths as a tree, without the long tail of an object whose keys are data.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::report::profile::paths::PathRow;

/// Of an object's keys, the most common are shown, so many at least and at most.
const FEWEST_KEYS: usize = 10;
const MOST_KEYS: usize = 200;
/// Between those, a key is shown if one of so many objects has it.
const RAREST: i64 = 20;

pub enum Line<'a> {
    /// With the last step of its path.
    Path(&'a str, &'a PathRow<'a>),
    MoreKeys(usize),
}

type Children<'a> = HashMap<&'a str, Vec<&'a PathRow<'a>>>;

/// The lines below `root`, each with its depth.
pub fn outline<'a>(root: &'a PathRow<'a>, rows: &'a [PathRow<'a>]) -> Vec<(usize, Line<'a>)> {
    let mut children = Children::default();
    for row in rows {
        parent(&row.path).into_iter().for_each(|parent| children.entry(parent).or_default().push(row));
    }
    let mut lines = Vec::new();
    descend(root, 1, &mut children, &mut lines);
    lines
}

fn descend<'a>(row: &'a PathRow<'a>, depth: usize, children: &mut Children<'a>, lines: &mut Vec<(usize, Line<'a>)>) {
    let mut inside = children.remove(row.path.as_str()).unwrap_or_default();
    inside.sort_by_cached_key(|child| Reverse(child.count("count")));
    let common = inside.partition_point(|child| child.count("count").saturating_mul(RAREST) >= row.count("count"));
    let hidden = inside.drain(common.clamp(FEWEST_KEYS, MOST_KEYS).min(inside.len())..).count();
    inside.sort_by_key(|child| &child.path);
    for child in inside {
        lines.push((depth, Line::Path(&child.path[row.path.len()..], child)));
        descend(child, depth + 1, children, lines);
    }
    lines.extend((hidden > 0).then_some((depth, Line::MoreKeys(hidden))));
}

/// A bare key has no dot or bracket, and a quoted one no bare quote.
fn parent(path: &str) -> Option<&str> {
    let end = match path.strip_suffix("\"]") {
        Some(rest) => rest.rfind("[\""),
        None => path.rfind(['.', '[']),
    };
    end.map(|end| &path[..end])
}
