//! Corrects a row that an earlier run took when it was only half written.

use std::ops::Range;
use std::sync::Arc;

use super::Framer;
use crate::input::Block;
use crate::input::known::KnownFiles;
use crate::input::layout::Layout;
use crate::input::pending::Pending;
use recant_plan::{Block as _, Decoded, Error, Result, Rows};

impl Framer {
    /// Sends the record at `whole` in place of the start of it that was taken.
    pub(super) fn correct(
        &mut self,
        file: &Pending,
        whole: Range<usize>,
        line: u64,
        layout: &Arc<Layout>,
    ) -> Result<()> {
        let refusal = || {
            Error::Unclear(format!(
                "{}:{line}: this row was taken when it was only half written, and what that did cannot be undone; \
                 give the whole table with --snapshot",
                layout.file
            ))
        };
        let number = self.known.as_ref().and_then(KnownFiles::unfinished_row).ok_or_else(refusal)?;
        let half = file.between(file.offset(whole.start), file.taken);
        let [old, new] = [half, &file.bytes[whole]].map(|text| self.outbox.lone_block(text, line, number, layout));
        let width = layout.columns.identity.len();
        let retraction = match only_row(&old).filter(|_| layout.to_json(half).is_some()) {
            // It was a bad row, and was never applied.
            None => None,
            // A retraction may have matched nothing, and an upsert may have displaced the row of another key.
            Some((_, diff)) if diff < 0 => return Err(refusal()),
            Some((identity, _)) if width > 0 && only_row(&new).is_none_or(|(other, _)| other != identity) => {
                return Err(refusal());
            }
            Some(_) => (width == 0).then_some(Block { is_retraction: true, ..old }),
        };
        self.outbox.flush(&file.bytes, layout)?;
        retraction.into_iter().chain([new]).try_for_each(|block| self.outbox.send_block(block))
    }
}

/// Its identity, if it has one, and its diff.
pub(super) fn only_row(block: &Block) -> Option<(Rows, isize)> {
    let Decoded { batch, identities, .. } = block.decode(0);
    let (&diff, mut identity) = (batch.weights.last()?, Rows::default());
    identities.iter().last().into_iter().for_each(|(row, _)| identity.push(row, 1));
    Some((identity, diff))
}
