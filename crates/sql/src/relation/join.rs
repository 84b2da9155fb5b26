//! Joins. The engine matches on keys, so any further condition is a filter, and tells which rows have had a match.

use datafusion_common::{Result, ScalarValue};
use datafusion_expr::utils::{conjunction, split_conjunction};
use datafusion_expr::{BinaryExpr, Expr, Operator as Op, lit};
use recant_plan::Operator;
use recant_plan::operators::{Asof, Band, Join, JoinKind, Matching, Ties};

use super::{Relation, column, index_of, indexes_in, null, positioned};
use crate::functions::arithmetic::{Arithmetic, Operation};
use crate::functions::call_to;

/// Two relations, and what makes a row of each a pair.
#[derive(Clone)]
pub struct Pairing {
    pub sides: [Relation; 2],
    pub keys: [Vec<usize>; 2],
    pub nulls_match: bool,
    /// Over the left columns and then the right ones.
    pub condition: Option<Expr>,
}

impl Pairing {
    pub fn on(sides: [Relation; 2], keys: [Vec<usize>; 2]) -> Self {
        Self { sides, keys, nulls_match: true, condition: None }
    }

    /// The columns of both sides or, for a semi-join or an anti-join, of the left.
    pub fn join(&self, kind: JoinKind) -> Result<Relation> {
        let [left, right] = &self.sides;
        match (kind, &self.condition) {
            (JoinKind::Inner, _) => {
                let band = self.equal_times().or_else(|| self.band());
                let conditions = self.condition.iter().flat_map(split_conjunction);
                let rest = conjunction(conditions.filter(|it| !self.is_ensured(it, band.as_ref())).cloned());
                self.by_keys(kind, band)?.filter(rest)
            }
            (JoinKind::Semi | JoinKind::Anti, None) => {
                let (sides, keys) = (
                    [left.clone(), right.select(&self.keys[1])?],
                    [self.keys[0].clone(), (0..self.keys[1].len()).collect()],
                );
                let narrow = Self { sides, keys, ..self.clone() };
                narrow.by_keys(kind, narrow.equal_times())
            }
            (_, None) => self.by_keys(kind, self.equal_times()),
            (JoinKind::Semi | JoinKind::Anti, _) => self.singles(0, kind, &self.join(JoinKind::Inner)?),
            _ => {
                let mut parts = vec![self.join(JoinKind::Inner)?];
                for side in [0, 1].into_iter().filter(|&side| kind != [JoinKind::Right, JoinKind::Left][side]) {
                    let own = Vec::from_iter(self.sides[side].all().into_iter().map(column));
                    let nulls: Vec<_> = self.sides[1 - side].types.iter().map(null).collect::<Result<_>>()?;
                    let padded = if side == 0 { [own, nulls] } else { [nulls, own] }.concat();
                    parts.push(self.singles(side, JoinKind::Anti, &parts[0])?.project(&padded, &[])?);
                }
                Relation::union(&parts)
            }
        }
    }

    /// Each left row with the last right row whose position is at or before its own, or with nulls.
    pub fn asof(&self, positions: [usize; 2]) -> Result<Relation> {
        self.with(Matching::Asof(Asof { positions, ranks: Vec::new(), ties: Ties::ByValue }), None)
    }

    /// Each left row with whether it has a match. If it `is_in`, the first keys are the two values of SQL's `IN`, which
    /// is null where a null might have matched.
    pub fn marked(&self, is_in: bool) -> Result<Relation> {
        let (misses, unknown) = if is_in { self.not_in()? } else { (self.join(JoinKind::Anti)?, Vec::new()) };
        let marks = [(self.join(JoinKind::Semi)?, Some(true)), (misses, Some(false))];
        let marked = marks
            .into_iter()
            .chain(unknown.into_iter().map(|rows| (rows, None)))
            .map(|(rows, mark)| Ok(rows.extend(&[lit(ScalarValue::Boolean(mark))])?.0));
        Relation::union(&marked.collect::<Result<Vec<_>>>()?)
    }

    /// The left rows for which `IN` is false, and those for which it is null. The first keys are its two values.
    pub fn not_in(&self) -> Result<(Relation, Vec<Relation>)> {
        let [value, item] = [0, 1].map(|side| column(self.keys[side][0]));
        let in_scope = |left, right| Self {
            sides: [left, right],
            keys: self.keys.clone().map(|keys| keys[1..].to_vec()),
            ..self.clone()
        };
        let with_nulls = in_scope(self.join(JoinKind::Anti)?, self.sides[1].filter(Some(item.is_null()))?);
        let rest = with_nulls.join(JoinKind::Anti)?;
        let nulls = in_scope(rest.filter(Some(value.clone().is_null()))?, self.sides[1].clone());
        let misses = Relation::union(&[rest.filter(Some(value.is_not_null()))?, nulls.join(JoinKind::Anti)?])?;
        Ok((misses, vec![with_nulls.join(JoinKind::Semi)?, nulls.join(JoinKind::Semi)?]))
    }

    /// The same, with the sides exchanged.
    pub fn flipped(&self) -> Result<Self> {
        let ([left, right], [left_keys, right_keys]) = (self.sides.clone(), self.keys.clone());
        let moved = |index: usize| index.checked_sub(left.width()).unwrap_or(index + right.width());
        let flip = |condition| positioned(condition, |own| Ok(moved(own.name.parse().unwrap_or_default())));
        let condition = self.condition.as_ref().map(flip).transpose()?;
        Ok(Self { sides: [right, left], keys: [right_keys, left_keys], nulls_match: self.nulls_match, condition })
    }

