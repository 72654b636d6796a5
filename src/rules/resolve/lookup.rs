//! Finds tables by name. One of the catalog is loaded only when the program first names it, so a
//! statement costs the same among thousands of tables.

use std::sync::Arc;

use super::{File, Resolver};
use crate::error::Result;
use crate::rules::program::{TableId, undeclared};
use crate::rules::syntax::ast::{Atom, Name};

impl Resolver<'_> {
    /// The catalog's table of that name, whatever the program has done with the name since.
    pub(super) fn look_up(&mut self, name: &Arc<str>) -> Option<TableId> {
        *self.looked_up.entry(name.clone()).or_insert_with(|| {
            let table = self.environment.catalog.get(name);
            self.compiled.catalog_reads.insert(name.clone(), table.cloned());
            self.tables.push(table?.clone());
            Some(self.tables.len() - 1)
        })
    }

    /// Brings the catalog's table into the file's scope, if the file sees the catalog and this is the name's
    /// first mention.
    pub(super) fn inherit(&mut self, name: &Arc<str>, file: &mut File) -> Option<TableId> {
        let is_new = file.builds_on_catalog && !self.looked_up.contains_key(name);
        is_new.then(|| self.look_up(name))?.inspect(|&id| file.name(name.clone(), id))
    }

    /// The table that a name stands for at this place in a file.
    pub(super) fn find(&mut self, name: &Arc<str>, file: &mut File) -> Option<TableId> {
        if let Some(id) = self.inherit(name, file) {
            self.resume(id);
        }
        file.names.tables.get(name).copied()
    }

    pub(super) fn require(&mut self, name: &Name, file: &mut File) -> Result<TableId> {
        self.find(&name.text, file).ok_or_else(|| undeclared(name, self.known_names(file)))
    }

    pub(super) fn require_all<'a>(
        &mut self,
        atoms: impl IntoIterator<Item = &'a Atom>,
        file: &mut File,
    ) -> Result<()> {
        atoms.into_iter().try_for_each(|atom| self.require(&atom.table, file).map(drop))
    }

    /// All the names that [`find`](Self::find) would find, for a message.
    pub(super) fn known_names<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a str> {
        let is_unseen = |name: &&Arc<str>| file.builds_on_catalog && !self.looked_up.contains_key(*name);
        file.names.tables.keys().chain(self.environment.catalog.keys().filter(is_unseen)).map(|name| &**name)
    }
}
