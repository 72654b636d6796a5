//! An index that is updated in place: for each key, the positions of its rows in a journal.

use std::ops::Range;

use super::{Journal, Version};
use crate::error::Result;
use crate::exec::keys::{ABSENT, Codec, Groups, Words};
use crate::kernel::eval::BATCH;
use crate::limits::{Lease, Limits, check_addressable};
use crate::parallel::pieces;
use crate::storage::{Batch, Column};

/// Room for this many vertices is set aside at once, which gives all but a large graph an array.
const MOST_EXPECTED: usize = 1 << 16;

pub(crate) struct Postings {
    pub(super) columns: Vec<usize>,
    pub(super) version: Version,
    codecs: Vec<Codec>,
    groups: Groups,
    rows: Rows,
    lease: Lease,
}

enum Rows {
    /// The row of each group, or [`ABSENT`], until some key has two.
    One(Vec<u32>),
    Many(Lists),
}

/// A list of rows for each group, end to end. A full list moves to the end, and has twice the room there.
#[derive(Default)]
struct Lists {
    listed: Vec<u32>,
    /// Where each list is, and where its room ends.
    spans: Vec<(Range<u32>, u32)>,
    /// How far each row is into its list.
    offsets: Vec<u32>,
}

impl Postings {
    pub(super) fn new(journal: &Journal, columns: &[usize], limits: &Limits) -> Self {
        let keys = journal.added.project(columns.iter().copied()).columns;
        let vertices = Codec::dictionary_of(&keys[0]).map_or(0, |ids| ids.len().min(MOST_EXPECTED));
        Self {
            columns: columns.to_vec(),
            version: (0, 0),
            codecs: keys.iter().map(|key| Codec::like(key, limits)).collect(),
            groups: Groups::new(columns.len(), 0, vertices),
            rows: Rows::One(Vec::new()),
            lease: limits.empty_lease(),
        }
    }

    pub(super) fn catch_up(&mut self, journal: &Journal, limits: &Limits) -> Result<()> {
        let (keys, (first, removals)) = (journal.added.project(self.columns.iter().copied()), self.version);
        let (indexed, unseen): (Vec<u32>, Vec<u32>) =
            journal.removed[removals..].iter().partition(|&&row| (row as usize) < first);
        if !indexed.is_empty() {
            let groups = self.find(keys.take(&indexed).columns.iter(), indexed.len())?;
            groups.into_iter().zip(indexed).for_each(|(group, row)| self.rows.remove(group as usize, row));
        }
        let mut is_live = vec![true; keys.rows - first];
        unseen.into_iter().for_each(|row| is_live[row as usize - first] = false);
        for piece in pieces(first..keys.rows, BATCH) {
            limits.check()?;
            let words = Words::encode(&self.codecs, &keys.slice(piece.clone()))?;
            let groups = self.groups.insert(&words.columns, words.rows)?.groups;
            let pairs = groups.into_iter().zip(piece).filter(|(_, row)| is_live[row - first]);
            self.rows.add(self.groups.len(), pairs.map(|(group, row)| (group as usize, row as u32)));
            let listed = self.listed().map_or(0, <[u32]>::len);
            // A list may double with the next row.
            check_addressable(3 * listed)?;
            self.lease.cover(
                self.groups.slot_bytes() + 16 * (self.columns.len() + 1) * self.groups.len() + 8 * listed,
            )?;
        }
        self.version = journal.version();
        Ok(())
    }

    fn find<'a>(&self, keys: impl Iterator<Item = &'a Column>, rows: usize) -> Result<Vec<u32>> {
        let words = self.codecs.iter().zip(keys).map(|(codec, column)| codec.look_up(column));
        Ok(self.groups.find(&words.collect::<Result<Vec<_>>>()?, rows))
    }

    /// Where the rows of each key lie: in [`listed`](Self::listed), or without that in the journal.
    pub fn locate<'a>(&self, keys: impl Iterator<Item = &'a Column>, rows: usize) -> Result<Vec<Range<u32>>> {
        let groups = self.find(keys, rows)?.into_iter().map(|group| group as usize);
        Ok(match &self.rows {
            Rows::One(rows) => {
                let found = groups.map(|group| rows.get(group).copied().unwrap_or(ABSENT));
                found.map(|row| row..row.saturating_add(1)).collect()
            }
            Rows::Many(lists) => {
                groups.map(|group| lists.spans.get(group).map_or(0..0, |it| it.0.clone())).collect()
            }
        })
    }

    pub fn listed(&self) -> Option<&[u32]> {
        if let Rows::Many(lists) = &self.rows { Some(&lists.listed) } else { None }
    }

    /// The positions in the journal of the rows that have any of `keys`.
    pub fn matching(&self, keys: &Batch) -> Result<Vec<u32>> {
        let mut spans = self.locate(keys.columns.iter(), keys.rows)?;
        spans.retain(|span| !span.is_empty());
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup();
        let row = |at: u32| self.listed().map_or(at, |listed| listed[at as usize]);
        Ok(spans.into_iter().flatten().map(row).collect())
    }
}

impl Rows {
    fn add(&mut self, groups: usize, mut pairs: impl Iterator<Item = (usize, u32)>) {
        if let Self::One(rows) = self {
            rows.resize(groups, ABSENT);
            let Some(second) = pairs.find(|&(group, row)| {
                rows[group] = rows[group].min(row);
                rows[group] != row
            }) else {
                return;
            };
            let (mut lists, firsts) = (Lists::default(), rows.iter().copied().enumerate());
            firsts.filter(|&(_, row)| row != ABSENT).chain([second]).for_each(|pair| lists.add(pair));
            *self = Self::Many(lists);
        }
        if let Self::Many(lists) = self {
            pairs.for_each(|pair| lists.add(pair));
        }
    }

    fn remove(&mut self, group: usize, row: u32) {
        match self {
            Self::One(rows) => rows[group] = ABSENT,
            Self::Many(Lists { listed, spans, offsets }) => {
                let (span, offset) = (&mut spans[group].0, offsets[row as usize]);
                span.end -= 1;
                let last = listed[span.end as usize];
                (listed[(span.start + offset) as usize], offsets[last as usize]) = (last, offset);
            }
        }
    }
}

impl Lists {
    fn add(&mut self, (group, row): (usize, u32)) {
        self.spans.resize(self.spans.len().max(group + 1), (0..0, 0));
        self.offsets.resize(self.offsets.len().max(row as usize + 1), 0);
        let (span, room) = &mut self.spans[group];
        let len = span.end - span.start;
        if span.end == *room {
            let start = self.listed.len() as u32;
            self.listed.extend_from_within(span.start as usize..span.end as usize);
            (*span, *room) = (start..start + len, start + (2 * len).max(2));
            self.listed.resize(*room as usize, 0);
        }
        (self.listed[span.end as usize], self.offsets[row as usize]) = (row, len);
        span.end += 1;
    }
}
