//! The statements that make a table or fill it from outside.

use super::declare::declare;
use super::{File, Resolver};
use crate::error::{Error, Result};
use crate::rules::VIEWS;
use crate::rules::aggregate::Aggregate;
use crate::rules::program::{Item, Names, TableId};
use crate::rules::savepoint::Writer;
use crate::rules::syntax::ast::{self, Form, Name};
use crate::rules::table::{Contents, Purpose, Table};
use crate::storage::Value;
use crate::syntax::refuse;

impl Resolver<'_> {
    pub(super) fn add(&mut self, table: Table, file: &mut File) -> TableId {
        file.name(table.name.clone(), self.tables.len());
        self.tables.push(table);
        self.tables.len() - 1
    }

    /// Declares a table, and gives the item that fills it from outside, if any does.
    pub(super) fn declare(
        &mut self,
        declaration: &ast::Declaration,
        file: &mut File,
    ) -> Result<Option<Item>> {
        let name = &declaration.name.text;
        let given_id = file.names.vertices.map(|nodes| self.tables[nodes].row_layout().remove(0));
        let is_given = given_id.is_some() && VIEWS.contains(&&**name);
        let id_type = given_id.or(self.environment.graph.map(|graph| graph.id_type()));
        let table = declare(declaration, id_type.as_ref(), |bound| self.bound(bound, &file.names))?;
        let mut table = if is_given { table.serving(Purpose::Given) } else { table };
        if let Some(graph) = self.environment.graph.filter(|_| !is_given && table.is_view()) {
            table.settle_view(graph);
        }
        let is_new = !file.names.tables.contains_key(name);
        let id = if let Some(earlier) = self.inherit(name, file) {
            self.redefine(earlier);
            self.redeclare(earlier, table, file)?
        } else if let Some(&known) = file.names.tables.get(name) {
            require_alike(&self.tables[known], &table)?;
            known
        } else {
            self.add(table, file)
        };
        if file.depth == 0 && self.pending_loads.iter().any(|(loaded, _)| loaded == name) {
            self.tables[id].save_before(Writer::Inputs);
            return self.load(id, self.tables[id].savepoints.len());
        }
        let Some(&from) = file.imports.get(name).filter(|_| is_new) else { return Ok(None) };
        if self.environment.graph.is_some() && &**name == "Node" && !is_given {
            return Ok(Some(Item::RequireVertices(from)));
        }
        if self.is_graph_view(id) {
            self.tables[id].contents = Contents::Empty;
            if self.tables[from].is_stored() && !self.written.contains(&from) {
                self.compiled
                    .notes
                    .push("`Edge` is as earlier text left it; `drop Edge.` brings back the graph's".into());
            }
        }
        // A multiset must not lose its duplicates by being imported.
        let keeps_repeats = self.tables[from].multiset && !self.tables[id].is_edge_pairs();
        self.tables[id].multiset |= keeps_repeats;
        Ok(Some(Item::Import { from, to: id }))
    }

    /// A declaration may change if no row depends on it: the text fills the table afresh, or it is a view.
    fn redeclare(&mut self, earlier: TableId, table: Table, file: &mut File) -> Result<TableId> {
        let known = &self.tables[earlier];
        let is_filled = self.has_input(&table.name) || self.survey.written.contains_key(&table.name);
        let is_free = is_filled || known.spelling == table.spelling || self.is_graph_view(earlier);
        match require_alike(known, &table) {
            Ok(()) if known.is_stored() || !is_filled => Ok(earlier),
            _ if is_free && !known.is_stored() => Ok(self.add(table, file)),
            unlike => unlike.map(|()| earlier),
        }
    }

    /// Adds rows from outside to a table that this text does not declare.
    pub(super) fn load_into_earlier(&mut self, id: TableId) -> Result<Option<Item>> {
        if self.environment.cell.is_none() {
            return self.load(id, 0);
        }
        self.before_write(id);
        self.load(id, self.tables[id].savepoints.len())
    }

    fn load(&mut self, id: TableId, first_savepoint: usize) -> Result<Option<Item>> {
        let is_graph_view = self.environment.graph.is_some() && self.tables[id].began_as_view();
        let table = &mut self.tables[id];
        let name = table.name.clone();
        let Some((_, keeps_repeats)) =
            self.pending_loads.extract_if(.., |(loaded, _)| *loaded == name).last()
        else {
            return Ok(None);
        };
        if is_graph_view {
            let error =
                Error::program(format!("`{name}` is a view of the graph, so rows cannot be loaded into it"));
            return Err(
                error.with_help("give these rows as the graph, or load them into a table of another name")
            );
        }
        table.multiset |= keeps_repeats;
        if table.contents == Contents::Unwritten {
            table.contents = Contents::Empty;
        }
        Ok(Some(Item::Load { table: id, first_savepoint }))
    }

    /// Whether a table is `Edge` or `Node`, and so far holds just what the graph does.
    pub(super) fn is_graph_view(&self, id: TableId) -> bool {
        self.environment.graph.is_some() && self.tables[id].is_view() && !self.written.contains(&id)
    }

    fn bound(&mut self, bound: &ast::Expr, names: &Names) -> Result<i64> {
        let (base, offset) = bound.split_offset();
        let base = match base.map(|base| (&base.form, &base.span)) {
            None => Some(Value::Int(0)),
            Some((Form::Dollar(name), span)) if names.sizes.contains_key(name) => {
                return Err(refuse(
                    span,
                    "a range cannot end at the size of a given graph",
                    "remove the range",
                ));
            }
            Some((Form::Dollar(name), span)) => {
                let slot = self.compiled.parameters.slot(name, names, None, span, self.environment)?;
                Some(slot.fix(self.environment)?)
            }
            Some(_) => None,
        };
        base.and_then(|base| (i128::from(base.as_i64()?) + offset).try_into().ok()).ok_or_else(|| {
            refuse(&bound.span, "the end of a range must be an integer", "write it like `99`, `$N` or `$N-1`")
        })
    }

    /// Outside a loop the table starts afresh, so that it may take another aggregate.
    pub(super) fn clear(&mut self, name: &Name, file: &mut File) -> Result<Item> {
        let was = self.require(name, file)?;
        self.before_write(was);
        if !file.open_loops.is_empty() {
            return Ok(Item::Clear { table: was, was });
        }
        let mut table = self.tables[was].clone();
        table.aggregates = Aggregate::implied(&table).map(|implied| (None, implied)).into_iter().collect();
        table.contents = Contents::Empty;
        let restarts = self.restarts(&name.text);
        table.savepoints.retain(|_| restarts);
        let id = self.add(table, file);
        file.last = file.last.map(|last| if last == was { id } else { last });
        if restarts {
            self.written.insert(id);
        }
        self.before_write(id);
        Ok(Item::Clear { table: id, was: if restarts { was } else { id } })
    }
}

/// Refuses a changed declaration. Even the same text can differ, by a parameter in a range or by the graph's
/// id type.
fn require_alike(known: &Table, table: &Table) -> Result<()> {
    let mut columns = known.columns.iter().zip(&table.columns);
    let means_the_same =
        columns.all(|(a, b)| a.range == b.range && (b.is_bare || a.kind.simple() == b.kind.simple()));
    let message = match known.spelling == table.spelling {
        true if means_the_same => return Ok(()),
        true => "already has rows, under another range or for another graph",
        false => "is already declared differently",
    };
    let help = format!("use another name, or forget the first with `drop {}.`", table.name);
    Err(refuse(&table.span, format!("`{}` {message}", table.name), help))
}
