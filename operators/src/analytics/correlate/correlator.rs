//! A correlator for sequences in memory.

use std::iter::repeat_n;

use super::register::{Register, around, first_window};
use super::table::{Table, settle};
use super::{Correlation, Marked};

/// Learns the patterns of sequences, and repairs others by the rule of a [`Correlation`]. A gap is `None`.
///
/// It keeps a count for each distinct window, so the order of learning does not matter, and unlearning leaves no trace.
///
/// ```
/// use recant_operators::correlate::{Correlation, Correlator, Marked};
///
/// let read = |text: &'static str| text.chars().map(|symbol| (symbol != '_').then_some(symbol));
/// let mut correlator = Correlator::new(Correlation::default());
/// correlator.learn(read("stream stream stream"));
/// assert_eq!(correlator.repair(read("strxam"))[3], Marked::Repaired { symbol: 'e', was: 'x' });
/// assert_eq!(correlator.repair(read("st_eam"))[2], Marked::Completed('r'));
///
/// correlator.unlearn(read("stream stream stream"));
/// assert_eq!(correlator.repair(read("st_eam"))[2], Marked::Gap);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Correlator<S> {
    table: Table<S>,
}

impl<S: Clone + Ord> Correlator<S> {
    /// A correlator that knows no patterns.
    pub fn new(rule: Correlation) -> Self {
        Self { table: Table::new(rule) }
    }

    /// Counts each window of `sequence`. No window spans a gap, or two sequences.
    pub fn learn(&mut self, sequence: impl IntoIterator<Item = Option<S>>) {
        self.count(sequence, 1);
    }

    /// Undoes [`learn`](Self::learn). A count that falls below zero reads as zero until learning makes up for it.
    pub fn unlearn(&mut self, sequence: impl IntoIterator<Item = Option<S>>) {
        self.count(sequence, -1);
    }

    /// One marked symbol for each item of `sequence`. A repair is never evidence for another.
    pub fn repair(&self, sequence: impl IntoIterator<Item = Option<S>>) -> Vec<Marked<S>> {
        let (entries, lengths) = self.entries(sequence);
        let reach = self.table.rule.reach();
        let opinion = |index| {
            let (near, centre) = around(&entries, index, reach);
            self.table.judge(&Register::new(near, centre))
        };
        let opinions: Vec<_> = (0..entries.len()).map(opinion).collect();
        let runs = lengths.into_iter().enumerate().flat_map(|(index, length)| {
            let (near, centre) = around(&opinions, index, reach);
            repeat_n(settle(near, centre), length)
        });
        runs.collect()
    }

    /// The patterns that have support, in order, each with its count.
    pub fn patterns(&self) -> impl Iterator<Item = (Vec<S>, u64)> {
        self.table.usual()
    }

    fn count(&mut self, sequence: impl IntoIterator<Item = Option<S>>, diff: i64) {
        let ((entries, _), width) = (self.entries(sequence), self.table.rule.width);
        for pattern in entries.windows(width).filter_map(|window| first_window(window, width)) {
            self.table.update(&pattern, diff);
        }
    }

    /// What enters the register, and how many items each entry stands for.
    fn entries(&self, sequence: impl IntoIterator<Item = Option<S>>) -> (Vec<Option<S>>, Vec<usize>) {
        let items: Vec<_> = sequence.into_iter().collect();
        items.chunk_by(|a, b| self.table.rule.on_change && a == b).map(|run| (run[0].clone(), run.len())).unzip()
    }
}
