//! Brings a worker the rows that its keys of a region need.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::sync::Weak;

use serde::{Deserialize, Serialize};

use super::local_plan::{Input, Need};
use crate::attempt::{Attempt, require};
use crate::cluster::node::routing::bytes_to_send;
use crate::cluster::node::{Destination, Node};
use crate::cluster::partitioning::is_held;
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::exec::{Context, Peers, Relation, Routing, Shape};
use crate::plan::{Plan, Region};
use crate::storage::{Batch, Dictionary, Graph};

/// The rows that are looked at to tell how a shuffle would spread a table.
const SAMPLE: usize = 1 << 10;
/// No worker is given more than this many times an even share of a large table.
const MOST_SKEW: u64 = 2;
const TOO_LARGE: &str = "the rows that a worker's keys need do not fit in its memory";

/// What a worker keeps of other workers' rows, from one run of a region to the next.
#[derive(Default)]
pub(in crate::cluster::node) struct Copies {
    kept: RefCell<Vec<Kept>>,
    /// See [`Node::room`].
    pub room: OnceCell<u64>,
}

struct Kept {
    table: Plan,
    to: Destination,
    /// The part that it was made from. An outer loop may have replaced that since.
    of: Weak<dyn Any + Send + Sync>,
    rows: Relation,
}

/// What one worker, or all together, have of a table.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Size {
    rows: u64,
    bytes: u64,
    /// If it has to be shuffled by the key, the rows that each worker would get.
    shares: Vec<u64>,
    /// Whether the result of a broadcast, and of a shuffle, is still at hand.
    is_kept: [bool; 2],
}

/// A region's inputs, as this worker has them.
pub(super) struct Parts<'a> {
    pub inputs: &'a [Input],
    pub rows: Vec<Relation>,
    /// Whether each stays the same for all passes of the innermost loop around the region.
    pub are_invariant: Vec<bool>,
    pub region: &'a Region,
}

