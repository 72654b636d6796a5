//! Sets of vertices by key, of which few need exist: a relation's delta, or what each component reaches.

use std::ops::Range;

use super::block::Block;
use super::row::{self, Row};
use super::{PAIR_BYTES, split};
use crate::error::Result;
use crate::limits::Limits;
use crate::parallel;
use crate::storage::zeroed_vec;

pub(super) struct SparseRows {
    blocks: Vec<Block>,
    /// The keys of the non-empty rows, as a list and as a bitmap. Only their `places` are valid.
    pub keys: Vec<u32>,
    pub bitmap: Vec<u32>,
    /// Each row's block, and its entry there.
    places: Vec<[u32; 2]>,
}

impl SparseRows {
    pub const BYTES_PER_KEY: usize = size_of::<[u32; 2]>();

    pub fn new(keys: usize) -> Self {
        Self {
            blocks: Vec::new(),
            keys: Vec::new(),
            bitmap: row::empty_bitmap(keys),
            places: zeroed_vec(keys),
        }
    }

    pub fn clear(&mut self) {
        row::clear(&mut self.bitmap, &self.keys);
        self.keys.clear();
        self.blocks.clear();
    }

    /// Adds a block of rows whose keys are new.
    pub fn push(&mut self, block: Block) {
        self.keys.extend(block.keys());
        for (entry, key) in (0..).zip(block.keys()) {
            self.places[key as usize] = [self.blocks.len() as u32, entry];
            row::insert(&mut self.bitmap, key);
        }
        self.blocks.push(block);
    }

    pub fn pairs(&self) -> usize {
        self.blocks.iter().map(Block::pairs).sum()
    }

    #[inline(always)]
    pub fn row(&self, key: u32) -> Row<'_> {
        if !row::contains(&self.bitmap, key) {
            return Row::EMPTY;
        }
        let [block, entry] = self.places[key as usize];
        self.blocks[block as usize].row(entry as usize)
    }

    /// The same pairs reversed: partitioned by range of target, and then sorted within each range.
    pub fn transposed(&self, limits: &Limits) -> Result<Vec<Block>> {
        let vertices = self.places.len();
        let _lease = limits.lease(2 * self.pairs() * PAIR_BYTES)?;
        let width = split(vertices, self.pairs()).first().map_or(1, Range::len).next_power_of_two();
        let ranges: Vec<_> = parallel::pieces(0..vertices, width).collect();
        let partition = |block: &Block| {
            let mut partitions = vec![Vec::new(); ranges.len()];
            for (entry, source) in block.keys().enumerate() {
                let push = |target: u32| partitions[target as usize >> width.ilog2()].push((target, source));
                block.row(entry).for_each(push);
            }
            partitions
        };
        let partitioned: Vec<Vec<Vec<(u32, u32)>>> = parallel::map(&self.blocks, partition);
        parallel::try_map(ranges, |targets| {
            limits.check()?;
            let partitions: Vec<&[(u32, u32)]> =
                partitioned.iter().map(|partitions| &partitions[targets.start / width][..]).collect();
            let mut block = Block::new(vertices, 0, limits);
            group(&partitions, targets, |target, sources| block.push(target, Row::List(sources)))?;
            Ok(block)
        })
    }
}

/// Visits the values of each key, by ascending key. The keys lie in `keys`.
fn group(
    lists: &[&[(u32, u32)]],
    keys: Range<usize>,
    mut visit: impl FnMut(u32, &[u32]) -> Result<()>,
) -> Result<()> {
    /// With more keys than this for each pair, a counting sort costs more than a comparison sort.
    const KEYS_PER_PAIR: usize = 8;
    let mut values = vec![0; lists.iter().map(|list| list.len()).sum()];
    if values.len() * KEYS_PER_PAIR < keys.len() {
        let mut pairs = lists.concat();
        pairs.sort_unstable_by_key(|&(key, _)| key);
        return pairs.chunk_by(|a, b| a.0 == b.0).try_for_each(|group| {
            values.clear();
            values.extend(group.iter().map(|&(_, value)| value));
            visit(group[0].0, &values)
        });
    }
    let pairs =
        || lists.iter().flat_map(|list| list.iter()).map(|&(key, value)| (key as usize - keys.start, value));
    let mut cursors = vec![0; keys.len()];
    pairs().for_each(|(key, _)| cursors[key] += 1);
    cursors.iter_mut().fold(0, |start, cursor| start + std::mem::replace(cursor, start));
    pairs().for_each(|(key, value)| {
        values[cursors[key]] = value;
        cursors[key] += 1;
    });
    let mut start = 0;
    keys.zip(cursors)
        .try_for_each(|(key, end)| visit(key as u32, &values[std::mem::replace(&mut start, end)..end]))
}
