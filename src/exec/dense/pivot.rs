//! A dense table, arranged as a matrix.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::term::PADDING;
use crate::error::Result;
use crate::exec::keys::{ABSENT, Clusters, Codec, Groups};
use crate::exec::select::{self, Input, estimate};
use crate::exec::{Relation, Shape};
use crate::limits::{Lease, Limits, batch_bytes};
use crate::plan::{Axes, Expr, Select};
use crate::storage::{Batch, Buffer, Column, Deferred, Value};

/// Fewer dimensions save too little, and with more a batch of matches would outgrow the cache.
const DIMENSIONS: RangeInclusive<usize> = 3..=512;
/// A smaller table is arranged sooner than it is sampled.
const ROWS_WORTH_A_SAMPLE: usize = 1 << 10;
/// How far a sample's figure may be from that of a dense table, as a factor.
const SAMPLING_ERROR: f64 = 2.5;

pub(super) struct Pivot {
    /// A row for each key: its columns, and then its row of the matrix, as an int.
    pub keys: Relation,
    /// What names each dimension, ascending.
    pub dimensions: Column,
    /// For each entry of the matrix, and some padding, the table's row.
    order: Buffer<u32>,
    columns: Vec<Deferred<Column>>,
    _lease: Lease,
}

impl Pivot {
    /// A quick test, which no dense table is likely to fail.
    pub fn is_likely(table: &Relation, axes: &Axes, limits: &Limits) -> Result<bool> {
        let rows = match table.shape() {
            Shape::Rows(batch) if batch.rows >= ROWS_WORTH_A_SAMPLE => batch.rows as f64,
            shape => return Ok(matches!(shape, Shape::Rows(_))),
        };
        let alike =
            |columns: &[usize]| estimate::fan_out(Input::fixed(table), &named(table, columns), limits);
        let dimensions = rows / alike(&[axes.dimension])?;
        Ok(dimensions <= SAMPLING_ERROR * *DIMENSIONS.end() as f64
            && (alike(&axes.keys)? / dimensions).ln().abs() <= SAMPLING_ERROR.ln())
    }

    /// The share of arranging `table` that one query should bear. It falls with each that asks.
    pub fn cost(table: &Relation, axes: &Axes) -> Result<f64> {
        let columns = named(table, &[&axes.keys[..], &[axes.dimension]].concat());
        let cost = estimate::indexing_cost(Input::fixed(table), &columns)?;
        estimate::request_index(table, &columns).map(|_| cost)
    }

    /// `None` unless the table is dense. The answer is kept for as long as the table is.
    pub fn of(table: &Relation, axes: &Axes, limits: &Limits) -> Result<Option<Arc<Self>>> {
        table.cached(axes.clone(), || Ok(Self::arrange(&table.batch()?, axes, limits)?.map(Arc::new)))
    }

    fn arrange(table: &Batch, axes: &Axes, limits: &Limits) -> Result<Option<Self>> {
        let (keys, labels) = (table.project(axes.keys.iter().copied()), &table.columns[axes.dimension]);
        let clusters = Clusters::of(&keys, limits)?;
        let boundaries = clusters.boundaries();
        let width = boundaries.get(1).map_or(0, |&end| end as usize);
        if !DIMENSIONS.contains(&width)
            || boundaries.windows(2).any(|ends| (ends[1] - ends[0]) as usize != width)
        {
            return Ok(None);
        }
        let lease = limits.lease(2 * batch_bytes(table))?;
        let rows = clusters.rows(0..table.rows);
        let mut first_rows = rows[..width].to_vec();
        first_rows.sort_by_cached_key(|&row| labels.value(row as usize));
        let dimensions = labels.take(&first_rows);

        let (codec, mut numbering) = (Codec::like(labels, limits), Groups::new(1, 0, width));
        numbering.insert(&[codec.encode(&dimensions)?], width)?;
        let dimension_of = numbering.find(&[codec.look_up(labels)?], table.rows);
        let mut order = vec![ABSENT; table.rows];
        for (places, rows) in order.chunks_exact_mut(width).zip(rows.chunks_exact(width)) {
            for &row in rows {
                match places.get_mut(dimension_of[row as usize] as usize) {
                    Some(place @ &mut ABSENT) => *place = row,
                    _ => return Ok(None),
                }
            }
        }

        let mut keys = keys.take(&rows.iter().step_by(width).copied().collect::<Vec<_>>());
        keys.columns.push(Column::Int((0..keys.rows as i32).collect()));
        order.extend([0; PADDING]);
        let order = Buffer::from(order);
        let arranged = |column: &Column| {
            let (column, order) = (column.clone(), order.clone());
            Deferred::new(move || Ok(column.take(&order)))
        };
        let columns = table.columns.iter().map(arranged).collect();
        Ok(Some(Self { keys: keys.into(), dimensions, order, columns, _lease: lease }))
    }

    pub fn labels(&self) -> impl Iterator<Item = Value> {
        (0..self.dimensions.len()).map(|dimension| self.dimensions.value(dimension))
    }

    /// The matrix of an expression of the table's columns, row by row, with [`PADDING`].
    pub fn entries(&self, table: &Relation, entry: Expr, limits: &Limits) -> Result<Column> {
        if let Some(column) = entry.as_variable() {
            return self.columns[column].get().cloned();
        }
        let map = Select::over(table.schema(), Vec::new(), vec![entry]);
        Ok(select::collect(&map, std::slice::from_ref(table), limits)?.columns[0].take(&self.order))
    }
}

/// Whether no two rows agree on some columns. A sample spares most other tables the full test.
pub(super) fn is_unique(table: &Relation, columns: Vec<usize>, limits: &Limits) -> Result<bool> {
    table.cached(("unique", columns.clone()), || {
        if estimate::fan_out(Input::fixed(table), &named(table, &columns), limits)? > 1.0 {
            return Ok(false);
        }
        let keys = table.batch()?.project(columns);
        Ok(Clusters::of(&keys, limits)?.boundaries().len() == keys.rows + 1)
    })
}

fn named(table: &Relation, columns: &[usize]) -> Arc<[Expr]> {
    columns.iter().map(|&column| Expr::Variable(column, table.schema()[column].clone())).collect()
}
