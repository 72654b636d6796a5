//! What a worker holds of the bound graph.

use std::sync::Arc;

use super::net::Mesh;
use super::ranges::Ranges;
use super::shard::{Mirrors, Numbers, Owned, Shard};
use super::wire::{Digest, malformed};
use crate::error::Result;
use crate::storage::{Column, Dictionary, Facts, Graph, Value, Weights, positions};

/// Clones share it.
#[derive(Clone)]
pub(super) struct LocalGraph {
    pub digest: Option<Digest>,
    pub ranges: Arc<Ranges>,
    /// The client dealt the vertices out, so it can tell them by their codes.
    pub client_has_ids: bool,
    pub facts: Facts,
    /// The worker's rows, as if every weight were 1.
    pub pairs: Shard,
    /// The same rows with their weights, once the worker has those.
    pub weighted: Option<(Option<Digest>, Shard)>,
}

impl LocalGraph {
    /// From ordinary graphs whose rows are the edges out of, and into, this worker's vertices. Those are all the
    /// ids in either that it owns. A symmetric graph needs no `incoming`. All workers must call this.
    pub fn from_rows(
        mesh: &Mesh,
        ranges: Ranges,
        facts: Facts,
        outgoing: &Graph,
        incoming: Option<&Graph>,
    ) -> Result<Self> {
        let sides = Vec::from_iter([outgoing].into_iter().chain(incoming));
        let ids = Arc::new(own_ids(&ranges, mesh.index, &sides)?);
        let extremes = ids.extremes();
        let extremes = Vec::from_iter((0..extremes.len()).map(|row| extremes.value(row)));
        let (counts, extremes): (Vec<u32>, Vec<Vec<Value>>) =
            mesh.all_gather((ids.len() as u32, extremes))?.into_iter().unzip();
        let bounds = extremes.iter().flatten().min().zip(extremes.iter().flatten().max());
        let ranges = ranges.bounded(bounds.map(|(least, greatest)| [least.clone(), greatest.clone()]));

        let owned = Owned { ranges: &ranges, ids: &ids, numbers: &Numbers::new(counts)? };
        let weighted = Shard::assemble(mesh, owned, facts.clone(), &sides, None)?.ok_or_else(malformed)?;
        let unweighted = Facts { weight_range: (1.0, 1.0), whole_weights: true, ..facts };
        let pairs = weighted.reweighed(unweighted.clone(), |rows| {
            Ok(Graph::part(rows.ids.clone(), rows.outgoing.csr.get()?.clone(), Weights::Unit, &unweighted))
        })?;
        let (ranges, weighted) = (Arc::new(ranges), Some((None, weighted)));
        Ok(Self { digest: None, ranges, client_has_ids: false, facts, pairs, weighted })
    }

    /// The ids of this worker's vertices.
    pub fn ids(&self) -> &Arc<Dictionary> {
        &self.pairs.mirrors.own_ids
    }

    pub fn owned(&self) -> Owned<'_> {
        Owned { ranges: &self.ranges, ids: self.ids(), numbers: &self.pairs.mirrors.numbering.numbers }
    }

    /// The same rows, without what was learnt from other workers. A later session's may not remember it.
    pub fn unconnected(&self) -> Self {
        let mirrors = &Mirrors::new(self.pairs.mirrors.numbering.clone(), self.ids().clone());
        let weighted = self.weighted.as_ref().map(|(digest, rows)| (*digest, rows.unconnected(mirrors)));
        Self { pairs: self.pairs.unconnected(mirrors), weighted, ..self.clone() }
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

/// The vertices of `sides` that belong to `node`, in their stored order.
fn own_ids(ranges: &Ranges, node: usize, sides: &[&Graph]) -> Result<Dictionary> {
    let mut parts = Vec::new();
    for (index, side) in sides.iter().enumerate() {
        let ids = side.ids.ids();
        let mut own = ids.take(&positions(ranges.owners(ids).iter(), |&owner| usize::from(owner) == node));
        for earlier in &sides[..index] {
            own = own.take(&positions(earlier.ids.find(&own).iter(), |&code| code == Dictionary::MISSING));
        }
        parts.extend((own.len() > 0).then_some(own));
    }
    Dictionary::of_distinct(Column::concat(&ranges.ty, &Vec::from_iter(&parts))?).ok_or_else(malformed)
}