impl Node<'_> {
    /// The rows of each input's scan. It may decline on this worker alone.
    pub(super) fn bring(&self, context: &mut dyn Context, parts: &Parts) -> Attempt<Vec<Relation>> {
        let Parts { inputs, region, .. } = *parts;
        let (sizes, room) = self.measure(parts)?;
        let is_small = |at: usize| sizes[at].rows <= self.small_rows() as u64;
        let key_column =
            |at: usize| if let Need::ByKey(column) = inputs[at].need { Some((at, column)) } else { None };
        let keyed = Vec::from_iter((0..inputs.len()).filter_map(key_column));
        let largest = keyed.iter().map(|&(at, _)| &sizes[at]).max_by_key(|size| size.rows);
        require(largest.is_some_and(|size| size.rows > 0), "it has no keys")?;
        let is_search = region.is_by_source();
        let is_even = |size: &Size| {
            size.shares.iter().all(|&share| share <= MOST_SKEW * size.rows / size.shares.len() as u64)
        };
        require(
            is_search || (0..inputs.len()).all(is_small) || largest.is_some_and(is_even),
            "a few keys have most of the rows",
        )?;

        let is_whole = |&at: &usize| inputs[at].need == Need::Whole;
        let whole = (0..inputs.len()).filter(is_whole).map(|at| sizes[at].bytes).fold(0, u64::saturating_add);
        require(
            whole <= room,
            if is_search { "the graph does not fit in a worker's memory" } else { TOO_LARGE },
        )?;
        let mut room = room - whole;

        // The owners of a few sources may be few, and no table lies with them that is worth leaving in place.
        let sources = keyed.iter().filter(|_| is_search).map(|&(at, column)| (&parts.rows[at], column));
        let mut dealt = self.deal(&Vec::from_iter(sources))?.into_iter();
        let mut brought: Vec<Relation> = Vec::new();
        for (at, (input, size)) in inputs.iter().zip(&sizes).enumerate() {
            let mut moved = |to| self.moved(context, parts, at, to, size);
            // A loop pays once for the whole graph, and in every pass for a part of it.
            let is_reused = parts.are_invariant[at] && is_held(&input.table);
            brought.push(match &input.need {
                Need::Own => parts.rows[at].clone(),
                Need::ByKey(column) => {
                    dealt.next().map_or_else(|| moved(Destination::OwnerOf(*column)), Ok)?
                }
                Need::Whole => moved(Destination::Everywhere)?,
                Need::Matching(..) if (is_small(at) || is_reused) && size.bytes <= room => {
                    room -= size.bytes;
                    moved(Destination::Everywhere)?
                }
                Need::Matching(column, values) => {
                    let values =
                        self.run_local(&[values.distinct()], &brought, Vec::new())?.relations.remove(0);
                    let table = moved(Destination::OwnerOf(*column))?;
                    let rows = self.matching(&table, *column, &values, &mut room)?;
                    self.in_best_shape(&input.table, rows)?
                }
            });
        }
        Ok(brought)
    }

    /// The size of each input on all workers together, and the least room that any has.
    fn measure(&self, Parts { inputs, rows, .. }: &Parts) -> Result<(Vec<Size>, u64)> {
        let size = |(Input { table, need, .. }, part): (&Input, &Relation)| {
            let column = if let Need::ByKey(column) | Need::Matching(column, _) = need { *column } else { 0 };
            let kept =
                [Destination::Everywhere, Destination::OwnerOf(column)].map(|to| self.kept(table, to, part));
            let stays = kept[1].is_some() || self.partitionings.is_at_owner(table, column);
            let shares = match need {
                Need::ByKey(_) if !stays => self.sampled_shares(&part.batch()?, column),
                _ => vec![0; self.mesh.nodes],
            };
            let is_kept = kept.map(|rows| rows.is_some());
            Ok(Size { rows: part.len()? as u64, bytes: bytes_to_send(part)?, shares, is_kept })
        };
        let own = inputs.iter().zip(rows).map(size).collect::<Result<Vec<_>>>()?;
        let both = |(ours, room): (Vec<Size>, u64), (theirs, other): (Vec<Size>, u64)| {
            (ours.into_iter().zip(theirs).map(|(ours, theirs)| ours.and(theirs)).collect(), room.min(other))
        };
        let all = self.mesh.all_gather((own, self.room()))?.into_iter().reduce(both);
        all.filter(|(sizes, _)| sizes.len() == inputs.len()).ok_or_else(malformed)
    }

    fn sampled_shares(&self, rows: &Batch, column: usize) -> Vec<u64> {
        let sample = Vec::from_iter((0..rows.rows as u32).step_by((rows.rows / SAMPLE).max(1)));
        let shares = self.owners(&rows.columns[column].take(&sample));
        shares.iter().map(|share| (share.len() * rows.rows / sample.len().max(1)) as u64).collect()
    }

    fn kept(&self, table: &Plan, to: Destination, part: &Relation) -> Option<Relation> {
        let kept = self.copies.kept.borrow();
        let known =
            kept.iter().find(|it| it.table == *table && it.to == to && it.of.ptr_eq(&part.identity()));
        known.map(|it| it.rows.clone())
    }

    /// The rows of an input that an exchange brings here. The graph, and what a loop does not change, move once.
    fn moved(
        &self,
        context: &mut dyn Context,
        parts: &Parts,
        at: usize,
        to: Destination,
        size: &Size,
    ) -> Result<Relation> {
        let (table, part) = (&parts.inputs[at].table, &parts.rows[at]);
        let is_broadcast = to == Destination::Everywhere;
        if let Some(rows) = self.kept(table, to, part).filter(|_| size.is_kept[usize::from(!is_broadcast)]) {
            return Ok(rows);
        }
        let is_graph = is_held(table);
        let rows = match is_broadcast && is_graph {
            true => self.in_best_shape(table, self.send(part, to)?)?,
            false => {
                self.fetch(&*self.part_of(part.clone(), context, table, &parts.region.members[0].plan)?, to)?
            }
        };
        if parts.are_invariant[at] || is_graph {
            let mut kept = self.copies.kept.borrow_mut();
            kept.retain(|it| it.table != *table || it.to != to);
            kept.push(Kept { table: table.clone(), to, of: part.identity(), rows: rows.clone() });
        }
        Ok(rows)
    }

    /// The rows of `table`, which is at the owners of its `column`, that have one of `values` there.
    fn matching(
        &self,
        table: &Relation,
        column: usize,
        values: &Relation,
        room: &mut u64,
    ) -> Attempt<Relation> {
        let (mut replies, mut bytes) = (Vec::new(), Vec::new());
        for reply in self.replies(table, column, self.request_keys(values, 0)?) {
            let reply = reply?;
            bytes.push(bytes_to_send(&reply.clone().into())? as usize);
            replies.push(reply);
            require(bytes.iter().sum::<usize>() as u64 <= *room, TOO_LARGE)?;
        }
        let most = self.totals(bytes)?.into_iter().max().unwrap_or(0) as u64;
        require(most <= *room, TOO_LARGE)?;
        *room -= most;
        Ok(Batch::concat(table.schema(), &self.deliver(replies, table.schema())?)?.into())
    }

    /// Edges of the bound graph become a matrix again.
    fn in_best_shape(&self, table: &Plan, rows: Relation) -> Result<Relation> {
        if !is_held(table) {
            return Ok(rows);
        }
        let edges = rows.batch()?;
        let (ids, ends) = Dictionary::encode(&edges.columns[..2])?;
        let graph = Graph::from_codes(ids, &ends[0], &ends[1], edges.columns.get(2))?;
        Ok(Relation::new(Shape::Graph(graph), table.schema.clone()))
    }
}

impl Size {
    fn and(self, other: Self) -> Self {
        Self {
            rows: self.rows.saturating_add(other.rows),
            bytes: self.bytes.saturating_add(other.bytes),
            shares: self.shares.iter().zip(other.shares).map(|(a, b)| a.saturating_add(b)).collect(),
            is_kept: [0, 1].map(|at| self.is_kept[at] && other.is_kept[at]),
        }
    }
}
