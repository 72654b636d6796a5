//! One worker's rows of a matrix, and how they get there.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::ranges::Ranges;
use super::wire::{PackedColumn, Request, decode, encode, malformed};
use crate::error::Result;
use crate::storage::graph::WeightKind;
use crate::storage::{
    Bitmap, Buffer, Csr, Deferred, Dictionary, Facts, Graph, Segments, Side, Weights, zeroed_vec,
};

const PIECE_BYTES: usize = 1 << 20;

type Sender<'a> = &'a mut dyn FnMut(Vec<u8>) -> Result<()>;
type Receiver<'a> = &'a dyn Fn() -> Result<Vec<u8>>;

/// The edges out of, and into, a worker's own vertices.
#[derive(Clone)]
pub(super) struct Shard {
    /// Of the whole matrix.
    pub facts: Facts,
    pub outgoing: OwnRows,
    /// Reversed, so that these too are rows of the worker's own vertices.
    pub incoming: OwnRows,
}

#[derive(Clone)]
pub(super) struct OwnRows {
    /// An ordinary graph over all vertices, in which other workers' rows are empty.
    pub graph: Graph,
    /// The vertices whose rows are not empty.
    pub filled: Deferred<Bitmap>,
}

impl From<Graph> for OwnRows {
    fn from(graph: Graph) -> Self {
        let csr = graph.outgoing.csr.clone();
        let filled = Deferred::new(move || {
            let rows = &csr.get()?.rows;
            let filled = (0..rows.len() as u32).filter(|&row| !rows.range(row as usize).is_empty());
            Ok(Bitmap::of(rows.len(), filled))
        });
        Self { graph, filled }
    }
}

impl Shard {
    pub fn transposed(self) -> Self {
        Self { facts: self.facts, outgoing: self.incoming, incoming: self.outgoing }
    }

    /// The distinct pairs. With parallel edges, the count of entries becomes an upper bound.
    pub fn without_weights(&self) -> Result<Self> {
        let strip =
            |rows: &OwnRows| rows.graph.without_weights().map(|graph| OwnRows { graph, ..rows.clone() });
        let outgoing = strip(&self.outgoing)?;
        let incoming = if self.facts.symmetric { outgoing.clone() } else { strip(&self.incoming)? };
        let facts =
            Facts { weight_range: (1.0, 1.0), whole_weights: true, parallel_edges: false, ..self.facts };
        Ok(Self { facts, outgoing, incoming })
    }

    /// Streams the dictionary and one worker's rows, straight from the graph's own memory.
    pub fn send(graph: &Graph, ranges: &Ranges, node: usize, send: Sender) -> Result<()> {
        send(encode(&Request::Graph { facts: graph.facts.clone() })?)?;
        send(encode(&PackedColumn::of(graph.ids.ids(), None))?)?;
        send(encode(graph.ids.ascending())?)?;
        send(encode(graph.ids.ranks())?)?;
        send(encode(&ranges.grains)?)?;
        let own: Vec<Range<usize>> = ranges.of(node).collect();
        send_rows(&graph.outgoing, &own, send)?;
        if graph.facts.symmetric { Ok(()) } else { send_rows(&graph.incoming, &own, send) }
    }

    /// Takes what follows a [`Request::Graph`].
    pub fn receive(facts: Facts, node: usize, nodes: usize, receive: Receiver) -> Result<(Ranges, Self)> {
        let ids = decode::<PackedColumn>(&receive()?)?.unpack(None)?;
        let (ascending, ranks) = (decode(&receive()?)?, decode(&receive()?)?);
        let ids = Arc::new(Dictionary::from_parts(ids, ascending, ranks).ok_or_else(malformed)?);
        let ranges = Ranges::new(ids, decode(&receive()?)?, nodes, Some(node))?;
        let outgoing = receive_rows(&ranges, node, &facts, receive)?;
        let incoming =
            if facts.symmetric { outgoing.clone() } else { receive_rows(&ranges, node, &facts, receive)? };
        Ok((ranges, Self { facts, outgoing, incoming }))
    }
}

fn send_rows(side: &Side, own: &[Range<usize>], send: Sender) -> Result<()> {
    let (csr, weights) = (side.csr.get()?, side.weights.get()?);
    let lengths: Buffer<u32> =
        own.iter().cloned().flatten().map(|row| csr.rows.range(row).len() as u32).collect();
    send(encode(&(lengths, weights.kind() as u8))?)?;
    let entries = || own.iter().map(|rows| csr.rows.offset(rows.start)..csr.rows.offset(rows.end));
    let mut stream = |bytes: &[u8]| bytes.chunks(PIECE_BYTES).try_for_each(|piece| send(piece.to_vec()));
    entries().try_for_each(|entries| stream(bytemuck::cast_slice(&csr.neighbors[entries])))?;
    entries().try_for_each(|entries| stream(weights.slice(entries).bytes()))
}

fn receive_rows(ranges: &Ranges, node: usize, facts: &Facts, receive: Receiver) -> Result<OwnRows> {
    let (lengths, kind): (Buffer<u32>, u8) = decode(&receive()?)?;
    let (vertices, entries) =
        (ranges.ids.len(), lengths.iter().map(|&length| length as usize).sum::<usize>());
    let kind = *WeightKind::ALL.get(usize::from(kind)).ok_or_else(malformed)?;
    if lengths.len() != ranges.count(node) {
        return Err(malformed());
    }
    let mut own = lengths.iter();
    let length =
        |row| if ranges.own.contains(row) { own.next().map_or(0, |&length| length as usize) } else { 0 };
    let rows = Segments::from_lengths((0..vertices).map(length)).narrowed();
    let neighbors: Buffer<u32> = receive_array(entries * size_of::<u32>(), receive)?;
    if neighbors.iter().max().is_some_and(|&last| last as usize >= vertices) {
        return Err(malformed());
    }
    let weight_bytes = entries * kind.width();
    let weights = receive_array::<u64>(weight_bytes, receive)?.regroup::<u8>();
    let weights = weights.and_then(|bytes| Weights::from_bytes(kind, &bytes.slice(0..weight_bytes)));
    let graph =
        Graph::part(ranges.ids.clone(), Csr { rows, neighbors }, weights.ok_or_else(malformed)?, facts);
    Ok(graph.into())
}

fn receive_array<T: Pod + Send + Sync>(bytes: usize, receive: Receiver) -> Result<Buffer<T>> {
    let mut items: Vec<T> = zeroed_vec(bytes.div_ceil(size_of::<T>()));
    let mut rest = &mut bytemuck::cast_slice_mut::<T, u8>(&mut items)[..bytes];
    while !rest.is_empty() {
        let piece = receive()?;
        rest.split_off_mut(..piece.len()).ok_or_else(malformed)?.copy_from_slice(&piece);
    }
    Ok(items.into())
}
