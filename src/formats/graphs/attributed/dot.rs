//! Graphviz's DOT language. What only shapes a drawing, such as ports and arrowheads, is ignored.

use std::collections::BTreeSet;
use std::ops::Range;

use super::draft::Draft;
use super::edges::check_attributes;
use super::properties::Form;
use super::tokens::{Language, Token, Tokens, tokens_of};
use super::vertices::Field;
use super::words::Words;
use super::{check_depth, second_graph};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::direction::Direction;
use crate::formats::loader::Loader;
use crate::formats::text::Text;
use crate::limits::afford;

const GRAPH_KEYWORDS: [&str; 3] = ["strict", "graph", "digraph"];

/// Whether `[strict] (graph | digraph) [NAME] {` comes first.
pub(in crate::formats::graphs) fn starts(head: &[u8]) -> bool {
    let is = |text: &[u8], keyword: &str| text.eq_ignore_ascii_case(keyword.as_bytes());
    let mut tokens = tokens_of(head, Language::Dot).take(4).skip_while(|(_, text)| is(text, "strict"));
    tokens.next().is_some_and(|(_, text)| is(text, "graph") || is(text, "digraph"))
        && tokens.take(2).any(|(token, _)| token == Token::Symbol(b'{'))
}

struct Parser<'a> {
    tokens: Tokens,
    draft: Draft<'a>,
    /// igraph numbers its vertices, gives their names as attributes, and escapes backslashes.
    is_igraph: bool,
    /// graphq escapes backslashes too.
    escapes: bool,
    /// The id that was read last.
    id: Vec<u8>,
    /// The vertices that the open statements have mentioned.
    mentions: Words,
    /// The operands of the open statements, as ranges of mentions.
    operands: Vec<Range<usize>>,
    /// The keys and values that `edge [...]` has set, followed by those of the statement at hand.
    attributes: Words,
    subgraphs: BTreeSet<Vec<u8>>,
}

pub(in crate::formats) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let is_igraph = text.head()?.starts_with(b"/* Created by igraph");
    let mut parser = Parser {
        is_igraph,
        escapes: is_igraph || text.head()?.starts_with(b"/* Created by graphq"),
        draft: Draft::new(&text, true, context),
        tokens: Tokens::new(text, Language::Dot)?,
        id: Vec::new(),
        mentions: Words::default(),
        operands: Vec::new(),
        attributes: Words::default(),
        subgraphs: BTreeSet::new(),
    };
    parser.graph().map_err(|error| parser.tokens.cursor.locate(error))?;
    parser.draft.finish(|draft| draft.vertices.relabelled(&[Field::Name]))
}

