//! A vertex and its neighbours to a line: adjacency lists, and SIF, which puts the kind of edge between them.

use std::sync::Arc;

use memchr::{memchr, memmem, memrchr2};

use super::ids::Ids;
use super::recognise::head;
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::loader::Loader;
use crate::formats::text::{Chunk, Text, lines, unclear_comment};
use crate::limits::take_affordably;
use crate::message::message;
use crate::pipeline::in_order;
use crate::storage::graph::EdgeBatch;
use crate::storage::{Column, Workspace};

/// The command that wrote the file, the time, and the graph's name.
const BANNER_LINES: u64 = 3;

pub(super) fn has_networkx_banner(head: &[u8]) -> bool {
    let mut lines = lines(head);
    ["#", "# GMT ", "#"]
        .iter()
        .all(|start| lines.next().is_some_and(|line| line.starts_with(start.as_bytes())))
}

/// Whether neighbours have lines of their own, which end in their attributes, or there are only degrees of 0.
pub(super) fn is_multiline(head: &[u8]) -> bool {
    let whole = &head[..memrchr2(b'\n', b'\r', head).unwrap_or(head.len())];
    let data = |text| lines(text).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty() && line[0] != b'#');
    let has_attributes =
        |line: &[u8]| line.ends_with(b"{}") || line.ends_with(b"}") && memmem::find(line, b"{'").is_some();
    data(head).any(has_attributes)
        || has_networkx_banner(head) && data(whole).all(|line| line.ends_with(b" 0") && line.len() > 2)
}

/// Which lines are comments.
#[derive(Clone, Copy)]
pub(super) enum Comments<'a> {
    /// Those that start with one of these marks.
    Given(&'a [u8]),
    /// Those that start with `#` and a blank.
    Usual,
}

impl<'a> Comments<'a> {
    /// Uses up networkx's banner, if there is one. No comment follows that.
    pub fn after_banner(text: &mut Text, options: &'a ReadOptions) -> Result<Self> {
        let has_banner = has_networkx_banner(head(text)?);
        text.skip_lines(if has_banner { BANNER_LINES } else { 0 })?;
        let given = options.comments.as_deref().or(has_banner.then_some(""));
        Ok(given.map_or(Self::Usual, |marks| Self::Given(marks.as_bytes())))
    }

    pub fn include(self, line: &[u8]) -> Result<bool> {
        match (self, line) {
            (Self::Given(marks), [first, ..]) => Ok(marks.contains(first)),
            (_, [b'#'] | [b'#', b' ' | b'\t' | b'#', ..]) => Ok(true),
            (_, [b'#', ..]) => Err(unclear_comment(line)),
            _ => Ok(false),
        }
    }

    /// Whether a word starts a comment that ends its line.
    fn start_at(self, word: &[u8]) -> bool {
        match (self, word) {
            (Self::Given(marks), [mark]) => marks.contains(mark),
            _ => word == b"#",
        }
    }
}

#[derive(Clone, Copy)]
struct Shape<'a> {
    /// A space stands for any run of blanks.
    separator: u8,
    has_kinds: bool,
    comments: Comments<'a>,
}

pub(in crate::formats) fn read_adjlist(
    mut text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let comments = Comments::after_banner(&mut text, options)?;
    let separator = given_separator(options)?.map_or_else(|| only_separator(head(&mut text)?), Ok)?;
    read(text, Shape { separator, has_kinds: false, comments }, options, workspace)
}

pub(in crate::formats) fn read_sif(
    mut text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let comments = Comments::after_banner(&mut text, options)?;
    // Cytoscape's rule: in a file with tabs, spaces belong to the names.
    let has_tabs = lines(head(&mut text)?).any(|line| line.trim_ascii().contains(&b'\t'));
    let separator = given_separator(options)?.unwrap_or(if has_tabs { b'\t' } else { b' ' });
    read(text, Shape { separator, has_kinds: true, comments }, options, workspace)
}

fn given_separator(options: &ReadOptions) -> Result<Option<u8>> {
    match options.separator {
        Some(letter) if !letter.is_ascii() => Err(Error::data("the separator must be an ASCII character")),
        given => Ok(given.map(|letter| letter as u8)),
    }
}

/// Lines of any width cannot show which of two marks is the separator.
fn only_separator(head: &[u8]) -> Result<u8> {
    let whole = &head[..memrchr2(b'\n', b'\r', head).unwrap_or(head.len())];
    let data = || lines(whole).map(<[u8]>::trim_ascii).filter(|line| !line.starts_with(b"#"));
    let occurs = |mark: &u8| data().any(|line| memchr(*mark, line).is_some());
    let ends_vertex = |line: &[u8]| {
        line.split(u8::is_ascii_whitespace).take(2).any(|word| word.ends_with(b":") || word == b"->")
    };
    match b" \t,;".iter().copied().filter(occurs).collect::<Vec<_>>()[..] {
        _ if data().next().is_some_and(ends_vertex) => {
            Err(Error::data("an adjacency list has only a separator between a vertex and its neighbours")
                .with_help(message!("remove the `:` or `->`; if it is part of an id, give {}", Separator)))
        }
        [] => Ok(b' '),
        [only] => Ok(only),
        [first, second, ..] => {
            let (first, second) = (char::from(first), char::from(second));
            Err(Error::data(format!("either {first:?} or {second:?} may separate the ids"))
                .with_help(message!("say which with {}", Separator)))
        }
    }
}

fn read(mut text: Text, shape: Shape, options: &ReadOptions, workspace: Arc<Workspace>) -> Result<Loader> {
    let mut loader = Loader::new(workspace, options, false, false)?;
    in_order(
        text.chunks(None),
        |chunk| shape.parse(&chunk),
        |(vertices, edges)| {
            loader.builder.add_vertices(&vertices)?;
            loader.builder.add_edges(edges)
        },
    )?;
    Ok(loader)
}

impl Shape<'_> {
    /// The vertices that start the lines, and their edges.
    fn parse(self, chunk: &Chunk) -> Result<(Column, EdgeBatch)> {
        let (mut vertices, mut targets) = (Ids::default(), Ids::default());
        let mut sources = Vec::new();
        let mut parse_line = |line: &[u8]| {
            if self.comments.include(line)? {
                return Ok(());
            }
            let separates = |byte: &u8| *byte == self.separator || self.separator == b' ' && *byte == b'\t';
            let mut words = line.split(separates).map(<[u8]>::trim_ascii).filter(|word| !word.is_empty());
            let Some(vertex) = words.next() else { return Ok(()) };
            let has_kind = self.has_kinds && words.next().is_some();
            words.take_while(|word| !self.comments.start_at(word)).try_for_each(|word| targets.push(word))?;
            if has_kind && targets.len() == sources.len() {
                return Err(Error::data("this line should be `SOURCE KIND TARGET`, or a vertex alone")
                    .with_help(message!("if this is an edge list, read it with {}", Format = "edges")));
            }
            sources.resize(targets.len(), vertices.len() as u32);
            vertices.push(vertex)
        };
        for line in lines(&chunk.text).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
            let place = || chunk.text.element_offset(&line[0]).unwrap_or_default();
            parse_line(line).map_err(|error| chunk.locate(error, place()))?;
        }
        let vertices = vertices.finish();
        let edges = EdgeBatch::new(take_affordably(&vertices, &sources)?, targets.finish(), None)?;
        Ok((vertices, edges))
    }
}
