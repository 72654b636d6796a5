//! A bare `decimal` takes its scale, and a bare `timestamp` its zone, from what fills the column.

use super::Environment;
use super::kind::Kind;
use super::program::Item;
use super::table::{Column, Purpose, Table};
use crate::error::Result;
use crate::storage::{Type, time};

impl Column {
    /// Makes room for values of type `found`, if the column is bare.
    pub(super) fn settle(&mut self, found: &Type) {
        if let (Kind::Plain(own), true) = (&mut self.kind, self.is_bare) {
            *own = settled(own, found.required());
        }
    }
}

/// A zone stays once it is known. UTC gives way, as it is all that text with offsets can tell.
fn settled(own: &Type, found: &Type) -> Type {
    match (own, found) {
        (Type::Optional(item), _) => settled(item, found).optional(),
        (Type::List(item), Type::List(found)) => settled(item, found).list(),
        (Type::Decimal(scale), Type::Decimal(other)) if scale < other => found.clone(),
        (Type::Timestamp(zone), Type::Timestamp(Some(_)))
            if zone.as_deref().is_none_or(|it| it == time::UTC) =>
        {
            found.clone()
        }
        _ => own.clone(),
    }
}

impl Table {
    /// Whether it has a bare column, and no stored rows that have settled it.
    pub fn is_unsettled(&self) -> bool {
        !self.is_stored() && self.columns.iter().any(|column| column.is_bare)
    }

    /// Makes room for rows of these types, in the columns that users see.
    pub(super) fn settle(&mut self, found: &[Type]) {
        if self.is_unsettled() {
            self.columns.iter_mut().zip(found).for_each(|(column, found)| column.settle(found));
        }
    }

    /// The types to ask a reader for. It finds the scale of each bare decimal afresh.
    pub fn types_to_read(&self) -> Vec<Type> {
        fn unscaled(ty: &Type) -> Type {
            match ty {
                Type::Optional(item) => unscaled(item).optional(),
                Type::List(item) => unscaled(item).list(),
                Type::Decimal(_) => Type::Decimal(0),
                _ => ty.clone(),
            }
        }
        self.types()
            .into_iter()
            .zip(&self.columns)
            .map(|(ty, column)| if column.is_bare { unscaled(&ty) } else { ty })
            .collect()
    }

    /// The table as it must be to take inputs of these types, if they have more places than it stores.
    pub fn with_places_for(&self, inputs: &[Vec<Type>]) -> Option<Self> {
        let mut wider = self.clone();
        for found in inputs {
            let columns = wider.columns.iter_mut().zip(found);
            columns.filter(|(_, ty)| ty.required().is_numeric()).for_each(|(column, ty)| column.settle(ty));
        }
        wider.savepoints.iter_mut().for_each(|savepoint| savepoint.table.columns.clone_from(&wider.columns));
        (wider.columns != self.columns).then_some(wider)
    }

    /// Gives the savepoints that are still empty the table's own types, as loaded rows go to both.
    pub(super) fn settle_savepoints(&mut self) {
        for savepoint in self.savepoints.iter_mut().filter(|savepoint| savepoint.table.is_unsettled()) {
            savepoint.table.columns.clone_from(&self.columns);
        }
    }
}

/// Settles each table from the rows that are loaded into it.
pub(super) fn from_inputs(items: &[Item], tables: &mut [Table], environment: Environment) -> Result<()> {
    for item in Item::flatten(items) {
        if let &Item::Load { table, .. } = item
            && tables[table].columns.iter().any(|column| column.is_bare)
        {
            (environment.input_types)(&tables[table])?.iter().for_each(|found| tables[table].settle(found));
        }
    }
    Ok(())
}

/// Settles the table that an item fills with the rows of another.
pub(super) fn follow(item: &Item, tables: &mut [Table]) {
    let (Item::Import { from, to } | Item::Copy { from, to } | Item::Replace { table: to, new: from, .. }) =
        *item
    else {
        return;
    };
    if tables[to].is_unsettled() {
        let (source, table) = (&tables[from], &tables[to]);
        let found = source.types();
        let for_column = |(at, column): (usize, &Column)| {
            let named = source.columns.iter().position(|it| it.name == column.name);
            found.get(named.filter(|_| table.purpose == Purpose::Given).unwrap_or(at)).cloned()
        };
        let found = Vec::from_iter(table.columns.iter().enumerate().map_while(for_column));
        tables[to].settle(&found);
    }
    if matches!(item, Item::Replace { .. }) {
        tables[from].columns = tables[to].columns.clone();
    }
}
