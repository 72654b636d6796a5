//! The matches of joins of keys, in groups: the sparse matrix of a product.
//!
//! While a loop's keys stay the same, its passes share one.

use std::sync::Arc;

use hashbrown::HashMap;

use super::adjacency;
use super::key_join::{KeyJoin, Runs};
use crate::error::Result;
use crate::exec::keys::{Clusters, Codec};
use crate::kernel::coded;
use crate::kernel::lanes::Grouped;
use crate::limits::{Lease, Limits, batch_bytes, check_addressable};
use crate::plan::Plan;
use crate::storage::{Batch, Buffer, Dictionary};

/// The matches of several joins, by group.
pub(super) struct Matches {
    /// Of each group.
    pub keys: Batch,
    pub joins: Vec<Grouped>,
    _lease: Lease,
}

/// For each node of a loop, the joins of its last pass and their matches.
#[derive(Default)]
pub(in crate::exec) struct KeptMatches(HashMap<Plan, (Vec<KeyJoin>, Arc<Matches>)>);

impl KeptMatches {
    /// The matches of `joins`, which are kept for the next pass of `node`. Without `groups`, each is a group.
    pub(super) fn find(
        &mut self,
        node: Option<&Plan>,
        joins: Vec<KeyJoin>,
        groups: bool,
        limits: &Limits,
    ) -> Result<Arc<Matches>> {
        let is_current = |(old, _): &(Vec<KeyJoin>, _)| {
            old.len() == joins.len() && old.iter().zip(&joins).all(|(old, new)| old.is_same(new))
        };
        let matches = match node.and_then(|node| self.0.remove(node)).filter(is_current) {
            Some((_, matches)) => matches,
            None => Arc::new(Matches::of(&joins, groups, limits)?),
        };
        self.0.extend(node.map(|node| (node.clone(), (joins, matches.clone()))));
        Ok(matches)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl Matches {
    fn of(joins: &[KeyJoin], groups: bool, limits: &Limits) -> Result<Self> {
        let lease = limits.empty_lease();
        let run = |join: &KeyJoin| {
            let along_edges = if groups { adjacency::runs(join, limits)? } else { None };
            let runs = along_edges.map_or_else(|| join.run(limits), Ok)?;
            lease
                .grow(batch_bytes(&runs.keys) + runs.rows.iter().map(|rows| 4 * rows.len()).sum::<usize>())?;
            check_addressable(runs.keys.rows).map(|()| runs)
        };
        let runs = joins.iter().map(run).collect::<Result<Vec<Runs>>>()?;
        let keys = all_keys(&runs)?;
        if !groups || keys.rows == 0 {
            let apart = |runs: Runs| Grouped { offsets: (0..=keys.rows as u32).collect(), rows: runs.rows };
            return Ok(Self { joins: runs.into_iter().map(apart).collect(), keys, _lease: lease });
        }
        let clusters = Clusters::of(&keys, limits)?;
        let (order, boundaries) = (clusters.rows(0..keys.rows), clusters.boundaries());
        let members = || boundaries.windows(2).map(|ends| &order[ends[0] as usize..ends[1] as usize]);
        let mut first = 0;
        let grouped = |runs: Runs| {
            let next = first + runs.keys.rows as u32;
            runs.grouped(members(), std::mem::replace(&mut first, next))
        };
        let joins = runs.into_iter().map(grouped).collect();
        Ok(Self { keys: keys.take(&Vec::from_iter(members().map(|runs| runs[0]))), joins, _lease: lease })
    }
}

/// The keys of all runs. A column stays coded if one join's dictionary has the others' keys.
fn all_keys(runs: &[Runs]) -> Result<Batch> {
    let mut keys = Vec::from_iter(runs.iter().map(|runs| runs.keys.clone()));
    let types = keys[0].types();
    for (column, ty) in types.iter().enumerate() {
        let largest = keys.iter().max_by_key(|keys| keys.rows);
        let Some(dictionary) = largest.and_then(|keys| Codec::dictionary_of(&keys.columns[column])) else {
            continue;
        };
        for keys in &mut keys {
            let codes = dictionary.find(&keys.columns[column]);
            if !codes.contains(&Dictionary::MISSING) {
                keys.columns[column] = coded(codes, &dictionary, ty.clone());
            }
        }
    }
    Ok(Batch { rows: keys.iter().map(|keys| keys.rows).sum(), ..Batch::concat(&types, &keys)? })
}

impl Runs {
    /// `groups` has the runs of each group. They are numbered through all joins, and these start at `first`.
    fn grouped<'a>(self, groups: impl Iterator<Item = &'a [u32]>, first: u32) -> Grouped {
        let span = |run: u32| {
            self.offsets.as_ref().map_or(run..run + 1, |at| at[run as usize]..at[run as usize + 1])
        };
        let (mut order, mut offsets, mut end) = (Vec::with_capacity(self.keys.rows), vec![0], 0);
        for runs in groups {
            for run in
                runs.iter().map(|run| run.wrapping_sub(first)).filter(|&run| run < self.keys.rows as u32)
            {
                order.push(run);
                end += span(run).len() as u32;
            }
            offsets.push(end);
        }
        let arranged = |rows: &Buffer<u32>| {
            let mut arranged = Vec::with_capacity(rows.len());
            order.iter().for_each(|&run| arranged.extend(span(run).map(|at| rows[at as usize])));
            arranged.into()
        };
        let rows =
            if order.is_sorted() { self.rows.clone() } else { self.rows.iter().map(arranged).collect() };
        Grouped { offsets: offsets.into(), rows }
    }
}
