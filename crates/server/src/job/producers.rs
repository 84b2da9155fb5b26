//! What each producer has added, by which a retry is known.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use prost::Message;
use serde::{Deserialize, Serialize};
use tonic::Status;

use crate::api::AddChangesResponse;

/// Past this, the producer that has been silent longest keeps only the mark of its latest add.
const MOST_RECEIPTS: usize = 10_000;
/// A producer that has a receipt keeps the marks of so many adds.
const MOST_MARKS: u64 = 1000;
/// With its share of the tree.
const MARK_BYTES: usize = 48;

/// A producer's latest add, with its answer. This is part of the stored format.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Receipt {
    pub producer: String,
    pub sequence: u64,
    pub fingerprint: [u8; 32],
    pub time: u64,
    /// An encoded [`AddChangesResponse`].
    pub answer: Vec<u8>,
}

impl Receipt {
    fn bytes(&self) -> usize {
        size_of::<Self>() + 2 * self.producer.len() + self.answer.len()
    }
}

/// The hash of a producer's name and a sequence number, and the start of that add's fingerprint. This is part of the
/// stored format.
pub type Mark = ((NameHash, u64), [u8; 8]);
type NameHash = [u8; 16];

/// What the store must be told, with diffs.
#[derive(Default)]
pub struct Notes {
    pub receipts: Vec<(Arc<Receipt>, isize)>,
    pub marks: Vec<(Mark, isize)>,
}

#[derive(Default)]
pub struct Producers {
    receipts: HashMap<String, Arc<Receipt>>,
    receipt_bytes: usize,
    /// No producer ever loses its last, or a retry of its first add would pass for a new producer's.
    marks: BTreeMap<(NameHash, u64), [u8; 8]>,
    pub notes: Notes,
}

impl Producers {
    pub fn restore(receipts: impl Iterator<Item = Arc<Receipt>>, marks: impl Iterator<Item = Mark>) -> Self {
        let mut producers = Self { marks: marks.collect(), ..Self::default() };
        // Version 1 stored no marks.
        receipts.for_each(|receipt| producers.enter(receipt));
        producers
    }

    pub fn bytes(&self) -> usize {
        self.receipt_bytes + self.marks.len() * MARK_BYTES
    }

    /// The answer, if the add has been applied already. A gap is an error, or the add that fills it would later pass
    /// for a retry.
    pub fn recall(
        &self,
        name: &str,
        sequence: u64,
        fingerprint: &[u8; 32],
    ) -> Result<Option<AddChangesResponse>, Status> {
        let own = name_hash(name);
        let next_sequence = self.marks.range((own, 0)..=(own, u64::MAX)).next_back().map_or(1, |(last, _)| last.1 + 1);
        let used =
            |how| format!("producer {name:?} has used sequence number {sequence} {how}; its next is {next_sequence}");
        match self.marks.get(&(own, sequence)) {
            Some(mark) if fingerprint.starts_with(mark) => {}
            Some(_) => return Err(Status::already_exists(used("for other rows"))),
            None if sequence < next_sequence => return Err(Status::already_exists(used("too long ago to compare"))),
            None if sequence == next_sequence => return Ok(None),
            None => {
                return Err(Status::failed_precondition(format!(
                    "the next sequence number of producer {name:?} is {next_sequence}, not {sequence}"
                )));
            }
        }
        let answer = match self.receipts.get(name).filter(|receipt| receipt.sequence == sequence) {
            Some(receipt) => Message::decode(&*receipt.answer).map_err(|error| Status::data_loss(error.to_string()))?,
            None => AddChangesResponse { next_sequence, ..Default::default() },
        };
        Ok(Some(AddChangesResponse { duplicate: true, ..answer }))
    }

    pub fn keep(&mut self, receipt: Arc<Receipt>) {
        self.drop_receipt(&receipt.producer, receipt.sequence.saturating_sub(MOST_MARKS));
        self.notes.receipts.push((receipt.clone(), 1));
        self.enter(receipt);
        if self.receipts.len() > MOST_RECEIPTS
            && let Some(silent) = self.receipts.values().min_by_key(|receipt| receipt.time).cloned()
        {
            self.drop_receipt(&silent.producer, silent.sequence - 1);
        }
    }

    fn enter(&mut self, receipt: Arc<Receipt>) {
        let (place, mark) = ((name_hash(&receipt.producer), receipt.sequence), start_of(&receipt.fingerprint));
        if self.marks.insert(place, mark).is_none() {
            self.notes.marks.push(((place, mark), 1));
        }
        self.receipt_bytes += receipt.bytes();
        self.receipts.insert(receipt.producer.clone(), receipt);
    }

    /// Also drops the producer's marks up to this `sequence` number.
    fn drop_receipt(&mut self, name: &str, sequence: u64) {
        let Some(receipt) = self.receipts.remove(name) else { return };
        self.receipt_bytes -= receipt.bytes();
        self.notes.receipts.push((receipt, -1));
        let own = name_hash(name);
        self.notes.marks.extend(self.marks.extract_if((own, 0)..=(own, sequence), |_, _| true).map(|mark| (mark, -1)));
    }
}

fn name_hash(name: &str) -> NameHash {
    start_of(blake3::hash(name.as_bytes()).as_bytes())
}

fn start_of<const N: usize>(hash: &[u8; 32]) -> [u8; N] {
    std::array::from_fn(|at| hash[at])
}

#[test]
fn no_add_is_applied_twice_however_many_others_follow_it() {
    let mut producers = Producers::default();
    let adds = (1..=1500).map(|sequence| ("long".to_owned(), sequence));
    let adds = [("first".to_owned(), 1)].into_iter().chain(adds).chain((0..9999).map(|name| (name.to_string(), 1)));
    for (time, (producer, sequence)) in (1..).zip(adds) {
        producers.keep(Arc::new(Receipt { producer, sequence, fingerprint: [7; 32], time, answer: Vec::new() }));
    }
    let Notes { mut receipts, mut marks } = std::mem::take(&mut producers.notes);
    recant_operators::differential_dataflow::consolidation::consolidate(&mut receipts);
    recant_operators::differential_dataflow::consolidation::consolidate(&mut marks);
    assert_eq!((receipts.len(), marks.len()), (10_000, 11_000));

    let restored = Producers::restore(receipts.into_iter().map(|row| row.0), marks.into_iter().map(|row| row.0));
    for producers in [producers, restored] {
        let recall = |name, sequence, byte| match producers.recall(name, sequence, &[byte; 32]) {
            Ok(answer) => Ok(answer.is_some_and(|answer| answer.duplicate)),
            Err(status) => Err(status.code()),
        };
        let exists = Err(tonic::Code::AlreadyExists);
        assert_eq!(
            [recall("first", 1, 7), recall("first", 1, 8), recall("first", 2, 8)],
            [Ok(true), exists, Ok(false)]
        );
        assert_eq!(
            [recall("long", 501, 7), recall("long", 501, 8), recall("long", 500, 7)],
            [Ok(true), exists, exists]
        );
    }
}
