//! A bucket that reports just enough pairs to connect its near-duplicates.

use std::collections::BTreeSet;
use std::mem;

use smallvec::{SmallVec, smallvec};

use super::roster::{Roster, Seat};
use super::{Bucket, Member, Rule};
use crate::similar::features::Digest;

type Links = Vec<((Digest, Digest), isize)>;
type Seats = SmallVec<[Seat; 4]>;

/// A spanning forest of the near-duplicate pairs: n sets that are all alike have n - 1 links, not n<sup>2</sup> / 2.
///
/// Which links it has depends on the history, but what they connect does not. A link that an earlier band would report
/// is kept quiet, since that band's forest connects its ends already.
#[derive(Default)]
pub(in crate::analytics::similar) struct Forest {
    roster: Roster<()>,
    /// For each seat, vacant or not.
    nodes: Vec<Node>,
}

struct Node {
    leader: Seat,
    neighbours: Seats,
    /// A leader's whole tree, with any seats that have been vacated since.
    tree: Seats,
}

impl Forest {
    fn node(&mut self, seat: Seat) -> &mut Node {
        &mut self.nodes[seat as usize]
    }

    /// One of `seats` that is near `member`. Starting at a random one keeps trees shallow, and free of hubs.
    fn find_near(&self, member: &Member<()>, seats: &[Seat], rule: Rule) -> Option<Seat> {
        let (before, after) = seats.split_at(member.features.digest()[1].checked_rem(seats.len() as u64)? as usize);
        let is_near = |seat| self.roster.get(seat).is_some_and(|other| rule.similarity(member, other).is_some());
        after.iter().chain(before).copied().find(|&seat| is_near(seat))
    }

    fn report(&self, member: &Member<()>, neighbour: Seat, diff: isize, rule: Rule, out: &mut Links) {
        if let Some(other) = self.roster.get(neighbour).filter(|other| rule.reports(member, other)) {
            let (a, b) = (member.features.digest(), other.features.digest());
            out.push(((a.min(b), a.max(b)), diff));
        }
    }

    fn link(&mut self, (member, seat): (&Member<()>, Seat), neighbour: Seat, rule: Rule, out: &mut Links) {
        self.report(member, neighbour, 1, rule, out);
        self.node(seat).neighbours.push(neighbour);
        self.node(neighbour).neighbours.push(seat);
    }

    /// The smaller tree follows the larger one's leader, so a seat changes leaders O(log n) times.
    fn unite(&mut self, a: Seat, b: Seat) {
        let mut leaders = [a, b].map(|seat| self.node(seat).leader);
        leaders.sort_by_key(|&leader| self.nodes[leader as usize].tree.len());
        let [smaller, larger] = leaders;
        let tree = mem::take(&mut self.node(smaller).tree);
        tree.iter().for_each(|&seat| self.node(seat).leader = larger);
        self.node(larger).tree.extend(tree);
    }

    /// Takes a member out with its links, and returns its leader and its neighbours.
    fn unseat(&mut self, member: &Member<()>, rule: Rule, out: &mut Links) -> Option<(Seat, Seats)> {
        let seat = self.roster.remove(member)?;
        let neighbours = mem::take(&mut self.node(seat).neighbours);
        for &neighbour in &neighbours {
            self.report(member, neighbour, -1, rule, out);
            self.node(neighbour).neighbours.retain(|other| *other != seat);
        }
        Some((self.node(seat).leader, neighbours))
    }

    /// Tries to keep a tree whole by linking a departed member's neighbours with each other.
    fn bridge(&mut self, neighbours: &[Seat], rule: Rule, out: &mut Links) -> Option<()> {
        for (linked, &seat) in neighbours.iter().enumerate().skip(1) {
            let member = self.roster.get(seat)?.clone();
            let near = self.find_near(&member, &neighbours[..linked], rule)?;
            self.link((&member, seat), near, rule, out);
        }
        Some(())
    }

    /// Takes out the members of whole trees, to be inserted again.
    fn fell(&mut self, leaders: impl IntoIterator<Item = Seat>, rule: Rule, out: &mut Links) -> Vec<Member<()>> {
        let seats: Vec<_> = leaders.into_iter().flat_map(|leader| mem::take(&mut self.node(leader).tree)).collect();
        let members: Vec<_> = seats.into_iter().filter_map(|seat| self.roster.get(seat).cloned()).collect();
        // The latest first, which are leaves.
        members.iter().rev().for_each(|member| drop(self.unseat(member, rule, out)));
        members
    }
}

impl Bucket for Forest {
    type Id = ();
    type Out = (Digest, Digest);

    fn insert(&mut self, member: Member<()>, rule: Rule, out: &mut Links) {
        let seat = self.nodes.len() as Seat;
        self.nodes.push(Node { leader: seat, neighbours: Seats::new(), tree: smallvec![seat] });
        let leaders = self.roster.candidates(&member.features, rule.threshold, |seat| self.nodes[seat as usize].leader);
        let near = |leader| self.find_near(&member, &self.nodes[leader as usize].tree, rule);
        for neighbour in leaders.into_iter().filter_map(near).collect::<Seats>() {
            self.link((&member, seat), neighbour, rule, out);
            self.unite(seat, neighbour);
        }
        self.roster.add(member, |seat| self.nodes[seat as usize].leader);
    }

    fn remove(&mut self, members: &[Member<()>], rule: Rule, out: &mut Links) {
        let mut broken = BTreeSet::new();
        for member in members {
            if let Some((leader, neighbours)) = self.unseat(member, rule, out)
                && !broken.contains(&leader)
                && self.bridge(&neighbours, rule, out).is_none()
            {
                broken.insert(leader);
            }
        }
        let mut felled = self.fell(broken, rule, out);
        if self.roster.is_worn() {
            felled.extend(self.fell(0..self.nodes.len() as Seat, rule, out));
            *self = Self::default();
        }
        felled.into_iter().for_each(|member| self.insert(member, rule, out));
    }

    fn len(&self) -> usize {
        self.roster.len()
    }
}
