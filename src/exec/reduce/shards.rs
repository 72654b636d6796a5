//! One reduction held in several tables, which all threads fill at once.

use std::sync::Mutex;

use super::layout::Layout;
use super::table::Table;
use crate::error::Result;
use crate::exec::keys::{Sharding, Words};
use crate::exec::tasks::in_tasks;
use crate::kernel::eval::BATCH;
use crate::parallel::{self, lock};
use crate::storage::Batch;

pub(crate) struct Shards<'a> {
    layout: &'a Layout,
    sharding: Sharding,
    tables: Vec<Mutex<Table<'a>>>,
}

impl<'a> From<Table<'a>> for Shards<'a> {
    fn from(table: Table<'a>) -> Self {
        Self { layout: table.layout, sharding: Sharding::NONE, tables: vec![Mutex::new(table)] }
    }
}

impl<'a> Shards<'a> {
    pub fn new(layout: &'a Layout, sharding: Sharding, expected_groups: usize) -> Self {
        let table = |_| Mutex::new(Table::new(layout, sharding, expected_groups / sharding.shards()));
        Self { layout, sharding, tables: (0..sharding.shards()).map(table).collect() }
    }

    pub fn layout(&self) -> &'a Layout {
        self.layout
    }

    pub fn tables(&self) -> &[Mutex<Table<'a>>] {
        &self.tables
    }

    pub fn len(&self) -> usize {
        self.tables.iter().map(|table| lock(table).groups().len()).sum()
    }

    pub fn insert(&self, batch: &Batch) -> Result<()> {
        let rows = self.layout.encode(batch)?;
        if let [only] = &self.tables[..] {
            return lock(only).insert(&rows);
        }
        let mut busy = Vec::new();
        for (table, part) in self.parts(&rows.words) {
            let part = rows.take(&part);
            match table.try_lock() {
                Ok(mut table) => table.insert(&part)?,
                Err(_) => busy.push((table, part)),
            }
        }
        busy.into_iter().try_for_each(|(table, part)| lock(table).insert(&part))
    }

    /// The rows that belong to each table that has any.
    fn parts(&self, rows: &Words) -> impl Iterator<Item = (&Mutex<Table<'a>>, Vec<u32>)> {
        let split = self.sharding.split(self.layout.keys(rows), rows.rows);
        self.tables.iter().zip(split).filter(|(_, part)| !part.is_empty())
    }

    /// Folds in all of a table that is not one of these.
    pub fn absorb(&self, other: &Table<'a>) -> Result<()> {
        let split = self.sharding.split(other.groups().keys(), other.groups().len());
        let absorb = |shard: usize| {
            let mut table = lock(&self.tables[shard]);
            split[shard].chunks(BATCH).try_for_each(|sources| table.absorb(other, sources))
        };
        in_tasks(split.len(), &self.layout.limits, absorb).map(drop)
    }

    /// The delta, which is the rows that are new or better since the last call: as words, by shard, and decoded.
    pub fn take_changes(&self) -> Result<(Vec<Words>, Option<Batch>)> {
        const ROWS_WORTH_SHARING: usize = 1 << 14;
        let take =
            |table: &Mutex<Table>| Some(Some(lock(table)).filter(|it| it.changes() > 0)?.take_changes());
        let changes = || self.tables.iter().map(|table| lock(table).changes()).sum::<usize>();
        let (words, mut parts): (Vec<Words>, Vec<Batch>) =
            match self.tables.len() > 1 && changes() >= ROWS_WORTH_SHARING {
                true => parallel::map(&self.tables, take).into_iter().flatten().collect::<Result<_>>()?,
                false => self.tables.iter().filter_map(take).collect::<Result<_>>()?,
            };
        Ok((
            words,
            if parts.len() > 1 { Some(Batch::concat(&self.layout.schema, &parts)?) } else { parts.pop() },
        ))
    }

    /// Whether every one of these earlier rows has been replaced by a strictly better one.
    pub fn has_improved_on(&self, rows: &Words) -> bool {
        self.parts(rows).all(|(table, part)| lock(table).has_improved_on(&rows.take(&part)))
    }

    pub fn finish(self) -> Result<Batch> {
        let decode = |table: Mutex<Table>| self.layout.limits.check().and_then(|()| lock(&table).batch());
        Batch::concat(&self.layout.schema, &parallel::try_map(self.tables, decode)?)
    }
}
