//! The keys of a recursion by number, and each rule's matches with numbers in place of keys.

use super::Ordered;
use crate::error::Result;
use crate::exec::keys::Clusters;
use crate::exec::tasks::in_pieces;
use crate::kernel::eval::BATCH;
use crate::limits::{Limits, check_addressable};
use crate::storage::{Batch, Column, Segments, counting_sort};

/// The numbers of a key that has not been found: where it is read, and where a match is for it.
pub(super) const ABSENT: u32 = 0;
pub(super) const UNFORESEEN: u32 = 1;

/// The keys of one member. They are numbered after those of the members before it.
pub(super) struct Numbering {
    pub first: u32,
    pub keys: Batch,
    clusters: Clusters,
}

/// Rows that start with the number of the key that they are for, in groups that are computed together.
pub(super) struct Matches {
    rows: Batch,
    groups: Segments,
}

/// A column of keys' numbers.
pub(super) fn numbers(column: &Column) -> &[u32] {
    if let Column::Int(numbers) = column { bytemuck::cast_slice(numbers) } else { &[] }
}

impl Numbering {
    /// For the distinct `keys` of each member, with one more than the highest number.
    pub fn of_members(keys: &[Batch], limits: &Limits) -> Result<(Vec<Self>, usize)> {
        let (mut numberings, mut count) = (Vec::new(), UNFORESEEN as usize + 1);
        for keys in keys {
            let clusters = Clusters::of(keys, limits)?;
            let keys = Batch::new(keys.columns.iter().map(|column| clusters.arrange(column)).collect());
            let first = count as u32;
            count += keys.rows;
            numberings.push(Self { first, keys, clusters });
        }
        check_addressable(count).map(|()| (numberings, count))
    }

    /// Numbers the keys in the next of `columns`.
    pub fn number(
        &self,
        columns: &mut impl Iterator<Item = Column>,
        unknown: u32,
        limits: &Limits,
    ) -> Result<Column> {
        let keys = Batch::new(columns.take(self.keys.columns.len()).collect());
        let pieces = in_pieces(keys.rows, BATCH, limits, |rows| {
            let found = self.clusters.directory.find(keys.slice(rows.clone()).columns.iter(), rows.len())?;
            let spans = self.clusters.spans(found).into_iter();
            Ok(Vec::from_iter(
                spans.map(|at| if at.is_empty() { unknown } else { self.first + at.start } as i32),
            ))
        })?;
        Ok(Column::Int(pieces.concat().into()))
    }
}

impl Matches {
    /// `group` gives each key's, of so many `groups`.
    pub fn new(rows: Batch, groups: usize, group: impl Fn(u32) -> u32) -> Result<Self> {
        check_addressable(rows.rows)?;
        let keys = numbers(&rows.columns[0]);
        let (groups, order) = counting_sort(|| keys.iter().map(|&key| group(key)).zip(0..), groups);
        Ok(Self { rows: rows.take(&order), groups })
    }

    /// `None` if they have no rows.
    pub fn of(&self, groups: &[u32]) -> Option<Batch> {
        let rows = |&group: &u32| self.groups.range(group as usize);
        match groups {
            _ if groups.iter().all(|group| rows(group).is_empty()) => None,
            [only] => Some(self.rows.slice(rows(only))),
            _ => Some(self.rows.take(&Vec::from_iter(groups.iter().flat_map(rows).map(|row| row as u32)))),
        }
    }
}

impl Ordered<'_> {
    /// The key of each row of a member, and then its late columns.
    pub(super) fn with_key_first(&self, member: usize, rows: &Batch) -> Batch {
        let [_, late] = self.columns.split(member, rows.columns.clone());
        Batch::new([self.key_of(member, rows).columns, late].concat())
    }

    /// The members whose keys lead each of the tables: the seeds of each member, and then the matches of each
    /// rule. The first is the key that a row is for, and the others are those that it reads.
    pub(super) fn keys_in_tables(&self) -> impl Iterator<Item = Vec<usize>> {
        let rules = self.rules.iter().map(|rule| {
            Vec::from_iter([rule.keys.head].into_iter().chain(rule.reads.iter().map(|read| read.member)))
        });
        (0..self.members.len()).map(|member| vec![member]).chain(rules)
    }

    /// One of those tables, with a number in place of each key.
    pub(super) fn numbered(
        &self,
        table: Batch,
        members: &[usize],
        numberings: &[Numbering],
    ) -> Result<Batch> {
        let (mut columns, unknown) =
            (table.columns.into_iter(), [UNFORESEEN].into_iter().chain(std::iter::repeat(ABSENT)));
        let number =
            |(&member, unknown): (&usize, _)| numberings[member].number(&mut columns, unknown, self.limits);
        let keys = members.iter().zip(unknown).map(number).collect::<Result<Vec<_>>>()?;
        Ok(Batch::new(keys.into_iter().chain(columns).collect()))
    }

    /// For all the numbered `tables`, each key with each that one of its matches reads.
    pub(super) fn dependencies<'t>(
        &self,
        tables: &'t [Batch],
    ) -> Result<impl Iterator<Item = (u32, u32)> + Clone> {
        let pairs = |(members, table): (Vec<usize>, &'t Batch)| {
            table.columns[1..members.len()].iter().map(|read| (numbers(&table.columns[0]), numbers(read)))
        };
        let pairs = Vec::from_iter(self.keys_in_tables().zip(tables).flat_map(pairs));
        check_addressable(pairs.iter().map(|(keys, _)| keys.len()).sum())?;
        Ok(pairs.into_iter().flat_map(|(keys, reads)| keys.iter().copied().zip(reads.iter().copied())))
    }
}
