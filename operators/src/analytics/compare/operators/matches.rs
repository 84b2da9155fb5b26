//! Patterns in a key's successive relations.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use differential_dataflow::{ExchangeData, VecCollection};
use serde::{Deserialize, Serialize};

use super::Comparison;
use crate::aggregate::{Aggregate, Context};
use crate::base::error::require;
use crate::compare::Relation;
use crate::compare::expression::{Expression, Matcher};
use crate::core::sequence::roll;
use crate::sealed::Sealed;
use crate::{Frame, LogicalTime, Result, Value, Watermark};

/// A regular expression over [relations](Relation), whose matches must lie within a span of event time.
///
/// It has the relations' names, `.` for any, `|`, parentheses, and the repeats `*`, `+`, `?`, `{3}` and `{2,5}`. So
/// `increasing{3} decreasing` rises three times, and then falls.
#[derive(Clone, Debug)]
pub struct TracePattern {
    expression: Expression,
    span: i64,
}

impl TracePattern {
    /// Fails unless `span` is positive, and `expression` is one that needs at least one relation.
    pub fn new(expression: &str, span: i64) -> Result<Self> {
        require(span > 0, "the span of a pattern", span, "positive")?;
        Ok(Self { expression: Expression::new(expression)?, span })
    }
}

/// Successive items whose relations match a [`TracePattern`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match<P> {
    /// The position and the value of the first item.
    pub first: (P, Value),
    /// Those of the last.
    pub last: (P, Value),
    /// How many comparisons lie between them.
    pub comparisons: usize,
}

/// Finds patterns in the output of [`compare`](super::CompareRows::compare).
pub trait MatchRows<'s, T: LogicalTime, K: 'static, P: 'static>: Sealed {
    /// For each item at which a match ends, the longest one, with its key. Copies of an item count as one. `time` gives
    /// a position's event time, and must never fall as positions rise.
    ///
    /// A late or retracted item makes and unmakes the matches that end within one span after it. Each of those items is
    /// tried again, back to where the pattern fails: so w items in a span cost O(w) for a pattern of bounded length, and
    /// up to O(w²) for one with `*` or `+`. Items at one event time cost the square of their number. Without a
    /// `watermark` every comparison is kept, and with one a span of them.
    ///
    /// ```
    /// use recant_operators::compare::{MatchRows, TracePattern};
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let peak = TracePattern::new("increasing{3} decreasing", 10)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let row = |(day, price): (i64, i32)| ('a', (day, Value::from(price)));
    ///     let prices = scope.new_collection_from([(1, 5), (2, 6), (3, 0), (4, 8), (5, 9), (6, 4)].map(row)).1;
    ///     let mistakes = scope.new_collection_from([(3, 0)].map(row)).1.negate();
    ///     let comparisons = prices.concat(mistakes).compare(Evaluator::default()).comparisons;
    ///     let days = comparisons.matches(&peak, |day| *day, None).map(|(_, found)| (found.first.0, found.last.0));
    ///     days.assert_eq(scope.new_collection_from([(1, 6)]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    fn matches(
        self,
        pattern: &TracePattern,
        time: fn(&P) -> i64,
        watermark: Option<&Watermark<'s, T>>,
    ) -> VecCollection<'s, T, (K, Match<P>)>;
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, P: ExchangeData + Sync> MatchRows<'s, T, K, P>
    for VecCollection<'s, T, Comparison<K, P>>
{
    fn matches(
        self,
        pattern: &TracePattern,
        time: fn(&P) -> i64,
        watermark: Option<&Watermark<'s, T>>,
    ) -> VecCollection<'s, T, (K, Match<P>)> {
        let links = self.flat_map(move |Comparison { key, previous, current, outcome }| {
            let [from, to] = [previous, current].map(|entry| (entry.position, entry.value));
            let link = Link { time: time(&to.0), since: time(&from.0), to, from, relation: outcome.relation };
            (link.from != link.to).then(|| (key, (link.time, Arc::new(link))))
        });
        let (frame, span) = (Frame::span(pattern.span).expect("it is positive"), pattern.span);
        let (found, _) = roll(links, frame, Ending { matcher: pattern.expression.matcher().into(), span }, watermark);
        found.flat_map(|(key, (_, (link, matches)))| {
            let own = matches.binary_search_by(|found| found.last.cmp(&link.to)).ok()?;
            Some((key, matches[own].clone()))
        })
    }
}

/// Links sort as their sequence does.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Link<P> {
    time: i64,
    to: (P, Value),
    from: (P, Value),
    /// The event time of the earlier item.
    since: i64,
    relation: Relation,
}

/// The matches that end at a frame's last event time, in order.
#[derive(Clone)]
struct Ending {
    matcher: RefCell<Matcher>,
    span: i64,
}

impl<P: ExchangeData + Sync> Aggregate<Arc<Link<P>>> for Ending {
    type State = BTreeMap<Arc<Link<P>>, isize>;
    type Output = Arc<[Match<P>]>;

    fn make(&self) -> Self::State {
        BTreeMap::new()
    }

    fn update(&self, links: &mut Self::State, link: &Arc<Link<P>>, diff: isize) {
        let count = links.remove(link).unwrap_or(0).wrapping_add(diff);
        links.extend((count != 0).then(|| (link.clone(), count)));
    }

    fn merge(&self, links: &mut Self::State, other: &Self::State) {
        other.iter().for_each(|(link, &diff)| self.update(links, link, diff));
    }

    fn is_zero(&self, links: &Self::State) -> bool {
        links.is_empty()
    }

    fn read(&self, links: &Self::State, _: &Context) -> Self::Output {
        let now = links.last_key_value().map_or(0, |(link, _)| link.time);
        let longest = |last: &Arc<Link<P>>| {
            let back = links.range::<Arc<Link<P>>, _>(..=last).rev().map(|(link, _)| link);
            let mut back = back.take_while(|link| link.since >= now.saturating_sub(self.span));
            let comparisons = self.matcher.borrow_mut().longest(back.clone().map(|link| link.relation))?;
            Some(Match { first: back.nth(comparisons - 1)?.from.clone(), last: last.to.clone(), comparisons })
        };
        let found = Vec::from_iter(links.keys().rev().take_while(|link| link.time == now).filter_map(longest));
        found.into_iter().rev().collect()
    }

    fn heap_bytes(&self, links: &Self::State) -> usize {
        links.len() * size_of::<(Link<P>, [usize; 4])>()
    }
}
