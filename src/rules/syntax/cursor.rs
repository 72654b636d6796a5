//! The parser's place among the tokens.

use std::ops::Range;
use std::sync::Arc;

use super::ast::Name;
use super::token::{Token, tokens};
use crate::error::{Error, Result, Source, Span};
use crate::rules::refusal::refuse;

/// Later stages recurse over the tree too, so this bounds their stacks as well as the parser's.
const DEEPEST: usize = 128;

pub(super) struct Parser {
    source: Arc<Source>,
    tokens: Vec<(Token, Range<usize>)>,
    pub position: usize,
    depth: usize,
}

impl Parser {
    pub fn new(source: &Arc<Source>) -> Result<Self> {
        Ok(Self { source: source.clone(), tokens: tokens(source)?, position: 0, depth: 0 })
    }

    fn entry(&self, position: usize) -> &(Token, Range<usize>) {
        &self.tokens[position.min(self.tokens.len() - 1)]
    }

    pub fn token(&self, ahead: usize) -> Token {
        self.entry(self.position + ahead).0
    }

    pub fn text(&self, ahead: usize) -> &str {
        &self.source.text[self.entry(self.position + ahead).1.clone()]
    }

    pub fn span(&self) -> Span {
        Span { source: self.source.clone(), bytes: self.entry(self.position).1.clone() }
    }

    /// From the token at `start` to the last one taken.
    pub fn span_from(&self, start: usize) -> Span {
        let bytes = self.entry(start).1.start..self.entry(self.position.max(start + 1) - 1).1.end;
        Span { source: self.source.clone(), bytes }
    }

    /// The same tokens as [`span_from`](Self::span_from), without comments or layout.
    pub fn spelling_from(&self, start: usize) -> String {
        let words = (start..self.position).map(|at| &self.source.text[self.entry(at).1.clone()]);
        words.collect::<Vec<_>>().join(" ")
    }

    pub fn take(&mut self) -> Name {
        let name = Name { text: self.text(0).into(), span: self.span() };
        self.position += 1;
        name
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let found = self.text(0) == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str, help: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"), help)) }
    }

    pub fn name(&mut self, expected: &str, help: &str) -> Result<Name> {
        if self.token(0) == Token::Name { Ok(self.take()) } else { Err(self.unexpected(expected, help)) }
    }

    /// Takes the dot that ends a statement, or points to where it is missing.
    pub fn end_of_statement(&mut self, expected: &str) -> Result<()> {
        if self.accept(".") {
            return Ok(());
        }
        let end = self.entry(self.position.saturating_sub(1)).1.end;
        let help = match self.token(0) {
            Token::Field => "put a space after the dot that ends a statement",
            _ => "a statement ends with a dot",
        };
        Err(refuse(&Span { source: self.source.clone(), bytes: end..end }, self.complaint(expected), help))
    }

    pub fn unexpected(&self, expected: &str, help: &str) -> Error {
        refuse(&self.span(), self.complaint(expected), help)
    }

    fn complaint(&self, expected: &str) -> String {
        match self.token(0) {
            Token::End => format!("expected {expected}, but the program ends"),
            _ => format!("expected {expected}, found `{}`", self.text(0)),
        }
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            if !items.is_empty() && !self.accept(",") {
                let help = format!("separate the items with commas, and end the list with `{close}`");
                return Err(self.unexpected(&format!("`,` or `{close}`"), &help));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        check_depth(self.depth, &self.span())?;
        let parsed = inner(self);
        self.depth -= 1;
        parsed
    }
}

pub(super) fn check_depth(depth: usize, span: &Span) -> Result<()> {
    if depth > DEEPEST {
        let message = format!("this is nested more than {DEEPEST} levels deep");
        return Err(refuse(span, message, "split it up; each operator of a chain counts as a level"));
    }
    Ok(())
}
