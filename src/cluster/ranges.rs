//! Which worker owns each vertex.

use std::ops::Range;
use std::sync::Arc;

use super::wire::malformed;
use crate::error::Result;
use crate::kernel::{Array, Presence, Vertices};
use crate::parallel;
use crate::storage::{Bitmap, Buffer, Codes, Column, Dictionary, Graph};

/// The stored order puts the hubs together, so each worker gets many ranges from all over it.
const RANGES_PER_NODE: usize = 32;
const GRAINS_PER_NODE: usize = 1 << 12;

/// A graph's vertices, cut into contiguous ranges, each with an owner.
pub(super) struct Ranges {
    pub ids: Arc<Dictionary>,
    /// The owner of each *grain*, which is `1 << shift` consecutive vertices. No range splits one.
    pub grains: Buffer<u16>,
    shift: u32,
    pub nodes: usize,
    /// In ascending order, each with its owner.
    pub ranges: Vec<(Range<usize>, usize)>,
    /// The vertices of the worker that holds this, or of none at the client.
    pub own: Bitmap,
}

impl Ranges {
    /// Gives each worker about the same number both of edges and of vertices.
    pub fn assign(graph: &Graph, nodes: usize) -> Result<Self> {
        let (vertices, grain) = (graph.vertices(), 1 << shift(graph.vertices(), nodes));
        let sides = [&graph.outgoing.csr.get()?.rows, &graph.incoming.csr.get()?.rows];
        let shares = |range: Range<usize>| {
            let edges: usize =
                sides.iter().map(|rows| rows.offset(range.end) - rows.offset(range.start)).sum();
            [edges as f64 / (2 * graph.facts.entries).max(1) as f64, range.len() as f64 / vertices as f64]
        };
        let (mut loads, mut grains, mut start) = (vec![[0.0; 2]; nodes], Vec::new(), 0);
        for end in parallel::pieces(0..vertices, grain).map(|range| range.end) {
            let share = shares(start..end);
            if end < vertices && (share[0].max(share[1]) * (nodes * RANGES_PER_NODE) as f64) < 1.0 {
                continue;
            }
            let burden = |node: &usize| loads[*node][0] * share[0] + loads[*node][1] * share[1];
            let owner = (0..nodes).min_by(|a, b| burden(a).total_cmp(&burden(b))).unwrap_or(0);
            loads[owner] = [loads[owner][0] + share[0], loads[owner][1] + share[1]];
            grains.resize(end.div_ceil(grain), owner as u16);
            start = end;
        }
        Self::new(graph.ids.clone(), grains.into(), nodes, None)
    }

    pub fn new(
        ids: Arc<Dictionary>,
        grains: Buffer<u16>,
        nodes: usize,
        holder: Option<usize>,
    ) -> Result<Self> {
        let (vertices, shift) = (ids.len(), shift(ids.len(), nodes));
        if grains.len() != vertices.div_ceil(1 << shift)
            || grains.iter().any(|&owner| usize::from(owner) >= nodes)
        {
            return Err(malformed());
        }
        let (mut ranges, mut start) = (Vec::new(), 0);
        let mut own = vec![0; vertices.div_ceil(64)];
        for run in grains.chunk_by(|a, b| a == b) {
            let (range, owner) = (start..vertices.min(start + (run.len() << shift)), usize::from(run[0]));
            if holder == Some(owner) {
                masks(&range).for_each(|(word, mask)| own[word] |= mask);
            }
            start = range.end;
            ranges.push((range, owner));
        }
        Ok(Self { ids, grains, shift, nodes, ranges, own: Bitmap { words: own.into() } })
    }

    #[inline(always)]
    pub fn owner(&self, vertex: u32) -> usize {
        self.grains[(vertex >> self.shift) as usize].into()
    }

    /// One worker's ranges, ascending.
    pub fn of(&self, node: usize) -> impl Iterator<Item = Range<usize>> {
        self.ranges.iter().filter(move |(_, owner)| *owner == node).map(|(range, _)| range.clone())
    }

    pub fn count(&self, node: usize) -> usize {
        self.of(node).map(|range| range.len()).sum()
    }

