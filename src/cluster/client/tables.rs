//! Dealing out a table, a piece at a time, so that the client never holds a second copy of it.

use std::sync::Arc;

use super::session::Session;
use crate::cluster::delivery::PIECE_BYTES;
use crate::cluster::owners::Owners;
use crate::cluster::wire::{PackedRows, PackedTable, Request, encode};
use crate::error::Result;
use crate::exec::{Relation, Shape};
use crate::limits::batch_bytes;
use crate::pipeline;
use crate::storage::Batch;

/// Rows go to the owners of their first column, or in consecutive slices if it `keeps_order`.
pub(super) fn deal(
    session: &Session,
    name: &Arc<str>,
    table: &Relation,
    owners: Owners,
    keeps_order: bool,
) -> Result<()> {
    let (nodes, ranges) = (owners.nodes, owners.vertices);
    let Shape::Rows(batch) = table.shape() else {
        let slices = (0..nodes).map(|node| PackedTable::slice(table, node, nodes, ranges));
        return send(session, name, table, 1, &|_| slices.clone().collect());
    };
    let pieces = batch_bytes(batch).div_ceil(nodes * PIECE_BYTES).max(1);
    let slice = |index: usize, count: usize| {
        let start = |index: usize| (batch.rows * index).div_ceil(count);
        batch.slice(start(index)..start(index + 1))
    };
    let pack = |rows: Batch| PackedTable::Rows(PackedRows::of(&rows, ranges.map(|ranges| &ranges.ids)));
    send(session, name, table, pieces, &|piece| {
        if keeps_order || batch.columns.is_empty() {
            return Ok((0..nodes).map(|node| pack(slice(node * pieces + piece, nodes * pieces))).collect());
        }
        let rows = slice(piece, pieces);
        Ok(owners.split(&rows.columns[0]).iter().map(|own| pack(rows.take(own))).collect())
    })
}

/// `shares` gives every worker's share of a piece.
fn send(
    session: &Session,
    name: &Arc<str>,
    table: &Relation,
    pieces: usize,
    shares: &(dyn Fn(usize) -> Result<Vec<PackedTable>> + Sync),
) -> Result<()> {
    let request = encode(&Request::Table { name: name.clone(), schema: table.schema().to_vec(), pieces })?;
    (0..session.nodes()).try_for_each(|node| session.send(node, &request))?;
    let encoded = |piece| shares(piece)?.iter().map(encode).collect::<Result<Vec<_>>>();
    pipeline::in_order((0..pieces).map(Ok), encoded, |messages| {
        messages.iter().enumerate().try_for_each(|(node, message)| session.send(node, message))
    })
}
