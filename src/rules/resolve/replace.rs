//! Rules with `$replace` in their head.

use std::sync::Arc;

use super::{File, Resolver};
use crate::error::Result;
use crate::rules::program::{Item, Names, Rule};
use crate::rules::syntax::ast::{self, Atom, Form};
use crate::rules::table::{Purpose, Table};
use crate::syntax::refuse;

impl Atom {
    /// Where a head has `$replace`.
    pub(super) fn replaced_column(&self) -> Option<usize> {
        self.arguments
            .iter()
            .position(|it| matches!(&it.form, Form::Call(name, _) if &*name.text == "replace"))
    }
}

impl Resolver<'_> {
    /// The rules of one head, as a block that fills a helper with the new rows, and the item that puts them in.
    pub(super) fn replacement(
        &mut self,
        rules: Vec<ast::Rule>,
        keys: usize,
        file: &mut File,
    ) -> Result<[Item; 2]> {
        let head = rules[0].head.clone();
        self.require(&head.table, file)?;
        rules.iter().try_for_each(|rule| self.require_all(rule.atoms(), file))?;
        let id = file.names.table_of(&head, &self.tables)?;
        let Table { name, columns, pass, .. } = &self.tables[id];
        let mut calls = head.arguments.iter().enumerate().filter(|(_, it)| matches!(it.form, Form::Call(..)));
        if let Some((_, other)) = calls.find(|&(at, _)| at != keys) {
            let help = "the columns after `$replace` are replaced too; compute their values in the body";
            return Err(refuse(&other.span, "no other call can share a head with `$replace`", help));
        }
        if pass.is_some() || self.tables[id].accumulator().is_some() {
            let message =
                format!("`$replace` cannot change `{name}`, which has an `iter` column or an accumulator");
            return Err(refuse(&head.arguments[keys].span, message, "keep the values in a plain table"));
        }
        let new = Table::new(name.clone(), columns.clone(), head.span.clone()).serving(Purpose::Replacement);
        let mut names = Names::clone(&file.names);
        let head = Arc::new(Atom { table: names.add_helper(new, &mut self.tables), ..Atom::clone(&head) });
        let (names, new) = (Arc::new(names), self.tables.len() - 1);
        self.before_write(id);
        file.last = Some(id);
        let rule = |rule| Rule {
            table: new,
            syntax: ast::Rule { head: head.clone(), ..rule },
            names: names.clone(),
        };
        Ok([Item::Block(rules.into_iter().map(rule).collect()), Item::Replace { table: id, new, keys }])
    }
}
