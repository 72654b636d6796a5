//! A vertex and its neighbours to a line: adjacency lists, and SIF, which puts the kind of edge between them.

use std::sync::Arc;

use memchr::{memchr, memrchr2};

use super::recognise::head;
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::formats::cast::to_ids;
use crate::formats::loader::Loader;
use crate::formats::text::{Chunk, Text, lines, utf8};
use crate::limits::take_affordably;
use crate::pipeline::in_order;
use crate::storage::graph::EdgeBatch;
use crate::storage::{Column, StringsBuilder, Workspace};

/// The command that wrote the file, the time, and the graph's name.
const BANNER_LINES: u64 = 3;

pub(super) fn has_networkx_banner(head: &[u8]) -> bool {
    let mut lines = lines(head);
    ["#", "# GMT ", "#"]
        .iter()
        .all(|start| lines.next().is_some_and(|line| line.starts_with(start.as_bytes())))
}

/// Whether neighbours have lines of their own, which end in their attributes.
pub(super) fn is_multiline(head: &[u8]) -> bool {
    lines(head).any(|line| !line.starts_with(b"#") && line.ends_with(b"}") && line.contains(&b'{'))
}

/// Uses up networkx's banner, and tells whether there was one. No comment follows it.
pub(super) fn skip_banner(text: &mut Text) -> Result<bool> {
    let has_banner = has_networkx_banner(head(text)?);
    text.skip_lines(if has_banner { BANNER_LINES } else { 0 })?;
    Ok(has_banner)
}

#[derive(Clone, Copy)]
struct Shape {
    /// A space stands for any run of blanks.
    separator: u8,
    has_kinds: bool,
    has_comments: bool,
}

pub(in crate::formats) fn read_adjlist(
    mut text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    let has_comments = !skip_banner(&mut text)?;
    let separator = given_separator(options)?.map_or_else(|| only_separator(head(&mut text)?), Ok)?;
    read(text, Shape { separator, has_kinds: false, has_comments }, options, workspace)
}

pub(in crate::formats) fn read_sif(
    mut text: Text,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loader> {
    // Cytoscape's rule: in a file with tabs, spaces belong to the names.
    let has_tabs = lines(head(&mut text)?).any(|line| line.trim_ascii().contains(&b'\t'));
    let separator = given_separator(options)?.unwrap_or(if has_tabs { b'\t' } else { b' ' });
    read(text, Shape { separator, has_kinds: true, has_comments: true }, options, workspace)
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
                .with_help("remove the `:` or `->`; if it is part of an id, give --separator"))
        }
        [] => Ok(b' '),
        [only] => Ok(only),
        [first, second, ..] => {
            let (first, second) = (char::from(first), char::from(second));
            Err(Error::data(format!("either {first:?} or {second:?} may separate the ids"))
                .with_help("say which with --separator"))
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

impl Shape {
    /// The vertices that start the lines, and their edges.
    fn parse(self, chunk: &Chunk) -> Result<(Column, EdgeBatch)> {
        let (mut vertices, mut targets) = (StringsBuilder::default(), StringsBuilder::default());
        let mut sources = Vec::new();
        let mut parse_line = |line: &[u8]| {
            if self.is_comment(line)? {
                return Ok(());
            }
            let separates = |byte: &u8| *byte == self.separator || self.separator == b' ' && *byte == b'\t';
            let mut words =
                utf8(line)?.split(separates).map(<[u8]>::trim_ascii).filter(|word| !word.is_empty());
            let Some(vertex) = words.next() else { return Ok(()) };
            let has_kind = self.has_kinds && words.next().is_some();
            words
                .take_while(|&word| !(self.has_comments && word == b"#"))
                .for_each(|word| targets.push(word));
            if has_kind && targets.len() == sources.len() {
                return Err(Error::data("this line should be `SOURCE KIND TARGET`, or a vertex alone")
                    .with_help("if this is an edge list, read it with --input-format edges"));
            }
            sources.resize(targets.len(), vertices.len() as u32);
            vertices.push(vertex);
            Ok(())
        };
        for line in lines(&chunk.text).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
            let place = || chunk.text.element_offset(&line[0]).unwrap_or_default();
            parse_line(line).map_err(|error| chunk.locate(error, place()))?;
        }
        let ids = |names: StringsBuilder| to_ids(Column::String(names.finish()));
        let vertices = ids(vertices)?;
        let edges = EdgeBatch::new(take_affordably(&vertices, &sources)?, ids(targets)?, None)?;
        Ok((vertices, edges))
    }

    fn is_comment(self, line: &[u8]) -> Result<bool> {
        match line {
            _ if !self.has_comments => Ok(false),
            [b'#'] | [b'#', b' ' | b'\t' | b'#', ..] => Ok(true),
            [b'#', ..] => {
                Err(Error::data("this line may be a comment, or a vertex whose id starts with `#`")
                    .with_help("put a space after the `#` of a comment"))
            }
            _ => Ok(false),
        }
    }
}
