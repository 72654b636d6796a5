//! Relations as sharded matrices: the graph's own where it is one, and otherwise built once.

use crate::attempt::{Attempt, Decline, OrDecline, decline, require, settle};
use crate::cluster::node::{Destination, Node};
use crate::cluster::shard::Shard;
use crate::cluster::views::{is_pairs_both_ways, view_of_edges};
use crate::error::Result;
use crate::exec::{Context, Peers, Relation};
use crate::plan::{Op, Plan, Role};
use crate::storage::{Dictionary, Facts, Graph};

impl Node<'_> {
    /// The matrices of a kernel node.
    pub(super) fn matrices(&self, context: &mut dyn Context, plan: &Plan) -> Attempt<Vec<Shard>> {
        plan.operands_as(Role::Matrix).map(|edges| Ok(self.matrix(context, edges)??)).collect()
    }

    fn matrix(&self, context: &mut dyn Context, plan: &Plan) -> Result<Result<Shard, Decline>> {
        if let Some(held) = self.held_matrix(plan)? {
            return Ok(Ok(held));
        } else if let Some(known) = self.built.borrow().get(plan) {
            return Ok(known.clone());
        }
        let shard = settle(self.build_matrix(&context.evaluate(plan)?))?;
        if !context.physical()[plan].varies {
            self.built.borrow_mut().insert(plan.clone(), shard.clone());
        }
        Ok(shard)
    }

    /// The bound graph, or what each worker can make of it from its own rows: its transpose, and
    /// its pairs both ways.
    pub(in crate::cluster::node) fn held_matrix(&self, plan: &Plan) -> Result<Option<Shard>> {
        let Some(graph) = self.graph.filter(|_| matches!(plan.schema.len(), 2 | 3)) else { return Ok(None) };
        if let Some(known) = self.held.borrow().get(plan) {
            return Ok(Some(known.clone()));
        }
        let shard = match (&plan.op, view_of_edges(plan)) {
            (Op::Edges, _) => Some(graph.edges(plan.schema.len())?),
            (_, Some((edges, is_reversed))) => {
                self.held_matrix(edges)?.map(|shard| if is_reversed { shard.transposed() } else { shard })
            }
            _ if is_pairs_both_ways(plan) => {
                let rows = graph.edges(2)?.rows_both_ways()?;
                Some(self.shard_of(rows.clone(), rows, true)?)
            }
            _ => None,
        };
        self.held.borrow_mut().extend(shard.clone().map(|shard| (plan.clone(), shard)));
        Ok(shard)
    }

    fn build_matrix(&self, edges: &Relation) -> Attempt<Shard> {
        let outgoing = self.agree_on(self.own_rows(edges, 0))?;
        let incoming = self.agree_on(self.own_rows(edges, 1))?;
        let (ours, theirs) = (outgoing.outgoing.csr.get()?, incoming.outgoing.csr.get()?);
        let symmetric = *ours.neighbors == *theirs.neighbors
            && ours.rows.ranges().eq(theirs.rows.ranges())
            && outgoing.outgoing.weights.get()?.bytes() == incoming.outgoing.weights.get()?.bytes()
            && outgoing.facts.weight_range == incoming.facts.weight_range;
        Ok(self.shard_of(outgoing, incoming, symmetric)?)
    }

    /// Learns the facts of the whole from all workers' rows, which here may be `symmetric`.
    fn shard_of(&self, outgoing: Graph, incoming: Graph, symmetric: bool) -> Result<Shard> {
        let max_degree = outgoing.facts.max_degree.max(incoming.facts.max_degree);
        let parts = self.mesh.all_gather(Facts { symmetric, max_degree, ..outgoing.facts.clone() })?;
        let facts = parts.into_iter().reduce(combined).unwrap_or_else(|| outgoing.facts.clone());
        Ok(Shard::new(facts, outgoing, incoming))
    }

    /// The edges whose `end` is this worker's, as rows of that end.
    fn own_rows(&self, edges: &Relation, end: usize) -> Attempt<Graph> {
        let ids = &self.ranges().or_decline("the workers hold no graph")?.ids;
        let edges = self.send(edges, Destination::OwnerOf(end))?.batch()?;
        let [rows, neighbors] = [end, 1 - end].map(|column| ids.find(&edges.columns[column]));
        let are_vertices = !rows.contains(&Dictionary::MISSING) && !neighbors.contains(&Dictionary::MISSING);
        require(are_vertices, "an edge's end is not a vertex of the graph")?;
        Graph::from_codes(ids.clone(), &rows, &neighbors, edges.columns.get(2))
            .or_else(|refusal| decline(refusal.message().to_owned()))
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
