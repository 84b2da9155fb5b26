//! Lag as a tree of `reduce`s over ever longer stretches of event time, so that a change re-reads little.
//!
//! One `reduce` for each key is 15 times slower.

use differential_dataflow::ExchangeData;

use crate::driver::Rows;
use crate::lap::Answer;
use crate::load::Row;

/// The bits of event time that the leaves drop, and then each level above them. The last holds the whole key.
const LEAF_BITS: u32 = 11;
const LEVEL_BITS: [u32; 3] = [4, 4, 63];

/// (number of the stretch, key)
type Stretch = (i64, u32);
/// (event time, value)
type Point = (i64, i64);
type Ends = (Point, Point);

/// What a stretch reduces to: the steps between its parts, and its first and last rows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    Step { from: i64, to: i64, sign: i8 },
    Ends(Ends),
}

pub fn lag(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    let mut level = link(rows.map(|(key, point)| ((point.0 >> LEAF_BITS, key), point)), |&point| (point, point));
    let mut links = level.clone();
    for bits in LEVEL_BITS {
        let parts = level.flat_map(move |((stretch, key), link)| match link {
            Link::Ends(ends) => Some(((stretch >> bits, key), ends)),
            Link::Step { .. } => None,
        });
        level = link(parts, |&ends| ends);
        links = links.concat(level.clone());
    }
    links.flat_map(|((_, key), link)| match link {
        Link::Step { from, to, sign } => Some([key.into(), from, to, sign.into()]),
        Link::Ends(_) => None,
    })
}

fn link<'s, V: ExchangeData>(
    parts: Rows<'s, (Stretch, V)>,
    ends: impl Fn(&V) -> Ends + 'static,
) -> Rows<'s, (Stretch, Link)> {
    let step = |from: Point, to: Point| Link::Step { from: from.0, to: to.0, sign: to.1.cmp(&from.1) as i8 };
    parts.reduce(move |_, parts, out| {
        let mut last = None;
        for &(part, copies) in parts {
            let (start, end) = ends(part);
            out.extend(last.replace(end).map(|last| (step(last, start), 1)));
            if copies > 1 {
                out.push((step(end, start), copies - 1));
            }
        }
        out.extend(last.map(|last| (Link::Ends((ends(parts[0].0).0, last)), 1)));
    })
}
