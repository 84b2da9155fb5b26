//! The documents that are near-duplicates of each other.

use recant_operators::document::JsonType;
use recant_operators::similar::{self, SimilarRows, Similarity};
use recant_plan::Cell;
use recant_plan::operators::{Features, Similar};

use super::{Renderer, document};
use crate::edge::{Chunks, Edge, packed, unbatched};
use crate::findings::Notice;

/// About what 3,000 documents that are all alike have.
const MOST_PAIRS: u64 = 5_000_000;

impl<'s> Renderer<'_, 's> {
    pub(super) fn similar(&mut self, settings: &Similar, input: Edge<'s>) -> Chunks<'s> {
        let Similar { document: column, id, threshold, features, lists_pairs } = *settings;
        let similarity = Similarity::new(threshold).expect("the plan has checked it");
        let sets = unbatched(input.batches(), move |batch, index| {
            let document = document(batch, column, index).filter(|it| it.root().json_type() != JsonType::Null)?;
            let set = match features {
                Features::Values => similar::Features::values(document.root()),
                Features::Paths => similar::Features::paths(document.root()),
            };
            Some((batch.cell(id, index), set))
        });
        let rows = if lists_pairs {
            let found = sets.similar_pairs_up_to(similarity, MOST_PAIRS);
            // The id that comes with an overflow depends on the workers, so it is not shown.
            self.notices.push(found.overflows.map(|_| {
                Notice::Stop(format!(
                    "one group of near-duplicates has over {MOST_PAIRS} pairs; leave out --pairs to list it as a cluster"
                ))
            }));
            found.pairs.map(|(a, b, similarity)| vec![a, b, Cell::Number(similarity)])
        } else {
            sets.clusters(similarity).map(|(id, cluster)| vec![id, cluster])
        };
        packed(rows, |rows, cells| cells.iter().for_each(|cell| rows.push_cell(cell)))
    }
}
