//! Joins on equal keys, or on keys and the latest position.

use std::ops::RangeInclusive;

use recant_operators::JoinKind;

use super::{Ties, listed};
use crate::error::{Error, Result};
use crate::names::Names;
use crate::schema::{Field, Schema};

#[derive(Clone, Debug)]
pub struct Join {
    /// Those of the left input and those of the right, in pairs.
    pub keys: [Vec<usize>; 2],
    pub matching: Matching,
    /// Whether a null key matches a null key.
    pub nulls_match: bool,
    /// Whether the output has every column of both sides. If not, a pair of keys shows as one column.
    pub shows_all: bool,
    /// For a join of equal keys whose inputs have watermarks.
    pub band: Option<Band>,
}

/// Rows match only if the right one's time less the left one's is in the range `apart`.
#[derive(Clone, Debug)]
pub struct Band {
    pub times: [usize; 2],
    pub apart: RangeInclusive<i64>,
}

#[derive(Clone, Debug)]
pub enum Matching {
    Equal(JoinKind),
    /// Each left row, with the last right row at or before its position.
    Asof(Asof),
}

#[derive(Clone, Debug)]
pub struct Asof {
    pub positions: [usize; 2],
    /// The right input's columns that order its rows at one position.
    pub ranks: Vec<usize>,
    pub ties: Ties,
}

/// Where the output's columns come from: the `left` ones, and then the `right` ones.
#[derive(Clone, Debug)]
pub struct JoinLayout {
    pub schema: Schema,
    pub left: Vec<usize>,
    pub right: Vec<usize>,
    /// For each of `left` that stands for a key, the right input's column that fills it in where there is no left row.
    pub fillers: Vec<Option<usize>>,
}

impl Join {
    pub fn new(keys: [Vec<usize>; 2], matching: Matching) -> Self {
        Self { keys, matching, nulls_match: false, shows_all: false, band: None }
    }

    /// Whether the output has the right input's columns.
    pub fn shows_right(&self) -> bool {
        !matches!(self.matching, Matching::Equal(JoinKind::Semi | JoinKind::Anti))
    }

    /// `shown` are the columns that each input [passes on](crate::Plan::shown).
    pub fn layout(&self, inputs: [&Schema; 2], shown: [Vec<usize>; 2]) -> Result<JoinLayout> {
        self.check(inputs)?;
        let name = |side: usize, column: usize| &inputs[side].fields[column].name;
        let names = |side: usize, columns: &[usize]| Names::new(columns.iter().map(|&column| name(side, column)));
        let [in_left, in_right] = [0, 1].map(|side| names(side, &shown[side]));
        let [left_keys, right_keys] =
            [0, 1].map(|side| names(side, if self.shows_all { &[] } else { &self.keys[side] }));

        // A key that is no column of its own, such as a path into a JSON object, becomes one.
        let nested = self.keys[0].iter().filter(|&&key| !in_left.contains(name(0, key)));
        let left: Vec<_> = shown[0].iter().chain(nested).copied().collect();
        let filler = |&column: &usize| {
            let key = self.keys[1][left_keys.position(name(0, column))?];
            let as_typed = in_right.position(name(1, key)).filter(|_| in_left.contains(name(0, column)));
            Some(as_typed.map_or(key, |index| shown[1][index]))
        };
        let is_shown = |&column: &usize| self.shows_right() && !right_keys.contains(name(1, column));
        let right: Vec<_> = shown[1].iter().copied().filter(is_shown).collect();

        let (mut fields, mut taken) = (inputs[0].pick(&left)?, names(0, &left));
        for field in inputs[1].pick(&right)? {
            let mut name = field.name.clone();
            while taken.contains(&name) || (name != field.name && in_right.contains(&name)) {
                name.insert_str(0, "right_");
            }
            taken.push(&name);
            fields.push(Field { name, ..field });
        }
        Ok(JoinLayout { schema: Schema::of(fields), fillers: left.iter().map(filler).collect(), left, right })
    }

    fn check(&self, [left, right]: [&Schema; 2]) -> Result<()> {
        if self.keys[0].len() != self.keys[1].len() {
            return Err(Error::usage("a join has as many keys on one side as on the other"));
        }
        for (left, right) in left.pick(&self.keys[0])?.iter().zip(&right.pick(&self.keys[1])?) {
            let are_alike = self.shows_all && left.is_key == right.is_key;
            if !(are_alike || left.is_key && right.is_key || left.has_numbers() && right.has_numbers()) {
                let (left, right) = (&left.name, &right.name);
                return Err(Error::Usage(format!("to be joined, {left:?} and {right:?} must both be keys or numbers")));
            }
        }
        if let Matching::Asof(Asof { positions, ranks, .. }) = &self.matching {
            left.numbers(positions[0]).and(right.numbers(positions[1])).and(right.pick(ranks))?;
        }
        Ok(())
    }

    pub(crate) fn describe(&self, [left, right]: [&Schema; 2]) -> String {
        let kind = match &self.matching {
            Matching::Equal(JoinKind::Inner) => "inner".to_owned(),
            Matching::Equal(JoinKind::Left) => "left".to_owned(),
            Matching::Equal(JoinKind::Right) => "right".to_owned(),
            Matching::Equal(JoinKind::Full) => "full".to_owned(),
            Matching::Equal(JoinKind::Semi) => "semi".to_owned(),
            Matching::Equal(_) => "anti".to_owned(),
            Matching::Asof(Asof { positions, ranks, .. }) => {
                let order = [&positions[1..], ranks].concat();
                format!("as of {}={}", listed(left, &positions[..1]), listed(right, &order))
            }
        };
        let nulls = if self.nulls_match { " or null" } else { "" };
        let band = self.band.as_ref().map_or(String::new(), |Band { times, apart }| {
            format!(" with {} less {} in {apart:?}", listed(right, &times[1..]), listed(left, &times[..1]))
        });
        let on = match &self.keys {
            [none, _] if none.is_empty() => "without a key".to_owned(),
            [left_keys, right_keys] => format!("on {}={}", listed(left, left_keys), listed(right, right_keys)),
        };
        format!("join {kind} {on}{nulls}{band}")
    }
}
