//! Cyclic joins. A worker finds the matches whose anchor, the variable with most edges, is its own.
//!
//! It has the rows for the edges at the anchor, so the other variables are among its mirrors. The other
//! edges are covered by as few variables as will do, and the rows of each of those pass by in blocks.

use std::ops::Range;
use std::sync::Arc;

use super::blocks::Streamed;
use crate::attempt::{Attempt, OrDecline, require, speculate};
use crate::cluster::node::Node;
use crate::cluster::shard::{Mirrors, Shard};
use crate::error::{Error, Result};
use crate::exec::{Context, Destination, Relation};
use crate::kernel::intersect::Clique;
use crate::kernel::{Kernels, Ran};
use crate::limits::Limits;
use crate::plan::{Intersect, Plan, Reduction};
use crate::storage::{Batch, Column, Graph};

/// The rows of one variable.
struct Pass<'a> {
    /// Each edge that they stand for, and whether the variable is its target.
    edges: Vec<(usize, bool)>,
    sides: Vec<Streamed<'a>>,
    blocks: Vec<Range<usize>>,
}

type Search<'a> = dyn FnMut(&[Graph]) -> Result<()> + 'a;

impl Node<'_> {
    pub(super) fn intersect(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        pattern: &Intersect,
    ) -> Attempt<Ran<Relation>> {
        let anchor = anchor(pattern).or_decline("no variable is joined to all the others")?;
        let (mut shards, kernels, limits) =
            (self.matrices(context, plan)?, self.local.kernels()?, context.limits());
        let mirrors = shards[0].mirrors.clone();
        require(
            shards.iter().all(|it| Arc::ptr_eq(&it.mirrors, &mirrors)),
            "its matrices have different mirrors",
        )?;
        let clique = clique(pattern, &shards, plan);
        if clique.as_ref().is_none_or(|clique| clique.by_vertex) {
            shards = shards.iter().map(|shard| shard.named(self.mesh)).collect::<Result<_>>()?;
        }
        require(shards.iter().all(|shard| !shard.facts.parallel_edges), "a pair repeats")?;
        let sum = Reduction::count(pattern.group_by.len());
        let (mut counts, mut fresh, mut last) = (Relation::empty(&plan.schema), Vec::new(), Ran::on_cpu(()));
        let add = &mut |ran: Ran<Batch>| {
            last = ran.map(|matches| fresh.push(matches.with_types(&plan.schema)));
            if fresh.iter().map(|matches| matches.rows).sum::<usize>() > counts.len()?.max(self.small_rows())
            {
                let more = Batch::concat(&plan.schema, &std::mem::take(&mut fresh))?;
                counts = self.merge_partials(plan, &sum, counts.clone(), more)?;
            }
            Ok(())
        };
        let searched = match clique {
            Some(clique) => self.search_cliques(clique, &shards[0], kernels, limits, add),
            None => self.search_blocks(&pattern.edges, &shards, (anchor, false), &mut |graphs| {
                add(kernels.intersect(pattern, graphs, limits)?)
            }),
        };
        speculate(self.mesh.agree(searched))?;
        fresh.push(counts.batch()?);
        let counts = Batch::concat(&plan.schema, &std::mem::take(&mut fresh))?;
        let (kept, arrived) = self.shuffle(&counts.into(), Destination::of_groups(&sum))?;
        Ok(last.giving(self.merge_partials(plan, &sum, kept, arrived)?))
    }

    /// Finds each clique once, with its vertices in descending stored order.
    fn search_cliques(
        &self,
        Clique { size, by_vertex, matches_each }: Clique,
        shard: &Shard,
        kernels: &Kernels,
        limits: &Limits,
        add: &mut dyn FnMut(Ran<Batch>) -> Result<()>,
    ) -> Result<()> {
        let edges: Vec<_> = (0..size).flat_map(|high| (high + 1..size).map(move |low| [high, low])).collect();
        let shards = vec![shard.clone(); edges.len()];
        let mut add = |ran: Ran<Batch>| add(Ran { value: scaled(ran.value, matches_each)?, ..ran });
        if size == 3 && !by_vertex {
            return self.search_blocks(&edges, &shards, (0, true), &mut |graphs| {
                add(kernels.triangles_through(&graphs[0], &graphs[2], limits)?)
            });
        }
        // The join reads the whole row of the second highest vertex, so that is the one that is here.
        self.search_blocks(&edges, &shards, (1, true), &mut |graphs| {
            (0..if by_vertex { size } else { 1 }).try_for_each(|key| {
                let (edges, group_by) = (edges.clone(), Vec::from_iter(by_vertex.then_some(key)));
                let ordered = Intersect { variables: size, edges, group_by, ..Intersect::default() };
                add(kernels.intersect_descending(&ordered, graphs, limits)?)
            })
        })
    }

    /// Calls `search` with a graph for each edge, so that over all calls and workers each match is
    /// met once. If the matches descend, every edge leads to a vertex of lower number.
    fn search_blocks(
        &self,
        edges: &[[usize; 2]],
        shards: &[Shard],
        (anchor, descends): (usize, bool),
        search: &mut Search,
    ) -> Result<()> {
        let side = |edge: usize, is_target: bool| {
            if is_target { &shards[edge].incoming } else { &shards[edge].outgoing }
        };
        let at_anchor =
            |edge: usize| directed(side(edge, edges[edge][0] != anchor).clone(), edges[edge][0] != anchor);
        let mut left: Vec<usize> = (0..edges.len()).filter(|&edge| !edges[edge].contains(&anchor)).collect();
        let ends = |edge: usize| &edges[edge][..if descends { 1 } else { 2 }];
        let mut passes = Vec::new();
        while let Some(&variable) = left
            .iter()
            .flat_map(|&edge| ends(edge))
            .rev()
            .max_by_key(|variable| left.iter().filter(|&&edge| ends(edge).contains(variable)).count())
        {
            let covered = left.extract_if(.., |edge| ends(*edge).contains(&variable));
            let edges: Vec<_> = covered.map(|edge| (edge, edges[edge][0] != variable)).collect();
            let streamed = |&(edge, is_target): &_| Streamed {
                graph: side(edge, is_target),
                facts: &shards[edge].facts,
                only_lower: descends,
            };
            let sides: Vec<_> = edges.iter().map(streamed).collect();
            passes.push(Pass { blocks: self.blocks(&sides, &shards[0].mirrors)?, edges, sides });
        }
        self.search_passes(
            &(0..edges.len()).map(at_anchor).collect::<Vec<_>>(),
            &passes,
            &shards[0].mirrors,
            search,
        )
    }

    fn search_passes(
        &self,
        graphs: &[Graph],
        passes: &[Pass],
        mirrors: &Mirrors,
        search: &mut Search,
    ) -> Result<()> {
        let Some((Pass { edges, sides, blocks }, inner)) = passes.split_first() else {
            return search(graphs);
        };
        for block in blocks {
            let mut graphs = graphs.to_vec();
            for (&(edge, is_target), &side) in edges.iter().zip(sides) {
                graphs[edge] = directed(self.fetch_block(side, block.clone(), mirrors)?, is_target);
            }
            self.search_passes(&graphs, inner, mirrors, search)?;
        }
        Ok(())
    }
}

