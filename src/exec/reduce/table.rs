//! A hash aggregation table: groups and their folds, for one thread at a time.

use std::ops::Range;

use super::layout::{Encoded, Layout};
use super::totals::{self, Totals};
use super::winners::Winners;
use crate::error::Result;
use crate::exec::keys::{Groups, Sharding, Words};
use crate::limits::Lease;
use crate::storage::Batch;

pub(crate) struct Table<'a> {
    pub(super) layout: &'a Layout,
    groups: Groups,
    /// Each minimum or maximum, with the range of its columns among the compared ones.
    winners: Vec<(Range<usize>, Winners)>,
    totals: Vec<Box<dyn Totals>>,
    /// A recursion's delta is the groups from `reported` on, and those before it that are `improved`.
    is_improved: Vec<bool>,
    improved: Vec<u32>,
    reported: usize,
    lease: Lease,
}

impl<'a> Table<'a> {
    pub fn new(layout: &'a Layout, sharding: Sharding, expected_groups: usize) -> Self {
        let (mut winners, mut totals, mut end) = (Vec::new(), Vec::new(), layout.reduction.keys);
        for (fold, first) in layout.reduction.placed_folds() {
            totals.extend(totals::of(fold).and_then(|new| new(&layout.schema[first])));
            if let Some(extreme) = fold.extreme() {
                winners.push((
                    end..end + fold.width(),
                    Winners::new(extreme, fold.tie_breakers(), fold.width()),
                ));
                end += fold.width();
            }
        }
        let groups = Groups::new(layout.reduction.keys, sharding.implied_bits, expected_groups);
        Self {
            layout,
            groups: if layout.reduction.folds.is_empty() { groups.without_numbers() } else { groups },
            winners,
            totals,
            is_improved: Vec::new(),
            improved: Vec::new(),
            reported: 0,
            lease: layout.limits.empty_lease(),
        }
    }

    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    pub fn insert(&mut self, Encoded { words, addends }: &Encoded) -> Result<()> {
        let groups = self.insert_words(words)?;
        let mut pairs = self.totals.iter_mut().zip(addends);
        pairs.try_for_each(|(totals, values)| totals.add(self.groups.len(), &groups, values))?;
        if !self.totals.is_empty() {
            self.note_improved(&groups);
        }
        self.cover()
    }

    /// Folds in some groups of another table.
    pub fn absorb(&mut self, other: &Self, sources: &[u32]) -> Result<()> {
        let groups = self.insert_words(&Words::gather(other.words(), sources))?;
        let mut pairs = self.totals.iter_mut().zip(&other.totals);
        pairs.try_for_each(|(totals, other)| totals.merge(self.groups.len(), &groups, &**other, sources))?;
        self.cover()
    }

    /// Updates the minima and maxima, and gives the group of each row.
    fn insert_words(&mut self, rows: &Words) -> Result<Vec<u32>> {
        let inserted = self.groups.insert(self.layout.keys(rows), rows.rows)?;
        for at in 0..self.winners.len() {
            let (columns, winners) = &mut self.winners[at];
            let (rows, codecs) = (&rows.columns[columns.clone()], &self.layout.codecs[columns.clone()]);
            winners.add_groups(rows, &inserted.first_rows);
            let improved = winners.update(&inserted.groups, rows, codecs);
            self.note_improved(&improved);
        }
        Ok(inserted.groups)
    }

    fn note_improved(&mut self, groups: &[u32]) {
        for &group in groups.iter().take_while(|_| self.reported > 0) {
            if let Some(flag @ false) = self.is_improved.get_mut(group as usize) {
                *flag = true;
                self.improved.push(group);
            }
        }
    }

    /// Each group's value in each of the compared columns.
    fn words(&self) -> impl Iterator<Item = &Vec<i64>> {
        self.groups.keys().iter().chain(self.winners.iter().flat_map(|(_, winners)| &winners.columns))
    }

    pub fn bytes(&self) -> usize {
        let words = size_of::<i64>() * self.layout.compared.len() * self.groups.len();
        self.groups.slot_bytes() + words + self.totals.iter().map(|totals| totals.bytes()).sum::<usize>()
    }

    /// Twice what is held leaves room to grow, and at the end to decode.
    fn cover(&self) -> Result<()> {
        self.lease.cover(2 * self.bytes())
    }

    pub fn changes(&self) -> usize {
        self.groups.len() - self.reported + self.improved.len()
    }

    /// The delta: the rows that are new or better since the last call, as words and decoded. Totals must
    /// be the last columns.
    pub fn take_changes(&mut self) -> Result<(Words, Batch)> {
        let rows = self.changes();
        let changed = |words: &Vec<i64>| {
            let mut changed = Vec::with_capacity(rows);
            changed.extend(self.improved.iter().map(|&group| words[group as usize]));
            changed.extend(&words[self.reported..]);
            changed
        };
        let words = Words { rows, columns: self.words().map(changed).collect() };
        let mut batch = words.decode(&self.layout.codecs)?;
        for totals in &self.totals {
            let mut groups =
                self.improved.iter().copied().chain(self.reported as u32..self.groups.len() as u32);
            batch.columns.push(totals.so_far(&mut groups)?);
        }
        self.forget_changes();
        Ok((words, batch))
    }

    pub fn forget_changes(&mut self) {
        self.improved.drain(..).for_each(|group| self.is_improved[group as usize] = false);
        self.reported = self.groups.len();
        if !self.layout.reduction.folds.is_empty() {
            self.is_improved.resize(self.reported, false);
        }
    }

    /// Whether the first fold now has a strictly better value for every one of these earlier rows.
    pub fn has_improved_on(&self, rows: &Words) -> bool {
        let (groups, first) =
            (self.groups.find(self.layout.keys(rows), rows.rows), self.layout.reduction.keys);
        self.winners.first().is_some_and(|(_, winners)| {
            let mut pairs = groups.iter().zip(&rows.columns[first]);
            pairs.all(|(&group, &word)| winners.beats(group, word, &self.layout.codecs[first]))
        })
    }

    /// A row for each group, in order of arrival.
    pub fn batch(&mut self) -> Result<Batch> {
        let Layout { codecs, compared, added, .. } = self.layout;
        let totals = Vec::from_iter(self.totals.iter_mut().map(|totals| totals.column()));
        let decoded = codecs.iter().zip(self.words()).map(|(codec, words)| codec.decode(words));
        let mut columns: Vec<_> = compared.iter().chain(added).zip(decoded.chain(totals)).collect();
        columns.sort_unstable_by_key(|(at, _)| *at);
        let columns = columns.into_iter().map(|(_, column)| column).collect::<Result<_>>()?;
        Ok(Batch { rows: self.groups.len(), columns })
    }
}
