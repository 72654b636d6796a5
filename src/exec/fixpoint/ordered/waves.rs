//! Computes the keys a wave at a time. A wave reads only finished keys, and costs only what it reads.

use std::ops::Range;

use super::Ordered;
use super::graph::Dependencies;
use super::matches::{Matches, Numbering, UNFORESEEN, numbers};
use super::split::{Read, Split, Use};
use crate::error::Result;
use crate::exec::keys::{Codec, Words};
use crate::exec::select::{Input, Threads};
use crate::exec::source::Source;
use crate::exec::{Relation, reduce};
use crate::limits::{Lease, afford, check_addressable};
use crate::plan::{Reduction, blame};
use crate::storage::{Batch, Column, Type, positions, sorted_set};

/// The finished rows of one member, with those of each key together.
struct Finished {
    /// Of rows that have a key's number, and then the late columns.
    reduction: Reduction,
    schema: Vec<Type>,
    keys: Vec<u32>,
    /// The late columns.
    words: Words,
    codecs: Vec<Codec>,
    lease: Lease,
}

pub(super) struct Waves<'a> {
    ordered: &'a Ordered<'a>,
    threads: Threads,
    members: Vec<Finished>,
    /// Where the rows of each key lie among its member's.
    rows: Vec<Range<u32>>,
}

/// The rows of each member, unless a key that `graph` lacks has one.
pub(super) fn run(ordered: &Ordered, graph: &Dependencies, threads: Threads) -> Result<Option<Vec<Batch>>> {
    let mut waves = Waves::new(ordered, graph.keys(), threads);
    for wave in 0..graph.waves as u32 {
        // The keys of a cycle share a wave. If none of them gets a row in it, none ever would.
        if !waves.compute(&graph.matches, &[wave], |keys| graph.require_no_cycle(keys, ordered))? {
            return Ok(None);
        }
    }
    let table = |(member, numbering)| waves.table(member, numbering);
    graph.numberings.iter().enumerate().map(table).collect::<Result<_>>().map(Some)
}

impl Finished {
    fn new(member: usize, Ordered { members, columns, dictionaries, limits, .. }: &Ordered) -> Self {
        let (whole, schema) = (members[member].reduction, members[member].schema);
        let [key, late] = columns.split(member, 0..);
        let codec = |&at: &usize| Codec::new(&schema[at], dictionaries[member][at].clone(), limits);
        Self {
            reduction: Reduction { keys: 1 + whole.keys - key.len(), folds: whole.folds.clone() },
            schema: [Type::Int].into_iter().chain(late.iter().map(|&at| schema[at].clone())).collect(),
            keys: Vec::new(),
            words: Words { rows: 0, columns: vec![Vec::new(); late.len()] },
            codecs: late.iter().map(codec).collect(),
            lease: limits.empty_lease(),
        }
    }
}

impl<'a> Waves<'a> {
    /// For keys with numbers below `keys`.
    pub fn new(ordered: &'a Ordered, keys: usize, threads: Threads) -> Self {
        let members = (0..ordered.members.len()).map(|member| Finished::new(member, ordered)).collect();
        Self { ordered, threads, members, rows: vec![0..0; keys] }
    }

    /// Finishes the keys of some `groups` of the seeds and the matches, and shows `check` the key of each new row.
    /// `false` if a key that has no number has a row.
    pub fn compute(
        &mut self,
        tables: &[Matches],
        groups: &[u32],
        check: impl Fn(&[u32]) -> Result<()>,
    ) -> Result<bool> {
        let ordered = self.ordered;
        ordered.limits.check()?;
        let (seeds, matches) = tables.split_at(ordered.members.len());
        let mut parts = vec![Vec::new(); seeds.len()];
        for (rule, matches) in ordered.rules.iter().zip(matches) {
            let Some(matches) = matches.of(groups) else { continue };
            parts[rule.keys.head].push(self.derive(rule, matches).map_err(blame(&rule.keys.origin))?);
        }
        for (member, mut parts) in parts.into_iter().enumerate() {
            parts.extend(seeds[member].of(groups));
            parts.retain(|part| part.rows > 0);
            if parts.iter().any(|part| numbers(&part.columns[0]).contains(&UNFORESEEN)) {
                return Ok(false);
            } else if !parts.is_empty() {
                let rows = self.reduced(member, parts);
                check(
                    rows.and_then(|rows| self.keep(member, &rows))
                        .map_err(blame(&ordered.members[member].origin))?,
                )?;
            }
        }
        Ok(true)
    }

    /// The key of each finished row of a member.
    pub fn keys(&self, member: usize) -> &[u32] {
        &self.members[member].keys
    }

