//! What the engine is to keep of each table once the program has run.

use std::sync::Arc;

use super::Lowering;
use crate::error::Result;
use crate::rules::Outcome;
use crate::rules::program::TableId;
use crate::rules::table::{Contents, Table};

impl Lowering<'_> {
    pub(super) fn outcome(&mut self, id: TableId) -> Result<Outcome> {
        let rows = self.stored(id)?;
        let (mut table, mut savepoints) = (self.tables[id].clone(), Vec::new());
        if !self.written.contains(&id) {
            return Ok(Outcome { table, rows: None, savepoints });
        }
        for (position, savepoint) in table.savepoints.iter_mut().enumerate() {
            let name: Arc<str> = format!("{} at savepoint {position}", table.name).into();
            if let Some(&loaded) = self.savepoints.get(&id).and_then(|loaded| loaded.get(&position)) {
                savepoint.table = self.tables[loaded].stored_under(name);
                savepoints.push((savepoint.table.clone(), self.stored(loaded)?));
            } else if savepoint.table.is_stored() && savepoint.table.stored_as != name {
                let rows = savepoint.table.stored_rows(None)?;
                savepoint.table.stored_as = name;
                savepoints.push((savepoint.table.clone(), rows));
            }
        }
        Ok(Outcome { table: table.stored_under(table.name.clone()), rows: Some(rows), savepoints })
    }
}

impl Table {
    fn stored_under(&self, stored_as: Arc<str>) -> Self {
        Self {
            stored_as,
            contents: Contents::Stored { key: self.key() },
            predates_graph: false,
            ..self.clone()
        }
    }
}
