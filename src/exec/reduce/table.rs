//! Groups and their folds, for one thread at a time.

use std::sync::Arc;

use super::sums::Sums;
use super::winners::Winners;
use crate::error::{Error, Result};
use crate::exec::keys::{Codec, Groups, Sharding, Words};
use crate::limits::{Lease, Limits};
use crate::plan::{Fold, Reduction};
use crate::storage::{Batch, Dictionary, Type};

/// What all the tables of one reduction share.
pub(crate) struct Layout {
    pub reduction: Reduction,
    pub schema: Vec<Type>,
    pub codecs: Vec<Codec>,
    pub limits: Limits,
}

impl Layout {
    /// `dictionaries` says which columns are expected to arrive coded. Either kind may come.
    pub fn new(
        reduction: &Reduction,
        schema: &[Type],
        mut dictionaries: Vec<Option<Arc<Dictionary>>>,
        limits: &Limits,
    ) -> Result<Self> {
        for (fold, first) in reduction.placed_folds() {
            if !is_incremental(fold, &schema[first]) {
                return Err(Error::internal(format!("{fold:?} cannot be folded row by row")));
            } else if *fold == Fold::Sum {
                dictionaries[first] = None;
            }
        }
        let codecs =
            schema.iter().zip(dictionaries).map(|(ty, coding)| Codec::new(ty, coding, limits)).collect();
        Ok(Self { reduction: reduction.clone(), schema: schema.to_vec(), codecs, limits: limits.clone() })
    }

    pub fn like(reduction: &Reduction, batch: &Batch, limits: &Limits) -> Result<Self> {
        Self::new(reduction, &batch.types(), batch.columns.iter().map(Codec::dictionary_of).collect(), limits)
    }

    pub fn keys<'a>(&self, rows: &'a Words) -> &'a [Vec<i64>] {
        &rows.columns[..self.reduction.keys]
    }
}

/// Whether a fold has a state of fixed size, so that a [`Table`] can hold it.
pub(super) fn is_incremental(fold: &Fold, ty: &Type) -> bool {
    matches!(fold, Fold::Best { .. }) || (*fold == Fold::Sum && ty.is_number())
}

pub(crate) struct Table<'a> {
    layout: &'a Layout,
    groups: Groups,
    /// Each fold's first column, and its state.
    folds: Vec<(usize, State)>,
    /// For each group that [`take_changes`](Self::take_changes) has given, whether it improved since.
    is_improved: Vec<bool>,
    improved: Vec<u32>,
    reported: usize,
    lease: Lease,
}

enum State {
    Sums(Sums),
    Winners(Winners),
}

impl<'a> Table<'a> {
    pub fn new(layout: &'a Layout, sharding: Sharding, expected_groups: usize) -> Self {
        let state = |fold: &Fold, first: usize| match *fold {
            Fold::Best { extreme, tie_breakers, .. } => {
                State::Winners(Winners::new(extreme, tie_breakers, fold.width()))
            }
            _ => State::Sums(Sums::new(&layout.schema[first])),
        };
        let groups = Groups::new(layout.reduction.keys, sharding.implied_bits, expected_groups);
        Self {
            layout,
            groups: if layout.reduction.folds.is_empty() { groups.without_numbers() } else { groups },
            folds: layout.reduction.placed_folds().map(|(fold, first)| (first, state(fold, first))).collect(),
            is_improved: Vec::new(),
            improved: Vec::new(),
            reported: 0,
            lease: layout.limits.empty_lease(),
        }
    }

    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    pub fn insert(&mut self, rows: &Words) -> Result<()> {
        let inserted = self.groups.insert(self.layout.keys(rows), rows.rows)?;
        for (first, state) in &mut self.folds {
            match state {
                State::Sums(sums) => {
                    sums.grow(self.groups.len());
                    sums.add(&inserted.groups, &rows.columns[*first]);
                }
                State::Winners(winners) => {
                    let columns = *first..*first + winners.columns.len();
                    let (rows, codecs) = (&rows.columns[columns.clone()], &self.layout.codecs[columns]);
                    winners.found(rows, &inserted.founders);
                    for group in winners.challenge(&inserted.groups, rows, codecs) {
                        if let Some(flag @ false) = self.is_improved.get_mut(group as usize) {
                            *flag = true;
                            self.improved.push(group);
                        }
                    }
                }
            }
        }
        self.cover()
    }

