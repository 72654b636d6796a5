//! Sends a worker its partition of the graph or of a table, in pieces that are copied into place as they
//! arrive.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::ranges::Ranges;
use super::shard::Shard;
use super::wire::{Digest, PackedColumn, PackedTable, decode, encode, malformed};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Relation;
use crate::free_memory::free_memory;
use crate::storage::graph::{Ids, WeightKind, map_weights};
use crate::storage::{
    BatchBuilder, Buffer, Csr, Dictionary, Facts, Graph, Segments, Side, Type, Weights, zeroed_vec,
};

/// Small enough to stay in cache, and for a worker's allocator to reuse its memory for the next.
pub(super) const PIECE_BYTES: usize = 1 << 18;

pub(super) type Sender<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;
type Receiver<'a> = &'a dyn Fn() -> Result<Vec<u8>>;

/// What a worker holds of a graph. Clones share it.
#[derive(Clone)]
pub(super) struct LocalGraph {
    pub digest: Option<Digest>,
    pub ranges: Arc<Ranges>,
    facts: Facts,
    /// The worker's rows, as if every weight were 1.
    pairs: Shard,
    /// The same rows, once a program has read their weights.
    pub weighted: Option<(Option<Digest>, Shard)>,
}

/// Comes before the arrays.
#[derive(Serialize, Deserialize)]
struct GraphHeader {
    /// The worker's place, and the number of workers.
    place: (usize, usize),
    facts: Facts,
    vertices: u32,
    ids: PackedIds,
    grains: Buffer<u16>,
}

#[derive(Serialize, Deserialize)]
enum PackedIds {
    From(i64),
    Listed(Type, PackedColumn),
}

/// Sends the dictionary and one worker's rows.
pub(super) fn send_rows(graph: &Graph, ranges: &Ranges, node: usize, send: Sender) -> Result<()> {
    let listed = || PackedIds::Listed(graph.ids.ty(), PackedColumn::of(graph.ids.ids(), None));
    send(&encode(&GraphHeader {
        place: (node, ranges.nodes),
        facts: graph.facts.clone(),
        vertices: graph.vertices() as u32,
        ids: graph.ids.consecutive_from().map_or_else(listed, PackedIds::From),
        grains: ranges.grains.clone(),
    })?)?;
    send_array(graph.ids.ascending(), send)?;
    for side in sides(graph) {
        let csr = side.csr.get()?;
        for rows in ranges.of(node) {
            send_array(&Vec::from_iter(rows.map(|row| csr.rows.range(row).len() as u32)), send)?;
        }
        own_entries(csr, ranges, node).try_for_each(|entries| send_array(&csr.neighbors[entries], send))?;
    }
    Ok(())
}

/// Sends the weights of one worker's rows.
pub(super) fn send_weights(graph: &Graph, ranges: &Ranges, node: usize, send: Sender) -> Result<()> {
    for side in sides(graph) {
        let weights = side.weights.get()?;
        send(&[weights.kind() as u8])?;
        own_entries(side.csr.get()?, ranges, node)
            .try_for_each(|entries| send_array(weights.slice(entries).bytes(), send))?;
    }
    Ok(())
}

pub(super) fn sides(graph: &Graph) -> impl Iterator<Item = &Side> {
    std::iter::once(&*graph.outgoing).chain((!graph.facts.symmetric).then_some(&*graph.incoming))
}

fn own_entries(csr: &Csr, ranges: &Ranges, node: usize) -> impl Iterator<Item = Range<usize>> {
    ranges.of(node).map(|rows| csr.rows.offset(rows.start)..csr.rows.offset(rows.end))
}

fn send_array<T: Pod>(items: &[T], send: Sender) -> Result<()> {
    bytemuck::cast_slice(items).chunks(PIECE_BYTES).try_for_each(send)
}

impl LocalGraph {
    /// Takes what [`send_rows`] sends to worker `node` of `nodes`.
    pub fn receive(digest: Option<Digest>, node: usize, nodes: usize, receive: Receiver) -> Result<Self> {
        let GraphHeader { place, facts, vertices, ids, grains } = decode(&receive()?)?;
        let ids = match ids {
            _ if place != (node, nodes) => return Err(malformed()),
            PackedIds::From(least) => Ids::From(least),
            PackedIds::Listed(ty, ids) => Ids::Listed(ids.unpack(&ty, vertices as usize, None)?),
        };
        let ids =
            Dictionary::from_order(ids, receive_array(vertices as usize, receive)?).ok_or_else(malformed)?;
        let ranges = Arc::new(Ranges::new(Arc::new(ids), grains, nodes, Some(node))?);
        let unweighted = Facts { weight_range: (1.0, 1.0), whole_weights: true, ..facts };
        let part = |csr| Graph::part(ranges.ids.clone(), csr, Weights::Unit, &unweighted);
        let outgoing = part(receive_csr(&ranges, node, receive)?);
        let incoming =
            if facts.symmetric { outgoing.clone() } else { part(receive_csr(&ranges, node, receive)?) };
        let pairs = Shard::new(unweighted, outgoing, incoming);
        Ok(Self { digest, ranges, facts, pairs, weighted: None })
    }

    /// Takes what [`send_weights`] sends.
    pub fn receive_weights(&mut self, digest: Option<Digest>, receive: Receiver) -> Result<()> {
        let weighted = self.pairs.reweighed(self.facts.clone(), |rows| {
            let kind = receive()?.first().and_then(|&kind| WeightKind::ALL.get(usize::from(kind)));
            let empty =
                kind.and_then(|&kind| Weights::from_bytes(kind, &Buffer::default())).ok_or_else(malformed)?;
            let csr = rows.outgoing.csr.get()?;
            Ok(match map_weights!(empty, _items => receive_array(csr.neighbors.len(), receive)?) {
                Weights::Unit => rows.clone(),
                weights => Graph::part(rows.ids.clone(), csr.clone(), weights, &self.facts),
            })
        })?;
        self.weighted = Some((digest, weighted));
        Ok(())
    }

    /// The worker's rows of [`Op::Edges`](crate::plan::Op::Edges) with this many columns.
    pub fn edges(&self, columns: usize) -> Result<Shard> {
        match &self.weighted {
            _ if columns == 2 => self.pairs.without_weights(),
            Some((_, weighted)) => Ok(weighted.clone()),
            None => Err(malformed()),
        }
    }
}

/// Takes the pieces of a table, each a [`PackedTable`].
pub(super) fn receive_table(
    schema: &[Type],
    pieces: usize,
    ranges: Option<&Ranges>,
    receive: Receiver,
) -> Result<Relation> {
    let piece = || PackedTable::gather(vec![decode(&receive()?)?], schema, ranges);
    if pieces == 1 {
        return piece();
    }
    let mut rows = BatchBuilder::new(schema);
    (1..=pieces).try_for_each(|count| rows.append(&[piece()?.batch()?], count as f64 / pieces as f64))?;
    Ok(rows.finish().into())
}

fn receive_csr(ranges: &Ranges, node: usize, receive: Receiver) -> Result<Csr> {
    let lengths: Buffer<u32> = receive_array(ranges.count(node), receive)?;
    let rows = Segments::of_some_rows(ranges.ids.len(), ranges.of(node).flatten(), &lengths);
    let neighbors = receive_array(rows.extent().end, receive)?;
    if ranges.ids.holds(&neighbors) { Ok(Csr { rows, neighbors }) } else { Err(malformed()) }
}

fn receive_array<T: Pod + Send + Sync>(len: usize, receive: Receiver) -> Result<Buffer<T>> {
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
    Ok(items.into())
}
