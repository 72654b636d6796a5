//! Relations as sharded matrices: the graph's own where it is one, and otherwise built once.

use super::misfit;
use crate::cluster::node::{Destination, Node};
use crate::cluster::shard::Shard;
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::exec::{Executor, Relation};
use crate::optimize::as_projection;
use crate::plan::{Op, Plan};
use crate::storage::{Dictionary, Facts, Graph};

impl Node<'_> {
    /// `None` unless every end is a vertex of the graph.
    pub(super) fn matrix(&self, executor: &mut Executor, plan: &Plan) -> Result<Option<Shard>> {
        if let Some(known) = self.matrices.borrow().get(plan) {
            return Ok(known.clone());
        }
        let shard = match as_projection(plan) {
            Some((base, columns))
                if matches!(columns[..], [0, 1] | [1, 0] | [0, 1, 2] | [1, 0, 2]) && base.op == Op::Edges =>
            {
                let shard = self.matrix(executor, &base)?;
                if columns[0] == 0 { shard } else { shard.map(Shard::transposed) }
            }
            _ if plan.op == Op::Edges => Some(self.edges(plan)?),
            _ => self.build_matrix(&executor.evaluate(plan)?)?,
        };
        if !executor.varies(plan) {
            self.matrices.borrow_mut().insert(plan.clone(), shard.clone());
        }
        Ok(shard)
    }

    /// The bound graph's rows, in the columns of `plan`.
    pub(in crate::cluster::node) fn edges(&self, plan: &Plan) -> Result<Shard> {
        self.graph.ok_or_else(malformed)?.edges(plan.schema.len())
    }

    fn build_matrix(&self, edges: &Relation) -> Result<Option<Shard>> {
        let Some(outgoing) = self.attempt(self.own_rows(edges, 0))? else { return Ok(None) };
        let Some(incoming) = self.attempt(self.own_rows(edges, 1))? else { return Ok(None) };
        let (ours, theirs) = (outgoing.outgoing.csr.get()?, incoming.outgoing.csr.get()?);
        let symmetric = *ours.neighbors == *theirs.neighbors
            && ours.rows.ranges().eq(theirs.rows.ranges())
            && outgoing.outgoing.weights.get()?.bytes() == incoming.outgoing.weights.get()?.bytes()
            && outgoing.facts.weight_range == incoming.facts.weight_range;
        let max_degree = outgoing.facts.max_degree.max(incoming.facts.max_degree);
        let parts = self.mesh.all_gather(Facts { symmetric, max_degree, ..outgoing.facts })?;
        let facts = parts.into_iter().reduce(combined).ok_or_else(misfit)?;
        Ok(Some(Shard { facts, outgoing: outgoing.into(), incoming: incoming.into() }))
    }

    /// The edges whose `end` is this worker's, as rows of that end.
    fn own_rows(&self, edges: &Relation, end: usize) -> Result<Graph> {
        let ids = &self.ranges().ok_or_else(misfit)?.ids;
        let edges = self.send(edges, Destination::OwnerOf(end))?.batch()?;
        let [rows, neighbors] = [end, 1 - end].map(|column| ids.find(&edges.columns[column]));
        if rows.contains(&Dictionary::MISSING) || neighbors.contains(&Dictionary::MISSING) {
            return Err(misfit());
        }
        Graph::from_codes(ids.clone(), &rows, &neighbors, edges.columns.get(2)).map_err(|_| misfit())
    }
}

fn combined(a: Facts, b: Facts) -> Facts {
    let weight_range = match (a.entries, b.entries) {
        (0, _) => b.weight_range,
        (_, 0) => a.weight_range,
        _ => (a.weight_range.0.min(b.weight_range.0), a.weight_range.1.max(b.weight_range.1)),
    };
    Facts {
        entries: a.entries + b.entries,
        symmetric: a.symmetric && b.symmetric,
        self_loops: a.self_loops || b.self_loops,
        parallel_edges: a.parallel_edges || b.parallel_edges,
        weight_range,
        whole_weights: a.whole_weights && b.whole_weights,
        max_degree: a.max_degree.max(b.max_degree),
    }
}