/// Of the variables that have an edge to each of the others, the one with most edges.
fn anchor(pattern: &Intersect) -> Option<usize> {
    let edges_at = |variable: usize| pattern.edges.iter().filter(move |edge| edge.contains(&variable));
    let reaches_all = |&variable: &usize| {
        (0..pattern.variables).all(|other| edges_at(variable).any(|edge| edge.contains(&other)))
    };
    (0..pattern.variables).rev().filter(reaches_all).max_by_key(|&variable| edges_at(variable).count())
}

/// The edges from source to target, given the rows of one end.
fn directed(rows: Graph, are_of_targets: bool) -> Graph {
    if are_of_targets { rows.transposed() } else { rows }
}

/// Whether the pattern counts the cliques of one symmetric matrix.
fn clique(pattern: &Intersect, shards: &[Shard], plan: &Plan) -> Option<Clique> {
    let whole = shards.first()?.both_sides();
    let whole = Graph { incoming: whole.outgoing.clone(), ..whole };
    let mut bases = plan.operands().map(|(_, edges)| edges.as_edge_view().map_or(edges, |(base, _)| base));
    let is_one_matrix =
        whole.facts.symmetric && bases.next().is_some_and(|first| bases.all(|base| base == first));
    Clique::recognize(pattern, &vec![whole; shards.len()]).filter(|_| is_one_matrix)
}

fn scaled(mut matches: Batch, scale: u64) -> Result<Batch> {
    if let Some(Column::Long(counts)) = matches.columns.last_mut().filter(|_| scale != 1) {
        *counts = counts
            .iter()
            .map(|count| {
                count.checked_mul(scale as i64).ok_or_else(|| Error::evaluation("a count overflows"))
            })
            .collect::<Result<_>>()?;
    }
    Ok(matches)
}
