//! Cutting work into parts that share no key.
//!
//! Where one column of the input decides which rows can ever meet, each thread takes a few of
//! its values at a time. A part's table then stays in cache, and no thread waits for another.

use std::sync::Mutex;

use super::keys::Clusters;
use super::tasks::in_tasks;
use crate::error::Result;
use crate::limits::{Limits, batch_bytes};
use crate::parallel::lock;
use crate::storage::{Batch, Column, Type};

/// Fewer values than this for each thread would leave some threads idle.
const VALUES_PER_THREAD: usize = 4;
/// How fast parts may grow, since the next values may bring far more work than the last.
const FASTEST_GROWTH: f64 = 4.0;

/// A table of this many rows fits in the second-level cache.
pub(super) const ROWS_PER_PART: usize = 16_000;

/// Some tables, with their rows clustered by a column of each.
pub(super) struct Partition<'a> {
    tables: &'a [Batch],
    clusters: Clusters,
    boundaries: Vec<u32>,
}

/// What became of one part.
pub(super) struct Outcome {
    pub results: Vec<Batch>,
    /// How large the part was, where 1 is the size that runs best.
    pub load: f64,
}

impl<'a> Partition<'a> {
    /// `None` if the columns have too few values to share out.
    pub fn new(tables: &'a [Batch], columns: &[usize], limits: &Limits) -> Result<Option<Self>> {
        let values: Vec<&Column> =
            tables.iter().zip(columns).map(|(table, &at)| &table.columns[at]).collect();
        let clusters = Clusters::of(&Batch::new(vec![Column::concat(&values[0].ty(), &values)?]), limits)?;
        let this = Self { tables, boundaries: clusters.boundaries(), clusters };
        Ok((this.values() >= VALUES_PER_THREAD * rayon::current_num_threads()).then_some(this))
    }

    pub fn values(&self) -> usize {
        self.boundaries.len() - 1
    }

    /// For each schema, the results of all parts. `run` is given each table's share, and how many
    /// rows to expect in its largest result.
    pub fn map(
        &self,
        schemas: &[&[Type]],
        limits: &Limits,
        run: impl Fn(&[Batch], usize) -> Result<Outcome> + Sync,
    ) -> Result<Vec<Batch>> {
        let (next_value, lease) = (Mutex::new(0), limits.empty_lease());
        let work = |_| {
            let (mut done, mut wanted, mut yield_per_row) = (Vec::new(), 1.0, 0.0);
            while let Some(places) = self.claim(&next_value, wanted as usize) {
                let rows = places.len() as f64;
                let expected = ((rows * yield_per_row) as usize).min(4 * ROWS_PER_PART);
                let Outcome { results, load } = run(&self.share(places.clone()), expected)?;
                // Joining the parts will copy them.
                lease.grow(2 * results.iter().map(batch_bytes).sum::<usize>())?;
                yield_per_row = results.iter().map(|result| result.rows).max().unwrap_or(0) as f64 / rows;
                wanted = rows * load.recip().min(FASTEST_GROWTH);
                done.push((places.start, results));
            }
            Ok(done)
        };
        let stop = |_: &_| *lock(&next_value) = self.values();
        let done = in_tasks(rayon::current_num_threads(), limits, |thread| work(thread).inspect_err(stop))?;
        let mut done: Vec<_> = done.into_iter().flatten().collect();
        done.sort_unstable_by_key(|(first, _)| *first);
        let parts = |index: usize| done.iter().map(|(_, results)| results[index].clone()).collect::<Vec<_>>();
        schemas.iter().enumerate().map(|(index, schema)| Batch::concat(schema, &parts(index))).collect()
    }

    /// The places of the next few values, which have about `rows` rows.
    fn claim(&self, next_value: &Mutex<usize>, rows: usize) -> Option<std::ops::Range<usize>> {
        let mut next = lock(next_value);
        let (&first, later) =
            self.boundaries[*next..].split_first().filter(|(_, later)| !later.is_empty())?;
        // Parts shrink towards the end, so that the threads finish together.
        let rows = rows.min((later[later.len() - 1] - first) as usize / (2 * rayon::current_num_threads()));
        *next += later.partition_point(|&end| (end - first) as usize <= rows).max(1);
        Some(first as usize..self.boundaries[*next] as usize)
    }

    fn share(&self, places: std::ops::Range<usize>) -> Vec<Batch> {
        let (rows, mut first) = (self.clusters.rows(places), 0);
        let share = |table: &Batch| {
            let own = rows
                .iter()
                .filter_map(|row| row.checked_sub(first))
                .filter(|&row| (row as usize) < table.rows);
            let share = table.take(&own.collect::<Vec<_>>());
            first += table.rows as u32;
            share
        };
        self.tables.iter().map(share).collect()
    }
}
