//! The latest add of each producer, by which a retry is known.

use std::collections::HashMap;
use std::sync::Arc;

use prost::Message;
use serde::{Deserialize, Serialize};
use tonic::Status;

use crate::serve::api::AddChangesResponse;

/// Past this, the one that has been silent longest is forgotten.
const MOST_PRODUCERS: usize = 10_000;

/// This is part of the stored format.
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

#[derive(Default)]
pub struct Producers {
    latest: HashMap<String, Arc<Receipt>>,
    pub bytes: usize,
}

impl Producers {
    /// The answer, if the add has been applied already. A gap is an error, or the add that fills it would later pass
    /// for a retry.
    pub fn recall(
        &self,
        name: &str,
        sequence: u64,
        fingerprint: &[u8; 32],
    ) -> Result<Option<AddChangesResponse>, Status> {
        let latest = self.latest.get(name);
        let next_sequence = latest.map_or(1, |receipt| receipt.sequence + 1);
        let answer = match latest.filter(|receipt| receipt.sequence == sequence) {
            Some(receipt) if receipt.fingerprint != *fingerprint => {
                return Err(Status::already_exists(format!(
                    "producer {name:?} has used sequence number {sequence} for other rows; its next is {next_sequence}"
                )));
            }
            Some(receipt) => Message::decode(&*receipt.answer).map_err(|error| Status::data_loss(error.to_string()))?,
            None if sequence < next_sequence => AddChangesResponse { next_sequence, ..Default::default() },
            None if sequence == next_sequence => return Ok(None),
            None => {
                return Err(Status::failed_precondition(format!(
                    "the next sequence number of producer {name:?} is {next_sequence}, not {sequence}"
                )));
            }
        };
        Ok(Some(AddChangesResponse { duplicate: true, ..answer }))
    }

    /// Returns the receipt that is no longer needed, if there is one.
    pub fn keep(&mut self, receipt: Arc<Receipt>) -> Option<Arc<Receipt>> {
        self.bytes += receipt.bytes();
        let mut dropped = self.latest.insert(receipt.producer.clone(), receipt);
        if self.latest.len() > MOST_PRODUCERS {
            let silent = self.latest.values().min_by_key(|receipt| receipt.time)?.clone();
            dropped = self.latest.remove(&silent.producer);
        }
        dropped.inspect(|dropped| self.bytes -= dropped.bytes())
    }
}
