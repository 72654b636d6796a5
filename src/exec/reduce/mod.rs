//! Grouping and aggregation.
//!
//! Each thread folds rows into a table of its own while that stays in cache. Past that size
//! merging would cost more than it saves, and all threads share one set of [`Shards`].

mod layout;
mod partitioned;
mod shards;
mod sums;
mod table;
mod totals;
mod whole_groups;
mod winners;

use std::sync::{Mutex, OnceLock};

pub(super) use layout::Layout;
use layout::is_streaming;
pub(super) use partitioned::partitioned;
pub(super) use shards::Shards;
use table::Table;

use super::Environment;
use super::keys::{CACHED_BYTES, Sharding};
use super::source::Source;
use crate::attempt::settle;
use crate::error::Result;
use crate::limits::Limits;
use crate::parallel::lock;
use crate::plan::Reduction;
use crate::storage::{Batch, Type};

const MOST_OWN_BYTES: usize = 32 << 20;

pub(crate) fn run(reduction: &Reduction, rows: &Batch, environment: &Environment) -> Result<Batch> {
    reduce(reduction, &rows.types(), &[Source::Rows(rows.clone())], &environment.limits())
}

/// Reduces the rows of all `sources`, for an operator that has a reduction inside it.
pub(super) fn reduce(
    reduction: &Reduction,
    schema: &[Type],
    sources: &[Source],
    limits: &Limits,
) -> Result<Batch> {
    settle(partitioned(reduction, schema, sources, limits))?
        .or_else(|_| hashed(reduction, schema, sources, limits))
}

/// Hash aggregation, which never holds the rows of `sources` if the folds allow.
pub(super) fn hashed(
    reduction: &Reduction,
    schema: &[Type],
    sources: &[Source],
    limits: &Limits,
) -> Result<Batch> {
    if needs_whole_groups(reduction) {
        return whole_groups::reduce(reduction, &Source::collect_all(sources, schema, limits)?, limits);
    }
    let layout = Layout::new(reduction, schema, Source::dictionaries(sources, schema.len())?, limits)?;
    let reducer = Reducer::new(&layout);
    for source in sources {
        source.stream(reduction.is_idempotent(), limits, &|batch| reducer.add(&batch))?;
    }
    reducer.finish()
}

fn needs_whole_groups(reduction: &Reduction) -> bool {
    !reduction.folds.iter().all(is_streaming)
}

pub(super) struct Reducer<'a> {
    layout: &'a Layout,
    /// One for each thread of the pool, and one for the caller.
    own: Vec<Mutex<Option<Table<'a>>>>,
    shared: OnceLock<Shards<'a>>,
}

impl<'a> Reducer<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let own = (0..=rayon::current_num_threads()).map(|_| Mutex::new(None)).collect();
        Self { layout, own, shared: OnceLock::new() }
    }

    pub fn add(&self, batch: &Batch) -> Result<()> {
        if let Some(shared) = self.shared.get() {
            return shared.insert(batch);
        }
        let rows = self.layout.encode(batch)?;
        let mut own = lock(&self.own[rayon::current_thread_index().unwrap_or(self.own.len() - 1)]);
        let table = own.get_or_insert_with(|| Table::new(self.layout, Sharding::NONE, 0));
        table.insert(&rows)?;
        if table.groups().slot_bytes() > CACHED_BYTES || table.bytes() > MOST_OWN_BYTES {
            self.shared.get_or_init(|| Shards::new(self.layout, Sharding::for_threads(), 0));
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Batch> {
        const GROUPS_WORTH_SHARDING: usize = 1 << 16;
        let mut own: Vec<Table> =
            self.own.into_iter().filter_map(|own| own.into_inner().ok().flatten()).collect();
        own.sort_by_key(|table| table.groups().len());
        let most = own.last().map_or(0, |largest| largest.groups().len());
        let is_worth_sharding = own.len() > 1 && most >= GROUPS_WORTH_SHARDING;
        let sharded = || is_worth_sharding.then(|| Shards::new(self.layout, Sharding::for_threads(), most));
        let Some(shared) = self.shared.into_inner().or_else(sharded).or_else(|| own.pop().map(Shards::from))
        else {
            return Ok(Batch::empty(&self.layout.schema));
        };
        own.into_iter().try_for_each(|table| shared.absorb(&table))?;
        shared.finish()
    }
}