    /// Folds in some groups of another table.
    pub fn absorb(&mut self, other: &Self, sources: &[u32]) -> Result<()> {
        let keys = Words::gather(other.groups.keys(), sources);
        let inserted = self.groups.insert(&keys.columns, keys.rows)?;
        for ((first, state), (_, other)) in self.folds.iter_mut().zip(&other.folds) {
            match (state, other) {
                (State::Sums(sums), State::Sums(other)) => {
                    sums.grow(self.groups.len());
                    sums.absorb(&inserted.groups, other, sources);
                }
                (State::Winners(winners), State::Winners(other)) => {
                    let rows = Words::gather(&other.columns, sources).columns;
                    winners.found(&rows, &inserted.founders);
                    winners.challenge(
                        &inserted.groups,
                        &rows,
                        &self.layout.codecs[*first..*first + rows.len()],
                    );
                }
                _ => return Err(Error::internal("tables of different reductions were merged")),
            }
        }
        self.cover()
    }

    /// Twice what is held leaves room to grow, and at the end to decode.
    fn cover(&self) -> Result<()> {
        self.lease.cover(2 * (self.groups.slot_bytes() + 8 * self.layout.schema.len() * self.groups.len()))
    }

    pub fn changes(&self) -> usize {
        self.groups.len() - self.reported + self.improved.len()
    }

    /// The rows that are new or better since the last call. The reduction must have no sum.
    pub fn take_changes(&mut self) -> Words {
        let rows = self.changes();
        let changed = |words: &Vec<i64>| {
            let mut changed = Vec::with_capacity(rows);
            changed.extend(self.improved.iter().map(|&group| words[group as usize]));
            changed.extend(&words[self.reported..]);
            changed
        };
        let values = self.winners().flat_map(|winners| &winners.columns);
        let columns = self.groups.keys().iter().chain(values).map(changed).collect();
        self.forget_changes();
        Words { rows, columns }
    }

    pub fn forget_changes(&mut self) {
        self.improved.drain(..).for_each(|group| self.is_improved[group as usize] = false);
        self.reported = self.groups.len();
        if !self.folds.is_empty() {
            self.is_improved.resize(self.reported, false);
        }
    }

    /// Whether the first fold now has a strictly better value for every one of these earlier rows.
    pub fn has_improved_on(&self, rows: &Words) -> bool {
        let (groups, first) =
            (self.groups.find(self.layout.keys(rows), rows.rows), self.layout.reduction.keys);
        self.winners().next().is_some_and(|winners| {
            let mut pairs = groups.iter().zip(&rows.columns[first]);
            pairs.all(|(&group, &word)| winners.beats(group, word, &self.layout.codecs[first]))
        })
    }

    fn winners(&self) -> impl Iterator<Item = &Winners> {
        self.folds
            .iter()
            .filter_map(|(_, state)| if let State::Winners(all) = state { Some(all) } else { None })
    }

    /// A row for each group, in order of arrival.
    pub fn batch(&self) -> Result<Batch> {
        let Layout { codecs, schema, .. } = self.layout;
        let mut columns = Vec::with_capacity(codecs.len());
        for (codec, words) in codecs.iter().zip(self.groups.keys()) {
            columns.push(codec.decode(words)?);
        }
        for (first, state) in &self.folds {
            match state {
                State::Sums(sums) => columns.push(sums.column(&schema[*first])?),
                State::Winners(winners) => {
                    for (codec, words) in codecs[*first..].iter().zip(&winners.columns) {
                        columns.push(codec.decode(words)?);
                    }
                }
            }
        }
        Ok(Batch { rows: self.groups.len(), columns })
    }
}
