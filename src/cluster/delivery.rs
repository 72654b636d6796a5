//! Sends a worker its partition of the graph or of a table, in pieces that are copied into place as they
//! arrive.

use std::sync::Arc;

use bytemuck::Pod;
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::assignment::Assignment;
use super::local_graph::LocalGraph;
use super::ranges::Ranges;
use super::shard::{Mirrors, NumberedRows, Numbering, Numbers, Renumbered, Shard};
use super::wire::{Digest, PackedColumn, PackedTable, decode, encode, malformed};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Relation;
use crate::free_memory::free_memory;
use crate::storage::graph::{WeightKind, map_weights};
use crate::storage::{BatchBuilder, Buffer, Dictionary, Facts, Graph, Side, Type, Weights, zeroed_vec};

/// Small enough to stay in cache, and for a worker's allocator to reuse its memory for the next.
pub(super) const PIECE_BYTES: usize = 1 << 18;
const PIECE_ENTRIES: usize = PIECE_BYTES / size_of::<u32>();

pub(super) type Sender<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;
type Receiver<'a> = &'a dyn Fn() -> Result<Vec<u8>>;

/// Comes before the arrays.
#[derive(Serialize, Deserialize)]
struct GraphHeader {
    node: usize,
    /// How many vertices each worker owns.
    counts: Vec<u32>,
    facts: Facts,
    ranges: Ranges,
    ids: PackedColumn,
}

/// Sends one worker's vertices and their rows.
pub(super) fn send_rows(graph: &Graph, assignment: &Assignment, node: usize, send: Sender) -> Result<()> {
    send(&encode(&GraphHeader {
        node,
        counts: assignment.members.iter().map(|members| members.len() as u32).collect(),
        facts: graph.facts.clone(),
        ranges: assignment.ranges.clone(),
        ids: PackedColumn::of(&graph.ids.ids().take(&assignment.members[node])),
    })?)?;
    for side in sides(graph) {
        let rows = own_rows(side, assignment, node)?;
        send_array(&rows.lengths(), send)?;
        rows.pieces(PIECE_ENTRIES).try_for_each(|piece| send_array(&piece.neighbors(), send))?;
    }
    Ok(())
}

/// Sends the weights of one worker's rows.
pub(super) fn send_weights(graph: &Graph, assignment: &Assignment, node: usize, send: Sender) -> Result<()> {
    for side in sides(graph) {
        let (weights, mut pieces) =
            (side.weights.get()?, own_rows(side, assignment, node)?.pieces(PIECE_ENTRIES));
        send(&[weights.kind() as u8])?;
        pieces.try_for_each(|piece| send_array(piece.weights(weights).bytes(), send))?;
    }
    Ok(())
}

pub(super) fn sides(graph: &Graph) -> impl Iterator<Item = &Side> {
    std::iter::once(&*graph.outgoing).chain((!graph.facts.symmetric).then_some(&*graph.incoming))
}

fn own_rows<'a>(side: &'a Side, assignment: &'a Assignment, node: usize) -> Result<Renumbered<'a>> {
    Ok(Renumbered { csr: side.csr.get()?, rows: &assignment.members[node], numbers: &assignment.numbers })
}

fn send_array<T: Pod>(items: &[T], send: Sender) -> Result<()> {
    bytemuck::cast_slice(items).chunks(PIECE_BYTES).try_for_each(send)
}

impl LocalGraph {
    /// Takes what [`send_rows`] sends to worker `node` of `nodes`.
    pub fn receive(digest: Option<Digest>, node: usize, nodes: usize, receive: Receiver) -> Result<Self> {
        let GraphHeader { node: addressee, counts, facts, ranges, ids } = decode(&receive()?)?;
        if addressee != node || counts.len() != nodes {
            return Err(malformed());
        }
        ranges.check(nodes)?;
        let ids =
            Dictionary::of_distinct(ids.unpack(&ranges.ty, counts[node] as usize)?).ok_or_else(malformed)?;
        let side = |_| {
            let lengths: Vec<u32> = receive_array(ids.len(), receive)?;
            let neighbors = receive_array(lengths.iter().map(|&length| length as usize).sum(), receive)?;
            Ok((NumberedRows { lengths, neighbors }, Weights::Unit))
        };
        let sides = (0..if facts.symmetric { 1 } else { 2 }).map(side).collect::<Result<Vec<_>>>()?;
        let neighbors = Vec::from_iter(sides.iter().map(|(rows, _)| &rows.neighbors[..]));
        let numbering = Numbering::new(Numbers::new(counts)?, node, &neighbors)?;
        let unweighted = Facts { weight_range: (1.0, 1.0), whole_weights: true, ..facts };
        let pairs = Shard::of_rows(unweighted, Mirrors::new(Arc::new(numbering), Arc::new(ids)), sides)?;
        Ok(Self { digest, ranges: Arc::new(ranges), client_has_ids: true, facts, pairs, weighted: None })
    }

    /// Takes what [`send_weights`] sends.
    pub fn receive_weights(&mut self, digest: Option<Digest>, receive: Receiver) -> Result<()> {
        let weighted = self.pairs.reweighed(self.facts.clone(), |rows| {
            let kind = receive()?.first().and_then(|&kind| WeightKind::ALL.get(usize::from(kind)));
            let empty =
                kind.and_then(|&kind| Weights::from_bytes(kind, &Buffer::default())).ok_or_else(malformed)?;
            let csr = rows.outgoing.csr.get()?;
            Ok(match map_weights!(empty, _items => receive_array(csr.neighbors.len(), receive)?.into()) {
                Weights::Unit => rows.clone(),
                weights => Graph::part(rows.ids.clone(), csr.clone(), weights, &self.facts),
            })
        })?;
        self.weighted = Some((digest, weighted));
        Ok(())
    }
}

/// Takes the pieces of a table, each a [`PackedTable`].
pub(super) fn receive_table(schema: &[Type], pieces: usize, receive: Receiver) -> Result<Relation> {
    let piece = || PackedTable::gather(vec![decode(&receive()?)?], schema, None);
    if pieces == 1 {
        return piece();
    }
    let mut rows = BatchBuilder::new(schema);
    (1..=pieces).try_for_each(|count| rows.append(&[piece()?.batch()?], count as f64 / pieces as f64))?;
    Ok(rows.finish().into())
}

fn receive_array<T: Pod>(len: usize, receive: Receiver) -> Result<Vec<T>> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    if bytes > PIECE_BYTES as u64 && bytes > free_memory() {
        let message =
            format!("its part of the graph needs {} more, which the machine lacks", ByteSize(bytes));
        return Err(Error::new(ErrorKind::Memory, message).with_help("use more nodes"));
    }
    let mut items: Vec<T> = zeroed_vec(len);
    let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut items);
    while !rest.is_empty() {
        let piece = receive()?;
        rest.split_off_mut(..piece.len()).ok_or_else(malformed)?.copy_from_slice(&piece);
    }
    Ok(items)
}
