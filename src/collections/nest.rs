//! Putting the flat results of a query back together.

use super::columns::{Columns, Tree};
use crate::error::Result;
use crate::exec::{Relation, Segmented};
use crate::limits::{Limits, batch_bytes};
use crate::plan::Merges;
use crate::storage::Batch;

/// A value as a tree of records, with an `S` for each scalar and an `L` for each list.
#[derive(Clone)]
pub(super) enum Nested<S, L> {
    Scalar(S),
    Record(Vec<Self>),
    List(L),
}

impl<S: Clone, L> Nested<S, L> {
    /// The scalars that are in no list, in order.
    pub fn scalars(&self) -> Vec<S> {
        match self {
            Self::Scalar(value) => vec![value.clone()],
            Self::Record(fields) => fields.iter().flat_map(Self::scalars).collect(),
            Self::List(_) => Vec::new(),
        }
    }

    /// The lists that are in no other, in order.
    pub fn lists(&self) -> Vec<&L> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Record(fields) => fields.iter().flat_map(Self::lists).collect(),
            Self::List(list) => vec![list],
        }
    }
}

/// Where the parts of a value are among the columns of a result.
pub(super) type Layout = Nested<usize, Box<Level>>;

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
            Self::Scalar(column) => Tree::Scalar(rows.columns[*column].decoded()),
            Self::Record(fields) => {
                let nest = |field: &Self| field.nest(rows, copies, results, limits);
                Tree::Record(fields.iter().map(nest).collect::<Result<_>>()?)
            }
            Self::List(level) => level.nest(rows, copies, results, limits)?,
        }))
    }

    /// The merges of the items of each list, depth first, given those of each result.
    pub fn item_merges(&self, results: &[Merges]) -> Vec<Merges> {
        let mut lists = Vec::new();
        for level in self.lists() {
            let (columns, merged) = (level.item.scalars(), &results[level.result]);
            let is_merged = |&field: &usize| merged.contains(&(level.link.len() + columns[field]));
            lists.push((0..columns.len()).filter(is_merged).collect());
            lists.extend(level.item.item_merges(results));
        }
        lists
    }
}

impl Level {
    fn nest(&self, owners: &Batch, copies: &[usize], results: &[Relation], limits: &Limits) -> Result<Tree> {
        let (all, segment) = (results[self.result].batch()?, self.link.len());
        let items = all.project(segment..all.columns.len());
        let segmented = Segmented::new(&all.project(0..segment), &items, &self.order, None, limits)?;
        let spans = segmented.locate(&owners.project(self.link.iter().copied()))?;
        let mut arranged = Batch { rows: items.rows, ..Batch::empty(&items.types()) };
        let links = self.item.lists().into_iter().flat_map(|inner| inner.link.clone());
        for at in self.item.scalars().into_iter().chain(links) {
            arranged.columns[at] = segmented.arrange(&items.columns[at]);
        }

        // A list that many items share is held once here, but copied for each in the Rust value.
        let has_list = !self.item.lists().is_empty();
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
