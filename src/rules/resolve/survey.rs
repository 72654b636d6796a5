//! What a file does to each table, which must be known before its first statement acts.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::rules::savepoint::Role;
use crate::rules::syntax::ast::{Atom, Expr, Form, Literal, Statement, branches};
use crate::syntax::Operands;

#[derive(Default)]
pub(super) struct Survey {
    pub declared: HashSet<Arc<str>>,
    pub cleared: HashSet<Arc<str>>,
    pub written: HashMap<Arc<str>, Writes>,
}

/// The rules and facts for one table.
#[derive(Default)]
pub(super) struct Writes {
    has_fact: bool,
    /// Whether a `$replace` writes it. That is no definition, and like a fact builds on what is there.
    pub replaces: bool,
    /// The tables that each body joins.
    bodies: Vec<Vec<Arc<str>>>,
    /// The columns whose values in a head depend on a parameter.
    pub parameter_columns: HashSet<usize>,
}

impl Survey {
    pub fn of(statements: &[Statement]) -> Self {
        let mut survey = Self::default();
        survey.add(statements, &mut Vec::new());
        survey
    }

    fn add<'a>(&mut self, statements: &'a [Statement], counters: &mut Vec<&'a str>) {
        for statement in statements {
            match statement {
                Statement::Declaration(declaration) => {
                    _ = self.declared.insert(declaration.name.text.clone())
                }
                Statement::Clear(name) => _ = self.cleared.insert(name.text.clone()),
                Statement::Rule(rule) => {
                    let Atom { table, arguments, .. } = &*rule.head;
                    let writes = self.written.entry(table.text.clone()).or_default();
                    if rule.head.replaced_column().is_some() {
                        writes.replaces = true;
                    } else if rule.body.is_empty() && rule.atoms().next().is_none() {
                        writes.has_fact = true;
                    } else {
                        let joined = |branch: Vec<_>| branch.into_iter().filter_map(joined_table).collect();
                        writes.bodies.extend(branches(&rule.body).into_iter().map(joined));
                    }
                    let columns =
                        (0..arguments.len()).filter(|&at| reads_parameter(&arguments[at], counters));
                    writes.parameter_columns.extend(columns);
                }
                Statement::Loop(inner) => {
                    counters.push(&inner.counter.text);
                    self.add(&inner.body, counters);
                }
                _ => {}
            }
        }
    }

    pub fn role(&self, table: &str) -> Role {
        let Some(writes) = self.written.get(table).filter(|writes| !writes.bodies.is_empty()) else {
            return Role::Facts;
        };
        let has_base_case = writes.has_fact || writes.bodies.iter().any(|body| !self.depends(body, table));
        if has_base_case { Role::Definition } else { Role::Recursion }
    }

    /// Whether a body reads `table`, directly or through the file's other rules.
    fn depends(&self, body: &[Arc<str>], table: &str) -> bool {
        let (mut pending, mut seen) = (Vec::from_iter(body), HashSet::new());
        while let Some(read) = pending.pop() {
            if **read == *table {
                return true;
            }
            let writes = self.written.get(read).filter(|_| seen.insert(read));
            pending.extend(writes.into_iter().flat_map(|writes| writes.bodies.iter().flatten()));
        }
        false
    }
}

fn joined_table(literal: &Literal) -> Option<Arc<str>> {
    if let Literal::Atom(atom) = literal { Some(atom.table.text.clone()) } else { None }
}

fn reads_parameter(expr: &Expr, counters: &[&str]) -> bool {
    match &expr.form {
        Form::Dollar(name) => !counters.contains(&&**name),
        form => form.operands().iter().any(|operand| reads_parameter(operand, counters)),
    }
}
