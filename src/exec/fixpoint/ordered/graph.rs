//! The dependency graph of a recursion's keys, with each rule's matches in its order.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::Ordered;
use super::split::Split;
use crate::cpu::StrongComponents;
use crate::error::{Error, Result};
use crate::exec::Relation;
use crate::exec::keys::Clusters;
use crate::exec::select::{Input, Pipeline, Threads};
use crate::exec::tasks::in_pieces;
use crate::kernel::eval::BATCH;
use crate::limits::{Lease, Limits, batch_bytes, check_addressable};
use crate::plan::blame;
use crate::storage::{Batch, Column, Csr, Segments, Value, counting_sort};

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

/// The keys of one member. They are numbered after those of the members before it.
pub(super) struct Numbering {
    pub first: u32,
    pub keys: Batch,
    clusters: Clusters,
}

/// Rows that start with the number of the key that they are for.
pub(super) struct Matches {
    rows: Batch,
    waves: Segments,
}

/// The numbers of a key that has not been found: where it is read, and where a match is for it.
const ABSENT: u32 = 0;
pub(super) const UNFORESEEN: u32 = 1;

/// A column of keys' numbers.
pub(super) fn numbers(column: &Column) -> &[u32] {
    if let Column::Int(numbers) = column { bytemuck::cast_slice(numbers) } else { &[] }
}

impl Numbering {
    /// Numbers the keys in the next of `columns`.
    fn number(
        &self,
        columns: &mut impl Iterator<Item = Column>,
        unknown: u32,
        limits: &Limits,
    ) -> Result<Column> {
        let keys = Batch::new(columns.take(self.keys.columns.len()).collect());
        let pieces = in_pieces(keys.rows, BATCH, limits, |rows| {
            let found = self.clusters.directory.find(keys.slice(rows.clone()).columns.iter(), rows.len())?;
            let spans = self.clusters.spans(found).into_iter();
            Ok(Vec::from_iter(
                spans.map(|at| if at.is_empty() { unknown } else { self.first + at.start } as i32),
            ))
        })?;
        Ok(Column::Int(pieces.concat().into()))
    }
}

impl Matches {
    pub fn of_wave(&self, wave: usize) -> Option<Batch> {
        Some(self.waves.range(wave)).filter(|rows| !rows.is_empty()).map(|rows| self.rows.slice(rows))
    }
}

impl Dependencies {
    pub fn new(
        ordered: &Ordered,
        seeds: &[Batch],
        seed_keys: &[Batch],
        keys: Vec<Batch>,
        threads: Threads,
    ) -> Result<Self> {
        let (limits, lease) = (ordered.limits, ordered.limits.empty_lease());
        let (mut numberings, mut count) = (Vec::new(), UNFORESEEN as usize + 1);
        for keys in &keys {
            let clusters = Clusters::of(keys, limits)?;
            let keys = Batch::new(keys.columns.iter().map(|column| clusters.arrange(column)).collect());
            let first = count as u32;
            count += keys.rows;
            numberings.push(Numbering { first, keys, clusters });
        }
        check_addressable(count)?;
        lease.grow(count * 2 * StrongComponents::BYTES_PER_VERTEX)?;

        let mut tables = Vec::new();
        for (member, (rows, keys)) in seeds.iter().zip(seed_keys).enumerate() {
            let key = numberings[member].number(&mut keys.columns.iter().cloned(), UNFORESEEN, limits)?;
            let [_, late] = ordered.columns.split(member, rows.columns.clone());
            tables.push(Batch::new([vec![key], late].concat()));
        }
        let keys = Vec::from_iter(keys.into_iter().map(Relation::from));
        for Split { keys: rule, matches, reads, .. } in &ordered.rules {
            let inputs = rule.inputs(|_, member| Input::fixed(&keys[member]));
            let found = Pipeline::plan(matches, &inputs, false, limits)
                .and_then(|pipeline| pipeline.collect(&inputs, threads, limits));
            let mut columns = found.map_err(blame(&rule.origin))?.columns.into_iter();
            let members =
                [(rule.head, UNFORESEEN)].into_iter().chain(reads.iter().map(|read| (read.member, ABSENT)));
            let numbered: Result<Vec<_>> =
                members.map(|(at, unknown)| numberings[at].number(&mut columns, unknown, limits)).collect();
            tables.push(Batch::new(numbered?.into_iter().chain(columns).collect()));
        }
        // Sorting makes a second copy, and the graph a third of the numbers.
        lease.grow(3 * tables.iter().map(batch_bytes).sum::<usize>())?;

        let edges =
            ordered.rules.iter().zip(&tables[seeds.len()..]).flat_map(|(rule, Batch { columns, .. })| {
                let heads = numbers(&columns[0]).iter().copied();
                columns[1..=rule.reads.len()]
                    .iter()
                    .map(move |read| heads.clone().zip(numbers(read).iter().copied()))
            });
        check_addressable(edges.clone().map(|edges| edges.len()).sum())?;
        let (rows, neighbors) = counting_sort(|| edges.clone().flatten(), count);
        let reads = Csr { rows, neighbors: neighbors.into() };
        let components = StrongComponents::new(count, &[&reads], limits)?;
        let heights = Vec::from_iter(components.of_vertex.iter().map(|&it| components.heights[it as usize]));
        let waves = heights.iter().max().map_or(0, |&highest| highest as usize + 1);
        let sorted = |table: Batch| {
            check_addressable(table.rows)?;
            let heights = numbers(&table.columns[0]).iter().map(|&key| heights[key as usize]);
            let (waves, order) = counting_sort(|| heights.clone().zip(0..), waves);
            Ok(Matches { rows: table.take(&order), waves })
        };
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
            queue.extend(
                self.reads.row(key as usize).iter().filter(|&&read| readers.try_insert(read, key).is_ok()),
            );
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
