//! Putting the flat results of a query back together.

use super::columns::{Columns, Tree};
use crate::error::Result;
use crate::exec::{Relation, Segmented};
use crate::limits::{Limits, batch_bytes};
use crate::plan::Merges;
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
    /// The value for each of `rows`. If it has a list, `copies` says how often the whole will hold each.
    pub fn nest(
        &self,
        rows: &Batch,
        copies: &[usize],
        results: &[Relation],
        limits: &Limits,
    ) -> Result<Columns> {
        Ok(Columns(match self {
            Self::Column(column) => Tree::Scalar(rows.columns[*column].decoded()),
            Self::Record(fields) => {
                let nest = |field: &Self| field.nest(rows, copies, results, limits);
                Tree::Record(fields.iter().map(nest).collect::<Result<_>>()?)
            }
            Self::List(level) => level.nest(rows, copies, results, limits)?,
        }))
    }

    /// Adds the merges of the items of each list, depth first, given those of each result.
    pub fn add_merges(&self, results: &[Merges], lists: &mut Vec<Merges>) {
        for leaf in self.leaves() {
            let Self::List(level) = leaf else { continue };
            let columns = level.item.leaves().into_iter().filter_map(|leaf| match leaf {
                Self::Column(column) => Some(results[level.result].contains(&(level.link.len() + column))),
                _ => None,
            });
            lists.push(columns.enumerate().filter_map(|(field, merged)| merged.then_some(field)).collect());
            level.item.add_merges(results, lists);
        }
    }

    /// The columns and lists that are in no list, in order.
    fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Record(fields) => fields.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    fn for_each_column(&self, visit: &mut dyn FnMut(usize)) {
        match self {
            Self::Column(column) => visit(*column),
            Self::Record(fields) => fields.iter().for_each(|field| field.for_each_column(visit)),
            Self::List(level) => level.link.iter().copied().for_each(visit),
        }
    }
}

impl Level {
    fn nest(&self, owners: &Batch, copies: &[usize], results: &[Relation], limits: &Limits) -> Result<Tree> {
        let (all, segment) = (results[self.result].batch()?, self.link.len());
        let items = all.project(segment..all.columns.len());
        let segmented = Segmented::new(&all.project(0..segment), &items, &self.order, None, limits)?;
        let spans = segmented.locate(&owners.project(self.link.iter().copied()))?;
        let mut arranged = Batch { rows: items.rows, ..Batch::empty(&items.types()) };
        self.item.for_each_column(&mut |at| arranged.columns[at] = segmented.arrange(&items.columns[at]));

        // A list that many items share is held once here, but copied for each in the Rust value.
        let has_list = self.item.leaves().iter().any(|leaf| matches!(leaf, Layout::List(_)));
        let item_bytes =
            batch_bytes(&arranged) / items.rows.max(1) + usize::from(has_list) * size_of::<Vec<u8>>();
        let held = spans.iter().zip(copies).map(|(span, copies)| copies.saturating_mul(span.len()));
        limits
            .lease(held.fold(0, usize::saturating_add).saturating_mul(item_bytes).min(isize::MAX as usize))?;
        let mut item_copies = vec![0; if has_list { items.rows } else { 0 }];
        for (span, copies) in spans.iter().zip(copies).filter(|_| has_list) {
            item_copies[span.clone()].iter_mut().for_each(|total| *total += copies);
        }
        Ok(Tree::List(spans, Box::new(self.item.nest(&arranged, &item_copies, results, limits)?)))
    }
}
