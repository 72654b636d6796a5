//! The figures that a join order is chosen by.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Input;
use super::index::{Index, Keys, key_columns};
use crate::error::Result;
use crate::exec::keys::{Clusters, scramble};
use crate::exec::{Relation, Shape};
use crate::limits::Limits;

/// Indexing a row costs about as much as passing this many through a stage.
const INDEXING_COST: f64 = 4.0;
/// Guesses for a relation that a fixpoint has yet to compute.
const UNKNOWN_ROWS: f64 = 1e6;
const UNKNOWN_FAN_OUT: f64 = 16.0;
/// Any order is cheap among relations this small.
pub(super) const FEW_ROWS: usize = 16;

pub(super) fn rows(input: Input) -> Result<f64> {
    input.runs.first().map_or(Ok(UNKNOWN_ROWS), |relation| Ok(relation.len()? as f64))
}

/// How many rows a lookup by `keys` is likely to find.
pub(super) fn fan_out(input: Input, keys: &Keys, limits: &Limits) -> Result<f64> {
    let Some(relation) = input.runs.first().filter(|_| !keys.is_empty()) else {
        return if keys.is_empty() { rows(input) } else { Ok(UNKNOWN_FAN_OUT / keys.len() as f64) };
    };
    match relation.shape() {
        _ if keys.len() >= relation.schema().len() => Ok(0.5),
        Shape::Graph(graph) if keys.len() == 1 => {
            Ok(graph.facts.entries as f64 / graph.vertices().max(1) as f64)
        }
        Shape::Graph(_) => Ok(0.5),
        _ if relation.len()? <= FEW_ROWS => Ok(1.0),
        _ => relation.cached(keys.clone(), || sampled_fan_out(relation, keys, limits)),
    }
}

/// Two rows drawn at random share a key with a chance that gives the size of a typical row's
/// group. That counts a hub for what it costs, as the mean size would not.
fn sampled_fan_out(relation: &Relation, keys: &Keys, limits: &Limits) -> Result<f64> {
    let batch = relation.batch()?;
    let draw = |seed| (((scramble(seed) >> 32) * batch.rows as u64) >> 32) as u32;
    let mut sample: Vec<u32> = (0..4 * batch.rows.isqrt() as u64).map(draw).collect();
    sample.sort_unstable();
    sample.dedup();
    let clusters = Clusters::of(&key_columns(&batch.take(&sample), keys, limits)?, limits)?;
    let pairs = |rows: f64| rows * (rows - 1.0);
    let alike: f64 = clusters.offsets.windows(2).map(|ends| pairs((ends[1] - ends[0]).into())).sum();
    Ok(1.0 + alike / pairs(sample.len() as f64).max(1.0) * (batch.rows - 1) as f64)
}

/// The share of building an index that one query should bear. It falls as a relation is used
/// again, so that a loop soon indexes its invariants rather than scan them on every pass.
pub(super) fn indexing_cost(input: Input, keys: &Keys) -> Result<f64> {
    match input.runs.first() {
        Some(relation) if !Index::is_free(relation, keys) => {
            let uses = uses(relation)?.load(Ordering::Relaxed) as f64;
            Ok(INDEXING_COST * relation.len()? as f64 / (1.0 + uses).powi(2))
        }
        _ => Ok(0.0),
    }
}

pub(super) fn count_use(input: Input) -> Result<()> {
    for relation in input.runs {
        uses(relation)?.fetch_add(1, Ordering::Relaxed);
    }
    Ok(())
}

fn uses(relation: &Relation) -> Result<Arc<AtomicU64>> {
    relation.cached("uses", || Ok(Arc::default()))
}
