//! Joining the batches of a reader into one table.

use super::text::{Cells, Chunk, Part, Settlement};
use crate::error::{Error, Result};
use crate::limits::{Lease, batch_bytes};
use crate::pipeline::in_order;
use crate::storage::{Batch, BatchBuilder, Column, Type};

/// Batches are buffered up to this size, so that a small table is joined once, at its exact size.
const WAITING_BYTES: usize = 1 << 20;

pub(super) struct TableBuilder<'a> {
    types: &'a [Type],
    joined: Option<BatchBuilder>,
    waiting: Vec<Batch>,
    waiting_bytes: usize,
    rows: usize,
    lease: Lease,
}

impl<'a> TableBuilder<'a> {
    pub fn new(types: &'a [Type]) -> Self {
        Self { types, joined: None, waiting: Vec::new(), waiting_bytes: 0, rows: 0, lease: Lease::apart() }
    }

    /// Adds a batch of a table that should have `total` rows.
    pub fn push(&mut self, columns: Vec<Column>, total: usize) -> Result<()> {
        let rows = self.rows + columns.first().map_or(0, Column::len);
        self.push_share(columns, (rows <= total).then(|| rows as f64 / total as f64))
    }

    /// `progress` is about what share of the table ends with this batch.
    fn push_share(&mut self, columns: Vec<Column>, progress: Option<f64>) -> Result<()> {
        const UNKNOWN: f64 = 0.5;
        let batch = Batch::new(columns);
        let bytes = batch_bytes(&batch);
        self.lease.grow(bytes)?;
        (self.rows, self.waiting_bytes) = (self.rows + batch.rows, self.waiting_bytes + bytes);
        self.waiting.push(batch);
        // A file that grows while it is read reports a share of 1 before its last batch.
        let progress = match progress {
            Some(1.0..) if self.waiting.len() == 1 => return Ok(()),
            Some(share @ ..1.0) => share,
            _ => UNKNOWN,
        };
        if self.waiting_bytes >= WAITING_BYTES {
            self.joined
                .get_or_insert_with(|| BatchBuilder::new(self.types))
                .append(&self.waiting, progress)?;
            self.waiting.clear();
            self.waiting_bytes = 0;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Batch> {
        let Some(mut joined) = self.joined else { return Batch::concat(self.types, &self.waiting) };
        joined.append(&self.waiting, 1.0)?;
        Ok(joined.finish())
    }
}

/// The table of what `parse` makes of each chunk, in parallel.
pub(super) fn gather_chunks(
    chunks: &mut (dyn Iterator<Item = Result<Chunk>> + Send),
    parse: &(dyn Fn(&Chunk) -> Result<Vec<Column>> + Sync),
    types: &[Type],
) -> Result<Batch> {
    let mut table = TableBuilder::new(types);
    in_order(
        chunks,
        |chunk| Ok((parse(&chunk)?, chunk.progress)),
        |(columns, share)| table.push_share(columns, share),
    )?;
    table.finish()
}

/// Gives an error the place of a chunk's row and column.
type Locate<'a> = dyn Fn(&Chunk, (usize, usize), Error) -> Error + Sync + 'a;

/// Like [`gather_chunks`], for columns that have yet to be settled, each by its own [`Settlement`].
pub(super) fn gather_cells(
    chunks: &mut (dyn Iterator<Item = Result<Chunk>> + Send),
    parse: &(dyn Fn(&Chunk) -> Result<Vec<Cells>> + Sync),
    locate: &Locate,
    settlements: &mut [Settlement],
) -> Result<Batch> {
    let types = Vec::from_iter(settlements.iter().map(|settlement| settlement.ty.clone()));
    let mut table = TableBuilder::new(&types);
    let parts = |chunk: Chunk| Ok((Vec::from_iter(parse(&chunk)?.into_iter().map(Cells::into_part)), chunk));
    in_order(chunks, parts, |(parts, chunk)| {
        let add = |(column, (part, settlement)): (usize, (Part, &mut Settlement))| {
            settlement.add(part, &|row, error| locate(&chunk, (row, column), error))
        };
        let columns = parts.into_iter().zip(&mut *settlements).enumerate().map(add).collect::<Result<_>>()?;
        table.push_share(columns, chunk.progress)
    })?;
    table.finish()
}