impl Parser<'_> {
    fn graph(&mut self) -> Result<()> {
        self.draft.is_strict = self.tokens.eat_keyword("strict")?;
        self.draft.is_directed = self.tokens.eat_keyword("digraph")?;
        if !self.draft.is_directed && !self.tokens.eat_keyword("graph")? {
            return Err(self.tokens.unexpected("`graph` or `digraph`"));
        }
        if self.tokens.token != Token::Symbol(b'{') {
            self.read_id()?;
        }
        self.block(0)?;
        self.tokens.eat(b';')?;
        match self.tokens.token {
            Token::End => Ok(()),
            _ if GRAPH_KEYWORDS.iter().any(|keyword| self.tokens.is_keyword(keyword)) => Err(second_graph()),
            _ => Err(self.tokens.unexpected("the end of the file")),
        }
    }

    fn block(&mut self, depth: usize) -> Result<()> {
        check_depth(depth)?;
        let outer_defaults = self.attributes.clone();
        self.tokens.expect(b'{')?;
        while !self.tokens.eat(b'}')? {
            if !self.tokens.eat(b';')? {
                self.statement(depth)?;
            }
            if depth == 0 {
                self.mentions.truncate(0);
            }
        }
        self.attributes = outer_defaults;
        Ok(())
    }

    fn statement(&mut self, depth: usize) -> Result<()> {
        let defaults = self.attributes.len();
        if self.tokens.eat_keyword("edge")? {
            self.attribute_lists()?;
            let all = std::mem::take(&mut self.attributes);
            return all.pairs().flat_map(<[_; 2]>::from).try_for_each(|word| self.attributes.push(word));
        }
        if self.tokens.eat_keyword("node")? || self.tokens.eat_keyword("graph")? {
            self.attribute_lists()?;
        } else {
            self.vertices_or_edges(depth)?;
        }
        self.attributes.truncate(defaults);
        Ok(())
    }

    fn vertices_or_edges(&mut self, depth: usize) -> Result<()> {
        let (line, first) = (self.tokens.cursor.line(), self.operands.len());
        let is_subgraph = self.operand(depth, false)?;
        if !is_subgraph && self.tokens.eat(b'=')? {
            // That was no vertex, but an attribute of the graph.
            self.mentions.truncate(self.operands[first].start);
            self.operands.truncate(first);
            return self.read_id();
        }
        while self.is_at_edge() {
            if (self.tokens.token == Token::Arrow) != self.draft.is_directed {
                return Err(Error::data(
                    "the edges of a `digraph` are written `->`, and those of a `graph` `--`",
                ));
            }
            self.tokens.advance()?;
            self.operand(depth, true)?;
        }
        let defaults = self.attributes.len();
        self.attribute_lists()?;
        match &self.operands[first..] {
            [_] if is_subgraph => (),
            [alone] => {
                for at in alone.clone() {
                    self.draft.vertices.push(self.mentions.get(at), line)?;
                    let name = self.attributes.pairs().find(|&(key, _)| self.is_igraph && key == b"name");
                    name.map_or(Ok(()), |(_, name)| self.draft.vertices.set(Field::Name, name))?;
                    for (key, value) in self.attributes.pairs_from(defaults) {
                        self.draft.vertices.set_attribute(key, value, Form::Bare)?;
                    }
                }
            }
            chain => {
                for (sources, targets) in chain.iter().zip(&chain[1..]) {
                    for ends in sources.clone().flat_map(|at| targets.clone().map(move |to| [at, to])) {
                        for (key, value) in self.attributes.pairs() {
                            self.draft.edges.set(key, value, Form::Bare, line)?;
                        }
                        self.draft.push(ends.map(|at| self.mentions.get(at)), Direction::Unstated, line)?;
                    }
                }
            }
        }
        self.operands.truncate(first);
        Ok(())
    }

    /// Reads a list of vertices or a subgraph, and tells whether it was a subgraph.
    fn operand(&mut self, depth: usize, follows_edge: bool) -> Result<bool> {
        let start = self.mentions.len();
        let is_subgraph = self.tokens.eat_keyword("subgraph")? || self.tokens.token == Token::Symbol(b'{');
        if is_subgraph {
            self.subgraph(depth, follows_edge)?;
        } else {
            loop {
                self.read_id()?;
                self.mentions.push(&self.id)?;
                while self.tokens.eat(b':')? {
                    self.read_id()?;
                }
                if !self.tokens.eat(b',')? {
                    break;
                }
            }
        }
        self.operands.push(start..self.mentions.len());
        Ok(is_subgraph)
    }

    /// Leaves each of its vertices among the mentions, once if it is the end of an edge.
    fn subgraph(&mut self, depth: usize, follows_edge: bool) -> Result<()> {
        let (start, mut is_reopened) = (self.mentions.len(), false);
        if self.tokens.token != Token::Symbol(b'{') {
            self.read_id()?;
            afford(self.subgraphs.len() * (size_of::<Vec<u8>>() + self.id.len()))?;
            is_reopened = !self.subgraphs.insert(self.id.clone());
        }
        self.block(depth + 1)?;
        if !follows_edge && !self.is_at_edge() {
            return Ok(());
        }
        if is_reopened {
            return Err(Error::data(
                "a subgraph that is written in several parts cannot be the end of an edge",
            ));
        }
        let members: BTreeSet<_> =
            (start..self.mentions.len()).map(|at| self.mentions.get(at).to_vec()).collect();
        self.mentions.truncate(start);
        members.iter().try_for_each(|member| self.mentions.push(member))
    }

    fn attribute_lists(&mut self) -> Result<()> {
        while self.tokens.eat(b'[')? {
            while !self.tokens.eat(b']')? {
                check_attributes(self.attributes.len() / 2)?;
                self.read_id()?;
                self.attributes.push(&self.id)?;
                self.id.clear();
                if self.tokens.eat(b'=')? {
                    self.read_id()?;
                }
                self.attributes.push(&self.id)?;
                _ = self.tokens.eat(b',')? || self.tokens.eat(b';')?;
            }
        }
        Ok(())
    }

    fn read_id(&mut self) -> Result<()> {
        self.id.clear();
        loop {
            let token = self.tokens.token;
            match token {
                Token::Word | Token::Html => self.id.extend_from_slice(self.tokens.text()),
                Token::Quoted => unescape(self.tokens.text(), self.escapes, &mut self.id),
                _ => return Err(self.tokens.unexpected("a name")),
            }
            self.tokens.advance()?;
            if token != Token::Quoted || !self.tokens.eat(b'+')? {
                return Ok(());
            }
            afford(2 * self.id.len())?;
        }
    }

    fn is_at_edge(&self) -> bool {
        matches!(self.tokens.token, Token::Arrow | Token::Dashes)
    }
}

/// DOT escapes only quotes and line ends. Other backslashes stay, unless the writer `escapes` those too.
fn unescape(mut text: &[u8], escapes: bool, plain: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'\\', text) {
        let (meaning, len): (&[u8], _) = match text[at + 1..] {
            [b'"', ..] => (b"\"", 2),
            [b'\r', b'\n', ..] => (b"", 3),
            [b'\n' | b'\r', ..] => (b"", 2),
            [b'\\', ..] => (if escapes { b"\\" } else { b"\\\\" }, 2),
            [b'n', ..] if escapes => (b"\n", 2),
            _ => (b"\\", 1),
        };
        plain.extend(text[..at].iter().chain(meaning));
        text = &text[at + len..];
    }
    plain.extend_from_slice(text);
}
