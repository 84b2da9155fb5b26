//! The rule, by trying every symbol and searching the training sequences for every window.

use recant_operators::correlate::{Correlation, Marked};

pub const ALPHABET: [char; 4] = ['a', 'b', 'c', 'd'];

pub type Sequence = Vec<Option<char>>;

#[derive(Clone, Copy)]
pub struct Model {
    pub width: usize,
    pub support: usize,
    pub percent: usize,
    pub on_change: bool,
}

impl Model {
    pub fn rule(self) -> Correlation {
        let rule = Correlation::default().width(self.width).unwrap().support(self.support as u64).unwrap();
        let rule = rule.confidence(self.percent as f64 / 100.0).unwrap();
        if self.on_change { rule.on_change() } else { rule }
    }

    pub fn repair(self, training: &[Sequence], damaged: &Sequence) -> Vec<Marked<char>> {
        let training: Vec<_> = training.iter().map(|sequence| self.entries(sequence)).collect();
        let entries = self.entries(damaged);
        let weight = |at: usize, symbol| {
            let mut tried = entries.clone();
            tried[at] = Some(symbol);
            let over = tried
                .windows(self.width)
                .enumerate()
                .filter(|(start, window)| (*start..start + self.width).contains(&at) && !window.contains(&None));
            let seen = || training.iter().flat_map(|sequence| sequence.windows(self.width));
            over.map(|(_, window)| seen().filter(|other| *other == window).count()).min().unwrap_or(0)
        };
        let sure = |at| {
            let total: usize = ALPHABET.iter().map(|symbol| weight(at, *symbol)).sum();
            let enough = |weight| weight >= self.support && 100 * weight >= self.percent * total;
            ALPHABET.into_iter().find(|symbol| enough(weight(at, *symbol)))
        };
        let in_doubt = |at: usize| match entries[at] {
            None => true,
            Some(own) => ALPHABET.iter().any(|other| weight(at, *other) >= self.support.max(weight(at, own) + 1)),
        };
        let rivalled = |at: usize| {
            (0..entries.len()).any(|other| (1..self.width).contains(&other.abs_diff(at)) && in_doubt(other))
        };
        let mark = |at: usize| match (entries[at], sure(at)) {
            (None, sure) => sure.map_or(Marked::Gap, Marked::Completed),
            (Some(was), Some(symbol)) if was != symbol && !rivalled(at) => Marked::Repaired { symbol, was },
            (Some(own), _) => Marked::Observed(own),
        };
        (0..damaged.len()).map(|index| mark(self.entries(&damaged[..=index]).len() - 1)).collect()
    }

    fn entries(self, sequence: &[Option<char>]) -> Sequence {
        let mut entries = sequence.to_vec();
        if self.on_change {
            entries.dedup();
        }
        entries
    }
}
