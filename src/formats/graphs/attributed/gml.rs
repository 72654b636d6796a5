//! GML: nested lists of keys and values, as in `graph [ node [ id 0 ] edge [ source 0 target 0 ] ]`.

use super::draft::Draft;
use super::properties::Form;
use super::tokens::{Language, Token, Tokens, tokens_of};
use super::vertices::Field;
use super::without_references;
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::direction::Direction;
use crate::formats::loader::Loader;
use crate::formats::text::Text;

/// Whether `graph [` comes first, or after the keys that describe a file.
pub(in crate::formats::graphs) fn starts(head: &[u8]) -> bool {
    let mut tokens = tokens_of(head, Language::Gml);
    while let (Some((Token::Word, key)), Some((value, _))) = (tokens.next(), tokens.next()) {
        match &*key.to_ascii_lowercase() {
            b"graph" => return value == Token::Symbol(b'['),
            b"creator" | b"version" | b"comment" => (),
            _ => break,
        }
    }
    false
}

struct Parser<'a> {
    tokens: Tokens,
    draft: Draft<'a>,
    /// The key of the value at hand.
    key: Vec<u8>,
    ends: [Vec<u8>; 2],
}

pub(in crate::formats) fn read(text: Text, context: ReadContext) -> Result<Loader> {
    let mut parser = Parser {
        draft: Draft::new(&text, false, context),
        tokens: Tokens::new(text, Language::Gml)?,
        key: Vec::new(),
        ends: Default::default(),
    };
    let is_igraph = parser.file().map_err(|error| parser.tokens.cursor.locate(error))?;
    let fields = if is_igraph { [Field::Name, Field::Label] } else { [Field::Label, Field::Name] };
    // Only igraph identifies a vertex by its name. To other writers that is an attribute like any other.
    let fields = &fields[..if is_igraph || !parser.draft.vertices.has(Field::Label) { 2 } else { 1 }];
    parser.draft.finish(|Draft { vertices, .. }| vertices.by_key(Field::Id, vertices.labels(fields)))
}

impl Parser<'_> {
    /// Tells whether igraph wrote the file.
    fn file(&mut self) -> Result<bool> {
        let mut is_igraph = false;
        while self.tokens.token != Token::End {
            self.read_key()?;
            if self.key.eq_ignore_ascii_case(b"graph") {
                self.draft.start_graph()?;
                self.list(Self::graph_item)?;
            } else {
                is_igraph |= self.key == b"Creator" && self.tokens.text().starts_with(b"igraph");
                self.skip_value()?;
            }
        }
        if self.draft.has_graph { Ok(is_igraph) } else { Err(self.tokens.unexpected("`graph [`")) }
    }

    fn graph_item(&mut self) -> Result<()> {
        match &*self.key {
            b"node" => {
                self.draft.vertices.declare(self.tokens.cursor.line())?;
                self.list(Self::node_item)
            }
            b"edge" => self.edge(),
            b"directed" => {
                self.draft.is_directed = self.flag()?;
                self.skip_value()
            }
            b"Node" | b"Edge" | b"NODE" | b"EDGE" => {
                Err(Error::data("GML's `node` and `edge` are in lower case"))
            }
            _ => self.skip_value(),
        }
    }

    fn node_item(&mut self) -> Result<()> {
        if !self.is_scalar() {
            return self.skip_value();
        }
        let (value, form, vertices) =
            (without_references(self.tokens.text()), self.form(), &mut self.draft.vertices);
        match &*self.key {
            b"id" => vertices.set(Field::Id, &value)?,
            b"label" => vertices.set(Field::Label, &value)?,
            b"name" => vertices.set(Field::Name, &value)?,
            _ => (),
        }
        if self.key != b"id" {
            vertices.set_attribute(&self.key, &value, form)?;
        }
        self.tokens.advance()
    }

    fn edge(&mut self) -> Result<()> {
        let (line, mut direction) = (self.tokens.cursor.line(), Direction::Unstated);
        self.ends.iter_mut().for_each(Vec::clear);
        self.items(|parser| {
            let value = parser.tokens.text();
            match &*parser.key {
                _ if !parser.is_scalar() => (),
                b"source" => without_references(value)[..].clone_into(&mut parser.ends[0]),
                b"target" => without_references(value)[..].clone_into(&mut parser.ends[1]),
                b"directed" => direction = Direction::of(parser.flag()?),
                key => parser.draft.edges.set(key, &without_references(value), parser.form(), line)?,
            }
            parser.skip_value()
        })?;
        self.draft.push([&self.ends[0], &self.ends[1]], direction, line)?;
        self.tokens.advance()
    }

    /// Reads a list. `item` takes each value.
    fn list(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.items(item)?;
        self.tokens.advance()
    }

    /// The same, up to its closing bracket.
    fn items(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.tokens.expect(b'[')?;
        while self.tokens.token != Token::Symbol(b']') {
            self.read_key()?;
            item(self)?;
        }
        Ok(())
    }

    fn read_key(&mut self) -> Result<()> {
        let key = self.tokens.text();
        if self.tokens.token != Token::Word || !matches!(key[0], b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80..) {
            return Err(self.tokens.unexpected("a key or `]`"));
        }
        // Text copied from a web page is indented so, and every key would be unknown and skipped.
        if !key.is_ascii() && String::from_utf8_lossy(key).contains('\u{a0}') {
            return Err(Error::data("this key has a no-break space").with_help("replace those with spaces"));
        }
        key.clone_into(&mut self.key);
        self.tokens.advance()
    }

    fn is_scalar(&self) -> bool {
        matches!(self.tokens.token, Token::Word | Token::Quoted)
    }

    fn form(&self) -> Form {
        if self.tokens.token == Token::Quoted { Form::Quoted } else { Form::Bare }
    }

    fn flag(&mut self) -> Result<bool> {
        match self.tokens.text() {
            b"1" | b"true" | b"True" => Ok(true),
            b"0" | b"false" | b"False" => Ok(false),
            _ => Err(self.tokens.unexpected("0 or 1")),
        }
    }

    fn skip_value(&mut self) -> Result<()> {
        let mut depth = 0usize;
        loop {
            match self.tokens.token {
                Token::Symbol(b'[') => depth += 1,
                Token::Symbol(_) if depth > 0 => depth -= 1,
                Token::Word | Token::Quoted => (),
                _ => return Err(self.tokens.unexpected(if depth > 0 { "`]`" } else { "a value" })),
            }
            self.tokens.advance()?;
            if depth == 0 {
                return Ok(());
            }
        }
    }
}
