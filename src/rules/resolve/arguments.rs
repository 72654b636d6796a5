//! The arguments of a `use`: parameters, tables, and the graph that `Edge` makes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::survey::Survey;
use super::{File, Resolver};
use crate::error::{Result, Span};
use crate::rules::VIEWS;
use crate::rules::kind::Kind;
use crate::rules::parameter::{Passed, default};
use crate::rules::program::{Item, TableId};
use crate::rules::syntax::ast::{Expr, Form, Name, Statement, Use};
use crate::rules::table::{Column, Purpose, Table};
use crate::storage::Type;
use crate::syntax::{refuse, require_distinct, suggestion};

impl Resolver<'_> {
    /// Readies the scope `inner` for the `statements` of a used program.
    pub(super) fn pass_arguments(
        &mut self,
        used: &Use,
        statements: &[Statement],
        file: &mut File,
        inner: &mut File,
    ) -> Result<()> {
        require_distinct(used.arguments.iter().map(|(name, _)| name), "argument")?;
        let mut tables = BTreeSet::from_iter(Survey::of(statements).declared);
        if tables.contains("Edge") || statements.iter().any(|it| matches!(it, Statement::Use(_))) {
            tables.extend(VIEWS.map(Arc::from));
        }
        for (name, value) in &used.arguments {
            let Form::Variable(table) = &value.form else {
                self.pass_value(name, value, statements, file, inner)?;
                continue;
            };
            require_known(name, "table", tables.iter().map(|it| &**it).collect(), used)?;
            let id = self.require(&Name { text: table.clone(), span: value.span.clone() }, file)?;
            inner.imports.insert(name.text.clone(), id);
        }
        Ok(())
    }

    fn pass_value(
        &self,
        name: &Name,
        value: &Expr,
        statements: &[Statement],
        file: &File,
        inner: &mut File,
    ) -> Result<()> {
        let (outer, span) = (&file.names, value.span.clone());
        let (given, passed) = match &value.form {
            Form::Constant(constant) => {
                (Some(constant.clone()), Passed { from: None, is_required: false, span })
            }
            Form::Dollar(from) if outer.is_parameter(from) => {
                let given = default(from, outer, self.environment);
                let direct = Passed { from: Some(from.clone()), is_required: given.is_none(), span };
                (given, outer.passed.get(from).cloned().unwrap_or(direct))
            }
            _ => {
                let message = format!("the parameter `{}` needs a constant or another parameter", name.text);
                return Err(refuse(&span, message, "write it like `10`, `\"text\"` or `$name`"));
            }
        };
        let own = statements.iter().filter_map(Statement::as_default).find(|(own, _)| own.text == name.text);
        if let Some((given, ty)) = given.as_ref().zip(own.map(|(_, own)| own.ty()))
            && given.converted(&ty).is_none()
        {
            let message = format!("the parameter `{}` has type {ty}, which cannot hold `{given}`", name.text);
            return Err(refuse(&value.span, message, format!("give it a value of type {ty}")));
        }
        let names = Arc::make_mut(&mut inner.names);
        names.defaults.remove(&name.text);
        names.defaults.extend(given.map(|given| (name.text.clone(), given)));
        names.passed.insert(name.text.clone(), passed);
        Ok(())
    }

    /// Makes the `Edge` and `Node` that a used program is given its graph, unless it is to read the engine's.
    /// Gives the item that finds the vertices, and the kind that they have outside.
    pub(super) fn give_graph(
        &mut self,
        span: &Span,
        file: &File,
        inner: &mut File,
    ) -> Result<Option<(Item, Kind)>> {
        let mut given = VIEWS.map(|name| inner.imports.get(name).copied());
        if let (Some(nodes), [None, None]) = (file.names.vertices, given) {
            let changed =
                VIEWS.map(|name| file.names.tables.get(name).copied().filter(|id| self.written.contains(id)));
            given = [0, 1].map(|at| changed[at].or(file.imports.get(VIEWS[at]).copied()));
            inner
                .imports
                .extend(VIEWS.into_iter().zip(given).filter_map(|(name, id)| Some((name.into(), id?))));
            if changed == [None, None] {
                inner.set_vertices(nodes);
                return Ok(None);
            }
        }
        let (edges, listed) = match given {
            [Some(edges), listed] => (edges, listed),
            [None, None] => return Ok(None),
            _ => {
                return Err(refuse(
                    span,
                    "this is given `Node`, but no `Edge`",
                    "add one, like `Edge = Flights`",
                ));
            }
        };
        let ids = [(edges, 0), (edges, 1)].into_iter().chain(listed.map(|listed| (listed, 0)));
        let kind = ids.map(|(id, at)| id_kind(&self.tables[id], at)).reduce(|a, b| a?.widest(&b?)).flatten();
        let Some((ty, kind)) = kind.and_then(|kind| Some((kind.simple()?.clone(), kind))) else {
            let message = format!("`{}` cannot be the edges of a graph", self.tables[edges].name);
            let help = "its first two columns, and the first of any `Node`, must all be integers or all strings, \
                        and none may be an `iter` table";
            return Err(refuse(span, message, help));
        };
        let (id, nodes) = (
            Column { name: "id".into(), kind: Kind::Vertex(ty), range: None, is_bare: false },
            self.tables.len(),
        );
        self.tables.push(Table::new("Node".into(), vec![id], span.clone()).serving(Purpose::Given));
        inner.imports.insert("Node".into(), listed.unwrap_or(nodes));
        inner.set_vertices(nodes);
        Ok(Some((Item::Vertices { nodes, edges, listed }, kind)))
    }

    /// A copy of a program's result whose vertices are of this kind. They are not the outer program's own.
    pub(super) fn with_ids(&mut self, result: TableId, kind: &Kind, items: &mut Vec<Item>) -> TableId {
        // The types inside an accumulator are inferred later, and only for the table that its rules fill.
        if self.tables[result].accumulator().is_some() {
            return result;
        }
        let (mut table, copy) =
            (Table { purpose: Purpose::Declared, ..self.tables[result].clone() }, self.tables.len());
        let vertices = table.columns.iter_mut().filter(|column| matches!(column.kind, Kind::Vertex(_)));
        for column in vertices {
            column.kind = if column.kind.is_optional() { kind.clone().optional() } else { kind.clone() };
        }
        self.tables.push(table);
        self.written.insert(copy);
        items.push(Item::Copy { from: result, to: copy });
        copy
    }
}

impl File {
    fn set_vertices(&mut self, nodes: TableId) {
        let names = Arc::make_mut(&mut self.names);
        names.vertices = Some(nodes);
        names.sizes.insert("N".into(), nodes);
    }
}

/// Refuses an argument that the program has no use for. `what` is "table" or "parameter".
pub(super) fn require_known(name: &Name, what: &str, known: BTreeSet<&str>, used: &Use) -> Result<()> {
    let help = match known.len() {
        _ if known.contains(&*name.text) => return Ok(()),
        0 => format!("it has no {what}s"),
        _ => suggestion(&name.text, known, &format!("its {what}s are")),
    };
    Err(refuse(&name.span, format!("`{}` has no {what} `{}`", used.program.text, name.text), help))
}

/// The kind of a column, if it can name vertices.
fn id_kind(table: &Table, position: usize) -> Option<Kind> {
    let kind = table.columns.get(position).filter(|_| table.pass.is_none())?.kind.required();
    kind.simple().filter(|ty| ty.is_integer() || **ty == Type::String).map(|_| kind.clone())
}
