//! Sends edges to the owners of their sources, a block in each round, so that few are in flight.

use crate::cluster::net::Mesh;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::PackedRows;
use crate::error::Result;
use crate::storage::graph::{EdgeBatch, EdgeBlock, GraphBuilder, Profile, WeightKind};
use crate::storage::{Batch, Column, Type};

pub(super) struct Shuffle<'a> {
    mesh: &'a Mesh,
    /// What the numbers in this worker's blocks stand for.
    ids: &'a Column,
    owners: Vec<u16>,
    /// Of the whole graph's weights.
    profile: Profile,
}

impl<'a> Shuffle<'a> {
    pub fn new(mesh: &'a Mesh, ranges: &Ranges, ids: &'a Column, profile: Profile) -> Self {
        Self { mesh, ids, owners: ranges.owners(ids), profile }
    }

    /// Adds to each worker's builder the ids that it owns.
    pub fn vertices(&self, builder: &mut GraphBuilder) -> Result<()> {
        let mut shares = vec![Vec::new(); self.mesh.nodes];
        (0..).zip(&self.owners).for_each(|(row, &owner)| shares[usize::from(owner)].push(row));
        let message = |rows: &Vec<u32>| PackedRows::of(&Batch::new(vec![self.ids.take(rows)]));
        let arrived = self.mesh.all_to_all(shares.iter().map(message).collect())?;
        builder.add_vertices(&PackedRows::unpack_all(arrived, &[self.ids.ty()])?.columns[0])
    }

    /// Adds to each worker's builder the edges out of its vertices. With `both_ways`, an edge that is no loop also
    /// stands for its reverse.
    pub fn edges(
        &self,
        mut blocks: impl ExactSizeIterator<Item = Result<EdgeBlock>>,
        both_ways: bool,
        builder: &mut GraphBuilder,
    ) -> Result<()> {
        builder.expect_weights(self.profile);
        let schema =
            Vec::from_iter([self.ids.ty(), self.ids.ty()].into_iter().chain(weight_type(self.profile)));
        for _ in 0..self.mesh.all_gather(blocks.len())?.into_iter().max().unwrap_or(0) {
            let shares = match blocks.next().transpose()? {
                Some(block) => self.deal(&block, both_ways),
                None => (0..self.mesh.nodes).map(|_| PackedRows::of(&Batch::empty(&schema))).collect(),
            };
            let columns = PackedRows::unpack_all(self.mesh.all_to_all(shares)?, &schema)?.columns;
            builder.add_edges(EdgeBatch::new(columns[0].clone(), columns[1].clone(), columns.get(2))?)?;
        }
        Ok(())
    }

    /// The rows for each worker.
    fn deal(&self, block: &EdgeBlock, both_ways: bool) -> Vec<PackedRows> {
        let mut shares: Vec<[Vec<u32>; 3]> = vec![Default::default(); self.mesh.nodes];
        let mut deal = |edge: [u32; 3]| {
            let share = &mut shares[usize::from(self.owners[edge[0] as usize])];
            share.iter_mut().zip(edge).for_each(|(column, item)| column.push(item));
        };
        for (row, (&source, &target)) in (0..).zip(block.sources.iter().zip(&*block.targets)) {
            deal([source, target, row]);
            if both_ways && source != target {
                deal([target, source, row]);
            }
        }
        let weights = weight_column(block, self.profile);
        let pack = |[sources, targets, rows]: [Vec<u32>; 3]| {
            let ends = [self.ids.take(&sources), self.ids.take(&targets)];
            PackedRows::of(&Batch::new(
                ends.into_iter().chain(weights.as_ref().map(|it| it.take(&rows))).collect(),
            ))
        };
        shares.into_iter().map(pack).collect()
    }
}

/// The type in which weights travel, unless all are 1.
fn weight_type(profile: Profile) -> Option<Type> {
    (profile.kind() != WeightKind::Unit).then_some(if profile.longs { Type::Long } else { Type::Double })
}

pub(super) fn weight_column(block: &EdgeBlock, profile: Profile) -> Option<Column> {
    weight_type(profile).map(|ty| block.weights.column(0..block.sources.len(), &ty))
}
