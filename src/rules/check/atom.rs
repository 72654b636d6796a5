//! Atoms: the joins of a body, and its negations.

use std::collections::HashMap;
use std::sync::Arc;

use super::body::Body;
use super::order::Task;
use super::{Pass, PassKey, Read, Relation, Source, constant_int, null};
use crate::error::Result;
use crate::plan::{Expr, Function, Sketch, Step};
use crate::rules::kind::{Kind, incomparable};
use crate::rules::syntax::ast::{self, Literal};
use crate::rules::table::{Column, Table};
use crate::rules::term::Term;
use crate::syntax::refuse;

/// For each program variable that an atom binds: the narrowest kind among its columns, and its variables in
/// the select. Those take the widest type, so that the join compares like with like.
pub(super) type Joined<'a> = HashMap<&'a str, (Kind, Vec<usize>)>;

impl<'a, 'c> Body<'a, 'c> {
    pub(super) fn relation(&mut self, atom: &ast::Atom) -> Result<(Relation, &'c Table)> {
        let id = self.context.names.table_of(atom, self.context.tables)?;
        let table = &self.context.tables[id];
        let pass = |number: &ast::Expr| -> Result<Pass> {
            let row = constant_int(number, &format!("the pass number of `{}`", table.name), self.context)?;
            Ok(Pass { key: PassKey::of(number, self.context.names), number: Arc::new(row) })
        };
        let pass = table.pass.map(|position| &atom.arguments[position]).map(pass).transpose()?;
        Ok((Relation { table: id, pass }, table))
    }

