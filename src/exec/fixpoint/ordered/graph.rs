//! The dependency graph of a recursion's keys, with each rule's matches in its order.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::Ordered;
use super::matches::{Matches, Numbering, UNFORESEEN};
use super::split::Split;
use crate::cpu::StrongComponents;
use crate::error::{Error, Result};
use crate::exec::Relation;
use crate::exec::select::{Input, Pipeline, Threads};
use crate::limits::{Lease, batch_bytes};
use crate::plan::blame;
use crate::storage::{Batch, Csr, Value, counting_sort};

/// A longer cycle is shown in part.
const KEYS_SHOWN: usize = 8;

pub(super) struct Dependencies {
    pub numberings: Vec<Numbering>,
    /// The seeds of each member, and then the matches of each rule.
    pub matches: Vec<Matches>,
    pub waves: usize,
    /// The keys that each key reads.
    reads: Csr,
    components: StrongComponents,
    _lease: Lease,
}

impl Dependencies {
    pub fn new(ordered: &Ordered, seeds: &[Batch], keys: Vec<Batch>, threads: Threads) -> Result<Self> {
        let (limits, lease) = (ordered.limits, ordered.limits.empty_lease());
        let (numberings, count) = Numbering::of_members(&keys, limits)?;
        lease.grow(count * 2 * StrongComponents::BYTES_PER_VERTEX)?;

        let keys = Vec::from_iter(keys.into_iter().map(Relation::from));
        let seeds = seeds.iter().enumerate().map(|(member, rows)| Ok(ordered.with_key_first(member, rows)));
        let found = ordered.rules.iter().map(|Split { keys: rule, matches, .. }| {
            let inputs = rule.inputs(|_, member| Input::fixed(&keys[member]));
            Pipeline::plan(matches, &inputs, false, limits)
                .and_then(|pipeline| pipeline.collect(&inputs, threads, limits))
                .map_err(blame(&rule.origin))
        });
        let tables = seeds.chain(found).zip(ordered.keys_in_tables());
        let tables = tables.map(|(table, members)| ordered.numbered(table?, &members, &numberings));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        // Sorting makes a second copy, and the graph a third of the numbers.
        lease.grow(3 * tables.iter().map(batch_bytes).sum::<usize>())?;

        let (rows, neighbors) =
            ordered.dependencies(&tables).map(|edges| counting_sort(|| edges.clone(), count))?;
        let reads = Csr { rows, neighbors: neighbors.into() };
        let components = StrongComponents::new(count, &[&reads], limits)?;
        let heights = Vec::from_iter(components.of_vertex.iter().map(|&it| components.heights[it as usize]));
        let waves = heights.iter().max().map_or(0, |&highest| highest as usize + 1);
        let sorted = |table| Matches::new(table, waves, |key| heights[key as usize]);
        let matches = tables.into_iter().map(sorted).collect::<Result<_>>()?;
        Ok(Self { numberings, matches, waves, reads, components, _lease: lease })
    }

    /// One more than the highest number of a key.
    pub fn keys(&self) -> usize {
        self.reads.rows.len()
    }

    /// Fails if one of these ascending or distinct keys depends on itself.
    pub fn require_no_cycle(&self, keys: &[u32], ordered: &Ordered) -> Result<()> {
        let is_on_cycle = |&key: &u32| {
            self.components.members(self.components.of_vertex[key as usize]).len() > 1
                || self.reads.row(key as usize).contains(&key)
        };
        let cyclic = keys.chunk_by(u32::eq).map(|same| same[0]).filter(is_on_cycle);
        cyclic.min_by_key(|&key| self.key(key)).map_or(Ok(()), |key| Err(self.cycle(key, ordered)))
    }

    /// The member and the values of the key with this number.
    fn key(&self, number: u32) -> (usize, Vec<Value>) {
        let member = self.numberings.partition_point(|numbering| numbering.first <= number) - 1;
        (member, self.numberings[member].keys.row((number - self.numberings[member].first) as usize))
    }

    /// The error that shows a shortest cycle through `start`.
    fn cycle(&self, start: u32, ordered: &Ordered) -> Error {
        let (mut readers, mut queue) = (HashMap::new(), VecDeque::from([start]));
        while let Some(key) = queue.pop_front().filter(|_| !readers.contains_key(&start)) {
            let mut reads = self.reads.row(key as usize).to_vec();
            reads.retain(|&read| read > UNFORESEEN && readers.try_insert(read, key).is_ok());
            // Of equally short cycles, the one that is shown does not depend on the order of the rows.
            reads.sort_by_cached_key(|&read| self.key(read));
            queue.extend(reads);
        }
        let backwards =
            std::iter::successors(Some(start), |key| readers.get(key).copied().filter(|&it| it != start));
        let tables = ordered.wording.tables;
        let mut cycle =
            Vec::from_iter(backwards.map(|key| self.key(key)).filter(|(member, _)| *member < tables.len()));
        cycle.reverse();
        let least = (0..cycle.len()).min_by_key(|&at| &cycle[at]).unwrap_or_default();
        cycle.rotate_left(least);

        let spell = |(member, key): &(usize, Vec<Value>)| {
            let mut key = key.iter();
            let own_rules = ordered.rules.iter().filter(|rule| rule.keys.head == *member);
            let are_early = ordered.columns.are_early(*member);
            let mut types = own_rules.filter_map(|rule| rule.keys.origin.as_ref()?.types.as_deref());
            let types = types.find(|types| types.len() == are_early.len()).unwrap_or_default();
            let column = |(at, &is_early): (usize, &bool)| match is_early.then(|| key.next()).flatten() {
                Some(Value::String(text)) => format!("{text:?}"),
                Some(stored) => types.get(at).into_iter().fold(stored.clone(), Value::typed).to_string(),
                None => "_".to_owned(),
            };
            let columns = Vec::from_iter(are_early.iter().enumerate().map(column));
            format!("{}({})", tables[*member], columns.join(", "))
        };
        let mut shown = Vec::from_iter(cycle.iter().take(KEYS_SHOWN).map(spell));
        shown.extend((cycle.len() > KEYS_SHOWN).then(|| format!("... {} more", cycle.len() - KEYS_SHOWN)));
        shown.push(spell(&cycle[0]));
        let error = Error::evaluation(format!("a key depends on itself: {}", shown.join(" reads ")));
        let rule = ordered.rules.iter().find(|rule| rule.keys.head == cycle[0].0);
        blame(&rule.and_then(|rule| rule.keys.origin.clone()))(
            error.with_help(ordered.wording.help.to_owned()),
        )
    }
}