    /// Those rows.
    pub fn table(&self, member: usize, numbering: &Numbering) -> Result<Batch> {
        let Finished { keys, words, codecs, .. } = &self.members[member];
        let keys = numbering.keys.take(&Vec::from_iter(keys.iter().map(|key| key - numbering.first)));
        let mut halves = [keys, words.decode(codecs)?].map(|half| half.columns.into_iter());
        let columns = self.ordered.columns.are_early(member).iter();
        Ok(Batch::new(columns.filter_map(|&is_early| halves[usize::from(!is_early)].next()).collect()))
    }

    /// What a rule gives for some of its matches.
    fn derive(&self, rule: &Split, mut matches: Batch) -> Result<Batch> {
        let mut negated = Vec::new();
        for (column, &Read { member, usage }) in (1..).zip(&rule.reads) {
            let keys = numbers(&matches.columns[column]);
            match usage {
                Use::Joined => matches = self.with_rows(matches, column, member)?,
                Use::KeyAbsent => {
                    matches = matches.take(&positions(keys, |&key| self.rows[key as usize].is_empty()));
                }
                Use::RowAbsent => {
                    let keys = sorted_set(keys.iter().map(|&key| key as i32));
                    let keys = Batch::new(vec![Column::Int(keys.into())]);
                    negated.push(Relation::from(self.with_rows(keys, 0, member)?));
                }
            }
        }
        let (matches, mut negated) = (Relation::from(matches), negated.iter());
        let others = rule.operands.iter().filter_map(|operand| operand.table().or_else(|| negated.next()));
        let inputs = Vec::from_iter([&matches].into_iter().chain(others).map(Input::fixed));
        rule.rows.collect(&inputs, self.threads, self.ordered.limits)
    }

    /// Joins the keys in a column with their rows, and adds the late columns of those.
    pub fn with_rows(&self, mut batch: Batch, column: usize, member: usize) -> Result<Batch> {
        let spans = numbers(&batch.columns[column]).iter().map(|&key| self.rows[key as usize].clone());
        let rows = if spans.clone().all(|span| span.len() == 1) {
            Vec::from_iter(spans.map(|span| span.start))
        } else {
            let count = spans.clone().map(|span| span.len()).sum();
            check_addressable(count).and_then(|()| afford(count * 8 * (2 + batch.columns.len())))?;
            let (kept, rows): (Vec<u32>, _) =
                (0..).zip(spans).flat_map(|(at, span)| span.map(move |row| (at, row))).unzip();
            batch = batch.take(&kept);
            rows
        };
        let Finished { words, codecs, .. } = &self.members[member];
        batch.columns.extend(words.take(&rows).decode(codecs)?.columns);
        Ok(batch)
    }

    /// Reduces all that a member's keys in one wave have been given, with the rows of each key together.
    fn reduced(&self, member: usize, parts: Vec<Batch>) -> Result<Batch> {
        let Finished { reduction, schema, .. } = &self.members[member];
        let keeps_lone_rows = reduction.folds.iter().all(|fold| fold.properties().keeps_a_lone_row);
        let mut rows = match &parts[..] {
            [only] if only.rows == 1 && keeps_lone_rows => only.clone(),
            _ => {
                let sources = Vec::from_iter(parts.into_iter().map(Source::Rows));
                reduce::hashed(reduction, schema, &sources, self.ordered.limits)?
            }
        };
        if reduction.keys > 1 {
            let (mut order, keys) = (Vec::from_iter(0..rows.rows as u32), numbers(&rows.columns[0]));
            order.sort_by_key(|&row| keys[row as usize]);
            rows = rows.take(&order);
        }
        Ok(rows)
    }

    /// Adds such rows to the finished ones, and gives the key of each.
    pub fn keep(&mut self, member: usize, rows: &Batch) -> Result<&[u32]> {
        let Finished { schema, keys, words, codecs, lease, .. } = &mut self.members[member];
        let first = keys.len();
        keys.extend(numbers(&rows.columns[0]));
        check_addressable(keys.len())?;
        for (&key, row) in keys[first..].iter().zip(first as u32..) {
            let span = &mut self.rows[key as usize];
            *span = if span.end == 0 { row } else { span.start }..row + 1;
        }
        for ((words, codec), column) in words.columns.iter_mut().zip(&*codecs).zip(&rows.columns[1..]) {
            words.extend(codec.encode(column)?);
        }
        words.rows = keys.len();
        lease.cover(2 * size_of::<i64>() * schema.len() * keys.len())?;
        Ok(&keys[first..])
    }
}
