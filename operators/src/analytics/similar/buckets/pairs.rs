//! A bucket that reports every pair of near-duplicates.

use std::convert::identity;
use std::hash::Hash;

use differential_dataflow::ExchangeData;

use super::roster::Roster;
use super::{Bucket, Member, Rule};
use crate::Number;

/// The lesser id, the greater, and their similarity.
type Pair<I> = (I, I, Number);

pub(in crate::analytics::similar) struct Pairs<I> {
    roster: Roster<I>,
    /// Those that an earlier band reports are counted too.
    pairs: u64,
}

impl<I> Default for Pairs<I> {
    fn default() -> Self {
        Self { roster: Roster::default(), pairs: 0 }
    }
}

impl<I: ExchangeData + Hash> Pairs<I> {
    /// Pairs are not kept. A retraction finds them again, with the members that are left.
    fn pair_up(&mut self, member: &Member<I>, diff: isize, rule: Rule, out: &mut Vec<(Pair<I>, isize)>) {
        for seat in self.roster.candidates(&member.features, rule.threshold, identity) {
            let Some(other) = self.roster.get(seat) else { continue };
            let Some(similarity) = rule.similarity(member, other) else { continue };
            self.pairs = self.pairs.wrapping_add_signed(diff as i64);
            if rule.reports(member, other) {
                let (a, b) = (&member.id, &other.id);
                out.push(((a.min(b).clone(), a.max(b).clone(), similarity.into()), diff));
            }
        }
    }
}

impl<I: ExchangeData + Hash + Sync> Bucket for Pairs<I> {
    type Id = I;
    type Out = Pair<I>;

    fn insert(&mut self, member: Member<I>, rule: Rule, out: &mut Vec<(Pair<I>, isize)>) {
        self.pair_up(&member, 1, rule, out);
        self.roster.add(member, identity);
    }

    fn remove(&mut self, members: &[Member<I>], rule: Rule, out: &mut Vec<(Pair<I>, isize)>) {
        for member in members {
            self.roster.remove(member);
            self.pair_up(member, -1, rule, out);
        }
        if self.roster.is_worn() {
            std::mem::take(&mut self.roster).into_members().for_each(|member| self.roster.add(member, identity));
        }
    }

    fn len(&self) -> usize {
        self.roster.len()
    }

    fn pairs(&self) -> u64 {
        self.pairs
    }
}
