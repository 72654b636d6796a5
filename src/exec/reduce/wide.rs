//! Folding rows as they come, where a group's state is more than a number: sums of lists, and counters.

use std::sync::Mutex;

use super::sums::{ListSums, Sums};
use crate::error::{Error, Result};
use crate::exec::keys::{Codec, Groups, Sharding, Words, gather};
use crate::exec::source::Source;
use crate::exec::tasks::in_tasks;
use crate::kernel::sketch::Counter;
use crate::limits::{Lease, Limits};
use crate::parallel::lock;
use crate::plan::{Fold, Reduction, Sketch};
use crate::storage::{Batch, Column, Type};

pub(super) fn can_fold(reduction: &Reduction) -> bool {
    reduction.folds.iter().all(|fold| matches!(fold, Fold::Sum | Fold::Sketch(Sketch::Count)))
}

pub(super) fn reduce(
    reduction: &Reduction,
    schema: &[Type],
    sources: &[Source],
    limits: &Limits,
) -> Result<Batch> {
    let (key_types, value_types) = schema.split_at(reduction.keys);
    let dictionaries = Source::dictionaries(sources, reduction.keys)?;
    let codecs: Vec<Codec> =
        key_types.iter().zip(dictionaries).map(|(ty, coding)| Codec::new(ty, coding, limits)).collect();
    let sharding = Sharding::for_threads();
    let new_shard = |_| {
        let groups = Groups::new(reduction.keys, sharding.implied_bits, 0);
        Mutex::new(Shard {
            groups,
            states: value_types.iter().map(State::new).collect(),
            lease: limits.empty_lease(),
        })
    };
    let shards: Vec<_> = (0..sharding.shards()).map(new_shard).collect();
    let add = |batch: Batch| {
        let keys = Words::encode(&codecs, &batch)?;
        let values = batch.columns[reduction.keys..].iter().map(Values::of).collect::<Result<Vec<_>>>()?;
        let parts = shards.iter().zip(sharding.split(&keys.columns, keys.rows));
        let mut parts = parts.filter(|(_, rows)| !rows.is_empty());
        parts.try_for_each(|(shard, rows)| lock(shard).add(&keys.take(&rows), &values, &rows))
    };
    sources.iter().try_for_each(|source| source.stream(reduction.is_idempotent(), limits, &add))?;
    let parts = in_tasks(shards.len(), limits, |shard| lock(&shards[shard]).finish(&codecs, value_types))?;
    Batch::concat(schema, &parts)
}

struct Shard {
    groups: Groups,
    states: Vec<State>,
    lease: Lease,
}

enum State {
    Numbers(Sums),
    Lists(ListSums),
    /// And the bytes that they hold.
    Counters(Vec<Counter>, usize),
}

/// A column of a batch, with its numbers or those of its lists as words.
struct Values<'a> {
    column: &'a Column,
    words: Vec<i64>,
}

impl<'a> Values<'a> {
    fn of(column: &'a Column) -> Result<Self> {
        let words = match column {
            Column::Bytes(_) => Vec::new(),
            Column::List(lists, items) => Codec::Ordered(items.ty()).encode(&items.slice(lists.extent()))?,
            numbers => Codec::Ordered(numbers.ty()).encode(numbers)?,
        };
        Ok(Self { column, words })
    }
}

impl State {
    fn new(ty: &Type) -> Self {
        match ty {
            Type::Bytes => Self::Counters(Vec::new(), 0),
            Type::List(item) => Self::Lists(ListSums::new(item)),
            _ => Self::Numbers(Sums::new(ty)),
        }
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Numbers(sums) => sums.bytes(),
            Self::Lists(sums) => sums.bytes(),
            Self::Counters(counters, held) => size_of_val(&counters[..]) + held,
        }
    }
}

impl Shard {
    /// `keys` are those of the `rows` of `values`.
    fn add(&mut self, keys: &Words, values: &[Values], rows: &[u32]) -> Result<()> {
        let groups = self.groups.insert(&keys.columns, keys.rows)?.groups;
        let pairs = || groups.iter().zip(rows).map(|(&group, &row)| (group as usize, row as usize));
        for (state, Values { column, words }) in self.states.iter_mut().zip(values) {
            match (state, column) {
                (State::Numbers(sums), _) => {
                    sums.grow(self.groups.len());
                    sums.add(&groups, &gather(words, rows).collect::<Vec<_>>());
                }
                (State::Lists(sums), Column::List(lists, _)) => sums.add(pairs(), lists, words)?,
                (State::Counters(counters, held), Column::Bytes(sketches)) => {
                    counters.resize_with(self.groups.len(), Counter::default);
                    for (group, row) in pairs() {
                        *held -= counters[group].bytes();
                        counters[group].add(sketches.bytes(row))?;
                        *held += counters[group].bytes();
                    }
                }
                _ => return Err(Error::internal(format!("a {} column does not fit its fold", column.ty()))),
            }
        }
        let keys = self.groups.slot_bytes() + 8 * keys.columns.len() * self.groups.len();
        self.lease.cover(2 * (keys + self.states.iter().map(State::bytes).sum::<usize>()))
    }

    fn finish(&mut self, codecs: &[Codec], types: &[Type]) -> Result<Batch> {
        let keys = codecs.iter().zip(self.groups.keys()).map(|(codec, words)| codec.decode(words));
        let values = self.states.drain(..).zip(types).map(|(state, ty)| match state {
            State::Numbers(sums) => sums.column(ty),
            State::Lists(sums) => sums.column(),
            State::Counters(counters, _) => {
                Ok(Column::Bytes(counters.into_iter().map(Counter::finish).collect()))
            }
        });
        Ok(Batch { rows: self.groups.len(), columns: keys.chain(values).collect::<Result<_>>()? })
    }
}
