//! The members of a bucket, and a way past those that cannot be near a set.

use std::hash::Hash;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Member;
use crate::similar::Features;

/// From so many seats on, looking features up is cheaper than comparing with everyone.
const CROWD: usize = 64;

/// A member's place in a [`Roster`]. None is used twice.
pub(super) type Seat = u32;

/// Sets that merely share a template, such as the constant fields of a log, crowd into the same buckets. Comparing them
/// all would be quadratic, so a crowded bucket has an index from each feature to those who have it.
///
/// Members can form groups, each named by the seat of a `leader`. The index then lists a group once, not its members.
/// It is never told of a departure, which only costs time until the roster [is worn](Self::is_worn).
pub(super) struct Roster<I> {
    members: Vec<Option<Member<I>>>,
    seats: HashMap<Member<I>, Seat>,
    holders: HashMap<u64, SmallVec<[Seat; 4]>>,
}

impl<I> Default for Roster<I> {
    fn default() -> Self {
        Self { members: Vec::new(), seats: HashMap::default(), holders: HashMap::default() }
    }
}

impl<I: Eq + Hash> Roster<I> {
    pub(super) fn len(&self) -> usize {
        self.seats.len()
    }

    pub(super) fn get(&self, seat: Seat) -> Option<&Member<I>> {
        self.members[seat as usize].as_ref()
    }

    /// Gives `member` the next seat.
    pub(super) fn add(&mut self, member: Member<I>, leader: impl Fn(Seat) -> Seat) {
        self.seats.insert(member.clone(), self.members.len() as Seat);
        self.members.push(Some(member));
        let unindexed = match self.members.len() {
            ..CROWD => return,
            CROWD => 0,
            seats => seats - 1,
        };
        for (seat, member) in (unindexed as Seat..).zip(&self.members[unindexed..]) {
            let group = leader(seat);
            for &feature in member.iter().flat_map(|member| member.features.hashes()) {
                let holders = self.holders.entry(feature).or_default();
                if holders.last().is_none_or(|&last| leader(last) != group) {
                    holders.push(group);
                }
            }
        }
    }

    pub(super) fn remove(&mut self, member: &Member<I>) -> Option<Seat> {
        self.seats.remove(member).inspect(|&seat| self.members[seat as usize] = None)
    }

    /// Whether most seats are vacant, so that starting afresh costs O(1) for each departure.
    pub(super) fn is_worn(&self) -> bool {
        self.members.len() > 2 * self.len()
    }

    pub(super) fn into_members(self) -> impl Iterator<Item = Member<I>> {
        self.members.into_iter().flatten()
    }

    /// The leaders of all the groups that may hold a set within `threshold` of `features`.
    ///
    /// Such a set lacks at most a share 1 - `threshold` of the features, so of any more than that, it has one. Asking
    /// for the rarest is the prefix filter (Chaudhuri, Ganti and Kaushik, 2006).
    pub(super) fn candidates(
        &mut self,
        features: &Features,
        threshold: f64,
        leader: impl Fn(Seat) -> Seat,
    ) -> Vec<Seat> {
        if self.members.len() < CROWD || features.is_empty() {
            return (0..self.members.len() as Seat).filter(|&seat| leader(seat) == seat).collect();
        }
        let count = |feature| self.holders.get(feature).map_or(0, SmallVec::len);
        let mut rarest: Vec<_> = features.hashes().iter().map(|feature| (count(feature), feature)).collect();
        let size = rarest.len();
        let most_lacked = (1..size).take_while(|lacked| (size - lacked) as f64 / size as f64 >= threshold).count();
        rarest.select_nth_unstable(most_lacked);
        let mut candidates = Vec::new();
        for (_, feature) in rarest[..=most_lacked].iter().filter(|(count, _)| *count > 0) {
            let Some(holders) = self.holders.get_mut(feature) else { continue };
            // Groups have merged or taken turns since the last look.
            holders.iter_mut().for_each(|holder| *holder = leader(*holder));
            holders.sort_unstable();
            holders.dedup();
            candidates.extend_from_slice(holders);
        }
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }
}
