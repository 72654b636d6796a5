//! A sum for each group, of numbers or of lists.

use std::ops::Range;
use std::sync::Arc;

use super::totals::{Totals, mistyped, peer};
use crate::error::{Error, Result};
use crate::kernel::simd::{Simd, vectorize};
use crate::kernel::sum::{Summand, finish_all};
use crate::storage::{Column, Segments};

#[derive(Default)]
pub(super) struct Sums<T: Summand>(Vec<T::Total>);

impl<T: Summand> Totals for Sums<T> {
    fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    fn add(&mut self, len: usize, groups: &[u32], values: &Column) -> Result<()> {
        self.0.resize(len, T::Total::default());
        let (terms, totals) = (T::items(values).ok_or_else(mistyped)?, &mut self.0[..]);
        groups.iter().zip(terms.iter()).for_each(|(&group, term)| term.add_to(&mut totals[group as usize]));
        Ok(())
    }

    fn merge(&mut self, len: usize, groups: &[u32], other: &dyn Totals, sources: &[u32]) -> Result<()> {
        self.0.resize(len, T::Total::default());
        let Self(others) = peer(other)?;
        groups.iter().zip(sources).for_each(|(&to, &from)| self.0[to as usize] += others[from as usize]);
        Ok(())
    }

    fn column(&mut self) -> Result<Column> {
        finish_all::<T>(&self.0).map(T::column)
    }

    fn so_far(&self, groups: &mut dyn Iterator<Item = u32>) -> Result<Column> {
        finish_all::<T>(&Vec::from_iter(groups.map(|group| self.0[group as usize]))).map(T::column)
    }
}

/// Lists add item by item. A group's totals are as many as the items of its first list.
pub(super) struct ListSums<T: Summand> {
    offsets: Vec<u64>,
    totals: Vec<T::Total>,
}

impl<T: Summand> ListSums<T> {
    pub fn new() -> Self {
        Self { offsets: vec![0], totals: Vec::new() }
    }

    fn places(&self, group: u32) -> Range<usize> {
        self.offsets[group as usize] as usize..self.offsets[group as usize + 1] as usize
    }

    /// Relies on new groups first appearing in the order of their numbers.
    fn make_room(&mut self, groups: &[u32], lists: impl Iterator<Item = Range<usize>>) -> Result<()> {
        for (&group, list) in groups.iter().zip(lists) {
            if group as usize + 1 == self.offsets.len() {
                self.offsets.push(self.offsets[group as usize] + list.len() as u64);
            } else if self.places(group).len() != list.len() {
                let [shorter, longer] =
                    [usize::min, usize::max].map(|end| end(self.places(group).len(), list.len()));
                return Err(Error::evaluation(format!(
                    "cannot add arrays of lengths {shorter} and {longer}"
                ))
                .with_help("give all the arrays of a group one length"));
            }
        }
        self.totals.resize(self.offsets[self.offsets.len() - 1] as usize, T::Total::default());
        Ok(())
    }
}

impl<T: Summand> Totals for ListSums<T> {
    fn bytes(&self) -> usize {
        size_of_val(&self.offsets[..]) + size_of_val(&self.totals[..])
    }

    fn add(&mut self, _: usize, groups: &[u32], values: &Column) -> Result<()> {
        // Lists are too short for the vector loop that the compiler would make of a whole one.
        const LANES: usize = 4;
        let Column::List(lists, items) = values else { return Err(mistyped()) };
        self.make_room(groups, lists.ranges())?;
        let (first, items) = (lists.offset(0), items.slice(lists.extent()).decoded());
        let items = &T::items(&items).ok_or_else(mistyped)?[..];
        vectorize!(Simd::chosen(), || {
            for (&group, list) in groups.iter().zip(lists.ranges()) {
                let totals = &mut self.totals[self.offsets[group as usize] as usize..][..list.len()];
                let (totals, last_totals) = totals.as_chunks_mut::<LANES>();
                let (terms, last_terms) = items[list.start - first..list.end - first].as_chunks::<LANES>();
                for (totals, terms) in totals.iter_mut().zip(terms) {
                    (0..LANES).for_each(|lane| terms[lane].add_to(&mut totals[lane]));
                }
                last_totals.iter_mut().zip(last_terms).for_each(|(total, term)| term.add_to(total));
            }
        });
        Ok(())
    }

    fn merge(&mut self, _: usize, groups: &[u32], other: &dyn Totals, sources: &[u32]) -> Result<()> {
        let other: &Self = peer(other)?;
        self.make_room(groups, sources.iter().map(|&source| other.places(source)))?;
        for (&group, &source) in groups.iter().zip(sources) {
            self.places(group)
                .zip(other.places(source))
                .for_each(|(to, from)| self.totals[to] += other.totals[from]);
        }
        Ok(())
    }

    fn column(&mut self) -> Result<Column> {
        let sums = T::column(finish_all::<T>(&self.totals)?);
        Ok(Column::List(Segments::Wide(self.offsets.clone().into()), Arc::new(sums)))
    }
}
