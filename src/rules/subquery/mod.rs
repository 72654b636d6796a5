//! Rewrites each subquery as rules for helper tables, and an atom that reads them.
//!
//! What follows sees only plain rules, so strata, recursion and kernels treat both spellings alike.

mod aggregate;
mod domain;
mod rank;
mod scope;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(super) use rank::row_tables;

use self::domain::Place;
use self::scope::mentioned;
use super::Environment;
use super::check::PassKey;
use super::parameter::Parameters;
use super::program::{Item, Names, Rule, TableId};
use super::resolve::Program;
use super::syntax::ast::{self, Atom, Expr, Form, Literal, Name, Subquery};
use super::syntax::require_small;
use super::table::{Purpose, Table};
use crate::error::{Result, Span};
use crate::syntax::{Operands, refuse};

/// A table, or one of its passes.
type Relation = (TableId, Option<PassKey>);

/// What takes a subquery's place: a value, and the literals that bind it.
type Stand = (Form, Vec<Literal>);

struct Expansion<'a> {
    environment: Environment<'a>,
    tables: &'a mut Vec<Table>,
    parameters: &'a mut Parameters,
    /// Those of the present rule, and of its helpers.
    names: Names,
    /// The relations that depend on that rule.
    recursive: HashSet<Relation>,
    /// Its helpers' rules, each after those that it reads.
    rules: Vec<(TableId, ast::Rule)>,
    /// The helpers that hold subqueries' results, each with the body that it ranks, if any.
    results: HashMap<Arc<str>, Vec<Literal>>,
}

pub(super) fn expand(program: &mut Program, environment: Environment) -> Result<()> {
    let (tables, parameters) = (&mut program.tables, &mut program.compiled.parameters);
    let (names, recursive, rules, results) = Default::default();
    Expansion { environment, tables, parameters, names, recursive, rules, results }.items(&mut program.items)
}