    /// The rows of one `side` that are among the `pairs`, or for an anti-join those that are not. Rows that are alike in
    /// all that the join reads have the same matches.
    fn singles(&self, side: usize, kind: JoinKind, pairs: &Relation) -> Result<Relation> {
        let (own, first) = (&self.sides[side], side * self.sides[0].width());
        let read = indexes_in(&self.condition)
            .into_iter()
            .filter_map(|it| it.checked_sub(first).filter(|it| *it < own.width()));
        let read: Vec<_> = self.keys[side].iter().copied().chain(read).collect();
        let in_pairs = read.iter().map(|column| first + column).collect();
        Self::on([own.clone(), pairs.clone()], [read, in_pairs]).join(kind)
    }

    fn by_keys(&self, kind: JoinKind, band: Option<Band>) -> Result<Relation> {
        self.with(Matching::Equal(kind), band)
    }

    fn with(&self, matching: Matching, band: Option<Band>) -> Result<Relation> {
        let [left, right] = &self.sides;
        let join = Join { keys: self.keys.clone(), matching, nulls_match: self.nulls_match, shows_all: true, band };
        let types = [&left.types[..], if join.shows_right() { &right.types } else { &[] }].concat();
        left.then("join", Operator::Join(join), &[right], types)
    }

    fn have_watermarks(&self, times: [usize; 2]) -> bool {
        (0..2).all(|side| self.sides[side].plan.bound(times[side]).is_some())
    }

    fn equal_times(&self) -> Option<Band> {
        let mut pairs = self.keys[0].iter().zip(&self.keys[1]).map(|(&left, &right)| [left, right]);
        pairs.find(|&times| self.have_watermarks(times)).map(|times| Band { times, apart: 0..=0 })
    }

    /// One that holds every pair which passes the condition.
    fn band(&self) -> Option<Band> {
        let limits: Vec<_> =
            split_conjunction(self.condition.as_ref()?).into_iter().flat_map(|it| self.limits(it)).collect();
        limits.iter().filter(|(times, ..)| self.have_watermarks(*times)).find_map(|&(times, ..)| {
            let of = |is_upper| limits.iter().filter(move |it| (it.0, it.1) == (times, is_upper)).map(|it| it.2);
            Some(Band { times, apart: of(false).max()?..=of(true).min()? })
        })
    }

    /// Whether every pair within the `band` passes the `comparison`.
    fn is_ensured(&self, comparison: &Expr, band: Option<&Band>) -> bool {
        let (Expr::BinaryExpr(BinaryExpr { op: Op::LtEq | Op::GtEq, .. }), Some(band), [(times, is_upper, limit)]) =
            (comparison, band, &self.limits(comparison)[..])
        else {
            return false;
        };
        // Where the clocks change, a limit may be wider than its comparison.
        self.sides[0].settings.is_steady()
            && *times == band.times
            && if *is_upper { band.apart.end() <= limit } else { band.apart.start() >= limit }
    }

    /// What a comparison says of a right time less a left time: the columns, whether it is an upper limit, and the limit.
    fn limits(&self, comparison: &Expr) -> Vec<([usize; 2], bool, i64)> {
        let limit = |lesser: &Expr, greater: &Expr| {
            let ((low, low_offsets), (high, high_offsets), width) =
                (self.shifted(lesser)?, self.shifted(greater)?, self.sides[0].width());
            // The greater column less the lesser is at least this.
            let least = low_offsets[0].checked_sub(high_offsets[1]).filter(|it| it.unsigned_abs() < 1 << 62)?;
            match (low.checked_sub(width), high.checked_sub(width)) {
                (None, Some(right)) => Some(([low, right], false, least)),
                (Some(right), None) => Some(([high, right], true, -least)),
                _ => None,
            }
        };
        let limits = match comparison {
            Expr::BinaryExpr(BinaryExpr { left, op: Op::Lt | Op::LtEq, right }) => [limit(left, right), None],
            Expr::BinaryExpr(BinaryExpr { left, op: Op::Gt | Op::GtEq, right }) => [limit(right, left), None],
            Expr::Between(it) if !it.negated => [limit(&it.low, &it.expr), limit(&it.expr, &it.high)],
            _ => [None, None],
        };
        limits.into_iter().flatten().collect()
    }

    /// A column, and the least and the most that the expression adds to it.
    fn shifted(&self, expr: &Expr) -> Option<(usize, [i64; 2])> {
        let (time, op, length) = match (expr, call_to::<Arithmetic>(expr)) {
            (Expr::BinaryExpr(BinaryExpr { left, op, right }), _) => (&**left, *op, &**right),
            (_, Some((&Arithmetic { operation: Operation::Binary(op), .. }, [left, right]))) => (left, op, right),
            _ => return Some((index_of(expr)?, [0, 0])),
        };
        let (time, length, settings) = (index_of(time)?, length.as_literal()?, &self.sides[0].settings);
        let kind = self.sides.iter().flat_map(|side| &side.types).nth(time)?;
        let sign = [(Op::Plus, 1), (Op::Minus, -1)].into_iter().find(|it| it.0 == op)?.1;
        let offset = settings.units(length, kind)?.checked_mul(sign)?;
        // Where the clocks change, days are not all as long.
        let has_days = matches!(length, ScalarValue::IntervalMonthDayNano(Some(interval)) if interval.days != 0);
        let slack = if has_days && !settings.is_steady() {
            settings.units(&ScalarValue::new_interval_mdn(0, 1, 0), kind)?
        } else {
            0
        };
        Some((time, [offset.checked_sub(slack)?, offset.checked_add(slack)?]))
    }
}
