//! The figures that a join order is chosen by.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Input;
use super::index::{Index, Keys, key_columns, own_index};
use crate::error::Result;
use crate::exec::keys::{Clusters, scramble};
use crate::exec::{Relation, Shape};
use crate::limits::{Limits, batch_bytes};
use crate::storage::{Batch, sorted_set};

/// Indexing a row costs about as much as passing this many through a stage.
const INDEXING_COST: f64 = 4.0;
/// Guesses for a relation that a fixpoint has yet to compute.
const UNKNOWN_ROWS: f64 = 1e6;
const UNKNOWN_FAN_OUT: f64 = 16.0;
/// Any order is cheap among relations this small.
pub(super) const FEW_ROWS: usize = 16;

pub(super) fn rows(input: Input) -> Result<f64> {
    if input.runs.is_empty() {
        Ok(UNKNOWN_ROWS)
    } else {
        input.runs.iter().map(|run| Ok(run.len()? as f64)).sum()
    }
}

/// About the cache lines that reading a row touches.
pub(super) fn width(input: Input) -> f64 {
    let lines = |run: &Relation| match run.shape() {
        Shape::Rows(batch) => batch_bytes(batch) as f64 / (64 * batch.rows.max(1)) as f64,
        _ => 0.0,
    };
    1.0 + input.runs.iter().map(lines).fold(0.0, f64::max)
}

/// How many rows a lookup by `keys` is likely to find.
pub(in crate::exec) fn fan_out(input: Input, keys: &Keys, limits: &Limits) -> Result<f64> {
    match input.runs {
        _ if keys.is_empty() => rows(input),
        [] => Ok(UNKNOWN_FAN_OUT / keys.len() as f64),
        runs => runs.iter().map(|run| fan_out_of_run(run, keys, limits)).sum(),
    }
}

fn fan_out_of_run(relation: &Relation, keys: &Keys, limits: &Limits) -> Result<f64> {
    match relation.shape() {
        _ if keys.len() >= relation.schema().len() => Ok(0.5),
        Shape::Graph(graph) if keys.len() == 1 => {
            Ok(graph.facts.entries as f64 / graph.vertices().max(1) as f64)
        }
        Shape::Graph(_) => Ok(0.5),
        Shape::Vertices { table, .. } if own_index(relation, keys).is_some() => {
            Ok(relation.len()? as f64 / table.ids.len().max(1) as f64)
        }
        _ if relation.len()? <= FEW_ROWS => Ok(1.0),
        _ => relation.cached(keys.clone(), || sampled_fan_out(relation, keys, limits)),
    }
}

/// Two rows drawn at random share a key with a chance that gives the size of a typical row's
/// group. That counts a hub for what it costs, as the mean size would not.
fn sampled_fan_out(relation: &Relation, keys: &Keys, limits: &Limits) -> Result<f64> {
    let batch = relation.like_its_rows()?;
    let sample = sample(&batch);
    let clusters = Clusters::of(&key_columns(&sample, keys, limits)?, limits)?;
    let pairs = |rows: f64| rows * (rows - 1.0);
    let alike: f64 = clusters.offsets.windows(2).map(|ends| pairs((ends[1] - ends[0]).into())).sum();
    Ok(1.0 + alike / pairs(sample.rows as f64).max(1.0) * (batch.rows - 1) as f64)
}

/// Enough distinct rows to have several pairs for each row of `batch`.
pub(super) fn sample(batch: &Batch) -> Batch {
    let draw = |seed| (((scramble(seed) >> 32) * batch.rows as u64) >> 32) as u32;
    batch.take(&sorted_set((0..4 * batch.rows.isqrt() as u64).map(draw)))
}

/// The share of building an index that one query should bear. It falls each time that the index
/// is wanted, so that a loop soon indexes its invariants rather than scan them on every pass.
pub(in crate::exec) fn indexing_cost(input: Input, keys: &Keys) -> Result<f64> {
    let cost = |run: &Relation| {
        let requests = requests(run, keys)?.load(Ordering::Relaxed) as f64;
        Ok(INDEXING_COST * run.len()? as f64 / (1.0 + requests).powi(2))
    };
    input.runs.iter().filter(|run| !Index::is_free(run, keys)).map(cost).sum()
}

/// Notes that a query could use a relation arranged by `keys`. Tells whether it is the first.
pub(in crate::exec) fn request_index(relation: &Relation, keys: &Keys) -> Result<bool> {
    Ok(requests(relation, keys)?.fetch_add(1, Ordering::Relaxed) == 0)
}

fn requests(relation: &Relation, keys: &Keys) -> Result<Arc<AtomicU64>> {
    relation.cached(keys.clone(), || Ok(Arc::default()))
}
