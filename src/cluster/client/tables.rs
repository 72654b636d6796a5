//! Partitions a table among the workers, a piece at a time, so that the client never holds a second copy of
//! it.

use std::sync::Arc;

use super::session::Session;
use crate::cluster::delivery::PIECE_BYTES;
use crate::cluster::owners::Owners;
use crate::cluster::wire::{PackedRows, PackedTable, Request, encode, nth_slice};
use crate::error::Result;
use crate::exec::{Relation, Shape};
use crate::limits::batch_bytes;
use crate::pipeline;

/// Rows go to the owners of their first column, or in consecutive slices if it `keeps_order`.
pub(super) fn distribute(
    session: &Session,
    name: &Arc<str>,
    table: &Relation,
    owners: Owners,
    keeps_order: bool,
) -> Result<()> {
    let nodes = owners.nodes;
    let batch = if let Shape::Rows(batch) = table.shape() { Some(batch) } else { None };
    let pieces = batch.map_or(0, batch_bytes).div_ceil(nodes * PIECE_BYTES).max(1);
    let request = encode(&Request::Table { name: name.clone(), schema: table.schema().to_vec(), pieces })?;
    (0..nodes).try_for_each(|node| session.send(node, &request))?;
    let messages = |piece| -> Result<Vec<Vec<u8>>> {
        let Some(batch) = batch.filter(|batch| !keeps_order && !batch.columns.is_empty()) else {
            let slice = |node| PackedTable::slice(table, node * pieces + piece, nodes * pieces);
            return (0..nodes).map(|node| encode(&slice(node)?)).collect();
        };
        let rows = nth_slice(batch, piece, pieces);
        let pack = |own: &Vec<u32>| encode(&PackedTable::Rows(PackedRows::of(&rows.take(own))));
        owners.split(&rows.columns[0]).iter().map(pack).collect()
    };
    pipeline::in_order((0..pieces).map(Ok), messages, |messages| {
        messages.iter().enumerate().try_for_each(|(node, message)| session.send(node, message))
    })
}
