//! The learner, with each rule kept as the list of its examples.

use std::collections::BTreeSet;

pub type Features = BTreeSet<u8>;

pub struct Cluster {
    pub label: char,
    pub members: Vec<Features>,
}

/// The features that exactly so many of `members` have.
pub fn held_by(members: &[Features], wanted: impl Fn(usize) -> bool) -> Vec<u8> {
    let all: Features = members.iter().flatten().copied().collect();
    all.into_iter().filter(|feature| wanted(members.iter().filter(|on| on.contains(feature)).count())).collect()
}

fn distance(members: &[Features], example: &Features) -> f64 {
    let (mut broken, mut support) = (0.0, 0.0);
    for feature in members.iter().flatten().chain(example).collect::<BTreeSet<_>>() {
        let holders = members.iter().filter(|on| on.contains(feature)).count();
        match (example.contains(feature), holders == members.len()) {
            (true, true) => support += 1.0,
            (true, false) if holders > 0 => support += 0.5,
            (false, false) => {}
            _ => broken += 1.0,
        }
    }
    if broken == 0.0 { 0.0 } else { broken / (broken + support) }
}

pub fn learn(examples: &BTreeSet<(char, Features)>, margin: f64) -> Vec<Cluster> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for (label, example) in examples {
        let accepts = |cluster: &&mut Cluster| {
            let wider = [cluster.members.clone(), vec![example.clone()]].concat();
            let clear = examples.iter().all(|(other, on)| other == label || distance(&wider, on) >= margin);
            cluster.label == *label && (clear || distance(&cluster.members, example) == 0.0)
        };
        let nearness = |cluster: &Cluster| distance(&cluster.members, example);
        match clusters.iter_mut().filter(accepts).min_by(|a, b| nearness(a).total_cmp(&nearness(b))) {
            Some(cluster) => cluster.members.push(example.clone()),
            None => clusters.push(Cluster { label: *label, members: vec![example.clone()] }),
        }
    }
    clusters
}

/// The two nearest labels, with the bits of their distances, which are ordered as the distances are.
pub fn classify(clusters: &[Cluster], query: &Features) -> Vec<(u64, char)> {
    let all: BTreeSet<_> = clusters.iter().map(|at| (distance(&at.members, query).to_bits(), at.label)).collect();
    let mut seen = BTreeSet::new();
    all.into_iter().filter(|(_, label)| seen.insert(*label)).take(2).collect()
}