    /// Joins the positive atoms, and then does the other literals.
    pub(super) fn add(&mut self, literals: &[&'a Literal]) -> Result<()> {
        for &literal in literals {
            match literal {
                Literal::Atom(atom) => {
                    let (relation, table) = self.relation(atom)?;
                    let read = Read { source: Source::Relation(relation), span: atom.span.clone() };
                    self.join(read, &matched(table, atom, |at| atom.carried.contains(&at))?)?;
                    continue;
                }
                Literal::Negated(atom) => {
                    let table =
                        &self.context.tables[self.context.names.table_of(atom, self.context.tables)?];
                    atom.arguments
                        .iter()
                        .zip(&table.columns)
                        .for_each(|(it, column)| self.expect(it, &column.kind));
                }
                _ => {}
            }
            self.tasks.push(Task::Literal(literal));
        }
        self.solve()
    }

    /// Adds one atom, and gives its columns.
    pub(super) fn join(&mut self, read: Read, columns: &[(Kind, &'a ast::Expr)]) -> Result<Vec<Term>> {
        let mut matched = Vec::new();
        for &(ref kind, argument) in columns {
            let is_set = matches!(kind, Kind::Sketch(Sketch::Members, _));
            let name = argument.as_variable().filter(|_| !is_set);
            let variables = match name.and_then(|name| self.joined.get_mut(name)) {
                Some((known, variables)) => {
                    let wide = known.simple().zip(kind.simple());
                    let wide = wide.and_then(|(_, ty)| self.select.variables[variables[0]].widest(ty));
                    self.select.variables[variables[0]] =
                        wide.ok_or_else(|| incomparable(known, kind, &argument.span))?;
                    *known = narrower(known, kind);
                    variables.clone()
                }
                None => kind.layout().into_iter().map(|ty| self.select.new_variable(ty)).collect(),
            };
            match name {
                Some(name) => _ = self.joined.entry(name).or_insert((kind.clone(), variables.clone())),
                None if argument.is_wildcard() => {}
                None if argument.is_null() => {
                    self.test(Step::Filter(self.select.variable(variables[0]).is_null()), None);
                }
                None if is_set => self.tasks.push(Task::Member(self.column(kind, &variables), argument)),
                None => self.tasks.push(Task::Match(self.column(kind, &variables), argument)),
            }
            matched.push((kind, variables));
        }
        self.select.atoms.push(matched.iter().flat_map(|(_, variables)| variables).copied().collect());
        self.atoms.push(read);
        Ok(matched.iter().map(|(kind, variables)| self.column(kind, variables)).collect())
    }

    /// A column's value, in its own kind although a join may have widened its variable.
    fn column(&self, kind: &Kind, variables: &[usize]) -> Term {
        let part = |(&variable, ty)| match self.select.variable(variable) {
            same if same.ty() == ty => same,
            wide => Expr::call(Function::CastExactly, vec![wide], ty, None),
        };
        Term { kind: kind.clone(), parts: variables.iter().zip(kind.layout()).map(part).collect() }
    }

    /// Binds the variables of the atoms, and does the tasks.
    pub(super) fn solve(&mut self) -> Result<()> {
        for (name, (kind, variables)) in std::mem::take(&mut self.joined) {
            self.bind(name, self.column(&kind, &variables));
        }
        // A variable in an approximate set's column stands for the set, unless something else binds it.
        let mut tasks = std::mem::take(&mut self.tasks);
        let targets = |task: &Task<'a>| match *task {
            Task::Literal(Literal::Assignment(target, _)) => std::slice::from_ref(target),
            Task::Literal(Literal::Unpacking(targets, _)) => targets,
            _ => &[],
        };
        let assigned: Vec<&str> = tasks.iter().flat_map(targets).filter_map(ast::Expr::as_variable).collect();
        tasks.retain(|task| match task {
            Task::Member(set, argument)
                if let Some(name) = argument.as_variable()
                    && self.is_free(argument)
                    && !assigned.contains(&name) =>
            {
                self.bind(name, set.clone());
                false
            }
            _ => true,
        });
        self.perform_in_order(tasks)
    }

    pub(super) fn negate(&mut self, atom: &'a ast::Atom) -> Result<()> {
        let (relation, table) = self.relation(atom)?;
        let mut variables = Vec::new();
        for (column, argument) in table.row_columns().zip(table.without_pass(&atom.arguments)) {
            if argument.is_wildcard() {
                variables.extend(column.kind.layout().iter().map(|_| None));
                continue;
            }
            if argument.is_null() {
                variables.push(Some(self.variable_for(null::in_column(column, &argument.span)?.expr())));
                continue;
            }
            let kind = column.kind.required();
            let Some(ty) = kind.simple() else {
                let help = "write `_` here; test an approximate set with `T(k, s), !$contains(s, x)`";
                return Err(refuse(&argument.span, format!("a negation cannot match {}", column.kind), help));
            };
            let stored = Term { kind: kind.clone(), parts: vec![Expr::Variable(0, ty.clone())] };
            let (_, [_, value]) =
                Term::comparable(&stored, &self.term(argument, Some(&kind))?, &argument.span)?;
            variables.push(Some(self.variable_for(value)));
        }
        self.test(
            Step::Absent(variables),
            Some(Read { source: Source::Relation(relation), span: atom.span.clone() }),
        );
        Ok(())
    }
}

/// Each argument for a table's row, and the kind of what it matches. That is optional only for `_`, `null` and
/// the variables at the positions that `is_carried` accepts.
pub(super) fn matched<'a>(
    table: &Table,
    atom: &'a ast::Atom,
    is_carried: impl Fn(usize) -> bool,
) -> Result<Vec<(Kind, &'a ast::Expr)>> {
    let columns =
        table.columns.iter().zip(&atom.arguments).enumerate().filter(|&(at, _)| table.pass != Some(at));
    let kind = |at, column: &Column, argument: &ast::Expr| match argument {
        _ if argument.is_null() => null::in_column(column, &argument.span).map(|null| null.kind),
        _ if let Some(error) = null::misspelled(argument).filter(|_| column.kind.is_optional()) => Err(error),
        _ if argument.is_wildcard() || is_carried(at) => Ok(column.kind.clone()),
        _ => Ok(column.kind.required()),
    };
    columns.map(|(at, (column, argument))| Ok((kind(at, column, argument)?, argument))).collect()
}

/// The kind of a value that is in columns of both kinds.
fn narrower(a: &Kind, b: &Kind) -> Kind {
    match (a.simple(), b.simple()) {
        (Some(x), Some(y)) if !x.is_float() && !y.is_float() && x.widens_to(y) != y.widens_to(x) => {
            Kind::Plain(if x.widens_to(y) { x } else { y }.clone())
        }
        _ => a.widest(b).unwrap_or_else(|| a.clone()),
    }
}
