//! A matrix whose rows are made in order, a few at a time, so that its edges are never held as a table.

use std::ops::Range;
use std::sync::Arc;

use super::Duplicates;
use super::bucket::{Format, Piece};
use super::entry::{Entry, Keying};
use super::packed::bit_width;
use super::rows::RowsWriter;
use crate::error::Result;
use crate::storage::graph::profile::Profile;
use crate::storage::graph::{Dictionary, Graph, Weights};
use crate::storage::{Column, Workspace};

/// Consecutive rows, sorted, with their weights in the narrowest type that holds them.
pub(crate) struct RowBlock {
    first_row: usize,
    piece: Piece,
    profile: Profile,
}

impl RowBlock {
    /// The edges from `sources[i]`, which ascend, to `targets[i]`. A NaN weight is an error.
    pub fn of(
        vertices: usize,
        sources: &[u32],
        targets: &[u32],
        weights: Option<&Column>,
    ) -> Result<Vec<Self>> {
        let weights = weights.map_or(Ok(Weights::Unit), Weights::of)?;
        let profile = weights.profile()?;
        let format = Format {
            neighbor_bits: bit_width(vertices.saturating_sub(1) as u32),
            keying: Keying::of(profile.kind()),
            kind: profile.kind(),
            duplicates: Duplicates::Keep,
        };
        let mut keys = Vec::new();
        format.keying.encode(&weights, sources.len(), &mut keys);
        let pieces = match format.keying {
            Keying::Small => sort::<u64>(format, sources, targets, &keys)?,
            Keying::Long | Keying::Double => sort::<u128>(format, sources, targets, &keys)?,
        };
        Ok(pieces.into_iter().map(|(rows, piece)| Self { first_row: rows.start, piece, profile }).collect())
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.piece.degrees[..])
            + size_of_val(&self.piece.neighbors[..])
            + self.piece.weights.bytes().len()
    }
}

fn sort<E: Entry>(
    format: Format,
    sources: &[u32],
    targets: &[u32],
    keys: &[u64],
) -> Result<Vec<(Range<usize>, Piece)>> {
    let entry = |((&source, &target), &key)| E::new(format.place::<E>(source, target), key);
    let mut entries = Vec::from_iter(sources.iter().zip(targets).zip(keys).map(entry));
    let (mut pieces, mut scratch, mut start) = (Vec::new(), Vec::new(), 0);
    while let Some(&first) = sources.get(start) {
        let bound = (first as usize + 1).next_multiple_of(format.row_span::<E>());
        let end = sources.partition_point(|&source| (source as usize) < bound);
        let rows = first as usize..sources[end - 1] as usize + 1;
        pieces.push((rows.clone(), format.finish(rows, &mut entries[start..end], &mut scratch)?));
        start = end;
    }
    Ok(pieces)
}

impl Graph {
    /// No two blocks may have the same row. Each is freed as soon as it has been copied.
    pub fn from_row_blocks(ids: Arc<Dictionary>, mut blocks: Vec<RowBlock>) -> Result<Self> {
        blocks.sort_unstable_by_key(|block| block.first_row);
        let profile = blocks.iter().map(|block| block.profile).fold(Profile::EMPTY, Profile::merge);
        let entries = blocks.iter().map(|block| block.piece.neighbors.len() as u64).sum();
        let workspace = Workspace::unbounded();
        let (mut writer, mut next_row) =
            (RowsWriter::new(ids.len(), entries, profile.kind(), None, &workspace)?, 0);
        for RowBlock { first_row, mut piece, .. } in blocks {
            writer.skip(first_row - next_row)?;
            piece.weights = piece.weights.convert(piece.neighbors.len(), profile.kind());
            writer.append(&piece, &workspace)?;
            next_row = first_row + piece.degrees.len();
        }
        writer.skip(ids.len() - next_row)?;
        let rows = writer.finish(Some(profile), &workspace)?;
        Self::directed(ids, rows, Arc::new(workspace))
    }
}
