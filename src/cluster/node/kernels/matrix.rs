//! Relations as sharded matrices: the graph's own where it is one, and otherwise built once.

use std::any::Any;
use std::sync::Weak;

use crate::attempt::{Attempt, Decline, OrDecline, decline, require, settle};
use crate::cluster::node::{Destination, Node};
use crate::cluster::shard::Shard;
use crate::cluster::views::{is_pairs_both_ways, view_of_edges};
use crate::error::Result;
use crate::exec::{Context, Peers, Relation};
use crate::plan::{Op, Plan, Role};
use crate::storage::{Dictionary, Facts, Graph, Type};

/// A matrix for which rows were moved, or why they would not make one.
#[derive(Clone)]
pub(in crate::cluster::node) struct Built {
    /// The relation that it was made from.
    edges: Weak<dyn Any + Send + Sync>,
    shard: Result<Shard, Decline>,
}

impl Node<'_> {
    /// The matrices of a kernel node.
    pub(super) fn matrices(&self, context: &mut dyn Context, plan: &Plan) -> Attempt<Vec<Shard>> {
        plan.operands_as(Role::Matrix).map(|edges| Ok(self.matrix(context, edges)??)).collect()
    }

    fn matrix(&self, context: &mut dyn Context, plan: &Plan) -> Result<Result<Shard, Decline>> {
        if let Some(held) = self.held_rows(plan)? {
            return Ok(Ok(held));
        } else if let Some((base, is_reversed)) =
            plan.as_edge_view().filter(|(base, _)| base.schema.len() == plan.schema.len())
        {
            // The two then have the same mirrors.
            return Ok(self
                .matrix(context, base)?
                .map(|rows| if is_reversed { rows.transposed() } else { rows }));
        }
        let (known, varies) = (self.built.borrow().get(plan).cloned(), context.physical()[plan].varies);
        if let Some(known) = known.as_ref().filter(|_| !varies) {
            return Ok(known.shard.clone());
        }
        // An inner loop reads the same edges in all its passes.
        let edges = context.evaluate(plan)?;
        if let Some(known) = known
            && !self.mesh.all_gather(known.edges.ptr_eq(&edges.identity()))?.contains(&false)
        {
            return Ok(known.shard);
        }
        self.built.borrow_mut().remove(plan);
        let shard = settle(self.build_matrix(&edges))?;
        self.built.borrow_mut().insert(plan.clone(), Built { edges: edges.identity(), shard: shard.clone() });
        Ok(shard)
    }

    /// The bound graph, or what each worker can make of it from its own rows: its transpose, and
    /// its pairs both ways. It has the vertices' ids.
    pub(in crate::cluster::node) fn held_matrix(&self, plan: &Plan) -> Result<Option<Shard>> {
        self.held_rows(plan)?.map(|shard| shard.named(self.mesh)).transpose()
    }

    fn held_rows(&self, plan: &Plan) -> Result<Option<Shard>> {
        let Some(graph) = self.graph.filter(|_| matches!(plan.schema.len(), 2 | 3)) else { return Ok(None) };
        if let Some(known) = self.held.borrow().get(plan) {
            return Ok(Some(known.clone()));
        }
        let shard = match (&plan.op, view_of_edges(plan)) {
            (Op::Edges, _) => Some(graph.edges(plan.schema.len())?),
            (_, Some((edges, is_reversed))) => {
                self.held_rows(edges)?.map(|shard| if is_reversed { shard.transposed() } else { shard })
            }
            _ if is_pairs_both_ways(plan) => {
                let rows = graph.edges(2)?.rows_both_ways()?;
                let facts = self.whole_facts(Facts { symmetric: true, ..rows.facts.clone() })?;
                Some(Shard::new(facts, graph.pairs.mirrors.clone(), rows.clone(), rows))
            }
            _ => None,
        };
        self.held.borrow_mut().extend(shard.clone().map(|shard| (plan.clone(), shard)));
        Ok(shard)
    }

    fn build_matrix(&self, edges: &Relation) -> Attempt<Shard> {
        let graph = self.graph.or_decline("the workers hold no graph")?;
        let outgoing = self.agree_on(self.own_rows(edges, 0))?;
        let incoming = self.agree_on(self.own_rows(edges, 1))?;
        let (sides, known) = ([&outgoing, &incoming], Some(&graph.pairs.mirrors));
        let max_degree = outgoing.facts.max_degree.max(incoming.facts.max_degree);
        let facts = self.whole_facts(Facts { symmetric: false, max_degree, ..outgoing.facts.clone() })?;
        let shard = Shard::assemble(self.mesh, graph.owned(), facts, &sides, known)?;
        let shard = shard.or_decline("an edge's end is not a vertex of the graph")?;

        let [ours, theirs] = [&shard.outgoing.outgoing, &shard.incoming.outgoing];
        let symmetric = *ours.csr.get()?.neighbors == *theirs.csr.get()?.neighbors
            && ours.csr.get()?.rows.ranges().eq(theirs.csr.get()?.rows.ranges())
            && ours.weights.get()?.bytes() == theirs.weights.get()?.bytes()
            && outgoing.facts.weight_range == incoming.facts.weight_range;
        let symmetric = !self.mesh.all_gather(symmetric)?.contains(&false);
        Ok(Shard { facts: Facts { symmetric, ..shard.facts.clone() }, ..shard })
    }

    /// The facts of a whole matrix, from those of each worker's rows.
    fn whole_facts(&self, own: Facts) -> Result<Facts> {
        Ok(self.mesh.all_gather(own.clone())?.into_iter().reduce(combined).unwrap_or(own))
    }

    /// The edges whose `end` is this worker's, as rows of that end.
    fn own_rows(&self, edges: &Relation, end: usize) -> Attempt<Graph> {
        let edges = self.send(edges, Destination::OwnerOf(end))?.batch()?;
        let has_ids = |ty: &Type| self.ranges().is_some_and(|it| ty.can_name(&it.ty));
        require(edges.types()[..2].iter().all(has_ids), "an edge's end is not a vertex of the graph")?;
        let (ids, codes) = Dictionary::encode(&[end, 1 - end].map(|column| edges.columns[column].clone()))?;
        Graph::from_codes(ids, &codes[0], &codes[1], edges.columns.get(2))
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