    /// Whether the table has rows for that worker's vertices only.
    pub fn holds(&self, node: usize, table: &Vertices) -> Result<bool> {
        if !Arc::ptr_eq(&table.ids, &self.ids) {
            return Ok(false);
        }
        let present = table.present.bitmap()?;
        let foreign = self.ranges.iter().filter(|(_, owner)| *owner != node);
        let is_clear =
            |(word, mask): (usize, u64)| present.is_some_and(|present| present.words[word] & mask == 0);
        Ok(foreign.flat_map(|(range, _)| masks(range)).all(is_clear))
    }

    /// The entries of one worker's vertices, end to end.
    pub fn cut(&self, node: usize, array: &Array) -> Result<Column> {
        let slices = self.of(node).map(|range| array.slice(range)).collect::<Result<Vec<_>>>()?;
        Column::concat(&array.ty(), &slices.iter().collect::<Vec<_>>())
    }

    /// The entry of a vertex without a row may hold anything. This clamps it to a valid dictionary code,
    /// since the receiver checks every entry.
    pub fn with_valid_codes(&self, array: Column) -> Column {
        let Column::Dictionary(coded) = &array else { return array };
        let (codes, last) = (coded.codes.listed(), self.ids.len().saturating_sub(1) as u32);
        if self.ids.holds(&codes) {
            return array;
        }
        coded.with_codes(Codes::Listed(codes.iter().map(|&code| code.min(last)).collect()))
    }

    /// An entry for every vertex, from each worker's [`cut`](Self::cut).
    pub fn splice(&self, cuts: &[Column]) -> Result<Column> {
        let mut taken = vec![0; cuts.len()];
        let slice = |(range, owner): &(Range<usize>, usize)| {
            taken[*owner] += range.len();
            cuts[*owner].slice(taken[*owner] - range.len()..taken[*owner])
        };
        let slices: Vec<Column> = self.ranges.iter().map(slice).collect();
        Column::concat(&cuts[0].ty(), &slices.iter().collect::<Vec<_>>())
    }

    /// The words of a bitmap that cover one worker's vertices. `None` stands for all vertices.
    pub fn cut_bits(&self, node: usize, bits: Option<&[u64]>) -> Buffer<u64> {
        let words = self.of(node).flat_map(|range| masks(&range));
        words.map(|(word, mask)| bits.map_or(mask, |bits| bits[word] & mask)).collect()
    }

    /// Adds the vertices of a [`cut_bits`](Self::cut_bits) to a bitmap.
    pub fn add_bits(&self, node: usize, cut: &[u64], words: &mut [u64]) {
        let places = self.of(node).flat_map(|range| masks(&range));
        places.zip(cut).for_each(|((word, mask), bits)| words[word] |= bits & mask);
    }

    /// The vertices of a [`cut_bits`](Self::cut_bits).
    pub fn members(&self, node: usize, cut: &[u64]) -> impl Iterator<Item = u32> {
        let places = self.of(node).flat_map(|range| masks(&range));
        places
            .zip(cut)
            .flat_map(|((word, _), &bits)| Bitmap::ones(bits).map(move |bit| word as u32 * 64 + bit))
    }

    /// The vertices in each worker's [`cut_bits`](Self::cut_bits).
    pub fn presence(&self, cuts: &[Buffer<u64>]) -> Presence {
        let mut words = vec![0; self.own.words.len()];
        cuts.iter().enumerate().for_each(|(node, cut)| self.add_bits(node, cut, &mut words));
        let present = Bitmap { words: words.into() };
        if present.count() == self.ids.len() { Presence::All } else { present.into() }
    }
}

fn shift(vertices: usize, nodes: usize) -> u32 {
    (vertices / (nodes * GRAINS_PER_NODE)).max(1).ilog2()
}

/// Each word of a bitmap that a range touches, and its bits there.
fn masks(range: &Range<usize>) -> impl Iterator<Item = (usize, u64)> + use<> {
    let Range { start, end } = *range;
    (start / 64..end.div_ceil(64)).map(move |word| {
        let (below, above) = (start.saturating_sub(word * 64), (word * 64 + 64).saturating_sub(end));
        (word, u64::MAX << below & u64::MAX >> above)
    })
}