impl Expansion<'_> {
    fn items(&mut self, items: &mut [Item]) -> Result<()> {
        for item in items {
            match item {
                Item::Block(rules) => self.block(rules)?,
                Item::Loop(inner) => {
                    self.items(&mut inner.body)?;
                    let Some(until) = &mut inner.until else { continue };
                    let helpers = self.rule(&mut [], until, &mut inner.names_after, &inner.name.span)?;
                    inner.body.push(Item::Block(helpers));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn block(&mut self, rules: &mut Vec<Rule>) -> Result<()> {
        let is_plain = |Rule { syntax, names, .. }: &Rule| {
            names.rows.is_empty()
                && !expressions(&syntax.head.arguments, &syntax.body).any(Expr::has_subquery)
        };
        if rules.iter().all(is_plain) {
            return Ok(());
        }
        let mut readers = HashMap::<Relation, Vec<Relation>>::new();
        for Rule { syntax, names, .. } in rules.iter() {
            let written = relation(&syntax.head, names, self.tables)?;
            for atom in syntax.atoms() {
                readers.entry(relation(atom, names, self.tables)?).or_default().push(written.clone());
            }
        }
        for mut rule in std::mem::take(rules) {
            if !is_plain(&rule) {
                let ast::Rule { head, body, span } = &mut rule.syntax;
                let mut pending = vec![relation(head, &rule.names, self.tables)?];
                while let Some(next) = pending.pop() {
                    let found = readers.get(&next).filter(|_| self.recursive.insert(next.clone()));
                    pending.extend(found.into_iter().flatten().cloned());
                }
                rules.extend(self.rule(&mut Arc::make_mut(head).arguments, body, &mut rule.names, span)?);
            }
            rules.push(rule);
        }
        Ok(())
    }

    /// Rewrites one of the program's rules, and gives those of its helpers. `names` gains their tables.
    fn rule(
        &mut self,
        head: &mut [Expr],
        body: &mut Vec<Literal>,
        names: &mut Arc<Names>,
        span: &Span,
    ) -> Result<Vec<Rule>> {
        self.names = Names::clone(names);
        self.rewrite(head, body, span)?;
        self.recursive.clear();
        *names = Arc::new(self.names.clone());
        Ok(self.rules.drain(..).map(|(table, syntax)| Rule { table, syntax, names: names.clone() }).collect())
    }

    fn rewrite(&mut self, head: &mut [Expr], body: &mut Vec<Literal>, span: &Span) -> Result<()> {
        self.join_rows(head, body);
        loop {
            let mut pending = Vec::new();
            expressions(head, body).try_for_each(|expr| outermost(expr, false, &mut pending))?;
            // A rank needs nothing from the rest, and binds what an aggregate may need.
            let rank = pending.iter().find(|query| &*query.name.text == "rank");
            let ready = || pending.iter().find(|query| Place::of(query, head, body).is_ok());
            let Some(query) = rank.or_else(ready).or(pending.first()) else { return Ok(()) };
            let (value, mut literals) = match rank {
                Some(_) => self.rank(query, head, body)?,
                None => self.aggregate(query, &Place::of(query, head, body)?)?,
            };
            let mut value = |expr: &Expr| expr.is(query).then(|| value.clone());
            head.iter_mut().for_each(|argument| _ = argument.replace(&mut value));
            substitute(body, &mut value, &mut literals);
            body.append(&mut literals);
            require_small(body, span)?;
        }
    }

    /// Binds the variables of the loops over rows that are around a rule.
    fn join_rows(&self, head: &[Expr], body: &mut Vec<Literal>) {
        for row in &self.names.rows {
            let is_joined =
                body.iter().any(|it| matches!(it, Literal::Atom(it) if it.table.text == row.table.text));
            let used = mentioned(expressions(head, body));
            if !is_joined && mentioned(&row.arguments).keys().any(|name| used.contains_key(name)) {
                body.push(Literal::Atom(row.clone()));
            }
        }
    }

    fn relation(&self, atom: &Atom) -> Result<Relation> {
        relation(atom, &self.names, self.tables)
    }

    fn is_recursive(&self, atom: &Atom) -> bool {
        self.relation(atom).is_ok_and(|read| self.recursive.contains(&read))
    }

    /// Declares a helper table, with a column for each argument of a head.
    fn declare(&mut self, name: &str, head: &[Expr], purpose: Purpose, span: &Span) -> Name {
        self.names.add_helper(Table::helper(name, head, purpose, span), self.tables)
    }

    fn define(&mut self, table: &Name, mut head: Vec<Expr>, mut body: Vec<Literal>) -> Result<()> {
        self.rewrite(&mut head, &mut body, &table.span)?;
        let rule = ast::Rule { head: Atom::made(table, head).into(), body, span: table.span.clone() };
        let id = self.names.table_of(&rule.head, self.tables)?;
        if rule.atoms().any(|atom| self.is_recursive(atom)) {
            self.recursive.insert((id, None));
        }
        self.rules.push((id, rule));
        Ok(())
    }
}

fn relation(atom: &Atom, names: &Names, tables: &[Table]) -> Result<Relation> {
    let id = names.table_of(atom, tables)?;
    Ok((id, tables[id].pass.map(|position| PassKey::of(&atom.arguments[position], names))))
}

fn expressions<'a>(head: &'a [Expr], body: &'a [Literal]) -> impl Iterator<Item = &'a Expr> {
    head.iter().chain(body.iter().flat_map(Literal::expressions))
}

/// Lists the subqueries that no other holds.
fn outermost(expr: &Expr, is_conditional: bool, found: &mut Vec<Arc<Subquery>>) -> Result<()> {
    if let Some(query) = expr.as_subquery() {
        if is_conditional && !query.has_zero() {
            let message = format!("`${}` may have no match, so it cannot be in a condition", query.name.text);
            let help = "give it a variable first, as in `x = $min(y : T(y)) or (!T(_), x = 0)`";
            return Err(refuse(&expr.span, message, help));
        }
        found.push(query.clone());
    }
    let is_conditional = is_conditional || matches!(expr.form, Form::Logic(..));
    expr.form.operands().iter().try_for_each(|operand| outermost(operand, is_conditional, found))
}

/// Replaces a value, and moves `literals` to just before the literal that held it.
fn substitute(
    body: &mut Vec<Literal>,
    value: &mut dyn FnMut(&Expr) -> Option<Form>,
    literals: &mut Vec<Literal>,
) {
    for at in 0..body.len() {
        if let Literal::Or(alternatives, _) = &mut body[at] {
            alternatives.iter_mut().for_each(|alternative| substitute(alternative, value, literals));
        } else if body[at].expressions_mut().into_iter().any(|expr| expr.replace(value)) {
            return drop(body.splice(at..at, std::mem::take(literals)));
        }
    }
}

/// A variable with this value, as a call in a head would be an aggregate.
fn in_variable(value: &Expr, body: &mut Vec<Literal>) -> Expr {
    if value.as_variable().is_some() {
        return value.clone();
    }
    let variable = Expr::variable(&format!("key#{}", body.len()), &value.span);
    body.push(Literal::Assignment(variable.clone(), value.clone()));
    variable
}
