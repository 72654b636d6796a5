//! Turning a table's rows into [`Lanes`].

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::error::Result;
use crate::exec::keys::{ABSENT, Codec, Groups, Words};
use crate::exec::select::{Input, estimate};
use crate::exec::{Relation, Shape};
use crate::kernel::eval::BATCH;
use crate::kernel::lanes::{Lanes, Matrices};
use crate::limits::{Lease, Limits, check_addressable};
use crate::parallel::pieces;
use crate::plan::Expr;
use crate::storage::{Axes, Batch, Column, Number, Value, with_number};

/// Fewer lanes save too little, and with more a row would crowd the cache.
pub(super) const WIDTHS: RangeInclusive<usize> = 3..=2048;
/// A cell costs far less than a row does, so a matrix pays while one in this many is present.
pub(super) const SPARSEST: usize = 16;
/// How far a sample's figure may be from the table's, as a factor.
const SAMPLING_ERROR: f64 = 2.5;

/// A table as lanes. The relation keeps what is derived from them.
#[derive(Clone)]
pub(super) struct Matrix {
    pub relation: Relation,
    pub lanes: Arc<Lanes>,
    _lease: Option<Arc<Lease>>,
}

impl Matrix {
    /// The table's own layout, if its lanes are named by this column.
    pub fn held(table: &Relation, lane: usize) -> Option<Self> {
        let Shape::Lanes(lanes) = table.shape() else { return None };
        (lanes.axes.lane == lane).then(|| Self {
            relation: table.clone(),
            lanes: lanes.clone(),
            _lease: None,
        })
    }

    /// `None` if a cell has two rows, or the matrix would be too sparse, with `spare` cells allowed for.
    /// It takes the labels `like`, if given, and loses the rows of any other. It lasts as long as the table.
    pub fn of(
        table: &Relation,
        axes: &Axes,
        like: Option<&Column>,
        spare: usize,
        limits: &Limits,
    ) -> Result<Option<Self>> {
        let labels = like.map(values_of);
        let fits = |own: &Self| labels.as_ref().is_none_or(|labels| *labels == values_of(&own.lanes.labels));
        let pivoted = |like: Option<&Column>| {
            table.cached((axes.clone(), like.and(labels.clone())), || {
                let lease = limits.empty_lease();
                Ok(pivot(&table.batch()?, axes, like, spare, &lease, limits)?.map(|lanes| {
                    let lanes = Arc::new(lanes);
                    let relation = Relation::new(Shape::Lanes(lanes.clone()), table.schema().to_vec());
                    Self { relation, lanes, _lease: Some(Arc::new(lease)) }
                }))
            })
        };
        let own = Self::held(table, axes.lane).map_or_else(|| pivoted(None), |held| Ok(Some(held)))?;
        match own.filter(fits) {
            None if like.is_some() => pivoted(like),
            own => Ok(own),
        }
    }

    /// Whether a sample suggests that one in `sparsest` cells, or more, would be present.
    pub fn is_likely(table: &Relation, axes: &Axes, sparsest: usize, limits: &Limits) -> Result<bool> {
        let alike = |columns: &[usize]| {
            let named = |&column: &usize| Expr::Variable(column, table.schema()[column].clone());
            estimate::fan_out(Input::fixed(table), &columns.iter().map(named).collect(), limits)
        };
        let width = table.len()? as f64 / alike(&[axes.lane])?;
        if width > SAMPLING_ERROR * *WIDTHS.end() as f64 {
            return Ok(false);
        }
        let per_key = alike(&axes.keys)?;
        Ok(per_key <= SAMPLING_ERROR * width && per_key >= (width / sparsest as f64).max(2.0) / 1.5)
    }
}

pub(super) fn values_of(labels: &Column) -> Vec<Value> {
    (0..labels.len()).map(|lane| labels.value(lane)).collect()
}

fn pivot(
    table: &Batch,
    axes: &Axes,
    like: Option<&Column>,
    spare: usize,
    lease: &Lease,
    limits: &Limits,
) -> Result<Option<Lanes>> {
    let _scratch = limits.lease(table.rows * (16 + 8 * axes.keys.len()))?;
    let Some((names, name_of)) = distinct(&table.project([axes.lane]), *WIDTHS.end(), limits)? else {
        return Ok(None);
    };
    let Some((keys, row_of)) = distinct(&table.project(axes.keys.clone()), usize::MAX, limits)? else {
        return Ok(None);
    };
    let values = values_of(&names.columns[0]);
    let mut order = Vec::from_iter(0..names.rows as u32);
    order.sort_by_key(|&name| &values[name as usize]);
    let labels = like.cloned().unwrap_or_else(|| names.columns[0].take(&order));
    let sorted = values_of(&labels);
    let lanes: Vec<Option<usize>> = values.iter().map(|name| sorted.binary_search(name).ok()).collect();

    let cells = keys.rows * labels.len();
    if cells == 0 || cells > SPARSEST * table.rows + spare {
        return Ok(None);
    }
    check_addressable(cells)?;
    let _places = limits.lease(4 * cells)?;
    lease.grow(cells * (1 + 8 * axes.values.len()))?;
    let mut sources = vec![ABSENT; cells];
    for (source, (&row, &name)) in (0..).zip(row_of.iter().zip(&name_of)) {
        let Some(lane) = lanes[name as usize] else { continue };
        if std::mem::replace(&mut sources[row as usize * sorted.len() + lane], source) != ABSENT {
            return Ok(None);
        }
    }
    let values = axes.values.iter().map(|&column| filled(&table.columns[column].decoded(), &sources));
    let present = Some(sources.iter().map(|&source| source != ABSENT).collect());
    let matrices = values.collect::<Option<_>>().map(|values| Matrices::new(cells, values, present));
    Ok(matrices.map(|matrices| Lanes { axes: axes.clone(), keys, labels, matrices }))
}

/// The distinct rows, unless there are over `most`, and which of them each row is.
fn distinct(table: &Batch, most: usize, limits: &Limits) -> Result<Option<(Batch, Vec<u32>)>> {
    if table.columns.is_empty() {
        return Ok(Some((table.slice(0..table.rows.min(1)), vec![0; table.rows])));
    }
    let codecs: Vec<Codec> = table.columns.iter().map(|column| Codec::like(column, limits)).collect();
    let (mut groups, mut firsts) = (Groups::new(codecs.len(), 0, 0), Vec::new());
    let mut numbers = Vec::with_capacity(table.rows);
    for rows in pieces(0..table.rows, BATCH) {
        limits.check()?;
        let inserted =
            groups.insert(&Words::encode(&codecs, &table.slice(rows.clone()))?.columns, rows.len())?;
        firsts.extend(inserted.first_rows.iter().map(|first| first + rows.start as u32));
        numbers.extend(inserted.groups);
        if firsts.len() > most {
            return Ok(None);
        }
    }
    Ok(Some((table.take(&firsts), numbers)))
}

/// The numbers at `sources`, with zero for [`ABSENT`].
fn filled(column: &Column, sources: &[u32]) -> Option<Column> {
    with_number!(column.ty(), T => {
        let items = &T::items(column)?[..];
        let item = |&source: &u32| items.get(source as usize).copied().unwrap_or_default();
        Some(T::column(Vec::from_iter(sources.iter().map(item))))
    }, _ => None)
}
