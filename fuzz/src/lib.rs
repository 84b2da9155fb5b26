//! What the targets share.

use recant_formats::input::{BatchReader, ReadOptions};
use recant_plan::{Block, Cell, Source};

/// A row's cells and its diff, or `None` for a bad row.
pub type Read = Option<(Vec<Cell>, isize)>;

/// The rows in their order. There is nothing at all if the input is refused.
pub fn read(bytes: &[u8], options: &ReadOptions, source: &Source) -> Option<Vec<Read>> {
    let (reader, mut all) = (BatchReader::new("fuzzed", options.clone(), source.clone()).unwrap(), Vec::new());
    for block in reader.read(bytes).ok()?.blocks {
        let decoded = block.decode(0);
        let batch = &decoded.batch;
        assert!(batch.columns.iter().all(|column| column.len() == batch.len()));
        let sound =
            (0..batch.len()).map(|row| (batch.origins[row], Some((batch.cells(row).collect(), batch.weights[row]))));
        let mut rows: Vec<_> = sound.chain(decoded.bad.iter().map(|(origin, _)| (*origin, None))).collect();
        rows.sort_by_key(|(origin, _)| *origin);
        all.extend(rows.into_iter().map(|(_, row)| row));
        (0..block.records()).for_each(|record| drop(block.to_json(record as u32)));
    }
    Some(all)
}
