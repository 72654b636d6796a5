//! Parses the calls that have a body of their own, such as `$sum(w : Edge(v, _, w))`.

use super::Parser;
use super::ast::{Expr, Literal, Name, Subquery};
use super::token::Token;
use crate::error::Result;

impl Parser {
    /// Whether the arguments that start here hold a colon or an atom, which no expression does.
    pub(super) fn is_at_subquery(&self) -> bool {
        self.ahead_in_call().any(|at| {
            let is_table = self.token(at) == Token::Name
                && matches!(self.text(at + 1), "(" | "[")
                && !matches!(self.text(at), "if" | "then" | "else" | "or" | "and");
            is_table || self.text(at) == ":"
        })
    }

    fn ahead_in_call(&self) -> impl Iterator<Item = usize> {
        self.outside_parentheses().take_while(|&at| !matches!(self.text(at), ")" | "."))
    }

    /// Reads on from the parenthesis after `name`.
    pub(super) fn subquery(&mut self, name: Name) -> Result<Subquery> {
        let help = match &*name.text {
            "rank" => "a rank looks like `$rank(w desc per a : Edge(a, b, w))`",
            "list" => "a list looks like `$list(b sortby w desc : Edge(a, b, w))`",
            _ => "an aggregate in a body looks like `$sum(w : Edge(v, _, w))` or `$count(Edge(v, _))`",
        };
        let (mut values, mut order, mut groups) = Default::default();
        let has_colon = self.ahead_in_call().any(|at| self.text(at) == ":");
        if !has_colon && &*name.text != "count" {
            return Err(self.unexpected("a value and `:`", help));
        } else if &*name.text == "rank" {
            order = self.order()?;
            groups = if self.accept("per") { self.separated(Self::expression)? } else { groups };
        } else if has_colon {
            values = self.separated(Self::expression)?;
            order = if &*name.text == "list" && self.accept("sortby") { self.order()? } else { order };
        }
        if has_colon {
            self.expect(":", help)?;
        }
        let body = self.nested(Self::body)?;
        self.expect(")", help).map(|()| Subquery { name, values, order, groups, body })
    }

    /// What a loop goes through, as a rank.
    pub(super) fn rows(&mut self) -> Result<Subquery> {
        let start = self.position;
        let body: Vec<Literal> = self.body()?;
        let name = Name { text: "rank".into(), span: self.span_from(start) };
        let order = if self.accept("sortby") { self.order()? } else { Vec::new() };
        Ok(Subquery { name, values: Vec::new(), order, groups: Vec::new(), body })
    }

    fn order(&mut self) -> Result<Vec<(Expr, bool)>> {
        self.separated(|parser| Ok((parser.expression()?, !parser.accept("asc") && parser.accept("desc"))))
    }
}
