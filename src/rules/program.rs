//! A program with its names resolved, its `use`s expanded, and its rules cut into blocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::parameter::Passed;
use super::syntax::ast::{self, Name};
use super::table::Table;
use crate::error::{Error, Result, counted};
use crate::storage::Value;
use crate::syntax::{nearest, refuse};

/// A table's place in the program's list. Used programs and `drop` let several share a name.
pub(super) type TableId = usize;

/// Loops are numbered in the order in which they start.
pub(super) type CounterId = usize;

/// What names mean at one place in a program.
#[derive(Clone, Default)]
pub(super) struct Names {
    /// Each rule keeps the names of its place, so copies share what they have in common.
    pub tables: rpds::RedBlackTreeMapSync<Arc<str>, TableId>,
    /// The tables that the compiler has made for this place.
    pub helpers: rpds::RedBlackTreeMapSync<Arc<str>, TableId>,
    pub counters: BTreeMap<Arc<str>, CounterId>,
    pub defaults: BTreeMap<Arc<str>, Value>,
    /// The parameters that a `use` has set.
    pub passed: BTreeMap<Arc<str>, Passed>,
    /// Each `$name` that is the number of a table's rows.
    pub sizes: BTreeMap<Arc<str>, TableId>,
    /// The vertices, if a `use` gave the program a graph of its own.
    pub vertices: Option<TableId>,
    /// Whether `Edge` is given or written by rules, and so is not just the graph's.
    pub has_own_edges: bool,
    /// For each loop over rows around this place, the atom that binds its variables.
    pub rows: Vec<ast::Atom>,
}

pub(super) enum Item {
    Block(Vec<Rule>),
    Query(ast::Atom, Arc<Names>),
    /// Adds the rows that the engine reads to a table, and to its savepoints from the given one on.
    Load {
        table: TableId,
        first_savepoint: usize,
    },
    /// Copies a table of the program that holds a `use` into the used program's table of that name.
    Import {
        from: TableId,
        to: TableId,
    },
    /// Gives a table the rows of another that is stored alike.
    Copy {
        from: TableId,
        to: TableId,
    },
    /// Fills `nodes` for a program that is given `edges`, and perhaps the vertices that are `listed`.
    Vertices {
        nodes: TableId,
        edges: TableId,
        listed: Option<TableId>,
    },
    /// Puts the rows of `new` in place of those that agree with them on the first `keys` columns.
    Replace {
        table: TableId,
        new: TableId,
        keys: usize,
    },
    /// In place of an import of `Node`: checks that it still holds exactly the graph's vertices.
    RequireVertices(TableId),
    /// Empties a table. Outside a loop that makes a new table, which takes over the savepoints of `was`.
    Clear {
        table: TableId,
        was: TableId,
    },
    Loop(Box<Loop>),
}

pub(super) struct Rule {
    pub table: TableId,
    pub syntax: ast::Rule,
    pub names: Arc<Names>,
}

pub(super) struct Loop {
    pub counter: CounterId,
    /// The counter, where the loop declares it.
    pub name: Name,
    pub bounds: [ast::Expr; 2],
    pub names_before: Arc<Names>,
    pub body: Vec<Item>,
    pub until: Option<Vec<ast::Literal>>,
    pub names_after: Arc<Names>,
}

impl Names {
    pub fn is_parameter(&self, name: &str) -> bool {
        !self.counters.contains_key(name) && !self.sizes.contains_key(name)
    }

    /// Adds a table, under a name that no program can spell.
    pub fn add_helper(&mut self, table: Table, tables: &mut Vec<Table>) -> Name {
        let name = Name { text: format!("#{}", tables.len()).into(), span: table.span.clone() };
        self.helpers.insert_mut(name.text.clone(), tables.len());
        tables.push(table);
        name
    }

    /// The table of an atom that has an argument for each of its columns.
    pub fn table_of(&self, atom: &ast::Atom, tables: &[Table]) -> Result<TableId> {
        let known = self.tables.keys().map(|known| &**known);
        let id = self.tables.get(&atom.table.text).or(self.helpers.get(&atom.table.text));
        let id = *id.ok_or_else(|| undeclared(&atom.table, known))?;
        let Table { name, columns, .. } = &tables[id];
        if atom.arguments.len() != columns.len() {
            let (declared, given) =
                (counted(columns.len(), "column"), counted(atom.arguments.len(), "argument"));
            let help = format!("its columns are ({}); `_` matches anything", tables[id].names().join(", "));
            return Err(refuse(&atom.span, format!("`{name}` has {declared}, but is given {given}"), help));
        }
        Ok(id)
    }
}

pub(super) fn undeclared<'a>(Name { text, span }: &Name, known: impl IntoIterator<Item = &'a str>) -> Error {
    let help =
        nearest(text, known).unwrap_or_else(|| format!("declare it above, like `{text}(int a, String b).`"));
    refuse(span, format!("the table `{text}` is not declared"), help)
}

impl Item {
    /// The items, with those inside their loops.
    pub fn flatten(items: &[Self]) -> Vec<&Self> {
        let mut all = Vec::new();
        for item in items {
            all.push(item);
            if let Self::Loop(inner) = item {
                all.extend(Self::flatten(&inner.body));
            }
        }
        all
    }

    pub fn rules(&self) -> &[Rule] {
        if let Self::Block(rules) = self { rules } else { &[] }
    }
}
