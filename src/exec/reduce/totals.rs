//! The folds that take in every row's value, where a minimum picks one.

use super::list_sums::ListSums;
use super::sums::Sums;
use crate::error::{Error, Result};
use crate::kernel::sketch::Counter;
use crate::storage::{Column, Type};

/// One column's total for each group.
pub(super) enum Totals {
    Numbers(Sums),
    Lists(ListSums),
    /// Of distinct values, roughly. With the bytes that they hold.
    Counters(Vec<Counter>, usize),
}

impl Totals {
    pub fn new(ty: &Type) -> Self {
        match ty {
            Type::Bytes => Self::Counters(Vec::new(), 0),
            Type::List(item) => Self::Lists(ListSums::new(item)),
            _ => Self::Numbers(Sums::new(ty)),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Numbers(sums) => sums.bytes(),
            Self::Lists(sums) => sums.bytes(),
            Self::Counters(counters, held) => size_of_val(&counters[..]) + held,
        }
    }

    /// Starts totals at nothing until there are `groups` of them.
    pub fn grow(&mut self, groups: usize) {
        match self {
            Self::Numbers(sums) => sums.grow(groups),
            Self::Lists(_) => {}
            Self::Counters(counters, _) => counters.resize_with(groups, Counter::default),
        }
    }

    /// Adds each value of a plain column to its group.
    pub fn add(&mut self, groups: &[u32], values: &Column) -> Result<()> {
        match (self, values) {
            (Self::Numbers(sums), _) => sums.add(groups, values),
            (Self::Lists(sums), Column::List(lists, items)) => sums.add(groups, lists, items),
            (Self::Counters(counters, held), Column::Bytes(sketches)) => groups
                .iter()
                .zip(sketches.iter())
                .try_for_each(|(&group, sketch)| count(&mut counters[group as usize], held, sketch)),
            _ => Err(Error::internal(format!("a {} column does not fit its fold", values.ty()))),
        }
    }

    /// Adds the totals of `other` at `sources` to `groups`.
    pub fn absorb(&mut self, groups: &[u32], other: &Self, sources: &[u32]) -> Result<()> {
        let mut pairs = groups.iter().zip(sources).map(|(&group, &source)| (group as usize, source as usize));
        match (self, other) {
            (Self::Numbers(sums), Self::Numbers(other)) => sums.absorb(pairs, other),
            (Self::Lists(sums), Self::Lists(other)) => sums.absorb(groups, other, sources)?,
            (Self::Counters(counters, held), Self::Counters(others, _)) => {
                pairs.try_for_each(|(to, from)| {
                    count(&mut counters[to], held, &others[from].clone().finish())
                })?;
            }
            _ => return Err(Error::internal("tables of different reductions were merged")),
        }
        Ok(())
    }

    pub fn column(&self, ty: &Type) -> Result<Column> {
        match self {
            Self::Numbers(sums) => sums.column(ty),
            Self::Lists(sums) => sums.column(),
            Self::Counters(counters, _) => {
                Ok(Column::Bytes(counters.iter().cloned().map(Counter::finish).collect()))
            }
        }
    }
}

#[inline(always)]
fn count(counter: &mut Counter, held: &mut usize, sketch: &[u8]) -> Result<()> {
    let before = counter.bytes();
    counter.add(sketch)?;
    *held = *held + counter.bytes() - before;
    Ok(())
}
