//! Sums of lists, item by item.

use std::ops::Range;
use std::sync::Arc;

use super::sums::Sums;
use crate::error::{Error, Result};
use crate::kernel::simd::Simd;
use crate::storage::{Column, Segments, Type};

/// A list of totals for each group, as long as the first list that it is given.
pub(super) struct ListSums {
    item: Type,
    offsets: Vec<u64>,
    sums: Sums,
}

impl ListSums {
    pub fn new(item: &Type) -> Self {
        Self { item: item.clone(), offsets: vec![0], sums: Sums::new(item) }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.offsets[..]) + self.sums.bytes()
    }

    /// Adds each list to its group. Groups first appear in order.
    pub fn add(&mut self, groups: &[u32], lists: &Segments, items: &Column) -> Result<()> {
        self.make_room(groups, lists.ranges())?;
        let (first, items) = (lists.offset(0), items.slice(lists.extent()).decoded());
        let run = |(&group, list): (&u32, Range<usize>)| {
            (self.offsets[group as usize] as usize, list.start - first..list.end - first)
        };
        Simd::chosen().run(
            #[inline(always)]
            || self.sums.add_runs(groups.iter().zip(lists.ranges()).map(run), &items),
        )
    }

    /// Adds the totals of `other` at `sources` to `groups`.
    pub fn absorb(&mut self, groups: &[u32], other: &Self, sources: &[u32]) -> Result<()> {
        let lists = sources.iter().map(|&source| other.places(source));
        self.make_room(groups, lists.clone())?;
        let pairs = groups
            .iter()
            .zip(lists)
            .flat_map(|(&group, list)| (self.offsets[group as usize] as usize..).zip(list));
        self.sums.absorb(pairs, &other.sums);
        Ok(())
    }

    fn places(&self, group: u32) -> Range<usize> {
        self.offsets[group as usize] as usize..self.offsets[group as usize + 1] as usize
    }

    fn make_room(&mut self, groups: &[u32], lists: impl Iterator<Item = Range<usize>>) -> Result<()> {
        for (&group, list) in groups.iter().zip(lists) {
            if group as usize + 1 == self.offsets.len() {
                self.offsets.push(self.offsets[group as usize] + list.len() as u64);
            } else if self.places(group).len() != list.len() {
                let mut lengths = [self.places(group).len(), list.len()];
                lengths.sort_unstable();
                return Err(Error::evaluation(format!(
                    "cannot add arrays of lengths {} and {}",
                    lengths[0], lengths[1]
                ))
                .with_help("give all the arrays of a group one length"));
            }
        }
        self.sums.grow(self.offsets[self.offsets.len() - 1] as usize);
        Ok(())
    }

    pub fn column(&self) -> Result<Column> {
        Ok(Column::List(Segments::Wide(self.offsets.clone().into()), Arc::new(self.sums.column(&self.item)?)))
    }
}
