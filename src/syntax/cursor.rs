//! A parser's place among the tokens.

use std::ops::Range;
use std::sync::Arc;

use super::lexing::{Fault, Lexeme, refusal};
use super::refuse;
use crate::error::{Error, Result, Source, Span};
use crate::limits::check_program_size;

/// Later stages recurse over the tree too, so this bounds their stacks as well as the parser's.
const DEEPEST: usize = 128;

/// A token's text and place.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: Arc<str>,
    pub span: Span,
}

pub(crate) struct Cursor<T> {
    source: Arc<Source>,
    tokens: Vec<(T, Range<usize>)>,
    pub position: usize,
    depth: usize,
}

impl<T: Lexeme> Cursor<T> {
    pub fn new(source: &Arc<Source>) -> Result<Self> {
        check_program_size(source.text.len())?;
        let mut tokens = Vec::new();
        for (token, bytes) in T::lexer(&source.text).spanned() {
            let refused =
                |fault| refusal::<T>(&fault, &Span { source: source.clone(), bytes: bytes.clone() });
            tokens.push((token.map_err(refused)?, bytes));
        }
        let end = tokens.last().map_or(0, |(_, bytes)| bytes.end);
        tokens.push((T::END, end..end));
        Ok(Self { source: source.clone(), tokens, position: 0, depth: 0 })
    }

    /// Whether `text` stops inside a comment or what `parse` reads, so that more could complete it.
    pub fn runs_out<R>(text: &str, parse: impl FnOnce(&mut Self) -> Result<R>) -> bool {
        check_program_size(text.len()).is_ok()
            && match Self::new(&Arc::new(Source { name: String::new(), text: text.into() })) {
                Ok(mut cursor) => parse(&mut cursor).is_err() && cursor.is_at_end(),
                Err(_) => T::lexer(text).find_map(|token| token.err()) == Some(Fault::OpenComment),
            }
    }

    fn entry(&self, position: usize) -> &(T, Range<usize>) {
        &self.tokens[position.min(self.tokens.len() - 1)]
    }

    pub fn token(&self, ahead: usize) -> T {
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

    pub fn take(&mut self) -> Name {
        let name = Name { text: self.text(0).into(), span: self.span() };
        self.position += 1;
        name
    }

    pub fn is_at_end(&self) -> bool {
        self.token(0) == T::END
    }

    /// Whether the token `ahead` is this keyword or symbol.
    pub fn is(&self, ahead: usize, text: &str) -> bool {
        if T::IGNORES_CASE { self.text(ahead).eq_ignore_ascii_case(text) } else { self.text(ahead) == text }
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let found = self.is(0, text);
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str, help: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"), help)) }
    }

    pub fn name(&mut self, expected: &str, help: &str) -> Result<Name> {
        if self.token(0) == T::NAME { Ok(self.take()) } else { Err(self.unexpected(expected, help)) }
    }

    /// Points just after the last token taken, which is where a missing terminator belongs.
    pub fn missing(&self, expected: &str, help: &str) -> Error {
        let end = self.entry(self.position.saturating_sub(1)).1.end;
        refuse(&Span { source: self.source.clone(), bytes: end..end }, self.complaint(expected), help)
    }

    pub fn unexpected(&self, expected: &str, help: &str) -> Error {
        refuse(&self.span(), self.complaint(expected), help)
    }

    fn complaint(&self, expected: &str) -> String {
        if self.is_at_end() {
            format!("expected {expected}, but the program ends")
        } else {
            format!("expected {expected}, found `{}`", self.text(0))
        }
    }

    /// One or more items, separated by commas.
    pub fn separated<I>(&mut self, mut item: impl FnMut(&mut Self) -> Result<I>) -> Result<Vec<I>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items separated by commas, up to and including `close`.
    pub fn list<I>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<I>) -> Result<Vec<I>> {
        let items = if self.is(0, close) { Vec::new() } else { self.separated(item)? };
        if self.accept(close) {
            return Ok(items);
        }
        let help = format!("separate the items with commas, and end the list with `{close}`");
        Err(self.unexpected(&format!("`,` or `{close}`"), &help))
    }

    pub fn nested<R>(&mut self, inner: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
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
