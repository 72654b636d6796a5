//! Cyclic joins. A worker finds the matches whose anchor, the variable with most edges, is its own.
//!
//! It has the rows for the edges at the anchor. Those of one further edge stream past, a worker's
//! share at a time, and those of any others are held whole.

use std::time::Instant;

use super::misfit;
use crate::cluster::node::Node;
use crate::cluster::shard::Shard;
use crate::error::Result;
use crate::exec::{Executor, Relation};
use crate::kernel::Kernels;
use crate::kernel::intersect::Clique;
use crate::optimize::as_projection;
use crate::plan::{Fold, Intersect, Plan, Reduction};
use crate::storage::{Batch, Buffer, Column, Csr, Facts, Graph, Segments, Weights};

/// A graph's rows that are not empty, their lengths, and their entries.
type Block = [Buffer<u32>; 3];

impl Node<'_> {
    pub(super) fn intersect(
        &self,
        executor: &mut Executor,
        plan: &Plan,
        pattern: &Intersect,
        kernels: &Kernels,
    ) -> Result<Option<Relation>> {
        let mut shards = Vec::new();
        for edges in &plan.inputs[1..] {
            match self.matrix(executor, edges)? {
                Some(shard) if !shard.facts.parallel_edges => shards.push(shard),
                _ => return Ok(None),
            }
        }
        let (started, limits) = (Instant::now(), executor.limits());
        let (mut parts, mut backend) = (Vec::new(), "cpu");
        let mut search = |pattern: &Intersect, graphs: &[Graph], scale: u64| {
            let ran = kernels.intersect(pattern, graphs, limits)?;
            backend = ran.backend;
            parts.push(scaled(ran.value, scale)?.with_types(&plan.schema));
            Ok(())
        };
        let searched = match clique(pattern, &shards, &plan.inputs[1..]) {
            None => self.stream(pattern, &shards, &mut |graphs| search(pattern, graphs, 1)),
            // Each clique is found once, from its vertex of highest number, where rows are short.
            Some(Clique { size, by_vertex, matches_each }) => {
                let edges = (0..size).flat_map(|high| (high + 1..size).map(move |low| [high, low])).collect();
                let ordered =
                    Intersect { variables: size, edges, constraints: Vec::new(), group_by: Vec::new() };
                let lower = Shard { outgoing: lower_half(&shards[0])?.into(), ..shards[0].clone() };
                self.stream(&ordered, &vec![lower; ordered.edges.len()], &mut |graphs| {
                    let keys = (0..if by_vertex { size } else { 1 })
                        .map(|key| Vec::from_iter(by_vertex.then_some(key)));
                    keys.into_iter().try_for_each(|group_by| {
                        search(&Intersect { group_by, ..ordered.clone() }, graphs, matches_each)
                    })
                })
            }
        };
        let Some(()) = self.attempt(searched)? else { return Ok(None) };
        let counts = Batch::concat(&plan.schema, &parts)?;
        self.record(plan, "intersect (join)", backend, counts.rows, started);
        let sum = Reduction { keys: pattern.group_by.len(), folds: vec![Fold::Sum] };
        self.merge_groups(plan, &sum, &counts.into()).map(Some)
    }

    /// Calls `search` with a graph for each edge, so that over all calls and workers each match is met once.
    fn stream(
        &self,
        pattern: &Intersect,
        shards: &[Shard],
        search: &mut dyn FnMut(&[Graph]) -> Result<()>,
    ) -> Result<()> {
        let edges_at = |variable: &usize| pattern.edges.iter().filter(|edge| edge.contains(variable)).count();
        let anchor = (0..pattern.variables).rev().max_by_key(edges_at).unwrap_or(0);
        let (mut graphs, mut streamed) = (Vec::new(), None);
        for (&[source, target], shard) in pattern.edges.iter().zip(shards) {
            graphs.push(if source == anchor {
                shard.outgoing.graph.clone()
            } else if target == anchor {
                shard.incoming.graph.transposed()
            } else if streamed.is_none() {
                streamed = Some((graphs.len(), shard));
                shard.outgoing.graph.clone()
            } else {
                graph_of(&self.mesh.all_gather(block_of(&shard.outgoing.graph)?)?, shard)
            });
        }
        search(&graphs)?;
        let Some((edge, shard)) = streamed else { return Ok(()) };
        let (own, here, nodes) = (block_of(&shard.outgoing.graph)?, self.mesh.index, self.mesh.nodes());
        for distance in 1..nodes {
            let mut blocks = vec![Block::default(); nodes];
            blocks[(here + distance) % nodes] = own.clone();
            graphs[edge] = graph_of(&self.mesh.all_to_all(blocks)?, shard);
            search(&graphs)?;
        }
        Ok(())
    }
}

