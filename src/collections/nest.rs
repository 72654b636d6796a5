//! Putting the flat results of a query back together.

use super::columns::{Columns, Tree};
use crate::error::Result;
use crate::exec::{Relation, Segmented};
use crate::limits::Limits;
use crate::storage::Batch;

/// Where the parts of a value are among the columns of a result.
pub(super) enum Layout {
    Column(usize),
    Record(Vec<Layout>),
    List(Box<Level>),
}

/// All the lists at one place in a value. Each is a segment of one result.
pub(super) struct Level {
    /// The columns of the outer result that say which segment is a row's.
    pub link: Vec<usize>,
    pub result: usize,
    /// Columns count from the first after the segment, here and in `item`.
    pub order: Vec<(usize, bool)>,
    pub item: Layout,
}

impl Layout {
    /// The value for each of `rows`.
    pub fn nest(&self, rows: &Batch, results: &[Relation], limits: &Limits) -> Result<Columns> {
        Ok(Columns(match self {
            Self::Column(column) => Tree::Scalar(rows.columns[*column].decoded()),
            Self::Record(fields) => Tree::Record(
                fields.iter().map(|field| field.nest(rows, results, limits)).collect::<Result<_>>()?,
            ),
            Self::List(level) => {
                let all = results[level.result].batch()?;
                let (segment, items) =
                    (all.project(0..level.link.len()), all.project(level.link.len()..all.columns.len()));
                let segmented = Segmented::new(&segment, &items, &level.order, None, limits)?;
                let spans = segmented.locate(&rows.project(level.link.iter().copied()))?;
                let mut arranged = Batch { rows: items.rows, ..Batch::empty(&items.types()) };
                level
                    .item
                    .for_each_column(&mut |at| arranged.columns[at] = segmented.arrange(&items.columns[at]));
                let items = level.item.nest(&arranged, results, limits)?;
                Tree::List(spans, Box::new(items))
            }
        }))
    }

    fn for_each_column(&self, visit: &mut dyn FnMut(usize)) {
        match self {
            Self::Column(column) => visit(*column),
            Self::Record(fields) => fields.iter().for_each(|field| field.for_each_column(visit)),
            Self::List(level) => level.link.iter().copied().for_each(visit),
        }
    }
}