/// Whether the pattern counts the cliques of one symmetric matrix.
fn clique(pattern: &Intersect, shards: &[Shard], plans: &[Plan]) -> Option<Clique> {
    let first = shards.first()?;
    let whole = Graph {
        facts: first.facts.clone(),
        incoming: first.outgoing.graph.outgoing.clone(),
        ..first.outgoing.graph.clone()
    };
    let base = |plan: &Plan| match as_projection(plan) {
        Some((base, columns)) if matches!(columns[..], [0, 1] | [1, 0]) => base,
        _ => plan.clone(),
    };
    let is_one_matrix = first.facts.symmetric && plans.iter().all(|plan| base(plan) == base(&plans[0]));
    Clique::recognize(pattern, &vec![whole; shards.len()]).filter(|_| is_one_matrix)
}

/// Each row's neighbours of lower number.
fn lower_half(shard: &Shard) -> Result<Graph> {
    let graph = &shard.outgoing.graph;
    let csr = graph.outgoing.csr.get()?;
    let mut neighbors = Vec::new();
    let rows = Segments::from_lengths((0..graph.vertices()).map(|vertex| {
        let length = csr.row(vertex).partition_point(|&other| (other as usize) < vertex);
        neighbors.extend_from_slice(&csr.row(vertex)[..length]);
        length
    }));
    let (csr, facts) = (
        Csr { rows: rows.narrowed(), neighbors: neighbors.into() },
        Facts { self_loops: false, ..shard.facts },
    );
    Ok(Graph::part(graph.ids.clone(), csr, Weights::Unit, &facts))
}

fn block_of(graph: &Graph) -> Result<Block> {
    let csr = graph.outgoing.csr.get()?;
    let filled = csr.rows.ranges().zip(0..).filter(|(entries, _)| !entries.is_empty());
    let (rows, lengths): (Vec<u32>, Vec<u32>) =
        filled.map(|(entries, row)| (row, entries.len() as u32)).unzip();
    Ok([rows.into(), lengths.into(), csr.neighbors.clone()])
}

/// The rows of all `blocks`, which come from the matrix of `shard`.
fn graph_of(blocks: &[Block], shard: &Shard) -> Graph {
    let like = &shard.outgoing.graph;
    let mut rows: Vec<&[u32]> = vec![&[]; like.vertices()];
    for [vertices, lengths, neighbors] in blocks {
        let mut rest = &neighbors[..];
        for (&vertex, &length) in vertices.iter().zip(lengths.iter()) {
            (rows[vertex as usize], rest) = rest.split_at(length as usize);
        }
    }
    let csr = Csr {
        rows: Segments::from_lengths(rows.iter().map(|row| row.len())).narrowed(),
        neighbors: rows.concat().into(),
    };
    Graph::part(like.ids.clone(), csr, Weights::Unit, &shard.facts)
}

fn scaled(mut matches: Batch, scale: u64) -> Result<Batch> {
    if let Some(Column::Long(counts)) = matches.columns.last_mut().filter(|_| scale != 1) {
        *counts = counts
            .iter()
            .map(|count| count.checked_mul(scale as i64).ok_or_else(misfit))
            .collect::<Result<_>>()?;
    }
    Ok(matches)
}
